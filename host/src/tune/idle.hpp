#pragma once

#include <wavecl/tune.hpp>

namespace wavecl::detail {

/// The parameters whose values change neither the preprocessed source nor the launch, as a misspelt one does. A large
/// space is judged by a sample. It builds nothing.
std::vector<std::string> idle_parameters(const Kernel& kernel,
                                         const std::function<Launch(const Configuration&)>& launch_for,
                                         const TuneOptions& options);

}  // namespace wavecl::detail
