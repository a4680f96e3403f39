#pragma once

#include "compiler/flat/writer.hpp"

namespace wavecl::detail {

/// Gives each of so many ids its own copy of the private variables that have an address: the arrays, and those that a
/// pointer is made to. `place` is to hold an id's number. Returns the bytes of one id.
///
/// Where no pointer can see the layout, the ids' copies of an element lie side by side, as a vector needs them.
std::size_t multiply_private_memory(Stmt& code, Maker& make, Variable* place, std::size_t ids);

}  // namespace wavecl::detail
