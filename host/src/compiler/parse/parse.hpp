#pragma once

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// Takes any tokens. It need not notice errors, since the driver compiles the same tokens. What it cannot read makes
/// only those functions unknown that hold it or name it.
std::unique_ptr<Tree> parse_tree(const Preprocessed& program, const Dialect& dialect = {});

}  // namespace wavecl::detail
