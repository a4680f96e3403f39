#pragma once

// Host memory that the driver has mapped or allocated. It moves that at full speed by itself.

#include <cstddef>

namespace wavecl::layer {

/// A size of zero forgets it.
void note_pinned(const void* address, std::size_t bytes);
/// The size of the block that holds an address, or zero.
std::size_t pinned_bytes(const void* address);

}  // namespace wavecl::layer
