#include "algorithms/core/array_length.hpp"

#include <fmt/core.h>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

ArrayLength ArrayLength::apart_from(const Context& ctx, const AnyBuffer* result, const After& order) const {
  if (!count || !result || !count->overlaps(*result)) return *this;
  return derived(ctx, most, "n", 0, order);
}

ArrayLength ArrayLength::derived(const Context& ctx, std::size_t size, std::string_view expression, std::uint64_t unit,
                                 const After& order) const {
  if (!count) return size;
  const ElementType word = element_of<std::uint64_t>();
  const Source own = plain_source(word, *count);
  const std::array limit{let("most", std::uint64_t{most})};
  const std::array names{Binding{Binding::Kind::each, "n", make_lazy({}, word, 0, {&own, 1}, "min(x, most)", limit)},
                         let("unit", unit)};
  const auto result = std::make_shared<const AnyBuffer>(scratch_buffer(ctx, word.type, 1));
  store(ctx, make_lazy({}, word, 1, {}, expression, names), *result, order);
  return {size, result};
}

std::size_t ArrayLength::read(const After& order) const {
  return count ? std::min<std::uint64_t>(count->as<std::uint64_t>().read(order)[0], most) : most;
}

void ArrayLength::add_arguments(OwnLaunch& launch) const {
  launch.add_number(most);
  if (!launch.is_counted) return;
  const ViewRef view = count ? ViewRef(*count) : ViewRef();
  const std::size_t place =
      view.bytes.begin % sizeof(std::uint64_t) == 0 ? view.bytes.begin / sizeof(std::uint64_t) : 0;
  launch.add_memory(view, Access::read, {view.bytes.begin - place * sizeof(std::uint64_t), view.bytes.end});
  launch.add_number(place);
}

DeviceCount common_count(std::string_view call, const DeviceCount& first, const DeviceCount& second) {
  if (!first || !second || first->same_start(*second)) return first ? first : second;
  throw ArgumentError(fmt::format(
      "{}: arrays that must be equally long have different counts. Give them the same one, or give it to only one.",
      call));
}

ArrayLength common_length(std::string_view call, std::string_view first_name, const ArrayLength& first,
                          std::string_view second_name, const ArrayLength& second) {
  if (first.most == second.most) return {first.most, common_count(call, first.count, second.count)};
  throw ArgumentError(fmt::format("{}: there are {} {} and {} {}. Pass views of the same length.", call, first.most,
                                  first_name, second.most, second_name));
}

ArrayLength zip_length(std::string_view call, Arrays arrays) {
  ArrayLength all(arrays.front());
  for (const Source& array : arrays.subspan(1)) all.count = common_count(call, all.count, array.count);
  return all;
}

}  // namespace wavecl::detail
