// Tunes the built-in algorithms through the same search and store as a caller's kernels.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <wavecl/algorithms.hpp>

#include "support/internals.hpp"
#include "tune/sandbox.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"
#include "tune/tuner.hpp"
#include "tune/tunings.hpp"

namespace wavecl {
namespace detail {
namespace {

/// Random input, and outputs that each run starts from afresh.
struct Workspace {
  Context ctx;
  Buffer<std::uint32_t> in;
  Buffer<float> reals;
  Buffer<std::uint32_t> out;
  Buffer<std::uint32_t> extra;
  Buffer<std::uint64_t> count;

  Workspace(const Context& context, std::size_t n)
      : ctx(context),
        in(ctx.buffer<std::uint32_t>(n)),
        reals(ctx.buffer<float>(n)),
        out(ctx.buffer<std::uint32_t>(n)),
        extra(ctx.buffer<std::uint32_t>(n)),
        count(ctx.buffer<std::uint64_t>(1)) {
    ctx.fill(in, 0x9E3779B9U);
    inclusive_scan(ctx, in, in);
    for (int round = 0; round < 2; ++round) transform(ctx, in, in, "(x ^ x >> 15) * 0x85EBCA6BU");
    // Small whole numbers, whose sums are exact in any order.
    transform(ctx, in, reals, "x >> 24");
  }

  void reset() const {
    ctx.copy(out, in);
    ctx.copy(extra, reals.as<std::uint32_t>());
    ctx.finish();
  }

