// histogram and reduce_by_index.

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "launch/queue_scratch.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

/// The function of OpenCL C that does the operation atomically; empty if there is none.
std::string_view atomic_function(Operation operation, const Type& type) {
  if (!type.is_integer()) return "";
  if (type.size == 8) return operation == sum ? "atom_add" : "";
  return operation == sum ? "atomic_add" : operation == minimum ? "atomic_min" : "atomic_max";
}

class BinFolds {
 public:
  BinFolds(const Context& ctx, std::string_view call, const Source& bins, const Source& values, const AnyBuffer& out,
           const Options& options)
      : ctx_(ctx),
        call_(call),
        bins_(as_places(bins, out.size())),
        values_(values),
        n_(common_length(call, "bins", bins, "values", values)),
        out_(out),
        options_(options),
        nothing_(fold_of_nothing(call, options, values.element)),
        input_(Port::input(call, values)),
        places_(Port::input(call, bins_).named("Bins")),
        operation_(operation_port(call, options, values.element,
                                  options.expression ? nothing_ : identity_of(operation_of(options), values.element))) {
    check_apart(call, {&input_, &places_, &operation_}, {out});
  }

  Event run() const {
    if (out_.empty()) return nothing_after(options_.order);
    if (values_.size == 0) return fill_with(ctx_, out_, nothing_, options_.order);
    if (!loses_bits_in_a_row()) return can_be_direct(values_.element) ? directly() : by_sorting();
    const ElementType wide{vector_type(Scalar::f64, values_.element.type.width)};
    return !options_.expression && target_of(ctx_).doubles && can_be_direct(wide) ? in_doubles(wide) : by_sorting();
  }

 private:
  /// The direct way folds a bin's values one by one. A `float` that has grown large then drops most of each.
  bool loses_bits_in_a_row() const {
    constexpr std::size_t harmless_row = 256;
    return has_scalar(values_.element, Scalar::f32) && (options_.expression || operation_of(options_) == sum) &&
           values_.size > harmless_row;
  }

  bool can_be_direct(const ElementType& element) const {
    const Profile& target = target_of(ctx_);
    if (target.kind == DeviceKind::cpu) return !is_f16(element);
    // A device on which tiles may wait for each other has atomics of 64 bits.
    const Type& type = element.type;
    return !options_.expression && type.is_number() && !is_struct(element) &&
           (type.size == 4 || (type.size == 8 && target.forward_progress)) &&
           !(options_.reproducible && type.is_float() && operation_of(options_) == sum);
  }

  Event in_doubles(const ElementType& wide) const {
    const Source values = make_lazy(call_, wide, 0, {&values_, 1}, fmt::format("convert_{}(x)", wide.type.name()), {});
    const Source sums = plain_source(wide, scratch_buffer(ctx_, wide.type, out_.size()));
    BinFolds(ctx_, call_, bins_, values, sums.buffer, {.order = options_.order}).directly();
    const std::array start{Binding{Binding::Kind::value, "start", {values_.element}, nothing_.bytes}};
    const std::string rounded =
        fmt::format("convert_{}(convert_{}(start) + x)", values_.element.type.name(), wide.type.name());
    return store(ctx_, make_lazy(call_, values_.element, 0, {&sums, 1}, rounded, start), out_, {});
  }

