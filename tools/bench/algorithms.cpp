#include <fmt/core.h>

#include <algorithm>

#include "bench/harness.hpp"
#include "tooling/measuring.hpp"

namespace wavecl::bench {
namespace {

using tooling::Workspace;

/// The samples that are worth timing.
std::vector<const tooling::Sample*> timed_samples() {
  std::vector<const tooling::Sample*> all;
  for (const tooling::SampledAlgorithm& algorithm : tooling::all_algorithms()) {
    for (const tooling::Sample& sample : algorithm.samples) {
      if (sample.words_moved != 0) all.push_back(&sample);
    }
  }
  return all;
}

std::vector<Contender> peers_for(const Bench& bench, std::string_view sample, const Workspace& d,
                                 const std::vector<float>& reals) {
  const PeerJob job{std::string(sample),   d.numbers.words,          reals,         bench.ctx.native()(),
                    bench.ctx.device().id, bench.ctx.profile().name, bench.on_cpu()};
  std::vector<Contender> peers;
  for (const std::string name : {"cub", "standard", "boost"}) {
    // Boost.Compute's sorts and selections take minutes on the largest inputs.
    if (name == "boost" && d.n > 1 << 24) continue;
    auto* const make = reinterpret_cast<decltype(&wavecl_peer)>(find_peer(name, "wavecl_peer"));
    Contender peer;
    if (make) make(&job, &peer);
    if (peer.run) peers.push_back(std::move(peer));
  }
  return peers;
}

Contender our_contender(const Bench& bench, const tooling::Sample& sample, const Workspace& d) {
  const auto result = std::make_shared<AnyBuffer>();
  Contender ours = bench.ours([&sample, &d, result] { *result = sample.run(d); });
  if (sample.in_place) ours.reset = [&sample, &d] { sample.prepare(d); };
  ours.result = [result] { return result->as<std::uint32_t>().read(); };
  return ours;
}

bool is_right(const tooling::Sample& sample, const Workspace& d, Words result) {
  return sample.fault(d, {4, result.size(), std::move(result)}).empty();
}

void measure_patterns(Bench& bench, const Workspace& d, double random_ms) {
  const std::vector<std::pair<std::string, std::string>> patterns{{"sorted", "x"},
                                                                  {"reversed", "~x"},
                                                                  {"all-equal", "7"},
                                                                  {"few-valued", "x * 2654435761U >> 29"},
                                                                  {"organ-pipe", fmt::format("min(x, {}U - x)", d.n)}};
  const auto keys = d.out.as<std::uint32_t>();
  for (const auto& pattern : patterns) {
    Contender ours = bench.ours([&] { quicksort(d.ctx, keys, "a < b"); });
    ours.reset = [&] { transform(d.ctx, lazy<std::uint32_t>(d.n, "i + 1"), keys, pattern.second); };
    const double ms = Bench::race({ours}, 1, 3)[0] * 1e3;
    verify(std::ranges::is_sorted(keys.read()), "quicksort");
    bench.add({"quicksort " + pattern.first, d.n, ms, "ms", {{"random input", random_ms}}});
  }
}

}  // namespace

std::vector<std::string> algorithm_names() {
  std::vector<std::string> names;
  for (const tooling::Sample* sample : timed_samples()) names.emplace_back(sample->name);
  return names;
}

void measure_algorithms(Bench& bench, const std::vector<std::string>& names, std::size_t n) {
  const Workspace d(bench.ctx, n);
  const std::vector<float> reals = d.reals.read();
  const Contender copier = bench.copier(n);
  for (const tooling::Sample* sample : timed_samples()) {
    const tooling::Sample& algorithm = *sample;
    if (std::ranges::count(names, algorithm.name) == 0) continue;
    algorithm.reset(d);
    std::vector<Contender> contenders = peers_for(bench, algorithm.name, d, reals);
    const Contender ours = *contenders.insert(contenders.begin(), our_contender(bench, algorithm, d));
    if (algorithm.name == "partition" && !bench.on_cpu()) {
      const auto two_passes = [&d, in = d.in.buffer.as<std::uint32_t>()] {
        reduce_into(d.ctx, in, d.extra);
        transform(d.ctx, in, d.extra, "x");
      };
      contenders.insert(contenders.begin() + 1, bench.ours(two_passes, "reduce + copy"));
    }
    // Where one of them must be reset between runs, all are timed one run at a time.
    const bool batched = std::ranges::none_of(contenders, [](const Contender& c) { return c.reset != nullptr; }) &&
                         !(bench.on_cpu() && n > 1 << 20);
    contenders.push_back(copier);
    const std::vector<double> seconds = Bench::race(contenders, batched ? 20 : 1);
    const double scratch = static_cast<double>(bench.scratch_of(ours)) /
                           static_cast<double>(n * d.in.element.type.size * (algorithm.name == "sort_by_key" ? 2 : 1));
    Row row{std::string(algorithm.name), n, seconds[0] * 1e3};
    row.share_of_copy = algorithm.words_moved / 2 * seconds.back() / seconds[0];
    row.note = fmt::format("scratch {:.2f}%", 100 * scratch);
    verify(is_right(algorithm, d, ours.result()), algorithm.name);
    for (std::size_t i = 1; i + 1 < contenders.size(); ++i) {
      if (!contenders[i].result || is_right(algorithm, d, contenders[i].result())) {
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
