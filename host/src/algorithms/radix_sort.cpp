#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t digits = 256;

/// The local memory of rank.cl's `TileCursors`. Its `TileCounts` take twice as much.
std::size_t cursor_bytes(const Context& ctx, std::size_t group) {
  return digits * 4 * divide_up(group, 2 * target_of(ctx).wave_width);
}

class RadixSort {
 public:
  RadixSort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const ArrayLength& n,
            const Options& options)
      : ctx_(ctx),
        order_(options.order),
        n_(n),
        passes_(keys.type().size),
        // A status word gives two of its bits to flags.
        index_(unsigned_type(n_.most >> 30 ? 8 : 4)),
        strategy_(ctx, recipe(keys.type(), values)),
        keys_{keys.as(Type{}), scratch_buffer(ctx, Type{}, keys_stay() && !strategy_.on_cpu() ? 0 : keys.size_bytes())},
        values_{values ? values->as(Type{}) : AnyBuffer{},
                scratch_buffer(ctx, Type{}, values ? values->size_bytes() : 0)},
        flip_(key_flip(keys.type(), descends(options))) {}

  Event run() {
    if (strategy_.on_cpu()) return by_buckets();
    return target_of(ctx_).forward_progress ? by_look_back() : by_counted_tiles();
  }

 private:
  /// On a GPU: see sort/bytes.cl.
  bool keys_stay() const { return passes_ == 1 && target_of(ctx_).forward_progress; }

  Recipe recipe(const Type& key, const AnyBuffer* values) const {
    const std::size_t value_bytes = values ? values->type().size : 0;
    const auto local_bytes = [=, this](std::size_t group, std::size_t items) {
      const std::size_t entry = values ? 4 : 0;
      const std::size_t tile = group * items * std::max({values ? 4 : key.size, value_bytes, entry});
      const std::size_t cursors = cursor_bytes(ctx_, group);
      return std::max<std::size_t>(std::max(tile, 2 * cursors) + cursors + digits * index_.size, 16 << 10);
    };
    ConstantList defines = key_defines(key, values != nullptr);
    defines.emplace_back("WIDE", index_.size == 8);
    defines.emplace_back("LOOK_BACK", target_of(ctx_).forward_progress);
    defines.emplace_back("KEYS_STAY", keys_stay());
    return {values ? "sort_by_key" : "sort",
            values ? sort_by_key_algorithm() : sort_algorithm(),
            n_,
            {},
            {{"T", {unsigned_type(key.size)}}, {"V", bits_of_size(std::max<std::size_t>(value_bytes, 1))}},
            std::move(defines),
            local_bytes};
  }

  template <class... Rest>
  Event launch_pass(std::size_t pass, const Rest&... rest) const {
    return strategy_.launch("sort_pass", strategy_.groups_for_tiles(n_), read_write(keys_[0]), read_write(keys_[1]),
                            read_write(values_[0]), read_write(values_[1]), n_, flip_, pass, rest...);
  }

  Event by_look_back() const {
    const bool only_counts = keys_stay() && values_[0].empty();
    const std::size_t words = only_counts ? 0 : strategy_.tiles(n_.most) * digits;
    const AnyBuffer plan = scratch_buffer(ctx_, Type{}, (1 + passes_ * digits) * index_.size);
    const AnyBuffer status = scratch_buffer(ctx_, index_, std::min<std::size_t>(passes_, 2) * words);
    const std::size_t resident = target_of(ctx_).compute_units * 1024 / strategy_.group();
    const std::size_t groups = std::clamp<std::size_t>(n_.most / (16 * strategy_.group()), 1, resident);
    Event last =
        strategy_.launch("make_plan", groups, read(keys_[0]), write(keys_[1]), read(values_[0]), write(values_[1]), n_,
                         flip_, write(plan), write(status), words, queue_scratch, order_);
    for (std::size_t pass = 0; pass < passes_ && !only_counts; ++pass)
      last = launch_pass(pass, read(plan), read_write(status), queue_scratch);
    return keys_stay() ? strategy_.launch("write_bytes", groups, read_write(keys_[0]), n_, flip_, read(plan)) : last;
  }

  Event by_counted_tiles() const {
    const std::size_t tiles = strategy_.tiles(n_.most);
    const AnyBuffer counts = scratch_buffer(ctx_, index_, tiles * digits);
    static_assert(digits == 256);
    const Source live = n_.derived(ctx_, counts.size(), "(n + unit - 1) / unit * 256", strategy_.tile(), order_)
                            .of(plain_source({index_}, counts));
    Event last;
    for (std::size_t pass = 0; pass < passes_; ++pass) {
      strategy_.launch("count_tiles", strategy_.groups(tiles), read(keys_[pass % 2]), n_, flip_, pass, write(counts),
                       order_);
      scan(ctx_, live, counts, true, {.start = host_value(0)});
      last = launch_pass(pass, nullptr, read(counts), TileState{});
    }
    return passes_ % 2 == 0 ? last : bring_home(keys_, after(bring_home(values_, {})));
  }

  Event bring_home(const std::array<AnyBuffer, 2>& arrays, const After& order) const {
    if (arrays[0].empty()) return {};
    const ElementType bits = bits_of_size(arrays[0].size_bytes() / n_.most);
    return store(ctx_, n_.of(plain_source(bits, arrays[1].as(bits.type))), arrays[0].as(bits.type), order);
  }

  Event sort_buckets(const AnyBuffer& buckets, std::size_t count, bool is_home) const {
    return strategy_.launch("sort_buckets", count, read(buckets), n_, flip_, read_write(keys_[0]),
                            read_write(values_[0]), read_write(keys_[1]), read_write(values_[1]),
                            std::uint32_t{is_home}, order_);
  }

  Event by_buckets() const {
    if (n_.most <= strategy_.items()) return sort_buckets({}, 1, true);
    constexpr std::size_t bucket_bytes = 128 << 10;
    constexpr std::size_t most_buckets = 1024;
    constexpr std::size_t run_bytes = 16;
    constexpr std::size_t survey_bytes = 24;
    const std::size_t span = std::max(strategy_.items() / 2, divide_up(n_.most, 4 * target_of(ctx_).compute_units));
    const std::size_t chunks = divide_up(n_.most, span);
    const std::size_t wanted = (keys_[0].size_bytes() + values_[0].size_bytes()) / bucket_bytes;
    const std::size_t slots = divide_up(std::clamp<std::size_t>(wanted, 256, most_buckets), chunks);
    const std::size_t bin_bits = std::clamp<std::size_t>(std::bit_width(span) - 6, 8, 14);
    const AnyBuffer surveys = scratch_buffer(ctx_, Type{}, chunks * survey_bytes);
    const AnyBuffer buckets = scratch_buffer(ctx_, Type{}, chunks * slots * run_bytes);
    const AnyBuffer counts = scratch_buffer(ctx_, index_, chunks << bin_bits);
    const AnyBuffer leaders = scratch_buffer<std::uint16_t>(ctx_, chunks << bin_bits);
    // The first round moves the keys out to the spare arrays, and the second moves its long runs back.
    const AnyBuffer long_runs = scratch_buffer(ctx_, Type{}, chunks * run_bytes);
    Event last;
    for (const std::size_t from : {0, 1}) {
      const AnyBuffer runs = from == 0 ? AnyBuffer{} : long_runs;
      const AnyBuffer next_runs = from == 0 ? long_runs : AnyBuffer{};
      const auto step = [&](NameCode kernel, const auto&... rest) {
        strategy_.launch(kernel, chunks, read(runs), n_, bin_bits, flip_, rest..., order_);
      };
      step("survey", read(keys_[from]), write(surveys), slots, write(buckets), write(next_runs));
      step("count_bins", read(keys_[from]), read(surveys), write(counts));
      step("plan_buckets", read(surveys), read_write(counts), write(leaders), slots, read_write(buckets),
           read_write(next_runs));
      step("distribute", read(keys_[from]), read(values_[from]), read_write(keys_[1 - from]),
           read_write(values_[1 - from]), std::uint32_t{from == 0}, read(surveys), read_write(counts), read(leaders));
      last = sort_buckets(buckets, chunks * slots, from == 1);
    }
    return last;
  }

  const Context& ctx_;
  const After& order_;
  ArrayLength n_;
  std::size_t passes_;
  Type index_;
  Strategy strategy_;
  std::array<AnyBuffer, 2> keys_;
  std::array<AnyBuffer, 2> values_;
  std::uint64_t flip_;
};

