#pragma once

// Transfers of images. Each is tracked as a whole, by its handle.

#include <span>

#include "memory/submission.hpp"

namespace wavecl::detail {

/// Its width, and its rows, slices or layers, as a copy takes them.
Size3 image_region(cl_mem image);
/// With tightly packed rows.
std::size_t image_bytes(cl_mem image);

/// A region of an image, beside memory that has elements of some size.
struct ImagePart {
  /// Throws `ArgumentError`, in the name of `call`, unless the image has the region and a pixel is whole elements.
  ImagePart(std::string_view call_name, cl_mem handle, const ImageRegion& region, std::size_t element_bytes);

  std::size_t bytes() const { return box.width * box.height * box.depth * element; }

  std::string_view call;
  cl_mem image;
  Size3 origin;
  Size3 size;  ///< In pixels.
  std::size_t element;
  RectSize box;  ///< In elements.
};

Event write_image(Memory& memory, const ImagePart& part, std::span<const std::byte> pixels, const RectLayout& layout,
                  const After& events);
void read_image(Memory& memory, const ImagePart& part, std::span<std::byte> pixels, const RectLayout& layout,
                const After& events);
/// `access` is that of the image.
Event copy_with_buffer(Memory& memory, const ImagePart& part, Access access, const AnyBuffer& buffer,
                       const RectLayout& layout, const After& events);

// Of whole images.
Event write_image(Memory& memory, cl_mem image, std::span<const std::byte> pixels, const After& events);
void read_image(Memory& memory, cl_mem image, void* pixels, const After& events);
Event copy_image(Memory& memory, cl_mem target, cl_mem source, const After& events);

/// A new image of the same format and shape, with no contents. `action` is for the error.
MemoryHandle image_like(std::string_view action, cl_context context, cl_mem image);

}  // namespace wavecl::detail
