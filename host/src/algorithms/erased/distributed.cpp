// Reduce, scan and sort over the ranks.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include <wavecl/ranks.hpp>

#include "algorithms/catalogue.hpp"
#include "algorithms/erased/checks.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// A struct's bytes may have padding, which need not agree, so they are left out.
std::string bits_text(const ElementType& element, std::string_view bytes) {
  if (is_struct(element)) return "a " + shown_name(element);
  std::string hex;
  for (const char byte : bytes) hex.insert(0, fmt::format("{:02x}", static_cast<unsigned char>(byte)));
  return "the bits 0x" + hex.substr(std::min(hex.find_first_not_of('0'), hex.size() - 1));
}

/// What the ranks must agree on in a reduce or a scan.
std::string describe_fold(std::string_view call, const ElementType& element, const Options& options,
                          const std::optional<HostValue>& start) {
  std::string text = fmt::format("mpi::{} of {}{} with {}", call, shown_name(element),
                                 start ? " from " + bits_text(element, start->bytes) : "",
                                 options.expression.value_or(to_string(operation_of(options))));
  for (const Binding& binding : options.bindings) {
    if (binding.kind == Binding::Kind::code) text += ", " + binding.bytes;
    if (binding.kind == Binding::Kind::value)
      text += fmt::format(", {} being {}", binding.name, bits_text(binding.source.element, binding.bytes));
  }
  return element.layout ? fmt::format("{}, of {}", text, element.layout->type) : text;
}

/// The elements of the first `ranks` ranks, each of which has one or none.
Source gather_elements(Ranks& network, const std::string& call, const ElementType& element, const AnyBuffer& own,
                       int ranks) {
  Ranks::Words words(1 + divide_up(element.type.size, 8), own.size());
  own.as<char>().read(std::span(reinterpret_cast<char*>(&words[1]), own.size_bytes()));
  const Ranks::Words all = network.all_gather(call, words, {});
  std::string bytes;
  for (std::size_t at = 0; at < words.size() * static_cast<std::size_t>(ranks); at += words.size()) {
    if (all[at] != 0) bytes.append(reinterpret_cast<const char*>(&all[at + 1]), element.type.size);
  }
  return plain_source(element, network.context().buffer(bytes).as(element.type));
}

/// The fold of this rank's block without the start value, as it is computed; nothing for an empty block.
AnyBuffer block_total(const Context& ctx, std::string_view call, const Source& in, const Options& options,
                      bool commutes) {
  const ElementType element = computed(in.element);
  AnyBuffer room = ctx.buffer(element.type, commutes ? std::min<std::size_t>(in.size, 1) : in.size);
  if (in.size == 0) return room;
  if (commutes) {
    fold_into(ctx, call, in, operation_port(call, options, element, {}), Port::output(element, room), options.order);
    return room;
  }
  scan_from(ctx, in, plain_source(element, room), false, {}, options);
  return room.view(in.size - 1, 1);
}

/// The ranks wait for each other's results anyway, so a count is read on the host.
Source counted_on_host(const Source& in, const After& order) {
  return in.count ? ArrayLength().of(view_of(in, 0, ArrayLength(in).read(order))) : in;
}

/// A key as an unsigned number in the order of the sort, as sort/key.cl has it.
std::uint64_t ordered_key(const std::byte* key, const Type& type, bool descending) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, key, type.size);
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.size - 1);
  if (type.is_float()) {
    const std::uint64_t infinity = type.size == 8 ? 0x7FF0000000000000 : type.size == 4 ? 0x7F800000 : 0x7C00;
    const std::uint64_t magnitude = bits & ~sign;
    bits = magnitude > infinity ? UINT64_MAX : bits > sign ? sign - magnitude : sign + magnitude;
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

void reduce_over(Ranks& ranks, const Source& block, const Source& out, const Options& options) {
  check_reduce(block, out, options);
  const Source in = counted_on_host(block, options.order);
  const AnyBuffer& result = out.buffer;
  const Context& ctx = ranks.context();
  if (ranks.size() == 1) {
    reduce(ctx, in, result, options);
    return;
  }
  const std::optional<HostValue> start = reduce_start("reduce", options, in.element);
  const Source totals =
      gather_elements(ranks, describe_fold("reduce", in.element, options, start), computed(in.element),
                      block_total(ctx, "reduce", in, options, true), ranks.size());
  if (totals.size == 0) {
    reduce(ctx, in, result, options);
    return;
  }
  fold_into(ctx, "reduce", totals, operation_port("reduce", options, in.element, start),
            Port::output(in.element, result), {});
}

Event scan_over(Ranks& ranks, const Source& block, const Source& out, bool exclusive, const Options& options) {
  check_scan(block, out, exclusive, options, 0);
  const Source in = counted_on_host(block, options.order);
  const Context& ctx = ranks.context();
  if (ranks.size() == 1) return scan(ctx, in, out.buffer, exclusive, options);
  const std::string_view call = exclusive ? "exclusive_scan" : "inclusive_scan";
  const Source target = plain_source(in.element, output_view(call, out.buffer, in.size));
  std::optional<HostValue> start = given_start(call, options, in.element);
  const Source totals = gather_elements(ranks, describe_fold(call, in.element, options, start), computed(in.element),
                                        block_total(ctx, call, in, options, !options.expression), ranks.rank());
  if (totals.size != 0) {
    // This block starts from the fold of the earlier ones, which a scan takes in order.
    scan_from(ctx, totals, totals, false, start, options);
    start = HostValue{totals.element, std::string(totals.element.type.size, '\0')};
    totals.buffer.view(totals.size - 1, 1).as<char>().read(start->bytes);
  }
  return scan_from(ctx, in, target, exclusive, start, options);
}

AnyBuffer sort_over(Ranks& ranks, const Source& block, const Options& options) {
  check_sort(block, options, 0);
  AnyBuffer keys = counted_on_host(block, options.order).buffer;
  const Context& ctx = ranks.context();
  radix_sort(ctx, keys, nullptr, keys.size(), options);
  if (ranks.size() == 1) return keys;
  const std::vector<std::size_t> cuts = find_cuts(ranks, keys, descends(options));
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
  radix_sort(ctx, result, nullptr, result.size(), options);
  return result;
}

}  // namespace wavecl::detail
