#pragma once

// What the source that CMake's wavecl_embed writes calls. It is not for programs to call.

#include <string_view>

#include <wavecl/api.hpp>

namespace wavecl::detail {

/// Copies a file of the CMake target `owner`, for every context of the process.
WAVECL_API void add_embedded(std::string_view owner, std::string_view path, std::string_view bytes, bool is_tunings);

}  // namespace wavecl::detail
