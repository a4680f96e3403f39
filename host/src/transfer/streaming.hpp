#pragma once

// Copies to and from memory that a device reads or writes next. A device is several times as slow on lines that a
// core's own caches hold, so these leave none there.

#include <cstddef>

namespace wavecl::detail {

void stream_to_pinned(std::byte* pinned, const std::byte* source, std::size_t bytes);
void stream_from_pinned(std::byte* target, const std::byte* pinned, std::size_t bytes);

}  // namespace wavecl::detail
