#pragma once

#include "layer/study.hpp"

namespace wavecl::layer {

/// Copies a program's text and includes into a capture's folder, in the same places to each other as they had, and
/// returns the options that build it from there.
BuildOptions copy_sources(const Study& study, const std::filesystem::path& folder);

}  // namespace wavecl::layer
