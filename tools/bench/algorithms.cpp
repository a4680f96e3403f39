#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "bench/harness.hpp"
#include "cli/process.hpp"
#include "tooling.hpp"

namespace wavecl::bench {
namespace {

constexpr std::size_t window = 32;
constexpr const char* even = "x % 2 == 0";

/// The input of one size, on the host and on the device.
struct Data {
  const Context& ctx;
  std::size_t n;
  std::size_t width;  ///< Of the grid and the matrix that the elements also form.
  Words words;
  Words reals;  ///< The bits of floats.
  Buffer<std::uint32_t> in;
  Buffer<float> real_in;
  Buffer<std::uint32_t> out;
  Buffer<std::uint32_t> values;
  Buffer<std::uint64_t> count;

  Data(const Context& context, std::size_t size)
      : ctx(context),
        n(size),
        width(std::size_t{1} << (std::bit_width(n) - 1) / 2),
        words(random_words(n)),
        reals(n),
        in(ctx.buffer(words)),
        real_in(ctx.buffer<float>(n)),
        out(ctx.buffer<std::uint32_t>(n)),
        values(ctx.buffer<std::uint32_t>(n)),
        count(ctx.buffer<std::uint64_t>(1)) {
    transform(ctx, in, real_in, "(x >> 8) * 0x1p-24f");
    real_in.as<std::uint32_t>().read(reals);
  }

