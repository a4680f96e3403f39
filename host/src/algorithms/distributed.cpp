// Reduce, scan and sort over the ranks.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include <wavecl/ranks.hpp>

#include "algorithms/strategy.hpp"
#include "launch/binding.hpp"

namespace wavecl::detail {
namespace {

/// What the ranks must agree on in a reduce or a scan.
std::string describe_fold(std::string_view call, const Type& type, const Options& options,
                          const std::optional<Argument>& start) {
  const std::string from =
      start ? fmt::format(" from the bits {:#x}", convert_number(Internals::value(*start), type).value_or(0)) : "";
  return fmt::format("mpi::{} of {}{} with {}", call, type.name(), from,
                     options.text.value_or(std::string(to_string(options.operation))));
}

/// The bytes of each rank's element, for the first `ranks` ranks, leaving out those that have none.
std::string gather_elements(Ranks& network, const std::string& call, const AnyBuffer& own, int ranks) {
  std::array<std::uint64_t, 2> word{0, own.size()};
  own.as<char>().read(std::span(reinterpret_cast<char*>(word.data()), own.size_bytes()));
  const std::vector<std::uint64_t> all = network.all_gather(call, word, {});
  std::string bytes;
  for (std::size_t r = 0; r < static_cast<std::size_t>(ranks); ++r) {
    if (all[2 * r + 1] != 0) bytes.append(reinterpret_cast<const char*>(&all[2 * r]), own.type().size);
  }
  return bytes;
}

/// A key as an unsigned number in the order of the sort, as radix_key.cl has it.
std::uint64_t ordered_key(const std::byte* key, const Type& type, bool descending) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, key, type.size);
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.size - 1);
  if (type.is_float()) {
    const std::uint64_t magnitude = bits & ~sign;
    bits = magnitude > (type.size == 8 ? 0x7FF0000000000000 : 0x7F800000) ? UINT64_MAX
           : bits > sign                                                  ? sign - magnitude
                                                                          : sign + magnitude;
  }
  return (type.is_signed_integer() ? bits ^ sign : bits) ^ (descending ? UINT64_MAX : 0);
}

/// Where this rank's sorted block is cut, so that piece r goes to rank r. Ties go by position in the whole array,
/// which makes all keys distinct, and so the pieces even.
std::vector<std::size_t> find_cuts(Ranks& network, const AnyBuffer& keys, bool descending) {
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  const auto ranks = static_cast<std::size_t>(network.size());
  const std::string call =
      fmt::format("mpi::sort of {}, {}", keys.type().name(), descending ? "descending" : "ascending");
  const std::vector<std::uint64_t> sizes = network.all_gather(call, Ranks::Words{keys.size()}, {});
  const std::uint64_t first = std::accumulate(sizes.begin(), sizes.begin() + network.rank(), std::uint64_t{0});
  // A splitter is off by less than one stride on each rank.
  const std::uint64_t stride =
      std::max<std::uint64_t>(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}) / (16 * ranks * ranks), 1);
  const auto host = keys.as<std::byte>().host_read();
  const auto key_at = [&](std::size_t i) {
    return Key{ordered_key(&host[i * keys.type().size], keys.type(), descending), first + i};
  };

  std::vector<std::uint64_t> own;
  for (std::size_t i = stride - 1; i < keys.size(); i += stride)
    own.insert(own.end(), {key_at(i).first, key_at(i).second});
  std::vector<int> counts(ranks);
  std::ranges::transform(sizes, counts.begin(),
                         [&](std::uint64_t size) { return static_cast<int>(size / stride * 2); });
  const std::vector<std::uint64_t> words = network.all_gather(call, own, counts);
  std::vector<Key> samples;
  for (std::size_t i = 0; i < words.size(); i += 2) samples.emplace_back(words[i], words[i + 1]);
  std::ranges::sort(samples);

  std::vector<std::size_t> cuts(ranks + 1, keys.size());
  cuts[0] = 0;
  for (std::size_t r = 1; r < ranks && !samples.empty(); ++r) {
    std::size_t low = cuts[r - 1];
    for (std::size_t high = keys.size(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      key_at(middle) < samples[r * samples.size() / ranks] ? low = middle + 1 : high = middle;
    }
    cuts[r] = low;
  }
  return cuts;
}

}  // namespace