const Descriptor* describe_sort(std::string_view name) {
  return new Descriptor{.name = name,
                        .folder = "sort",
                        .knobs = {group_knob({256, 384, 512}),
                                  items_knob(12, {12, 16, 19, 26, 32, 42}),
                                  {"WINDOW", 4, 1, 32, {2, 4}},
                                  {"OPTIMISTIC", 0, 0, 2},
                                  {"REGISTERS", 0, 0, 255},
                                  chunk_knob()},
                        .pack = 4,
                        .whole_packs = false,
                        .any_group = true,
                        .looks_back = true};
}

}  // namespace

const Descriptor& sort_algorithm() {
  static const auto* const descriptor = describe_sort("sort");
  return *descriptor;
}

const Descriptor& sort_by_key_algorithm() {
  static const auto* const descriptor = describe_sort("sort_by_key");
  return *descriptor;
}

ConstantList key_defines(const Type& key, bool pairs) {
  return {{"KEY_BYTES", key.size}, {"FLOAT_KEYS", key.is_float()}, {"PAIRS", pairs}};
}

std::uint64_t key_flip(const Type& key, bool descending) {
  const std::uint64_t all = UINT64_MAX >> (64 - 8 * key.size);
  return (key.is_signed_integer() ? all / 2 + 1 : 0) ^ (descending ? all : 0);
}

Event radix_sort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const ArrayLength& n,
                 const Options& options) {
  if (values && keys.overlaps(*values))
    throw ArgumentError("sort_by_key: the keys overlap the values. Pass separate buffers.");
  check_usable(ctx, values ? "sort_by_key" : "sort", keys);
  if (values) check_usable(ctx, "sort_by_key", *values);
  if (options.segments) return sort_segments(ctx, keys, values, n, options);
  if (keys.size() < 2) return nothing_after(options.order);
  if (const std::optional<Event> done = sort_short(ctx, keys, values, n, options)) return *done;
  return RadixSort(ctx, keys, values, n, options).run();
}

}  // namespace wavecl::detail