  std::size_t height() const { return n / width; }
  double real(std::size_t i) const { return std::bit_cast<float>(reals[i]); }
};

template <class Expected>
bool all_equal(const Words& got, std::size_t count, const Expected& expected) {
  for (std::size_t i = 0; i < count; ++i) {
    if (i >= got.size() || got[i] != expected(i)) return false;
  }
  return true;
}

template <class Expected>
bool all_near(const Words& got, std::size_t count, double tolerance, const Expected& expected) {
  return all_equal(got, count, [&](std::size_t i) {
    const double value = expected(i);
    return std::abs(std::bit_cast<float>(got[i]) - value) <= tolerance * std::abs(value) ? got[i] : ~got[i];
  });
}

/// Equal for any order of the same words.
std::uint64_t fingerprint(const Words& words) {
  std::uint64_t total = 0;
  for (const std::uint64_t word : words) total += (word + 1) * 0x9E3779B97F4A7C15 ^ (word * word >> 7);
  return total;
}

bool sorted_right(const Data& d, const Words& got) {
  return std::ranges::is_sorted(got) && fingerprint(got) == fingerprint(d.words);
}

bool selected_right(const Data& d, const Words& got, bool with_rejected) {
  Words expected(d.n + 1);
  std::size_t size = 0;
  for (std::uint32_t parity = 0; parity <= (with_rejected ? 1U : 0U); ++parity) {
    for (const std::uint32_t word : d.words) size += (expected[size] = word) % 2 == parity;
  }
  return all_equal(got, size, [&](std::size_t i) { return expected[i]; });
}

bool pairs_right(const Data& d, const Words& positions) {
  // Gathering every key would take longer than all the rest, so the order is checked on a sample of neighbours.
  for (std::size_t i = 1; i < d.n; i += 1 + d.n / (1 << 22)) {
    if (std::max(positions[i - 1], positions[i]) >= d.n) return false;
    if (std::pair(d.words[positions[i - 1]], positions[i - 1]) >= std::pair(d.words[positions[i]], positions[i]))
      return false;
  }
  Words all(d.n);
  std::iota(all.begin(), all.end(), 0);
  return fingerprint(positions) == fingerprint(all);
}

bool axis_right(const Data& d, const Words& got, bool rows) {
  Words sums(rows ? d.height() : d.width);
  for (std::size_t y = 0; y < d.height(); ++y) {
    for (std::size_t x = 0; x < d.width; ++x) sums[rows ? y : x] += d.words[y * d.width + x];
  }
  return all_equal(got, sums.size(), [&](std::size_t i) { return sums[i]; });
}

bool stencil_right(const Data& d, const Words& got) {
  const std::size_t cells = d.width * d.height();
  return all_near(got, cells, 1e-5, [&](std::size_t i) {
    const std::size_t x = i & (d.width - 1);
    return (d.real(i) + d.real(i - (x > 0)) + d.real(i + (x + 1 < d.width)) + d.real(i < d.width ? i : i - d.width) +
            d.real(i + d.width < cells ? i + d.width : i)) /
           5;
  });
}

bool sliding_right(const Data& d, const Words& got) {
  double total = 0;
  for (std::size_t i = 0; i + 1 < window; ++i) total += d.real(i);
  return all_near(got, d.n - window + 1, 1e-5, [&](std::size_t i) {
    total += d.real(i + window - 1) - (i > 0 ? d.real(i - 1) : 0);
    return total / window;
  });
}

struct Algorithm {
  std::string_view name;
  double words_moved;  ///< The fewest, for each element.
  void (*run)(const Data&);
  bool (*right)(const Data&, const Words&);
};

void sum_axis(const Data& d, std::size_t axis) {
  reduce_axis(d.ctx, d.in.view(0, d.width * d.height()), d.out, {d.height(), d.width}, axis);
}

const std::vector<Algorithm> algorithms{
    {"reduce", 1, [](const Data& d) { reduce_into(d.ctx, d.in, d.out); },
     [](const Data& d, const Words& got) { return got.at(0) == std::accumulate(d.words.begin(), d.words.end(), 0U); }},
    {"reduce_float", 1, [](const Data& d) { reduce_into(d.ctx, d.real_in, d.out.as<float>()); },
     [](const Data& d, const Words& got) {
       // Loose, for peers that add long runs in order.
       const auto add = [](double total, std::uint32_t bits) { return total + std::bit_cast<float>(bits); };
       return all_near(got, 1, 1e-3,
                       [&](std::size_t) { return std::accumulate(d.reals.begin(), d.reals.end(), 0.0, add); });
     }},
    {"scan", 2, [](const Data& d) { inclusive_scan(d.ctx, d.in, d.out); },
     [](const Data& d, const Words& got) {
       return all_equal(got, d.n, [&](std::size_t i) { return d.words[i] + (i ? got[i - 1] : 0); });
     }},
    {"copy_if", 1.5, [](const Data& d) { copy_if_into(d.ctx, d.in, d.out, d.count, even); },
     [](const Data& d, const Words& got) { return selected_right(d, got, false); }},
    {"partition_unordered", 2, [](const Data& d) { partition_into(d.ctx, d.in, d.out, d.count, even, unordered); },
     [](const Data& d, const Words& got) {
       return selected_right(d, got, false) && fingerprint(got) == fingerprint(d.words);
     }},
    {"partition", 2, [](const Data& d) { partition_into(d.ctx, d.in, d.out, d.count, even); },
     [](const Data& d, const Words& got) { return selected_right(d, got, true); }},
    {"sort", 2, [](const Data& d) { sort(d.ctx, d.out); }, sorted_right},
    {"sort_by_key", 4, [](const Data& d) { sort_by_key(d.ctx, d.out, d.values); }, pairs_right},
    {"quicksort", 2, [](const Data& d) { quicksort(d.ctx, d.out, "a < b"); }, sorted_right},
    {"transform", 2, [](const Data& d) { transform(d.ctx, d.in, d.out, "x + 2"); },
     [](const Data& d, const Words& got) {
       return all_equal(got, d.n, [&](std::size_t i) { return d.words[i] + 2; });
     }},
    {"reverse", 2, [](const Data& d) { reverse(d.ctx, d.in, d.out); },
     [](const Data& d, const Words& got) {
       return all_equal(got, d.n, [&](std::size_t i) { return d.words[d.n - 1 - i]; });
     }},
    {"stencil", 2,
     [](const Data& d) {
       stencil(d.ctx, d.real_in, d.out.as<float>(), {d.width, d.height()}, Weights::five_point_mean(), Boundary::clamp);
     },
     stencil_right},
    {"sliding_mean", 2, [](const Data& d) { sliding_mean(d.ctx, d.real_in, d.out.as<float>(), window); },
     sliding_right},
    {"reduce_rows", 1, [](const Data& d) { sum_axis(d, 1); },
     [](const Data& d, const Words& got) { return axis_right(d, got, true); }},
    {"reduce_columns", 1, [](const Data& d) { sum_axis(d, 0); },
     [](const Data& d, const Words& got) { return axis_right(d, got, false); }},
};

std::vector<Contender> peers_for(const Bench& bench, const Algorithm& algorithm, const Data& d) {
  const PeerJob job{std::string(algorithm.name), algorithm.name == "reduce_float" ? d.reals : d.words,
                    bench.ctx.native()(),        bench.ctx.device().id,
                    bench.ctx.profile().name,    bench.on_cpu()};
  std::vector<Contender> peers;
  for (const std::string name : {"cub", "standard", "boost"}) {
    // Boost.Compute's sorts and selections take minutes on the largest inputs.
    const auto module = name == "boost" && d.n > 1 << 24 ? std::nullopt : cli::find_module("peer-" + name);
    void* library = module ? dlopen(module->c_str(), RTLD_NOW | RTLD_NODELETE) : nullptr;
    auto* const make = library ? reinterpret_cast<decltype(&wavecl_peer)>(dlsym(library, "wavecl_peer")) : nullptr;
    Contender peer;
    if (make) make(&job, &peer);
    if (peer.run) peers.push_back(std::move(peer));
  }
  return peers;
}

Contender our_contender(const Bench& bench, const Algorithm& algorithm, const Data& d) {
  Contender ours = bench.ours([&] { algorithm.run(d); });
  const bool pairs = algorithm.name == "sort_by_key";
  if (tooling::contains(algorithm.name, "sort")) {
    ours.reset = [&d, pairs] {
      d.ctx.copy(d.out, d.in);
      if (!pairs) return;
      d.ctx.fill(d.values, 1);
      exclusive_scan(d.ctx, d.values, d.values, 0);
    };
  }
  ours.result = [&d, pairs, single = algorithm.name == "reduce" || algorithm.name == "reduce_float"] {
    return (pairs ? d.values : d.out).view(0, single ? 1 : d.n).read();
  };
  return ours;
}

/// The scratch memory of one call, over its input.
double scratch_share(const Contender& ours, const Data& d, bool pairs) {
  if (ours.reset) ours.reset();
  d.ctx.fill(d.count, 0);
  d.ctx.finish();
  d.ctx.release_pool();
  const std::size_t before = d.ctx.allocated_bytes();
  ours.run();
  const std::size_t added = d.ctx.allocated_bytes() - before;
  return static_cast<double>(added) / static_cast<double>(d.in.size_bytes() * (pairs ? 2 : 1));
}

void measure_patterns(Bench& bench, const Data& d, double random_ms) {
  const std::vector<std::pair<std::string, std::string>> patterns{{"sorted", "x"},
                                                                  {"reversed", "~x"},
                                                                  {"all-equal", "7"},
                                                                  {"few-valued", "x * 2654435761U >> 29"},
                                                                  {"organ-pipe", fmt::format("min(x, {}U - x)", d.n)}};
  d.ctx.fill(d.values, 1);
  inclusive_scan(d.ctx, d.values, d.values);
  for (const auto& pattern : patterns) {
    Contender ours = bench.ours([&] { quicksort(d.ctx, d.out, "a < b"); });
    ours.reset = [&] { transform(d.ctx, d.values, d.out, pattern.second); };
    const double ms = Bench::race({ours}, 1, 3)[0] * 1e3;
    verify(std::ranges::is_sorted(d.out.read()), "quicksort");
    bench.add({"quicksort " + pattern.first, d.n, ms, "ms", {{"random input", random_ms}}});
  }
}

}  // namespace

std::vector<std::string> algorithm_names() {
  std::vector<std::string> names;
  names.reserve(algorithms.size());
  for (const Algorithm& algorithm : algorithms) names.emplace_back(algorithm.name);
  return names;
}

void measure_algorithms(Bench& bench, const std::vector<std::string>& names, std::size_t n) {
  const Data d(bench.ctx, n);
  const Contender copier = bench.copier(n);
  for (const Algorithm& algorithm : algorithms) {
    if (std::ranges::count(names, algorithm.name) == 0) continue;
    d.ctx.fill(d.out, 0xDBDBDBDB);
    std::vector<Contender> contenders = peers_for(bench, algorithm, d);
    const Contender ours = *contenders.insert(contenders.begin(), our_contender(bench, algorithm, d));
    if (algorithm.name == "partition" && !bench.on_cpu()) {
      contenders.insert(contenders.begin() + 1, bench.ours(
                                                    [&] {
                                                      reduce_into(d.ctx, d.in, d.values);
                                                      transform(d.ctx, d.in, d.values, "x");
                                                    },
                                                    "reduce + copy"));
    }
    const double scratch = scratch_share(ours, d, algorithm.name == "sort_by_key");
    // Where one of them must be reset between runs, all are timed one run at a time.
    const bool batched = std::ranges::none_of(contenders, [](const Contender& c) { return c.reset != nullptr; }) &&
                         !(bench.on_cpu() && n > 1 << 20);
    contenders.push_back(copier);
    const std::vector<double> seconds = Bench::race(contenders, batched ? 20 : 1);
    Row row{std::string(algorithm.name), n, seconds[0] * 1e3};
    row.share_of_copy = algorithm.words_moved / 2 * seconds.back() / seconds[0];
    row.note = fmt::format("scratch {:.2f}%", 100 * scratch);
    verify(algorithm.right(d, ours.result()), algorithm.name);
    for (std::size_t i = 1; i + 1 < contenders.size(); ++i) {
      if (!contenders[i].result || algorithm.right(d, contenders[i].result())) {
        row.peers.emplace_back(contenders[i].name, seconds[i] * 1e3);
      } else {
        row.note += fmt::format("; {} gave a wrong result", contenders[i].name);
      }
    }
    bench.add(row);
    if (algorithm.name == "quicksort" && n >= 1 << 24) measure_patterns(bench, d, row.value);
  }
}

}  // namespace wavecl::bench