void reduce_over(Ranks& ranks, const AnyBuffer& in, const AnyBuffer& result, const Options& options) {
  const Context& ctx = ranks.context();
  reduce(ctx, in, result, options);
  if (ranks.size() == 1) return;
  const std::string call = describe_fold("reduce", in.type(), options, options.number);
  reduce(ctx, ctx.buffer(gather_elements(ranks, call, result, ranks.size())).as(in.type()), result, options);
}

Event scan_over(Ranks& ranks, const AnyBuffer& in, const AnyBuffer& out, const std::optional<Argument>& init,
                const Options& options) {
  const Context& ctx = ranks.context();
  if (ranks.size() == 1) return scan(ctx, in, out, init, options);
  // The block's total is the end of its inclusive scan, which holds for operations that are not commutative too.
  const Type& type = in.type();
  const AnyBuffer inclusive = init ? ctx.buffer(type, in.size()) : output_view("inclusive_scan", out, in.size());
  Event own = scan(ctx, in, inclusive, std::nullopt, options);
  const std::string call = describe_fold(init ? "exclusive_scan" : "inclusive_scan", type, options, init);
  std::string totals =
      gather_elements(ranks, call, in.empty() ? inclusive : inclusive.view(in.size() - 1, 1), ranks.rank());
  if (totals.empty()) return init ? scan(ctx, in, out, init, options) : own;

  if (init) totals.append(type.size, '\0');
  const AnyBuffer prefixes = ctx.buffer(totals).as(type);
  scan(ctx, prefixes, prefixes, init, options);
  Argument::Bytes prefix{type, std::string(type.size, '\0')};
  prefixes.view(prefixes.size() - 1, 1).as<char>().read(prefix.data);
  if (init) return scan(ctx, in, out, Argument(prefix), options);
  const Strategy strategy(
      ctx, {"inclusive_scan", "transform", "prepend", "prepend", type, operation_defines(options, type)});
  return strategy.launch("prepend", strategy.tiles(in.size()), read_write(inclusive), in.size(), prefix);
}

AnyBuffer sort_over(Ranks& ranks, const AnyBuffer& keys, const Options& options) {
  const Context& ctx = ranks.context();
  radix_sort(ctx, keys, nullptr, options);
  if (ranks.size() == 1) return keys;
  const std::vector<std::size_t> cuts = find_cuts(ranks, keys, options.descending);
  std::vector<std::uint64_t> outgoing(cuts.size() - 1);
  for (std::size_t r = 0; r < outgoing.size(); ++r) outgoing[r] = cuts[r + 1] - cuts[r];
  const std::vector<std::uint64_t> incoming = ranks.all_to_all("mpi::sort", outgoing);

  AnyBuffer result = ctx.buffer(keys.type(), std::accumulate(incoming.begin(), incoming.end(), std::uint64_t{0}));
  std::size_t filled = 0;
  for (std::size_t r = 0; r < incoming.size(); filled += incoming[r++]) {
    const auto peer = static_cast<int>(r);
    if (peer == ranks.rank()) {
      ctx.copy(result.view(filled, incoming[r]), keys.view(cuts[r], outgoing[r]));
      continue;
    }
    if (incoming[r] != 0) ranks.receive(result.view(filled, incoming[r]), peer, {});
    if (outgoing[r] != 0) ranks.send(keys.view(cuts[r], outgoing[r]), peer, {});
  }
  radix_sort(ctx, result, nullptr, options);
  return result;
}

}  // namespace wavecl::detail
