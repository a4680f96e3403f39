#pragma once

#include <functional>
#include <optional>

namespace wavecl::bench {

/// The most MiB that were in use on the first NVIDIA card while `work` ran, beyond those before. It is sampled each
/// millisecond. Without NVIDIA's management library it is nothing, and `work` is not called.
std::optional<double> peak_card_mebibytes(const std::function<void()>& work);

}  // namespace wavecl::bench
