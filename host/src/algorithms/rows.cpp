#include "algorithms/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "support/intern_table.hpp"

namespace wavecl::detail {
namespace {

struct RowShape {
  ElementType element;
  std::string expression;
};

std::string member_name(std::size_t array) { return fmt::format("m{}", array); }

RowShape row_shape(Arrays data) {
  std::vector<std::size_t> widest_first(data.size());
  std::iota(widest_first.begin(), widest_first.end(), 0);
  std::ranges::sort(widest_first, {}, [&](std::size_t k) { return std::pair(~data[k].element.type.size, k); });
  std::string text;
  std::string expression = "(wavecl_row){";
  std::vector<StructLayout::Member> members;
  std::size_t end = 0;
  for (const std::size_t k : widest_first) {
    text += fmt::format("{} {}; ", stored_name(as_bits(data[k]).element), member_name(k));
    expression.append(member_name(k)).append(", ");
    members.push_back({end, data[k].element.type.size, nullptr});
    end += data[k].element.type.size;
  }
  return {padded_struct("wavecl_row", std::move(text), row_bytes(data), std::move(members)), expression + "}"};
}

}  // namespace

bool fits_in_rows(Arrays data) {
  constexpr std::size_t longest_row = 48;
  const auto is_word = [](const Source& array) { return !is_opaque(as_bits(array).element); };
  return std::ranges::all_of(data, is_word) && row_bytes(data) <= longest_row;
}

std::size_t row_bytes(Arrays data) {
  std::size_t bytes = 0;
  std::size_t widest = 1;
  for (const Source& array : data) {
    bytes += array.element.type.size;
    widest = std::max(widest, array.element.type.size);
  }
  return round_up(bytes, widest);
}

Source rows_of(std::string_view call, Arrays data) {
  // It is never destroyed, so that the destructors of other statics can still call algorithms.
  static auto* const shapes = new InternTable<RowShape, 64>;
  Key key;
  std::vector<Binding> names;
  names.reserve(data.size());
  for (const Source& array : data) {
    key.add(array.element.type.size);
    names.push_back({Binding::Kind::each, member_name(names.size()), as_bits(array)});
  }
  auto shape = shapes->find(key.fingerprint());
  if (!shape) shapes->add(key.fingerprint(), shape = std::make_shared<const RowShape>(row_shape(data)), true);
  return make_lazy(call, shape->element, data.front().size, {}, shape->expression, names);
}

}  // namespace wavecl::detail
