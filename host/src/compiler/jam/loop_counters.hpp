#pragma once

#include "compiler/flat/writer.hpp"

namespace wavecl::detail {

/// Gives a loop a counter of its own if its count is read after it. Ids that leave the loop apart then have counts that
/// differ, while those that are still in it share the counter, and so may share what it indexes.
void separate_counters(Stmt& code, Writer& out);

}  // namespace wavecl::detail
