#pragma once

// A row holds the elements that the arrays of a zip have at one position. `Port::splitting` takes rows apart again.

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

/// Whether a work-item can hold the elements of all the arrays at once.
bool fits_in_rows(Arrays data);
std::size_t row_bytes(Arrays data);
/// A lazy input of structs, whose member `mK` is the element of array number K. The arrays are buffers.
Source rows_of(std::string_view call, Arrays data);

}  // namespace wavecl::detail
