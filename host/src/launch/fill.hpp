#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "memory/storage.hpp"

namespace wavecl::detail {

/// How to build and launch fill.cl.
struct FillPlan {
  std::string pattern;
  std::vector<Define> defines;
  std::size_t items;
};

/// For repeating `value` over `range` of memory that starts on 16 bytes, or if not `aligned` anywhere.
FillPlan plan_fill(std::string_view value, Interval range, bool aligned);

/// False if the caller's own memory may be behind it.
bool starts_aligned(Storage& storage);

}  // namespace wavecl::detail
