#include "tune/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <wavecl/occupancy.hpp>

#include "support/files.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"
#include "tune/idle.hpp"
#include "tune/sandbox.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"

namespace wavecl {
namespace detail {
namespace {

/// The occupancy model's verdict: a group that idles most of its wave, or leaves the device almost empty, cannot win.
bool is_hopeless(const PlanRequest& request, const Size3& group) {
  if (volume(request.range.size()) < 4 * request.profile.wave_width && !request.range.counts_groups()) return false;
  const Occupancy resident =
      occupancy(request.profile, {volume(group), request.kernel.registers, local_bytes(request, group)});
  return resident.active_lanes <= 0.5 || (resident.modelled && resident.groups == 0);
}

class KernelTuner {
 public:
  KernelTuner(Tunings& tunings, Memory& memory, const Kernel& kernel, std::size_t device,
              const std::function<Launch(const Configuration&)>& launch_for, const TuneOptions& options)
      : tunings_(tunings),
        memory_(memory),
        device_(memory.engine().device(device)),
        kernel_(kernel),
        launch_for_(launch_for),
        options_(options),
        context_(trial_context(device_, tunings.cache_dir())),
        sandbox_(memory, context_, options.tolerance) {}

  TuneResult run() {
    const auto deadline = std::chrono::steady_clock::now() + options_.budget;
    const Configuration reference = reference_configuration(first_combination(options_));
    const Launch launch = launch_for_(reference);
    const std::vector<Local> locals = locals_among(launch.arguments);
    const PlanRequest request = request_for(reference, launch, locals);
    if (launch.range.is_counted())
      throw ArgumentError("tune: the range is counted. Tune on a plain range of a size that you will run.");
    if (volume(launch.range.size()) == 0)
      throw ArgumentError("tune: the range is empty. Tune at a size that you will run.");
    problem_ = options_.problem.value_or(launch.range);
    std::vector<Trial> space = options_.candidates.empty() ? enumerate(request) : imported(reference);
    for (const std::string& name : idle_parameters(variant(reference), launch_for_, options_)) {
      warn(fmt::format(
          "tune: the parameter {} does nothing: each of its values gives the same code and the same launch. Check its "
          "spelling. If the source defines it too, put that definition inside #ifndef {}.",
          name, name));
    }
    sandbox_.set_reference(variant(reference), launch);
    reference_ = reference;

    std::size_t seeds = 0;
    const Trial untuned = candidate(reference, may_choose(request) ? make_plan(request).group : Size3{});
    add_seed(space, seeds, untuned);
    // What is stored competes before anything replaces it, so an interrupted run cannot leave a worse result.
    if (const auto stored = stored_candidate(reference)) add_seed(space, seeds, *stored);

    const Experiment experiment{[this](Trial& trial) { verify(trial); },
                                [this](const Trial& trial) { return time(trial); },
                                [this](const Trial& trial) { store(trial); }};
    TuneResult result = search(std::move(space), seeds, experiment, options_);
    const bool any_size =
        request.kernel.kernel_class <= KernelClass::indexed && may_choose(request) && launch.range.auto_limit() == 0;
    if (any_size && !launch.range.counts_groups()) result.driver_seconds = driver_time(reference, launch);
    if (options_.adapt && options_.candidates.empty() && !options_.max_trials)
      search_variants(result, untuned_rival(result, untuned, request.kernel.kernel_class), deadline);
    return result;
  }

 private:
  static Trial candidate(Configuration parameters, const Size3& group) {
    Trial trial;
    trial.parameters = std::move(parameters);
    trial.group = group;
    return trial;
  }

  Kernel build(const Context& context, const Configuration& configuration) const {
    SourceSpec spec = Internals::state(kernel_.program()).spec();
    for (const Define& define : to_defines(configuration)) spec.options.defines.push_back(define);
    return programs_of(context).get(std::move(spec), 0).kernel(kernel_.name());
  }

  const Kernel& variant(const Configuration& configuration) {
    if (const auto known = variants_.find(configuration); known != variants_.end()) return known->second;
    return variants_[configuration] = build(context_, configuration);
  }

