#pragma once

#include <wavecl/tune.hpp>

#include "compiler/preprocess/preprocessor.hpp"

namespace wavecl::detail {

/// Identifies a program whatever values the `tuned` defines have, wherever its files are and however they are laid out.
std::string family_of(const PreprocessRequest& program, const Configuration& tuned);

}  // namespace wavecl::detail
