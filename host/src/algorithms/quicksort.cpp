#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/strategy.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t most_class_bits = 8;
constexpr std::size_t most_classes = 1 << most_class_bits;

Event quicksort_on_cpu(const Context& ctx, const Strategy& strategy, const AnyBuffer& keys, const After& order) {
  constexpr std::size_t samples = 4096;
  const std::size_t n = keys.size();
  if (n <= 8 * samples) return strategy.launch("finish", 1, read_write(keys), n, nullptr, nullptr, nullptr, 0, order);
  const std::size_t span = std::max(strategy.items, divide_up(n, 4 * ctx.profile().compute_units));
  const std::size_t chunks = divide_up(n, span);
  const AnyBuffer pivots = ctx.buffer(keys.type(), samples);
  const AnyBuffer scattered = ctx.buffer(keys.type(), n);
  const auto places = ctx.buffer<std::uint64_t>(chunks * most_classes);
  strategy.launch("pick_pivots", 1, read(keys), n, write(pivots), order);
  strategy.launch("partition", chunks, read(keys), n, span, read(pivots), write(places), nullptr);
  exclusive_scan(ctx, places, places, 0);
  strategy.launch("partition", chunks, read(keys), n, span, read(pivots), read(places), write(scattered));
  return strategy.launch("finish", most_classes, write(keys), n, read(scattered), read(pivots), read(places), chunks);
}

Event quicksort_on_gpu(const Context& ctx, const Strategy& strategy, const AnyBuffer& keys, std::size_t capacity,
                       const Type& index, const After& order) {
  // Sequences end at a quarter of what fits in local memory, or less, so that very few outgrow it.
  const std::size_t n = keys.size();
  std::size_t bits_left = n <= capacity ? 0 : std::bit_width((n - 1) / (capacity / 4));
  const std::size_t widest = std::min<std::size_t>(most_class_bits, std::bit_width(capacity) - 4);
  std::size_t levels = divide_up(bits_left, widest);
  std::array<AnyBuffer, 2> data{keys, ctx.buffer(keys.type(), levels > 0 ? n : 0)};
  AnyBuffer starts;
  AnyBuffer settled;
  std::size_t sequences = 1;
  for (bool first = true; levels > 0; --levels, first = false) {
    const std::size_t bits = divide_up(bits_left, levels);
    const std::size_t classes = sequences << bits;
    const AnyBuffer pivots = ctx.buffer(keys.type(), classes);
    const AnyBuffer counters = ctx.buffer(index, 2 * classes);
    const AnyBuffer class_starts = ctx.buffer<std::uint64_t>(classes + 1);
    const AnyBuffer class_settled = ctx.buffer<std::uint8_t>(classes);
    strategy.launch("pick_pivots", sequences, read(first ? keys : data[levels % 2]), n, read(starts), bits,
                    std::min(capacity, std::size_t{32} << bits), write(pivots), write(counters), order);
    // The last level must end in `keys`.
    if (first && levels % 2 != 0) ctx.copy(data[1], keys, order);
    const std::size_t groups_each = divide_up(strategy.tiles(n / sequences), n >> 24 ? 2 : 1) + (first ? 0 : 1);
    const auto partition = [&](const Argument& targets, const Argument& out) {
      strategy.launch("partition", sequences * groups_each, read(data[levels % 2]), n, read(starts), read(settled),
                      read(pivots), bits, groups_each, read_write(counters), targets, out);
    };
    partition(nullptr, nullptr);
    strategy.launch("start_classes", classes / strategy.group + 1, n, read(starts), read(settled), read(pivots), bits,
                    classes, read(counters), write(class_starts), write(class_settled));
    partition(read(class_starts), read_write(data[1 - levels % 2]));
    if (levels % 2 == 0) {
      const std::size_t copiers = divide_up(8 * ctx.profile().compute_units, sequences);
      strategy.launch("settle", sequences * copiers, read(data[1]), read(settled), bits, copiers, read(class_starts),
                      read(class_settled), read_write(keys));
    }
    starts = class_starts;
    settled = class_settled;
    sequences = classes;
    bits_left -= bits;
  }
  return strategy.launch("finish", sequences, read_write(keys), n, read(starts), read(settled), order);
}

}  // namespace

Event quicksort(const Context& ctx, const AnyBuffer& keys, std::string_view before, const Options& options) {
  const Type& type = keys.type();
  if (!options.text && (type.scalar == Scalar::record || type.scalar == Scalar::untyped || type.extent > 1)) {
    throw ArgumentError(
        fmt::format("quicksort: the kernel needs the layout of the {}. Pass its OpenCL C type after the "
                    "comparison, as in \"struct {{ float key; int id; }}\".",
                    type.name()));
  }
  check_usable(ctx, "quicksort", {&keys});
  if (keys.empty()) return nothing_after(options.order);

  const Type index = unsigned_type(keys.size() >> 32 ? 8 : 4);
  const std::size_t capacity = std::bit_floor(
      std::clamp<std::size_t>(std::min<std::size_t>(ctx.profile().local_bytes / 2, 16 << 10) / type.size, 64, 4096));
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return std::max((group * items + most_classes) * (type.size + 1) + most_classes * (4 + index.size),
                    capacity * type.size * 33 / 32);
  };
  const std::string described = options.text ? fmt::format("{}` on `{}", before, *options.text) : std::string(before);
  Recipe recipe{"quicksort",
                "quicksort",
                "quicksort",
                "quicksort_cpu",
                options.text ? Type{Scalar::record, 1, 1, type.size} : type,
                {{"EXPRESSION", std::string(before)}, {"CAPACITY", capacity}, {"WIDE", index.size == 8}},
                described,
                1,
                local_bytes};
  if (options.text) recipe.defines.emplace_back("T_DECLARATION", *options.text);
  const Strategy strategy(ctx, recipe);
  const Type declared = strategy.kernel("finish").signature().parameters[0].type;
  if (declared.size != type.size) {
    throw ArgumentError(
        fmt::format("quicksort: the declared type has {} bytes on the device, and the keys have {}. Make their "
                    "members and padding agree.",
                    declared.size, type.size));
  }
  return strategy.on_cpu() ? quicksort_on_cpu(ctx, strategy, keys.as(declared), options.order)
                           : quicksort_on_gpu(ctx, strategy, keys.as(declared), capacity, index, options.order);
}

}  // namespace wavecl::detail
