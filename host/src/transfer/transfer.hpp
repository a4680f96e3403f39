#pragma once

#include <vector>

#include <wavecl/range.hpp>

#include "support/driver.hpp"

namespace wavecl::detail {

/// Bytes of a device buffer and the host memory that they go to or come from.
struct Transfer {
  bool upload;
  cl_mem memory;
  std::size_t offset;
  std::byte* host;
  std::size_t bytes;

  void enqueue(cl_command_queue queue, cl_bool blocking, cl_uint wait_count = 0, const cl_event* waits = nullptr,
               cl_event* event = nullptr) const;
};

/// The bytes from one row to the next, and from one slice to the next.
struct Pitches {
  std::size_t row = 0;
  std::size_t slice = 0;
};

/// A part of a box that is a box itself, and one run of bytes once the rows are packed.
struct BoxPiece {
  std::size_t start;  ///< Among the packed bytes.
  std::size_t bytes;
  Size3 origin;  ///< Within the box.
  Size3 size;
};

/// A transfer of rows, between the host and a box of a buffer or an image. Plain bytes are a box of one row.
struct BoxTransfer {
  enum class Kind : std::uint8_t { bytes, rectangle, image };

  static BoxTransfer of(const Transfer& plain);

  bool upload;
  cl_mem memory;
  Kind kind;
  Size3 origin;  ///< In pixels for an image, and otherwise in bytes, rows and slices.
  Size3 size;
  std::byte* host;  ///< The box's first byte.
  Pitches on_host{};
  Pitches in_buffer{};
  std::size_t element_bytes = 1;

  std::size_t bytes() const { return size[0] * size[1] * size[2] * element_bytes; }
  /// From `host` to the end of the last row.
  std::size_t host_span() const;
  /// In order, and each of at most so many bytes, which must hold an element.
  std::vector<BoxPiece> cut(std::size_t most_bytes) const;
  /// Has the driver move a piece to or from `packed`.
  cl_int enqueue(cl_command_queue queue, const BoxPiece& piece, std::byte* packed, cl_event wait,
                 cl_event* event) const;
  /// Copies some of the packed bytes, from `start` on, between the host's memory and pinned memory.
  void copy(std::size_t start, std::size_t count, std::byte* pinned) const;
};

}  // namespace wavecl::detail
