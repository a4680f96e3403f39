#pragma once

// The arguments of reads and writes, as boxes. Each function gives nothing where the driver might refuse them, or where
// drivers differ on what they mean.

#include <optional>

#include "tooling/transfer.hpp"

namespace wavecl::layer {

using Box = std::optional<tooling::BoxTransfer>;

Box box_of_bytes(const tooling::Transfer& transfer, std::size_t buffer_bytes);

/// One side of a rectangular transfer.
struct Rows {
  const std::size_t* origin;
  tooling::Pitches pitches;
};
Box box_of_rectangle(bool upload, cl_mem buffer, std::size_t buffer_bytes, const Rows& in_buffer, const Rows& on_host,
                     const std::size_t* size, std::byte* host);

Box box_of_image(bool upload, cl_mem image, const std::size_t* origin, const std::size_t* size,
                 tooling::Pitches on_host, std::byte* host);

}  // namespace wavecl::layer