  PlanRequest request_for(const Configuration& configuration, const Launch& launch, const std::vector<Local>& locals) {
    return {context_.profile(), built_kernel(variant(configuration), 0).info, launch.range, locals};
  }

  Configuration reference_configuration(const Configuration& first) const {
    Configuration built = first;
    for (const auto& [name, value] : integer_defines(kernel_.program().options())) {
      if (built.contains(name)) built[name] = value;
    }
    return !options_.constraint || options_.constraint(built) ? built : first;
  }

  /// Limits are the reference build's, since building every configuration is what the search avoids.
  std::vector<Size3> groups_for(const Configuration& configuration, const PlanRequest& reference) const {
    std::optional<Launch> launch;
    try {
      launch = launch_for_(configuration);
    } catch (const Error&) {
      return {Size3{}};  // Its trial reports this.
    }
    const std::vector<Local> locals = locals_among(launch->arguments);
    const PlanRequest request{reference.profile, reference.kernel, launch->range, locals};
    if (!may_choose(request)) return {Size3{}};
    std::vector<Size3> groups = candidate_groups(request, false);
    std::erase_if(groups, [&](const Size3& group) { return is_hopeless(request, group); });
    return groups;
  }

  std::vector<Trial> enumerate(const PlanRequest& reference) const {
    // Counted first, so that a space past the limit is refused before it takes any memory.
    std::size_t count = 0;
    each_combination(options_, [&](const Configuration& configuration) {
      count += groups_for(configuration, reference).size();
      return count <= max_space;
    });
    if (count > max_space) {
      throw ArgumentError(
          fmt::format("tune: with the group sizes there are more than {} candidates. Tune fewer "
                      "parameters at once, or fix the group.",
                      grouped(max_space)));
    }
    std::vector<Trial> space;
    space.reserve(count);
    each_combination(options_, [&](const Configuration& configuration) {
      for (const Size3& group : groups_for(configuration, reference)) space.push_back(candidate(configuration, group));
      return true;
    });
    return space;
  }

  std::vector<Trial> imported(const Configuration& reference) const {
    std::vector<Trial> space;
    for (const Trial& given : options_.candidates) {
      Trial& trial = space.emplace_back(candidate(reference, given.group));
      for (const auto& [name, value] : given.parameters) {
        if (!reference.contains(name))
          throw ArgumentError(
              fmt::format("tune: a candidate sets '{}', which is not among the parameters. Add it.", name));
        trial.parameters[name] = value;
      }
    }
    return space;
  }

  std::optional<Trial> stored_candidate(const Configuration& reference) {
    const auto defines = reference.empty() ? reference : tunings_.find_defines(context_.profile(), kernel_, problem_);
    if (!defines || !is_combination(options_, *defines)) return std::nullopt;
    const Launch launch = launch_for_(*defines);
    const std::vector<Local> locals = locals_among(launch.arguments);
    PlanRequest request = request_for(*defines, launch, locals);
    if (!may_choose(request)) return candidate(*defines, {});
    request.tuned = tunings_.find(request);
    return candidate(*defines, make_plan(request).group);
  }

  double time(const Trial& trial) {
    Launch launch = launch_for_(trial.parameters);
    const std::vector<Local> locals = locals_among(launch.arguments);
    if (volume(trial.group) != 0 && may_choose(request_for(trial.parameters, launch, locals))) {
      launch.range = launch.range.local(trial.group[0], trial.group[1], trial.group[2]);
    }
    return sandbox_.run(variant(trial.parameters), launch);
  }

  void verify(Trial& trial) {
    judge(trial, [&] {
      time(trial);
      const std::string fault = sandbox_.check();
      return fault.starts_with("Element") ? fault + doubt_about_reference() : fault;
    });
    if (!varies_ || trial.outcome != Trial::Outcome::wrong) return;
    throw ArgumentError(fmt::format(
        "tune: {}: its output varies from run to run, so no candidate can be checked. {} If it sums floats atomically, "
        "raise the tolerance. If it appends atomically, tune a form of it with a fixed order. Otherwise look for a "
        "race with `wavecl check`.",
        subject(kernel_.signature()), trial.note));
  }

