#include "transfer/transfer.hpp"

#include <algorithm>

#include "support/math.hpp"
#include "transfer/streaming.hpp"

namespace wavecl::detail {

void Transfer::enqueue(cl_command_queue queue, cl_bool blocking, cl_uint wait_count, const cl_event* waits,
                       cl_event* event) const {
  if (upload) {
    check(clEnqueueWriteBuffer(queue, memory, blocking, offset, bytes, host, wait_count, waits, event), "upload data");
  } else {
    check(clEnqueueReadBuffer(queue, memory, blocking, offset, bytes, host, wait_count, waits, event), "download data");
  }
}

BoxTransfer BoxTransfer::of(const Transfer& plain) {
  return {plain.upload, plain.memory, Kind::bytes, {plain.offset, 0, 0}, {plain.bytes, 1, 1}, plain.host};
}

std::size_t BoxTransfer::host_span() const {
  return (size[2] - 1) * on_host.slice + (size[1] - 1) * on_host.row + size[0] * element_bytes;
}

std::vector<BoxPiece> BoxTransfer::cut(std::size_t most_bytes) const {
  // A piece is a part of one row, some rows of one slice, or some slices.
  const Size3 strides{element_bytes, element_bytes * size[0], element_bytes * size[0] * size[1]};
  const std::size_t along = strides[1] > most_bytes ? 0 : strides[2] > most_bytes ? 1 : 2;
  std::vector<BoxPiece> pieces;
  for (std::size_t start = 0; start < bytes(); start += pieces.back().bytes) {
    BoxPiece piece{start, 0, {}, {}};
    for (std::size_t d = 0; d < 3; ++d) {
      piece.origin[d] = start / strides[d] % size[d];
      piece.size[d] = d < along ? size[d] : 1;
    }
    // What is left is shared evenly, so that the last piece is not a sliver.
    const std::size_t left = size[along] - piece.origin[along];
    const std::size_t most = most_bytes / strides[along];
    piece.size[along] = std::min({left, most, round_up(divide_up(left, divide_up(left, most)), along == 0 ? 256 : 1)});
    piece.bytes = piece.size[along] * strides[along];
    pieces.push_back(piece);
  }
  return pieces;
}

cl_int BoxTransfer::enqueue(cl_command_queue queue, const BoxPiece& piece, std::byte* packed, cl_event wait,
                            cl_event* event) const {
  const Size3 at{origin[0] + piece.origin[0], origin[1] + piece.origin[1], origin[2] + piece.origin[2]};
  const auto either = [&](auto write, auto read, auto... where) {
    const cl_uint wait_count = wait ? 1 : 0;
    const cl_event* waits = wait ? &wait : nullptr;
    return upload ? write(queue, memory, CL_FALSE, where..., packed, wait_count, waits, event)
                  : read(queue, memory, CL_FALSE, where..., packed, wait_count, waits, event);
  };
  if (kind == Kind::bytes) return either(clEnqueueWriteBuffer, clEnqueueReadBuffer, at[0], piece.bytes);
  constexpr std::size_t tight = 0;
  if (kind == Kind::image)
    return either(clEnqueueWriteImage, clEnqueueReadImage, at.data(), piece.size.data(), tight, tight);
  constexpr Size3 first{0, 0, 0};
  return either(clEnqueueWriteBufferRect, clEnqueueReadBufferRect, at.data(), first.data(), piece.size.data(),
                in_buffer.row, in_buffer.slice, tight, tight);
}

void BoxTransfer::copy(std::size_t start, std::size_t count, std::byte* pinned) const {
  const std::size_t run_bytes = host_span() == bytes() ? bytes() : size[0] * element_bytes;
  for (std::size_t done = 0, more = 0; done < count; done += more) {
    const std::size_t run = (start + done) / run_bytes;
    const std::size_t within = (start + done) % run_bytes;
    std::byte* const place = host + run / size[1] * on_host.slice + run % size[1] * on_host.row + within;
    more = std::min(count - done, run_bytes - within);
    if (upload) {
      stream_to_pinned(pinned + done, place, more);
    } else {
      stream_from_pinned(place, pinned + done, more);
    }
  }
}

}  // namespace wavecl::detail
