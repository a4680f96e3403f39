#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/strategy.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t digits = 256;

/// Values are moved as plain words.
Define value_define(std::size_t bytes) {
  if (bytes <= 8 && std::has_single_bit(bytes)) return {"V", unsigned_type(bytes).name()};
  const std::size_t word = std::size_t{1} << std::countr_zero(bytes | 4);
  return {"V_DECLARATION", fmt::format("struct {{ {} words[{}]; }}", unsigned_type(word).name(), bytes / word)};
}

class RadixSort {
 public:
  RadixSort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const Options& options)
      : ctx_(ctx),
        order_(options.order),
        n_(keys.size()),
        passes_(keys.type().size),
        // A status word gives two of its bits to flags.
        index_(unsigned_type(n_ >> 30 ? 8 : 4)),
        strategy_(ctx, recipe(keys.type(), values)),
        keys_{keys.as(Type{}), ctx.buffer(Type{}, keys.size_bytes())},
        values_{values ? values->as(Type{}) : AnyBuffer{}, ctx.buffer(Type{}, values ? values->size_bytes() : 0)} {
    const std::uint64_t all = UINT64_MAX >> (64 - 8 * passes_);
    flip_ = (keys.type().is_signed_integer() ? all / 2 + 1 : 0) ^ (options.descending ? all : 0);
  }

  Event run() {
    Event last = strategy_.on_cpu()                ? by_chunks()
                 : ctx_.profile().forward_progress ? by_look_back()
                                                   : by_counted_tiles();
    if (passes_ % 2 == 0) return last;
    return ctx_.copy(keys_[0], keys_[1], after(ctx_.copy(values_[0], values_[1])));
  }

 private:
  Recipe recipe(const Type& key, const AnyBuffer* values) const {
    const std::size_t value_bytes = values ? values->type().size : 0;
    const auto local_bytes = [=, this](std::size_t group, std::size_t items) {
      const std::size_t entry = values ? 4 : 0;
      const std::size_t tile = group * items * std::max({key.size, value_bytes, entry});
      return std::max<std::size_t>(tile + digits * (4 * divide_up(group, 2 * ctx_.profile().wave_width) + index_.size),
                                   16 << 10);
    };
    return {values ? "sort_by_key" : "sort",
            values ? "sort_by_key" : "sort",
            "radix",
            "radix_cpu",
            unsigned_type(key.size),
            {{"KEY_BYTES", key.size},
             {"FLOAT_KEYS", key.is_float()},
             {"PAIRS", values != nullptr},
             value_define(std::max<std::size_t>(value_bytes, 1)),
             {"WIDE", index_.size == 8},
             {"LOOK_BACK", ctx_.profile().forward_progress}},
            {},
            1,
            local_bytes,
            true};
  }

  template <class... Rest>
  Event launch_pass(std::size_t groups, std::size_t pass, const Rest&... rest) const {
    const std::size_t from = pass % 2;
    return strategy_.launch("sort_pass", groups, read(keys_[from]), write(keys_[1 - from]), read(values_[from]),
                            write(values_[1 - from]), n_, rest..., order_);
  }

  Event by_look_back() const {
    const std::size_t tiles = strategy_.tiles(n_);
    const AnyBuffer histogram =
        look_back_state(ctx_, passes_ * (digits + 1), in_chain(ctx_, keys_[0], keys_[0], order_)).as(index_);
    const AnyBuffer status = ctx_.buffer(index_, std::min<std::size_t>(passes_, 2) * tiles * digits);
    const std::size_t resident = ctx_.profile().compute_units * 1024 / strategy_.group;
    strategy_.launch("count_digits", std::min(divide_up(n_, 16 * strategy_.group), resident), read(keys_[0]), n_, flip_,
                     read_write(histogram), write(status), tiles * digits, order_);
    Event last = strategy_.launch("start_digits", passes_, read_write(histogram));
    for (std::size_t pass = 0; pass < passes_; ++pass)
      last = launch_pass(tiles, pass, flip_, pass, read_write(histogram), read_write(status));
    return last;
  }

  Event by_counted_tiles() const {
    const std::size_t tiles = strategy_.tiles(n_);
    const AnyBuffer counts = ctx_.buffer(index_, tiles * digits);
    Event last;
    for (std::size_t pass = 0; pass < passes_; ++pass) {
      strategy_.launch("count_tiles", tiles, read(keys_[pass % 2]), n_, flip_, pass, write(counts), order_);
      scan(ctx_, counts, counts, Argument(0), Options());
      last = launch_pass(tiles, pass, flip_, pass, nullptr, read(counts));
    }
    return last;
  }

  Event by_chunks() const {
    if (n_ <= strategy_.items) {
      return strategy_.launch("sort_whole", 1, read_write(keys_[0]), write(keys_[1]), read_write(values_[0]),
                              write(values_[1]), n_, flip_, order_);
    }
    const std::size_t span = std::max(strategy_.items, divide_up(n_, 4 * ctx_.profile().compute_units));
    const std::size_t chunks = divide_up(n_, span);
    const AnyBuffer counts = ctx_.buffer(index_, chunks * digits);
    Event last;
    for (std::size_t pass = 0; pass < passes_; ++pass) {
      strategy_.launch("count_tiles", chunks, read(keys_[pass % 2]), n_, span, flip_, pass, write(counts), order_);
      scan(ctx_, counts, counts, Argument(0), Options());
      last = launch_pass(chunks, pass, span, flip_, pass, read(counts));
    }
    return last;
  }

  const Context& ctx_;
  const After& order_;
  std::size_t n_;
  std::size_t passes_;
  Type index_;
  Strategy strategy_;
  std::array<AnyBuffer, 2> keys_;
  std::array<AnyBuffer, 2> values_;
  std::uint64_t flip_;
};

}  // namespace

Event radix_sort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const Options& options) {
  if (values && values->size() != keys.size()) {
    throw ArgumentError(fmt::format("sort_by_key: there are {} keys and {} values. Pass views of the same length.",
                                    keys.size(), values->size()));
  }
  if (values) check_overlap("sort_by_key", keys, *values, false);
  check_usable(ctx, values ? "sort_by_key" : "sort", {&keys, values});
  return keys.size() < 2 ? nothing_after(options.order) : RadixSort(ctx, keys, values, options).run();
}

}  // namespace wavecl::detail