  /// Called when a candidate differs from the reference, which is fair only if the reference agrees with itself.
  std::string doubt_about_reference() {
    for (; repeats_left_ > 0 && !varies_; --repeats_left_) {
      time(candidate(reference_, {}));
      varies_ = !sandbox_.check().empty();
    }
    const KernelFacts& facts = built_kernel(variant(reference_), 0).info.facts;
    return facts.exchanges && !facts.synchronises && !varies_
               ? " The kernel's work-items meet in memory, so it may be that its output varies from run to run."
               : "";
  }

  std::optional<Tuning> group_result(const Trial& trial) {
    const Launch launch = launch_for_(trial.parameters);
    const std::vector<Local> locals = locals_among(launch.arguments);
    const PlanRequest request = request_for(trial.parameters, launch, locals);
    if (!may_choose(request) || volume(trial.group) == 0) return std::nullopt;
    Tuning tuning = Tunings::group_key(request);
    tuning.group.assign(trial.group.begin(), trial.group.end());
    return tuning;
  }

  /// What adapting makes of one trial.
  struct Adapted {
    Context context;
    Kernel kernel;
    std::string adaptation{};
    std::optional<double> seconds{};  ///< If a variant was faster.
    bool is_right = false;
  };

  /// Launches it over and over in a context that adapts it, and checks every output.
  Adapted adapt(const Trial& subject, auto deadline) {
    const Context context = trial_context(device_, tunings_.cache_dir(), true);
    tunings_of(context).use_added();
    if (const auto group = group_result(subject)) tunings_of(context).add(*group, false);
    const Kernel kernel = build(context, subject.parameters);
    const Launch launch = launch_for_(subject.parameters);
    Sandbox sandbox(memory_, context, options_.tolerance);
    Adapting& adapting = launcher_of(context).adapting();
    Trial trial;
    judge(trial, [&] {
      sandbox.set_reference(kernel, launch);
      std::string fault;
      while (fault.empty() && adapting.is_searching(built_kernel(kernel, 0)) &&
             std::chrono::steady_clock::now() < deadline) {
        sandbox.run(kernel, launch);
        fault = sandbox.check();
      }
      while (fault.empty() && trial.times.size() < 5 && !adapting.is_searching(built_kernel(kernel, 0)))
        trial.times.push_back(sandbox.run(kernel, launch));
      return fault;
    });
    if (trial.outcome != Trial::Outcome::correct)
      return {context, kernel, "as written: a variant failed its check. " + trial.note};
    const Plan plan = context.plan(kernel, launch.range, locals_among(launch.arguments));
    const bool is_timed = plan.adapted && !trial.times.empty();
    return {context, kernel, plan.adaptation, is_timed ? std::optional(trial.seconds()) : std::nullopt, true};
  }

  /// The trial of the untuned launch, unless it has won, or its variants are the winner's too.
  static Trial* untuned_rival(TuneResult& result, const Trial& untuned, KernelClass kernel_class) {
    if (result.best().parameters == untuned.parameters && kernel_class == KernelClass::free) return nullptr;
    const auto found = std::ranges::find_if(result.trials, [&](const Trial& trial) {
      return trial.parameters == untuned.parameters && trial.group == untuned.group &&
             trial.outcome == Trial::Outcome::correct;
    });
    return found == result.trials.begin() || found == result.trials.end() ? nullptr : &*found;
  }

  void search_variants(TuneResult& result, Trial* rival, auto deadline) {
    // Nothing that takes less time than this can be told from the noise of a few launches.
    constexpr double least_seconds = 20e-6;
    if (result.best().seconds() < least_seconds || std::chrono::steady_clock::now() >= deadline) return;
    // The best candidate as written may have far worse variants, and tuning must not make a kernel slower.
    const std::optional<Adapted> untuned = rival ? std::optional(adapt(*rival, deadline)) : std::nullopt;
    const Adapted tuned = adapt(result.best(), deadline);
    const bool is_beaten =
        untuned && untuned->seconds.value_or(INFINITY) < tuned.seconds.value_or(result.best().seconds());
    if (is_beaten) {
      std::rotate(result.trials.data(), rival, rival + 1);
      store(result.best());
    }
    const Adapted& winner = is_beaten ? *untuned : tuned;
    result.adaptation = winner.adaptation;
    result.adapted_seconds = winner.seconds;
    if (options_.store && winner.is_right) launcher_of(winner.context).adapting().store(built_kernel(winner.kernel, 0));
  }

