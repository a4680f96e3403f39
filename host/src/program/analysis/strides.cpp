#include <set>

#include "program/analysis/analysis.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

bool is_first_id(const Outline& outline, std::size_t i) {
  return outline.text(i) == "get_global_id" && outline.text(i + 2) == "0";
}

}  // namespace

// Looks for a subscript in which the id of dimension 0 is multiplied, as in `out[x * height + y]`.
// This only steers the shape of a group, so a wrong guess costs time and nothing else.
void find_strides(const Outline& outline, const Function& kernel, KernelFacts& facts) {
  std::set<std::string_view> ids;
  std::set<std::string_view> strided;
  const auto has_stride = [&](std::size_t begin, std::size_t end) {
    const auto is_large = [&](std::size_t i) { return parse_number<int>(outline.text(i)).value_or(INT32_MAX) > 16; };
    for (std::size_t i = begin; i < end; ++i) {
      if (strided.contains(outline.text(i))) return true;
      if (!ids.contains(outline.text(i)) && !is_first_id(outline, i)) continue;
      const std::size_t after = i + (is_first_id(outline, i) ? 4 : 1);
      if ((outline.text(after) == "*" && is_large(after + 1)) || (outline.text(i - 1) == "*" && is_large(i - 2)))
        return true;
    }
    return false;
  };
  for (std::size_t i = kernel.body.begin; i < kernel.body.end; ++i) {
    if (outline.text(i) == "[" && has_stride(i, outline.partner(i))) {
      (outline.text(outline.partner(i) + 1) == "=" ? facts.strided_writes : facts.strided_reads) = true;
    }
    if (outline.text(i) != "=" || !is_identifier(outline.text(i - 1))) continue;
    std::size_t end = i;
    bool from_id = false;
    bool loads = false;
    for (; end < kernel.body.end && outline.text(end) != ";" && outline.text(end) != ","; ++end) {
      from_id = from_id || is_first_id(outline, end);
      loads = loads || outline.text(end) == "[";
    }
    if (!loads && has_stride(i, end)) strided.insert(outline.text(i - 1));
    if (!loads && from_id) ids.insert(outline.text(i - 1));
  }
}

}  // namespace wavecl::detail
