#pragma once

#include <span>

#include "memory/submission.hpp"

namespace wavecl::detail {

/// Leaves the choice of place to the buffer.
inline constexpr std::size_t any_place = SIZE_MAX;

/// Replaces the contents of a buffer that is not empty, at `place`. With `capture`, `source` is free on return.
Event write_buffer(const AnyBuffer& buffer, std::size_t place, const void* source, bool capture, const After& events);
Event read_buffer(const AnyBuffer& buffer, void* target, bool blocking, const After& events);
Event copy_buffer(Memory& memory, std::size_t device, const AnyBuffer& target, const AnyBuffer& source,
                  const After& events);

/// The bytes of an image with tightly packed rows.
/// Its width, and its rows, slices or layers, as a copy takes them.
Size3 image_region(cl_mem image);
std::size_t image_bytes(cl_mem image);
Event write_image(Memory& memory, cl_mem image, std::span<const std::byte> pixels, const After& events);
void read_image(Memory& memory, cl_mem image, void* pixels, const After& events);
Event copy_image(Memory& memory, cl_mem target, cl_mem source, const After& events);

/// A new image of the same format and shape, with no contents. `action` is for the error.
MemoryHandle image_like(std::string_view action, cl_context context, cl_mem image);

}  // namespace wavecl::detail
