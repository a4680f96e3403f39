#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/catalogue.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t most_class_bits = 8;
constexpr std::size_t most_classes = 1 << most_class_bits;

Event quicksort_on_cpu(const Context& ctx, const Strategy& strategy, const Port& before, const AnyBuffer& keys,
                       const ArrayLength& n, const After& order) {
  constexpr std::size_t samples = 4096;
  if (n.most <= 8 * samples)
    return strategy.launch("finish", 1, before, read_write(keys), n, nullptr, nullptr, nullptr, 0, order);
  const std::size_t chunks = std::min(strategy.tiles(n.most), 4 * target_of(ctx).compute_units);
  const AnyBuffer pivots = scratch_buffer(ctx, keys.type(), samples);
  const AnyBuffer scattered = scratch_buffer(ctx, keys.type(), n.most);
  const auto places = scratch_buffer<std::uint64_t>(ctx, chunks * most_classes);
  strategy.launch("pick_pivots", 1, before, read(keys), n, write(pivots), order);
  strategy.launch("partition", chunks, before, read(keys), n, read(pivots), write(places), nullptr);
  scan(ctx, input_of(places), places, true, {.start = host_value(0)});
  strategy.launch("partition", chunks, before, read(keys), n, read(pivots), read(places), write(scattered));
  return strategy.launch("finish", most_classes, before, read_write(keys), n, read(scattered), read(pivots),
                         read(places), chunks);
}

/// The `LEVEL` of quicksort/gpu.cl.
struct QuicksortLevel {
  const ArrayLength& n;
  std::size_t levels;
  std::size_t spare_bits;  ///< That every level could do without.
  std::size_t number = 0;
  std::size_t sequences = 1;

  void add_arguments(OwnLaunch& launch) const {
    n.add_arguments(launch);
    launch.add_number(sequences);
    if (!launch.is_counted) return;
    for (const std::size_t value : {number, levels, spare_bits}) launch.add_number(value);
  }
};

Event quicksort_on_gpu(const Context& ctx, const Strategy& strategy, const Port& before, const AnyBuffer& keys,
                       const ArrayLength& length, std::size_t capacity, const Type& index, const After& order) {
  // Sequences end at a fraction of what fits in local memory, so that very few outgrow it. If the same levels can make
  // them shorter still, fewer samples will do.
  const std::size_t n = keys.size();
  const auto bits_for = [&](std::size_t leaf) -> std::size_t {
    return n <= capacity ? 0 : std::bit_width((n - 1) / std::max<std::size_t>(leaf, 1));
  };
  const std::size_t least_bits = bits_for(capacity / strategy.parameter("SLACK"));
  const std::size_t widest = std::min<std::size_t>(most_class_bits, std::bit_width(capacity) - 4);
  std::size_t levels = divide_up(least_bits, widest);
  std::size_t bits_left = std::clamp(bits_for(strategy.parameter("LEAF")), least_bits, levels * widest);
  const std::size_t samples_each =
      std::bit_floor(std::max<std::size_t>(strategy.parameter("SAMPLES") >> (bits_left - least_bits), 4));
  std::array<AnyBuffer, 2> data{keys, scratch_buffer(ctx, keys.type(), levels > 0 ? n : 0)};
  AnyBuffer starts;
  AnyBuffer settled;
  QuicksortLevel level{length, levels, levels == 0 ? 0 : bits_left / levels - 1};
  std::size_t& sequences = level.sequences;
  for (; levels > 0; --levels, ++level.number) {
    const bool first = level.number == 0;
    const std::size_t bits = divide_up(bits_left, levels);
    const std::size_t classes = sequences << bits;
    const AnyBuffer pivots = scratch_buffer(ctx, keys.type(), classes);
    const std::size_t wanted = divide_up(strategy.tiles(n / sequences), n >> 24 ? 2 : 1) + (first ? 0 : 1);
    const std::size_t groups_each = divide_up(strategy.groups(sequences * wanted), sequences);
    const std::size_t copies = std::bit_floor(std::clamp<std::size_t>(groups_each / 32, 1, 16));
    const AnyBuffer counters = scratch_buffer(ctx, index, 2 * copies * classes);
    const AnyBuffer class_starts = scratch_buffer<std::uint64_t>(ctx, classes + 1);
    const AnyBuffer class_settled = scratch_buffer<std::uint8_t>(ctx, classes);
    strategy.launch("pick_pivots", strategy.groups(sequences), before, read(first ? keys : data[levels % 2]), level,
                    read(starts), bits, copies, std::min(capacity, samples_each << bits), write(pivots),
                    write(counters), order);
    const auto partition = [&](const AnyBuffer& in, const auto&... rest) {
      strategy.launch("partition", sequences * groups_each, before, read(in), level, read(starts), read(settled),
                      read(pivots), bits, copies, groups_each, read_write(counters), rest...);
    };
    // The last level must end in `keys`.
    const bool moves_out = first && levels % 2 != 0;
    partition(moves_out ? keys : data[levels % 2], write(moves_out ? data[1] : AnyBuffer{}), nullptr, nullptr, nullptr);
    partition(data[levels % 2], nullptr, read_write(data[1 - levels % 2]), write(class_starts), write(class_settled));
    if (levels % 2 == 0) {
      const std::size_t copiers = divide_up(8 * target_of(ctx).compute_units, sequences);
      strategy.launch("settle", sequences * copiers, read(data[1]), level, read(settled), bits, copiers,
                      read(class_starts), read(class_settled), read_write(keys));
    }
    starts = class_starts;
    settled = class_settled;
    sequences = classes;
    bits_left -= bits;
  }
  return strategy.launch("finish", strategy.groups(sequences), before, read_write(keys), level, read(starts),
                         read(settled), order);
}

