#pragma once

// Copies of boxes between pitched layouts. Each is tracked as the bytes from its first element to its last.

#include "memory/submission.hpp"

namespace wavecl::detail {

/// Where a box lies in its memory, in bytes.
struct Placed {
  std::size_t first;
  std::size_t row_pitch;
  std::size_t slice_pitch;
  std::size_t end;

  bool has_gaps(std::size_t bytes) const { return end - first != bytes; }
  AnyBuffer span_of(const AnyBuffer& buffer) const { return buffer.as(Type{}).view(first, end - first); }
};

/// For a box that is not empty, in memory of `count` elements. Throws `ArgumentError` if it does not fit.
Placed place_box(std::string_view what, const RectLayout& layout, const RectSize& box, std::size_t count,
                 std::size_t element);
Placed packed_box(const RectSize& box, std::size_t element);

/// On the host.
void copy_rows(std::byte* target, const Placed& to, const std::byte* source, const Placed& from, const RectSize& box,
               std::size_t element);
/// On a device. The two do not share their storage.
Event copy_placed(Memory& memory, std::size_t device, const AnyBuffer& target, const Placed& to,
                  const AnyBuffer& source, const Placed& from, const RectSize& box, std::size_t element,
                  const After& events);

Event copy_box(Memory& memory, std::size_t device, const AnyBuffer& target, const RectLayout& target_layout,
               const AnyBuffer& source, const RectLayout& source_layout, const RectSize& box, const After& events);

}  // namespace wavecl::detail
