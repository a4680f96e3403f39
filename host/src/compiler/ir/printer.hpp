#pragma once

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// `revealing` spells each conversion between numbers as a cast, and marks each sum that may be fused.
enum class PrintStyle : std::uint8_t { as_written, revealing };

/// OpenCL C that does what the tree does, and rounds alike: each expression keeps its shape, so the same products may
/// be fused. It has the user's names, and marks that keep each statement at its line.
std::string print_tree(const Tree& tree, PrintStyle style = PrintStyle::as_written);

}  // namespace wavecl::detail