  /// Depends on every element and on its position.
  std::uint32_t checksum() const {
    transform(ctx, out, extra, extra, "(a + 3 * b) * 0x85EBCA6BU");
    transform(ctx, extra, in, extra, "(a ^ a >> 13) * (b | 1)");
    return reduce(ctx, extra);
  }
};

struct Tunable {
  std::string_view name;
  std::map<std::string, std::vector<std::int64_t>> gpu_space;
  void (*run)(const Workspace&);
};

std::vector<Tunable> tunables() {
  const std::vector<std::int64_t> groups{128, 256, 512};
  const std::map<std::string, std::vector<std::int64_t>> radix{
      {"GROUP", {256, 384, 512}}, {"ITEMS", {12, 16, 19, 26, 32, 42}}, {"WINDOW", {2, 4}}};
  const std::map<std::string, std::vector<std::int64_t>> selection{{"GROUP", {128, 256, 384, 512}},
                                                                   {"ITEMS", {16, 20, 28, 32, 44}}};
  return {
      {"reduce",
       {{"GROUP", groups}, {"ITEMS", {16, 32}}, {"ROUNDS", {2, 4, 16, 64}}},
       [](const Workspace& w) { reduce_into(w.ctx, w.in, w.out); }},
      {"axis",
       {{"GROUP", groups}, {"ITEMS", {8, 16}}},
       [](const Workspace& w) {
         reduce_axis(w.ctx, w.in, w.out, {w.in.size() / 4096, 4096}, 0);
       }},
      {"transform",
       {{"GROUP", groups}, {"ITEMS", {4, 8, 16}}},
       [](const Workspace& w) { transform(w.ctx, w.in, w.out, "x + 2"); }},
      {"reverse", {{"GROUP", groups}, {"ITEMS", {2, 4, 8}}}, [](const Workspace& w) { reverse(w.ctx, w.in, w.out); }},
      {"scan",
       {{"GROUP", groups}, {"ITEMS", {24, 32, 48, 64, 80, 96}}},
       [](const Workspace& w) { inclusive_scan(w.ctx, w.in, w.out); }},
      {"select", selection, [](const Workspace& w) { copy_if_into(w.ctx, w.in, w.out, w.count, "x < 0x80000000U"); }},
      {"partition", selection,
       [](const Workspace& w) { partition_into(w.ctx, w.in, w.out, w.count, "x < 0x80000000U"); }},
      {"sort", radix, [](const Workspace& w) { sort(w.ctx, w.out); }},
      {"sort_by_key", radix, [](const Workspace& w) { sort_by_key(w.ctx, w.out, w.extra); }},
      {"quicksort",
       {{"GROUP", {128, 256}}, {"ITEMS", {8, 12, 16, 24}}},
       [](const Workspace& w) { quicksort(w.ctx, w.out, "a < b"); }},
      {"sliding",
       {{"GROUP", groups}, {"ITEMS", {4, 8, 16}}},
       [](const Workspace& w) { sliding_mean(w.ctx, w.reals, w.out.as<float>(), 32); }},
      {"stencil",
       {{"GROUP", groups}, {"ITEMS", {4, 8, 16}}},
       [](const Workspace& w) {
         stencil(w.ctx, w.reals, w.out.as<float>(), {4096, w.in.size() / 4096}, Weights::five_point_mean(),
                 Boundary::clamp);
       }},
  };
}

TuneResult retune(const Context& ctx, const Workspace& work, const Tunable& tunable, TuneOptions options) {
  const Profile& profile = ctx.profile();
  Tunings& stored = tunings_of(ctx);
  if (options.parameters.empty()) {
    options.parameters = profile.kind != DeviceKind::cpu
                             ? tunable.gpu_space
                             : decltype(options.parameters){{"CHUNK", {4096, 16384, 65536, 262144}}};
  }
  const Configuration current = stored.find_algorithm(profile, tunable.name);
  std::vector<Trial> space = combinations(options);
  Trial reference = space.front();
  for (auto& [name, value] : reference.parameters) value = current.contains(name) ? current.at(name) : value;
  std::size_t seeds = 0;
  add_seed(space, seeds, reference);

  const auto tuning_for = [&](const Trial& trial) {
    Tuning tuning = Tunings::algorithm_key(profile, tunable.name);
    tuning.parameters = trial.parameters;
    tuning.parameters.insert(current.begin(), current.end());
    return tuning;
  };
  // An algorithm is many commands, so it is timed by the host's clock, from an idle device to an idle device.
  const auto time = [&](const Trial& trial) {
    tunings_of(work.ctx).add(tuning_for(trial), false);
    tunings_of(work.ctx).find_algorithm(profile, tunable.name);
    work.reset();
    const auto start = std::chrono::steady_clock::now();
    tunable.run(work);
    work.ctx.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::optional<std::uint32_t> expected;
  const auto verify = [&](Trial& trial) {
    judge(trial, [&]() -> std::string {
      time(trial);
      const std::uint32_t checksum = work.checksum();
      if (!expected) expected = checksum;
      return checksum == expected ? "" : "Its output differs from the reference.";
    });
  };
  const auto improved = [&](const Trial& trial) {
    Tuning tuning = tuning_for(trial);
    tuning.seconds = trial.seconds();
    if (options.store) stored.add(tuning, true);
  };
  TuneResult result = search(std::move(space), seeds, {verify, time, improved}, options);
  tunings_of(work.ctx).add(tuning_for(result.best()), false);
  return result;
}

}  // namespace
}  // namespace detail

std::map<std::string, TuneResult> tune_algorithms(const Context& ctx, const std::vector<std::string>& names,
                                                  const TuneOptions& options) {
  const std::vector<detail::Tunable> tunables = detail::tunables();
  std::vector<std::string_view> known;
  known.reserve(tunables.size());
  for (const detail::Tunable& tunable : tunables) known.push_back(tunable.name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) != 0) continue;
    throw ArgumentError(
        fmt::format("There are no built-in parameters named '{}'. Use one of {}.", name, fmt::join(known, ", ")));
  }
  const Profile& profile = ctx.profile();
  const std::size_t usual = !profile.emulated.empty() ? 1 << 16 : profile.kind == DeviceKind::cpu ? 1 << 24 : 1 << 27;
  const std::size_t n = options.problem ? options.problem->size()[0] : std::min(usual, profile.global_bytes / 64);
  const detail::Workspace work(
      detail::trial_context(detail::memory_of(ctx).engine().device(detail::Internals::device(ctx)),
                            detail::tunings_of(ctx).cache_dir()),
      std::max<std::size_t>(n / 4096, 1) * 4096);
  std::map<std::string, TuneResult> results;
  for (const detail::Tunable& tunable : tunables) {
    if (names.empty() || std::ranges::count(names, tunable.name) != 0)
      results[std::string(tunable.name)] = detail::retune(ctx, work, tunable, options);
  }
  return results;
}

}  // namespace wavecl