  void store(const Trial& trial) {
    if (!options_.store) return;
    const auto keep = [&](Tuning tuning) {
      tuning.seconds = trial.seconds();
      tunings_.add(tuning, true);
    };
    if (const auto group = group_result(trial)) keep(*group);
    if (trial.parameters.empty()) return;
    Tuning tuning = Tunings::defines_key(context_.profile(), kernel_, problem_, trial.parameters);
    tuning.parameters = trial.parameters;
    keep(tuning);
  }

  std::optional<double> driver_time(const Configuration& reference, const Launch& launch) {
    Trial trial;
    judge(trial, [&] {
      sandbox_.run(variant(reference), launch, true);
      while (trial.times.size() < 5) trial.times.push_back(sandbox_.run(variant(reference), launch, true));
      return sandbox_.check();
    });
    return trial.outcome == Trial::Outcome::correct ? std::optional(trial.seconds()) : std::nullopt;
  }

  Tunings& tunings_;
  Memory& memory_;
  const OpenDevice& device_;
  const Kernel& kernel_;
  const std::function<Launch(const Configuration&)>& launch_for_;
  const TuneOptions& options_;
  Context context_;
  Sandbox sandbox_;
  Range problem_{0};
  Configuration reference_;
  int repeats_left_ = 5;
  bool varies_ = false;
  std::map<Configuration, Kernel> variants_;
};

}  // namespace

void judge(Trial& trial, const std::function<std::string()>& run) {
  try {
    trial.note = run();
    trial.outcome = trial.note.empty() ? Trial::Outcome::correct : Trial::Outcome::wrong;
  } catch (const Error& error) {
    trial.outcome =
        dynamic_cast<const BuildError*>(&error) ? Trial::Outcome::build_failed : Trial::Outcome::launch_failed;
    trial.note = error.what();
  }
}

void add_seed(std::vector<Trial>& space, std::size_t& seeds, Trial seed) {
  const auto same = std::ranges::find_if(
      space, [&](const Trial& t) { return t.parameters == seed.parameters && t.group == seed.group; });
  if (same - space.begin() < static_cast<std::ptrdiff_t>(seeds)) return;
  if (same != space.end()) space.erase(same);
  space.insert(space.begin() + static_cast<std::ptrdiff_t>(seeds++), std::move(seed));
}

TuneResult tune_kernel(Tunings& tunings, Memory& memory, const Kernel& kernel, std::size_t device,
                       const std::function<Launch(const Configuration&)>& launch_for, const TuneOptions& options) {
  return KernelTuner(tunings, memory, kernel, device, launch_for, options).run();
}

}  // namespace detail

TuneResult tune(const Context& ctx, const Kernel& kernel, const std::function<Launch(const Configuration&)>& launch_for,
                const TuneOptions& options) {
  TuneOptions own = options;
  own.adapt = own.adapt && detail::launcher_of(ctx).adapting().is_on();
  return detail::tune_kernel(detail::tunings_of(ctx), detail::memory_of(ctx), kernel, detail::Internals::device(ctx),
                             launch_for, own);
}

std::optional<Configuration> tuned_parameters(const Context& ctx, const Kernel& kernel, const Range& problem) {
  return detail::tunings_of(ctx).find_defines(ctx.profile(), kernel, problem);
}

void save_tunings(const Context& ctx, const std::filesystem::path& file) {
  detail::replace_file(file, detail::format_tunings(detail::tunings_of(ctx).all()));
}

void load_tunings(const Context& ctx, const std::filesystem::path& file) { detail::tunings_of(ctx).load_file(file); }

}  // namespace wavecl
