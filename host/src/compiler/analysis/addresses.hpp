#pragma once

#include "compiler/analysis/affine.hpp"
#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// Where a kernel, with the functions that it calls, reads and writes through its pointer parameters. An address that
/// depends on data is left out, and so is the rest of a very long kernel.
Addresses find_addresses(const Tree& tree, const Function& kernel);

/// Whether neighbours in dimension 0 make an access rows apart, as in a transpose.
bool is_strided(const Addresses& addresses, const Address& access);

}  // namespace wavecl::detail