/// For keys whose type is given as text.
void check_declared_size(const Strategy& strategy, const AnyBuffer& keys) {
  const OwnKernel* finish = strategy.kernel("finish");
  if (!finish) return;
  const Type& declared = std::ranges::find(finish->signature().parameters, "all_keys", &Parameter::name)->type;
  if (declared.size == keys.type().size) return;
  throw ArgumentError(
      fmt::format("quicksort: the declared type has {} bytes on the device, and the keys have {}. Make their "
                  "members and padding agree.",
                  declared.size, keys.type().size));
}

}  // namespace

const Descriptor& quicksort_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "quicksort",
                                                       .folder = "quicksort",
                                                       .knobs = {group_knob({128, 256}),
                                                                 items_knob(8, {8, 12, 16, 24}),
                                                                 {"SAMPLES", 32, 4, 64},
                                                                 {"SLACK", 4, 2, 32},
                                                                 {"LEAF", 1024, 16, 8192},
                                                                 {"RUN", 7, 5, 31, {7, 11}},
                                                                 chunk_knob()},
                                                       .pack = 1,
                                                       .looks_back = true};
  return *descriptor;
}

Event quicksort(const Context& ctx, const Source& keys, std::string_view comparison, const Options& options) {
  const Type& type = keys.element.type;
  if (!options.declaration && (is_opaque(keys.element) || type.scalar == Scalar::untyped)) {
    throw ArgumentError(fmt::format(
        "quicksort: the kernel needs the layout of the {}. Declare it with WAVECL_STRUCT, or pass its OpenCL C "
        "type after the comparison, as in \"struct {{ float key; int id; }}\".",
        type.name()));
  }
  const ElementType element = options.declaration ? spelled_struct(*options.declaration, type.size) : keys.element;
  const std::string_view call = "quicksort";
  const After& order = options.order;
  const Port before =
      Port::order(pair_shape(call, element_of<bool>(), element, comparison, options.bindings), options.bindings);
  const bool is_spelled = element.layout && element.layout->members.empty();
  before.check_overlap(call, keys.buffer, false);
  check_usable(ctx, call, keys.buffer);
  if (keys.size == 0) return nothing_after(order);
  // A type that is given as text has its size checked below.
  if (const auto done = is_spelled ? std::nullopt : quicksort_short(ctx, call, before, keys.buffer, keys, order))
    return *done;

  const Type index = unsigned_type(keys.size >> 32 ? 8 : 4);
  // Long inputs need room for many groups at once.
  const Length length = length_of(target_of(ctx), keys.size);
  const std::size_t room = length < Length::medium ? 32 << 10 : 16 << 10;
  // Bytes have so few values that one level may leave two of them to a class.
  const std::size_t most_keys = type.size == 1 && length == Length::brief ? room / 2 : room / 4;
  const std::size_t capacity = std::bit_floor(
      std::clamp<std::size_t>(std::min(target_of(ctx).local_bytes * 3 / 4, room) / type.size, 64, most_keys));
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return std::max((group * items + most_classes) * (type.size + 1) + most_classes * (4 + index.size),
                    capacity * type.size + 2 * (capacity / 4 + group));
  };
  const Strategy strategy(ctx, {call,
                                quicksort_algorithm(),
                                keys,
                                {&before},
                                {{"T", element}},
                                {{"CAPACITY", capacity}, {"WIDE", index.size == 8}, {"HAS_SPARE_REGISTERS", true}},
                                local_bytes});
  if (is_spelled) check_declared_size(strategy, keys.buffer);
  return strategy.on_cpu() ? quicksort_on_cpu(ctx, strategy, before, keys.buffer, keys, order)
                           : quicksort_on_gpu(ctx, strategy, before, keys.buffer, keys, capacity, index, order);
}

}  // namespace wavecl::detail