  Event directly() const {
    const ElementType& element = values_.element;
    const std::size_t bytes = element.type.size;
    const Port output = Port::output(element, out_, Access::read_write);
    constexpr std::size_t most_gathered = 1024;
    static_assert(most_gathered <= QueueScratch::zero_words);
    const bool may_gather =
        target_of(ctx_).forward_progress && operation_of(options_) == sum && out_.size() <= most_gathered;
    // For a short input, a launch of its own would take longer than all the work.
    const bool may_fill = !may_gather && groups_can_pass_data(ctx_) &&
                          length_of(target_of(ctx_), std::max(values_.size, out_.size())) == Length::tiny;
    Recipe recipe{call_,
                  histogram_algorithm(),
                  n_,
                  {&input_, &places_, &operation_, &output},
                  {{"T", element}, {"BIN", bins_.element}, {"BITS", bits_of_size(bytes == 8 ? 8 : 4)}},
                  {{"VALUE_BYTES", bytes},
                   {"ADDS_FLOATS", element.type.is_float() && operation_of(options_) == sum},
                   {"GATHERS", may_gather},
                   {"FILLS", may_fill},
                   {"HAS_SPARE_REGISTERS", true}},
                  [&](std::size_t group, std::size_t items) { return group * items * (2 * bytes + 1); }};
    const std::string_view atomic = atomic_function(operation_of(options_), element.type);
    if (!atomic.empty()) recipe.defines.emplace_back("ATOMIC", atomic);
    const Strategy strategy(ctx_, recipe);

    const bool gathers = may_gather && !strategy.on_cpu();
    const bool fills = may_fill && !strategy.on_cpu();
    if (!gathers && !fills)
      fill_with(ctx_, out_, nothing_, in_chain(ctx_, places_.main_buffer(), out_, options_.order));
    const std::size_t n = values_.size;
    const std::size_t bins = out_.size();
    const std::size_t units = target_of(ctx_).compute_units;
    const auto fold_bins = [&](std::size_t groups, const auto&... rest) {
      return strategy.launch("fold_bins", groups, input_, places_, operation_, output, n_, bins, rest...);
    };
    if (!strategy.on_cpu()) {
      const std::size_t fillers = fills ? std::min(strategy.group(), divide_up(bins, 8 * strategy.group())) : 0;
      return fold_bins(fillers + std::min(strategy.tiles(n), units * 1024 / strategy.group()), nothing_, fillers,
                       gathers || fills ? queue_scratch : TileState{}, options_.order);
    }
    const std::size_t share = std::max(strategy.items(), 16 * bins);
    const std::size_t tables = n / share;
    if (options_.expression || tables < 2) return fold_bins(std::min({units, bins, strategy.tiles(n)}));
    const std::size_t stride = bins + divide_up(128, bytes);
    const AnyBuffer partials = scratch_for(ctx_, element, tables * stride);
    strategy.launch("fill_tables", tables, input_, places_, operation_, n_, share, bins, stride, write(partials),
                    options_.order);
    return strategy.launch("join_tables", divide_up(bins, 4096), operation_, output, n_, share, bins, stride,
                           read(partials));
  }

  /// A stable sort by bin makes each bin a segment. Those that are dropped go last.
  Event by_sorting() const {
    const std::size_t n = values_.size;
    const ElementType key{unsigned_type(out_.size() >> 16 == 0 ? 2 : out_.size() >> 32 == 0 ? 4 : 8)};
    const Source keys = n_.of(plain_source(key, scratch_buffer(ctx_, key.type, n)));
    const Source sorted = n_.of(plain_source(values_.element, scratch_buffer(ctx_, values_.element.type, n)));
    const auto starts = scratch_buffer<std::uint64_t>(ctx_, out_.size() + 1);
    const std::array limit{let("limit", std::uint64_t{out_.size()})};
    store(ctx_, n_.of(make_lazy(call_, key, 0, {&bins_, 1}, "min((ulong)x, limit)", limit)), keys.buffer,
          options_.order);
    store(ctx_, n_.of(values_), sorted.buffer, options_.order);
    radix_sort(ctx_, keys.buffer, &sorted.buffer, n_, Options());
    search(ctx_, keys, make_lazy(call_, key, starts.size(), {}, "i", {}), starts, false, Options());
    return fold_segments(ctx_, call_, sorted, by_offsets(starts), out_, nothing_, true, options_, true);
  }

  const Context& ctx_;
  std::string_view call_;
  const Source bins_;
  const Source& values_;
  ArrayLength n_;
  const AnyBuffer& out_;
  const Options& options_;
  HostValue nothing_;
  Port input_;
  Port places_;
  Port operation_;
};

}  // namespace

const Descriptor& histogram_algorithm() {
  static const auto* const descriptor =
      new Descriptor{.name = "histogram",
                     .folder = "histogram",
                     .knobs = {group_knob(), items_knob(16, {8, 16, 20}), chunk_knob()},
                     .pack = 4,
                     .looks_back = true};
  return *descriptor;
}

Event histogram(const Context& ctx, const Source& bins, const AnyBuffer& counts, const After& order) {
  check_range("histogram", counts, bins.size);
  const Source ones = make_lazy("histogram", {unsigned_type(counts.type().size)}, bins.size, {}, "1", {});
  return BinFolds(ctx, "histogram", bins, ones, counts.as(ones.element.type), {.order = order}).run();
}

Event reduce_by_index(const Context& ctx, const Source& bins, const Source& values, const AnyBuffer& out,
                      const Options& options) {
  return BinFolds(ctx, "reduce_by_index", bins, values, out, options).run();
}

}  // namespace wavecl::detail
