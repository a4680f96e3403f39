// What a count on the device costs: each call beside the same call on a view of that length.

#include "bench/harness.hpp"

namespace wavecl::bench {
namespace {

/// A call's arrays. Both ways to run it get the same ones.
struct CountedWork {
  const Context& ctx;
  Buffer<Word> source;
  Buffer<Word> in;
  Buffer<Word> out;
  Buffer<std::uint64_t> total;
  Kernel step;
};

struct CountedCall {
  const char* name;
  /// `front` is the part of `in` that counts, and `range` has a work-item for each of its elements.
  void (*run)(const CountedWork& w, const Output<Word>& front, const Range& range);
  bool in_place = false;
};

using Front = const Output<Word>&;
constexpr std::array<CountedCall, 14> counted_calls{{
    {"launch", [](const CountedWork& w, Front, const Range& range) { w.ctx.launch(w.step, range, w.in, w.out); }},
    {"transform", [](const CountedWork& w, Front in, const Range&) { transform(w.ctx, in, w.out, "3 * x + 1"); }},
    {"for_each",
     [](const CountedWork& w, Front in, const Range&) { for_each(w.ctx, in.size(), "v += i;", update("v", in)); },
     true},
    {"reverse", [](const CountedWork& w, Front in, const Range&) { reverse(w.ctx, in, w.out); }},
    {"reduce", [](const CountedWork& w, Front in, const Range&) { reduce_into(w.ctx, in, w.out); }},
    {"argmax", [](const CountedWork& w, Front in, const Range&) { argmax_into(w.ctx, in, w.total); }},
    {"scan", [](const CountedWork& w, Front in, const Range&) { inclusive_scan(w.ctx, in, w.out); }},
    {"copy_if", [](const CountedWork& w, Front in, const Range&) { copy_if_into(w.ctx, in, w.out, w.total, "x % 2"); }},
    {"remove_if", [](const CountedWork& w, Front in, const Range&) { remove_if_into(w.ctx, in, w.total, "x % 2"); },
     true},
    {"unique", [](const CountedWork& w, Front in, const Range&) { unique_into(w.ctx, in, w.out, w.total); }},
    {"find_if", [](const CountedWork& w, Front in, const Range&) { find_if_into(w.ctx, in, w.total, "x == 7"); }},
    {"histogram", [](const CountedWork& w, Front in,
                     const Range&) { histogram(w.ctx, lazy<Word>(in, "x % 256"), w.out.view(0, 256)); }},
    {"sort", [](const CountedWork& w, Front in, const Range&) { sort(w.ctx, in); }, true},
    {"quicksort", [](const CountedWork& w, Front in, const Range&) { quicksort(w.ctx, in, "a < b"); }, true},
}};

void measure_counted_call(Bench& bench, const CountedWork& work, const CountedCall& call, std::size_t n) {
  const Context& ctx = bench.ctx;
  const auto count = ctx.buffer(std::vector<std::uint64_t>{n});
  const Counted<Word> counted = work.in.first(count);
  const Range counted_range = Range::counted(count, work.in.size());
  const Buffer<Word> view = work.in.view(0, n);
  std::vector<Contender> ways{bench.ours([&] { call.run(work, counted, counted_range); }),
                              bench.ours([&] { call.run(work, view, n); }, "a view")};
  const auto reset = [&] { ctx.copy(view, work.source.view(0, n)); };
  const auto result_of = [&](const Contender& way) {
    ctx.copy(work.in, work.source);
    ctx.fill(work.out, 0xDBDBDBDB);
    ctx.fill(work.total, 0);
    way.run();
    return std::tuple(work.in.read(), work.out.read(), work.total.read());
  };
  verify(result_of(ways[0]) == result_of(ways[1]), call.name);
  ctx.copy(work.in, work.source);
  if (call.in_place) ways[0].reset = ways[1].reset = reset;
  bench.compare({.name = std::string("counted ") + call.name, .size = n}, ways,
                call.in_place || n == work.in.size() ? 1 : 20);
}

}  // namespace

void measure_counted(Bench& bench) {
  constexpr std::size_t capacity = 1 << 24;
  const Context& ctx = bench.ctx;
  const Program program = ctx.compile(
      "kernel void advance(global const uint* in, global uint* out) { out[get_global_id(0)] = 3 * in[get_global_id(0)] "
      "+ 1; }");
  const CountedWork work{ctx,
                         ctx.buffer(random_words(capacity)),
                         ctx.buffer<Word>(capacity),
                         ctx.buffer<Word>(capacity),
                         ctx.buffer<std::uint64_t>(1),
                         program.kernel("advance")};
  for (const std::size_t n : {std::size_t{1} << 12, capacity}) {
    for (const CountedCall& call : counted_calls) measure_counted_call(bench, work, call, n);
  }
}

}  // namespace wavecl::bench
