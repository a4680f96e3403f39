#pragma once

#include "layer/exchange/sources.hpp"
#include "tooling/driver.hpp"
#include "tooling/sources.hpp"

namespace wavecl::layer {

/// The program's options, with the defines as the driver takes them. That may cost a build.
BuildOptions options_on(const tooling::OpenDevice& device, const Sources& sources);

/// Writes the sources into a folder as a capture has them, and returns the options with its own include folders, which
/// are relative to it.
BuildOptions lay_out(const Sources& sources, BuildOptions options, const std::filesystem::path& folder);

}  // namespace wavecl::layer
