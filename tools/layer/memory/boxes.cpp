#include "layer/memory/boxes.hpp"

#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

using tooling::BoxTransfer;
using tooling::Pitches;
using tooling::saturating_product;
using tooling::saturating_sum;

Size3 three(const std::size_t* numbers) { return {numbers[0], numbers[1], numbers[2]}; }

/// With the defaults filled in. Nothing unless the rows lie within the pitches.
std::optional<Pitches> pitches_for(Pitches given, const Size3& origin, const Size3& size) {
  const std::size_t row = given.row != 0 ? given.row : size[0];
  const std::size_t slice = given.slice != 0 ? given.slice : saturating_product(row, size[1]);
  constexpr std::size_t beyond_any_memory = std::size_t{1} << 48;
  const bool fits = tooling::volume(size) != 0 && row >= size[0] && slice / row >= size[1] && slice % row == 0 &&
                    saturating_product(slice, saturating_sum(origin[2], size[2])) < beyond_any_memory &&
                    saturating_product(row, origin[1]) < beyond_any_memory && origin[0] < beyond_any_memory;
  return fits ? std::optional(Pitches{row, slice}) : std::nullopt;
}

std::size_t offset_of(const Size3& at, Pitches pitches) { return at[2] * pitches.slice + at[1] * pitches.row + at[0]; }

}  // namespace

Box box_of_bytes(const tooling::Transfer& transfer, std::size_t buffer_bytes) {
  if (!transfer.host || saturating_sum(transfer.offset, transfer.bytes) > buffer_bytes) return std::nullopt;
  return BoxTransfer::of(transfer);
}

Box box_of_rectangle(bool upload, cl_mem buffer, std::size_t buffer_bytes, const Rows& in_buffer, const Rows& on_host,
                     const std::size_t* size, std::byte* host) {
  if (!host || !size || !in_buffer.origin || !on_host.origin) return std::nullopt;
  const Size3 origin = three(in_buffer.origin);
  const auto inside = pitches_for(in_buffer.pitches, origin, three(size));
  const auto outside = pitches_for(on_host.pitches, three(on_host.origin), three(size));
  if (!inside || !outside ||
      offset_of(origin, *inside) + offset_of({size[0], size[1] - 1, size[2] - 1}, *inside) > buffer_bytes)
    return std::nullopt;
  return BoxTransfer{upload,   buffer,      BoxTransfer::Kind::rectangle,
                     origin,   three(size), host + offset_of(three(on_host.origin), *outside),
                     *outside, *inside};
}

Box box_of_image(bool upload, cl_mem image, const std::size_t* origin, const std::size_t* size, Pitches on_host,
                 std::byte* host) {
  if (!host || !origin || !size) return std::nullopt;
  const auto type = tooling::query<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  const bool has_slices = type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  if (!has_slices && (type != CL_MEM_OBJECT_IMAGE2D || on_host.slice != 0)) return std::nullopt;
  const Size3 whole = tooling::image_region(image);
  for (std::size_t d = 0; d < 3; ++d) {
    if (saturating_sum(origin[d], size[d]) > whole[d]) return std::nullopt;
  }
  const auto element = tooling::query<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  const auto outside = pitches_for(on_host, {0, 0, 0}, {size[0] * element, size[1], size[2]});
  if (!outside || outside->row % element != 0) return std::nullopt;
  return BoxTransfer{upload, image, BoxTransfer::Kind::image, three(origin), three(size), host, *outside, {}, element};
}

}  // namespace wavecl::layer
