// Tunes the built-in algorithms through the same search and store as a caller's kernels.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <wavecl/algorithms.hpp>

#include "algorithms/samples/samples.hpp"
#include "support/internals.hpp"
#include "tune/sandbox.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"
#include "tune/tuner.hpp"
#include "tune/tunings.hpp"

namespace wavecl {
namespace detail {
namespace {

/// Depends on every element of a result, and on its position.
std::uint64_t checksum_of(const Context& ctx, const AnyBuffer& result) {
  return wavecl::reduce(
      ctx, lazy<std::uint64_t>(result.as<std::uint32_t>(), "mixed(mixed(i) + x)",
                               code("ulong mixed(ulong v) { return (v ^ v >> 29) * 0x9E3779B97F4A7C15UL; }")));
}

/// What is worth trying on this kind of device.
decltype(TuneOptions::parameters) space_of(const Descriptor& algorithm, const Profile& profile) {
  decltype(TuneOptions::parameters) space;
  for (const Knob& knob : algorithm.knobs) {
    if (!knob.tried.empty() && (knob.name == "CHUNK") == (profile.kind == DeviceKind::cpu))
      space.emplace(knob.name, knob.tried);
  }
  return space;
}

TuneResult retune(const Context& ctx, const Workspace& work, const SampledAlgorithm& algorithm, TuneOptions options) {
  const Profile& profile = ctx.profile();
  const Sample& sample = algorithm.samples.front();
  Tunings& stored = tunings_of(ctx);
  if (options.parameters.empty()) options.parameters = space_of(algorithm, profile);
  const Length length = length_of(profile, work.n);
  const Configuration current = algorithm.parameters(stored, profile, length);
  std::vector<Trial> space = combinations(options);
  Trial reference = space.front();
  for (auto& [name, value] : reference.parameters) value = current.contains(name) ? current.at(name) : value;
  std::size_t seeds = 0;
  add_seed(space, seeds, reference);

  // One space may be given for several algorithms, each of which takes the parameters that it has.
  const auto tuning_for = [&](const Trial& trial) {
    Tuning tuning = Tunings::algorithm_key(profile, algorithm.name_for(length));
    tuning.parameters = current;
    for (auto& [name, value] : tuning.parameters)
      value = trial.parameters.contains(name) ? trial.parameters.at(name) : value;
    return tuning;
  };
  // An algorithm is many commands, so it is timed by the host's clock, from an idle device to an idle device.
  AnyBuffer output;
  const auto run = [&] {
    sample.reset(work);
    work.ctx.finish();
    const auto start = std::chrono::steady_clock::now();
    output = sample.run(work);
    work.ctx.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const auto time = [&](const Trial& trial) {
    tunings_of(work.ctx).add(tuning_for(trial), false);
    run();  // A new tuning makes the first call choose its strategy again.
    return run();
  };
  // The host checks a result only if it is not one that it has already found right.
  std::optional<std::uint64_t> approved;
  const auto verify = [&](Trial& trial) {
    judge(trial, [&]() -> std::string {
      const Tuning tuning = tuning_for(trial);
      if (std::string objection = algorithm.objection_to(tuning.parameters); !objection.empty()) return objection;
      tunings_of(work.ctx).add(tuning, false);
      run();
      const std::uint64_t checksum = checksum_of(work.ctx, output);
      const std::string fault = checksum == approved ? "" : sample.fault(work, Numbers::read(output));
      if (fault.empty()) approved = checksum;
      return fault.empty() ? "" : fmt::format("Its output is wrong: {}.", fault);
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
  std::vector<std::string_view> known;
  for (const detail::SampledAlgorithm& algorithm : detail::all_algorithms()) known.push_back(algorithm.name);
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
  for (const detail::SampledAlgorithm& algorithm : detail::all_algorithms()) {
    if (names.empty() || std::ranges::count(names, algorithm.name) != 0)
      results[std::string(algorithm.name)] = detail::retune(ctx, work, algorithm, options);
  }
  return results;
}

}  // namespace wavecl
