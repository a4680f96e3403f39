#include <algorithm>

#include "algorithms/gather.hpp"
#include "algorithms/result_count.hpp"
#include "algorithms/rows.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view removal = "remove_if";

/// `stays` has the rows as its operand. A tile has read all of its own before any later one learns where to write.
Event remove_in_one_pass(const Context& ctx, Arrays data, const Port& stays, const ArrayLength& length, Count count,
                         const After& order) {
  ResultCount result_count(ctx, removal, count, ResultCount::InPlace{stays}, buffers_of(data), length.most);
  const ArrayLength n = result_count.kept_apart(length, order);
  const Port output = Port::splitting(stays.element(), data);
  const std::size_t bytes = stays.element().type.size;
  const Strategy strategy(ctx, {removal,
                                remove_algorithm(),
                                n,
                                {&stays, &output},
                                {{"T", stays.element()}},
                                {{"REJECTED", 0}, {"LOOK_BACK", true}, {"IN_PLACE", true}},
                                [&](std::size_t group, std::size_t items) { return group * items * bytes; }});
  const TileState state = result_count.start(true, strategy.tiles(n.most), order, {});
  return result_count.finish(strategy.launch("select_tiles", strategy.groups_for_tiles(n), stays, output, n, state,
                                             write(result_count.total()), order));
}

/// The predicate is evaluated before anything moves, so it may read the data in any way.
Event remove_by_copy(const Context& ctx, Arrays data, const Source& goes, Count count, const After& order) {
  const AnyBuffer total = count.buffer ? output_view(removal, *count.buffer, 1) : scratch_buffer<std::uint64_t>(ctx, 1);
  BufferList written = buffers_of(data);
  written.push_back(total);
  check_apart(removal, {}, written);
  const ArrayLength front(goes.size, std::make_shared<const AnyBuffer>(total));
  std::vector<Source> kept = scratch_like(ctx, data);
  std::vector<Source> targets(data.begin(), data.end());
  for (Source& target : targets) target.count = front.count;
  const Gather copy_back(ctx, removal, kept, all_positions(goes.size), targets, Access::write);
  const std::array named{Binding{Binding::Kind::each, "goes", goes}};
  const Event selected = select_arrays(ctx, removal, data, kept, {&total}, position_test(removal, goes, "!goes", named),
                                       false, {.order = order});
  Event last = copy_back.run(after(selected));
  if (count.waited) *count.waited = front.read();
  return last;
}

}  // namespace

const Descriptor& remove_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "remove",
                                                       .folder = "select",
                                                       .knobs = {group_knob({128, 256, 384, 512}),
                                                                 items_knob(36, {24, 36, 48, 72}),
                                                                 pause_knob(),
                                                                 {"CHUNK", 4096, 256, 8192, {2048, 4096, 8192}}},
                                                       .pack = 1,
                                                       .any_group = true,
                                                       .looks_back = true};
  return *descriptor;
}

Event remove_if(const Context& ctx, Arrays data, bool is_zip, Count count, std::string_view predicate,
                const Options& options) {
  const Source goes = is_zip ? position_test(removal, zip_length(removal, data), predicate, options.bindings)
                             : make_lazy(removal, element_of<bool>(), 0, data, predicate, options.bindings);
  if (goes.size != 0 && groups_can_pass_data(ctx) && fits_in_rows(data)) {
    const Source rows = rows_of(removal, data);
    const std::array named{Binding{Binding::Kind::each, "goes", goes}};
    const Port stays = Port::marked(removal, make_lazy(removal, element_of<bool>(), 0, {&rows, 1}, "!goes", named));
    if (std::ranges::all_of(data, [&](const Source& array) { return stays.can_write_over(array.buffer); }))
      return remove_in_one_pass(ctx, data, stays, goes, count, options.order);
  }
  return remove_by_copy(ctx, data, goes, count, options.order);
}

}  // namespace wavecl::detail
