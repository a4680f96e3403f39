#include "memory/rectangles.hpp"

#include <fmt/core.h>

#include <cstring>

#include "memory/transfers.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

std::size_t bytes_of(const RectSize& box, std::size_t element) {
  return saturating_product(volume({box.width, box.height, box.depth}), element);
}

}  // namespace

Placed place_box(std::string_view what, const RectLayout& layout, const RectSize& box, std::size_t count,
                 std::size_t element) {
  const auto [x, y, z] = layout.origin;
  const std::size_t right = saturating_sum(x, box.width);
  const std::size_t bottom = saturating_sum(y, box.height);
  const std::size_t row = layout.row_pitch != 0 ? layout.row_pitch : box.width;
  const bool flat = box.depth == 1 && z == 0;
  const std::size_t slice =
      layout.slice_pitch != 0 ? layout.slice_pitch : saturating_product(row, flat ? bottom : box.height);
  if (right > row) {
    throw ArgumentError(fmt::format("{}: {} elements from column {} pass the end of a row of {}. Set its row_pitch.",
                                    what, box.width, x, row));
  }
  if (slice % row != 0 || bottom > slice / row) {
    throw ArgumentError(fmt::format(
        "{}: {} rows from row {} do not fit a slice of {} elements in whole rows of {}. Set its slice_pitch.", what,
        box.height, y, slice, row));
  }
  const std::size_t end =
      saturating_sum(saturating_product(saturating_sum(z, box.depth) - 1, slice), (bottom - 1) * row + right);
  if (end > count) {
    throw ArgumentError(fmt::format("{}: the box reaches element {}, and there are {}. Correct the box or the layout.",
                                    what, end, count));
  }
  return {(z * slice + y * row + x) * element, row * element, flat ? box.height * row * element : slice * element,
          end * element};
}

Placed packed_box(const RectSize& box, std::size_t element) { return place_box("", {}, box, SIZE_MAX, element); }

void copy_rows(std::byte* target, const Placed& to, const std::byte* source, const Placed& from, const RectSize& box,
               std::size_t element) {
  const std::size_t rows = box.height * box.depth;
  in_parallel(bytes_of(box, element), [&](std::size_t part, std::size_t parts) {
    for (std::size_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      const auto start = [&](const Placed& at) {
        return at.first + row / box.height * at.slice_pitch + row % box.height * at.row_pitch;
      };
      std::memcpy(target + start(to), source + start(from), box.width * element);
    }
  });
}

Event copy_placed(Memory& memory, std::size_t device, const AnyBuffer& target, const Placed& to,
                  const AnyBuffer& source, const Placed& from, const RectSize& box, std::size_t element,
                  const After& events) {
  for (const AnyBuffer* side : {&source, &target}) {
    if (Internals::storage(*side)->kind == Storage::Kind::untracked) device = Internals::storage(*side)->home;
  }
  Submission submission(memory, "copy", CommandKind::copy, device, events);
  submission.request.bytes = bytes_of(box, element);
  cl_mem in = submission.use_on_device(from.span_of(source), Access::read);
  // What lies between the rows must stay.
  cl_mem out = submission.use_on_device(to.span_of(target),
                                        to.has_gaps(submission.request.bytes) ? Access::read_write : Access::write);
  const Size3 in_origin{Internals::offset(source) + from.first, 0, 0};
  const Size3 out_origin{Internals::offset(target) + to.first, 0, 0};
  const Size3 region{box.width * element, box.height, box.depth};
  return submission.on_device([=](const Slot& slot) {
    check(clEnqueueCopyBufferRect(slot.queue, in, out, in_origin.data(), out_origin.data(), region.data(),
                                  from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch, slot.wait_count,
                                  slot.waits, slot.event),
          "copy a box");
  });
}

Event copy_box(Memory& memory, std::size_t device, const AnyBuffer& target, const RectLayout& target_layout,
               const AnyBuffer& source, const RectLayout& source_layout, const RectSize& box, const After& events) {
  const std::size_t element = source.type().size;
  if (target.type() != source.type()) {
    throw ArgumentError(fmt::format("copy_rect: the target holds {} and the source {}. Use as<T>() to copy the bytes.",
                                    target.type().name(), source.type().name()));
  }
  if (bytes_of(box, element) == 0) return nothing_after(events);
  const Placed to = place_box("copy_rect, the target", target_layout, box, target.size(), element);
  const Placed from = place_box("copy_rect, the source", source_layout, box, source.size(), element);
  if (Internals::storage(target) != Internals::storage(source))
    return copy_placed(memory, device, target, to, source, from, box, element, events);
  // Within one buffer, drivers allow neither an overlap nor different pitches.
  const AnyBuffer relay = memory.create_scratch(device, {}, bytes_of(box, element));
  copy_placed(memory, device, relay, packed_box(box, element), source, from, box, element, events);
  return copy_placed(memory, device, target, to, relay, packed_box(box, element), box, element, {});
}

}  // namespace wavecl::detail

namespace wavecl {

// A box crosses the link packed, in one piece. That is as fast as any other transfer, which a driver's own rectangular
// ones are not when the rows are short.
Event AnyBuffer::transfer_box(const RectLayout& layout, void* host, std::size_t host_count,
                              const RectLayout& host_layout, const RectSize& box, Access access, bool blocking,
                              const After& order) const {
  using namespace detail;
  const std::size_t element = type_.size;
  const std::size_t bytes = bytes_of(box, element);
  const bool reads = access == Access::read;
  if (bytes == 0) {
    Event event = nothing_after(order);
    if (reads && blocking) event.wait();
    return event;
  }
  const Placed own =
      place_box(reads ? "read_rect, the buffer" : "write_rect, the buffer", layout, box, size(), element);
  const Placed theirs = place_box(reads ? "read_rect, the host range" : "write_rect, the host range", host_layout, box,
                                  host_count, element);
  const Placed packed = packed_box(box, element);
  Memory& memory = storage_->memory();
  const std::size_t device = storage_->preferred_device();
  const AnyBuffer relay = memory.create_scratch(device, {}, bytes);
  const After none;
  if (reads) copy_placed(memory, device, relay, packed, *this, own, box, element, order);
  {
    Submission submission(memory, reads ? "unpack a box" : "pack a box", CommandKind::host, 0,
                          reads || blocking ? none : order);
    submission.request.bytes = bytes;
    std::byte* const data = submission.use_on_host(relay, reads ? Access::read : Access::write);
    const auto work = [=, outside = static_cast<std::byte*>(host)] {
      reads ? copy_rows(outside, theirs, data, packed, box, element)
            : copy_rows(data, packed, outside, theirs, box, element);
    };
    Event event = blocking ? submission.here(work) : submission.on_host(work);
    if (reads) return event;
  }
  return copy_placed(memory, device, *this, own, relay, packed, box, element, order);
}

}  // namespace wavecl
