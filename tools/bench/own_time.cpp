// What WaveCL itself takes of the host for a short call, apart from the driver's launches.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/driver_time.hpp"
#include "bench/harness.hpp"

namespace wavecl::bench {
namespace {

/// A batch is too short for a second thread to take the launches over.
double own_microseconds(const Context& ctx, const std::function<void()>& call) {
  constexpr int batch = 20;
  call();
  Trial sample;
  for (int round = 0; round < 301; ++round) {
    ctx.finish();
    sample.times.push_back(seconds_outside_launches([&] {
      for (int i = 0; i < batch; ++i) call();
    }));
  }
  return sample.seconds() / batch * 1e6;
}

}  // namespace

void measure_own_time(Bench& bench) {
  const Context& ctx = bench.ctx;
  const Words words = random_words(1 << 12);
  const std::size_t n = words.size();
  const auto in = ctx.buffer(words);
  const auto out = ctx.buffer<Word>(n);
  const auto count = ctx.buffer<std::uint64_t>(1);
  double logarithms = 0;
  int rows = 0;
  // `expected` gives the first elements of the output.
  const auto measure = [&](const std::string& name, const std::function<void()>& call, const Words& expected) {
    ctx.fill(out, 0xDBDBDBDB);
    const double time = own_microseconds(ctx, call);
    verify(out.view(0, expected.size()).read() == expected, name);
    bench.add({.name = "own time, " + name, .size = n, .value = time, .unit = "us"});
    logarithms += std::log(time);
    ++rows;
  };
  const auto each_word = [&](const std::function<Word(std::size_t)>& value) {
    Words all(n);
    for (std::size_t i = 0; i < n; ++i) all[i] = value(i);
    return all;
  };

  measure("reduce", [&] { reduce_into(ctx, in, out); }, {std::reduce(words.begin(), words.end())});
  const Words scaled = each_word([&](std::size_t i) { return 3 * words[i] * words[i]; });
  measure("reduce of a new lazy", [&] { reduce_into(ctx, lazy<Word>(in, in, "k * a * b", let("k", 3U)), out); },
          {std::reduce(scaled.begin(), scaled.end())});
  measure(
      "transform", [&] { transform(ctx, in, out, "k * x * x", let("k", 3U)); }, scaled);
  Word total = 0;
  measure(
      "scan", [&] { inclusive_scan(ctx, in, out); }, each_word([&](std::size_t i) { return total += words[i]; }));
  Words even = words;
  std::erase_if(even, [](Word word) { return word % 2 != 0; });
  measure(
      "copy_if", [&] { copy_if_into(ctx, in, out, count, "x % 2 == 0"); }, even);
  const auto mirrored = ctx.buffer(each_word([&](std::size_t i) { return static_cast<Word>(n - 1 - i); }));
  measure("scatter", [&] { scatter(ctx, in, mirrored, out); }, {words.rbegin(), words.rend()});
  Words sums(n / 64);
  for (std::size_t i = 0; i < n; ++i) sums[i / 64] += words[i];
  measure(
      "reduce_segments", [&] { reduce_segments(ctx, in, by_length(64), out); }, sums);
  bench.add({.name = "own time, geometric mean", .value = std::exp(logarithms / rows), .unit = "us"});
}

}  // namespace wavecl::bench
