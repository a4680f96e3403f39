// The merges and the set operations.

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/result_count.hpp"

namespace wavecl::detail {
namespace {

/// The host's side of kernels/wavecl/algorithms/merge/inputs.cl. Among a launch's arguments it stands for `INPUTS`.
class SortedInputs {
 public:
  SortedInputs(std::string_view call, const Source& first, const Source& second, const Options& options)
      : call_(call),
        first_(Port::input(call, first).named("First")),
        second_(Port::input(call, second).named("Second")),
        order_(order_port(call, options, first.element)),
        lengths_{first, second} {}

  std::size_t size() const { return lengths_[0].most + lengths_[1].most; }
  std::array<ArrayLength, 2>& lengths() { return lengths_; }
  Ports ports() const { return {&first_, &second_, &order_}; }

  Strategy strategy(const Context& ctx, const Descriptor& algorithm, const Ports& more, ConstantList defines) const {
    Ports all = ports();
    all.append(more);
    defines.emplace_back("WIDE", split_bytes() == 8);
    const auto local_bytes = [&](std::size_t group, std::size_t items) {
      return group * items * (first_.element().type.size + 2) + 2 * alignment_of(first_.element());
    };
    Recipe recipe{call_,
                  algorithm,
                  {size(), lengths_[0].count},
                  std::move(all),
                  {{"T", first_.element()}},
                  std::move(defines),
                  local_bytes};
    recipe.other_count = lengths_[1].count;
    return {ctx, recipe};
  }

  /// Launches the search for where each tile starts, where that pays.
  void find_splits(const Context& ctx, const Strategy& strategy, std::size_t tiles, const AnyBuffer& out,
                   const After& order) {
    if (!searches_first(ctx, strategy, tiles)) return;
    const AnyBuffer found = scratch_for(ctx, {unsigned_type(split_bytes())}, tiles + 1);
    strategy.launch("find_splits", divide_up(tiles + 1, strategy.group()), *this, tiles + 1, write(found),
                    in_chain(ctx, first_.main_buffer(), out, order));
    splits_ = found;
  }

  void add_arguments(OwnLaunch& launch) const {
    for (const Port* port : {&first_, &second_, &order_}) port->add_arguments(launch);
    for (const ArrayLength& length : lengths_) length.add_arguments(launch);
    launch.add_memory(splits_, Access::read);
  }

 private:
  /// A packed split takes one bit more than a position.
  std::size_t split_bytes() const { return size() >> 31 == 0 ? 4 : 8; }

  std::string_view call_;
  Port first_;
  Port second_;
  Port order_;
  std::array<ArrayLength, 2> lengths_;
  AnyBuffer splits_;
};

/// An odd number of items keeps the work-items' shares in different banks of local memory.
const Descriptor* describe_merge(std::string_view name, bool looks_back) {
  return new Descriptor{.name = name,
                        .folder = name,
                        .knobs = {group_knob(), items_knob(15, {7, 11, 15, 19, 23}), chunk_knob()},
                        .pack = 1,
                        .looks_back = looks_back};
}

}  // namespace

const Descriptor& merge_algorithm() {
  static const auto* const descriptor = describe_merge("merge", false);
  return *descriptor;
}

const Descriptor& sets_algorithm() {
  static const auto* const descriptor = describe_merge("sets", true);
  return *descriptor;
}

Event merge(const Context& ctx, const Source& first, const Source& second, const AnyBuffer& out,
            const MergedValues* values, const Options& options) {
  const std::string_view call = values ? "merge_by_key" : "merge";
  SortedInputs inputs(call, first, second, options);
  const AnyBuffer target = output_view(call, out, inputs.size());
  ShortList<Port, 4> others;
  others.push_back(Port::output(first.element, target));
  if (values) {
    inputs.lengths() = {common_length(call, "first keys", first, "first values", values->first),
                        common_length(call, "second keys", second, "second values", values->second)};
    others.push_back(Port::input(call, values->first).named("FirstValues").untiled());
    others.push_back(Port::input(call, values->second).named("SecondValues").untiled());
    others.push_back(Port::output(values->first.element, output_view(call, values->out.buffer, inputs.size()))
                         .named("OutValues")
                         .untiled());
  }
  Ports more;
  for (const Port& port : others) more.push_back(&port);
  for (const auto& ports : {inputs.ports(), more})
    check_apart(call, ports, {target, values ? others.back().main_buffer() : AnyBuffer{}});
  if (inputs.size() == 0) return nothing_after(options.order);

  const Strategy strategy =
      inputs.strategy(ctx, merge_algorithm(), more, {{"MATCHES", false}, {"PAIRS", values != nullptr}});
  const std::size_t tiles = strategy.tiles(inputs.size());
  inputs.find_splits(ctx, strategy, tiles, target, options.order);
  return strategy.launch("merge", strategy.groups(tiles), inputs, more, options.order);
}

std::string_view name_of(SetOperation operation) {
  return operation == SetOperation::set_union          ? "set_union"
         : operation == SetOperation::set_intersection ? "set_intersection"
                                                       : "set_difference";
}

Event combine_sets(const Context& ctx, SetOperation operation, const Source& first, const Source& second,
                   const AnyBuffer& out, Count count, const Options& options) {
  // The bits of `keeps` in sets/rule.cl.
  constexpr unsigned only_first = 2;
  constexpr unsigned only_second = 4;
  constexpr unsigned in_both = 8;
  struct Rule {
    unsigned keeps;
    std::size_t most;
  };
  const Rule rule = std::array<Rule, 3>{
      {{only_first | only_second | in_both, first.size + second.size},
       {in_both, std::min(first.size, second.size)},
       {only_first,
        first.size}}}.at(static_cast<std::size_t>(operation));
  const std::string_view call = name_of(operation);
  SortedInputs inputs(call, first, second, options);
  ResultCount result_count(ctx, call, count, inputs.ports(), {out}, rule.most);
  if (rule.most == 0) return result_count.none(options.order);

  for (ArrayLength& length : inputs.lengths()) length = result_count.kept_apart(length, options.order);
  const Port output = Port::output(first.element, result_count.output(0), Access::read_write);
  const Strategy strategy = inputs.strategy(ctx, sets_algorithm(), {&output},
                                            {{"MATCHES", true}, {"LOOK_BACK", result_count.may_look_back()}});
  const std::size_t tiles = divide_up(inputs.size(), strategy.tile() - 1);
  const std::size_t groups = strategy.groups(strategy.on_cpu() ? divide_up(tiles, 2) : tiles);
  inputs.find_splits(ctx, strategy, tiles, result_count.output(0), options.order);
  const TileState state = result_count.start(result_count.may_look_back() && !strategy.on_cpu(), tiles, options.order,
                                             [&](const AnyBuffer& counts, const After& chain) {
                                               strategy.launch("walk", groups, inputs, output.only(0, 0), rule.keeps, 0,
                                                               TileState{counts, Access::write}, nullptr, chain);
                                             });
  return result_count.finish(strategy.launch("walk", groups, inputs, output.only(0, result_count.room()), rule.keeps,
                                             result_count.room(), state, write(result_count.total()), options.order));
}

}  // namespace wavecl::detail
