#include "algorithms/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace wavecl::detail {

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
  std::vector<std::size_t> widest_first(data.size());
  std::iota(widest_first.begin(), widest_first.end(), 0);
  std::ranges::sort(widest_first, {}, [&](std::size_t k) { return std::pair(~data[k].element.type.size, k); });
  std::string text;
  std::string expression = "(wavecl_row){";
  std::vector<StructLayout::Member> members;
  std::vector<Binding> names;
  std::size_t end = 0;
  for (const std::size_t k : widest_first) {
    const Binding& name = names.emplace_back(Binding{Binding::Kind::each, fmt::format("m{}", k), as_bits(data[k])});
    text.append(stored_name(name.source.element)).append(" ").append(name.name).append("; ");
    expression.append(name.name).append(", ");
    members.push_back({end, data[k].element.type.size, nullptr});
    end += data[k].element.type.size;
  }
  const std::size_t size = row_bytes(data);
  if (size != end) {
    text += fmt::format("uchar spare[{}];", size - end);
    members.push_back({end, size - end, nullptr});
  }
  const ElementType row{words_of_size(size).type, false, make_layout({"wavecl_row", text}, size, std::move(members))};
  return make_lazy(call, row, data.front().size, {}, expression + "}", names);
}

}  // namespace wavecl::detail
