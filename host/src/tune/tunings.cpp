#include "tune/tunings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "support/embedded.hpp"
#include "support/files.hpp"
#include "support/internals.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"
#include "tune/family.hpp"
#include "tune/stand_in.hpp"
#include "tune/tuner.hpp"

namespace wavecl::detail {
namespace {

std::vector<std::size_t> size_of(const Range& range) {
  return {range.size().begin(), range.size().begin() + static_cast<std::ptrdiff_t>(range.dimensions())};
}

Tuning exact_group_key(const PlanRequest& request) {
  Tuning key = Tunings::device_key("group", request.kernel.name, request.profile);
  key.size = size_of(request.range);
  key.exact_size = true;
  const Range& range = request.range;
  std::string launch = fmt::format("{} {} {}", request.kernel.content, range.counts_groups(), range.is_padded());
  for (const std::size_t first : range.origin()) launch += fmt::format(" {}", first);
  for (const Local& local : request.locals)
    launch += fmt::format(" {} {} {} {}", local.fixed, local.per_item, local.halo, local.row_pad);
  key.content = digest(launch);
  return key;
}

}  // namespace

Tunings::Tunings(std::filesystem::path cache_dir, std::string_view mode)
    : cache_dir_(std::move(cache_dir)), use_stored_(mode != "off"), tune_on_use_(mode == "on") {
  if (mode.empty() || mode == "stored" || mode == "on" || mode == "off") return;
  throw ArgumentError(fmt::format("WAVECL_TUNE is '{}'. Use stored, on or off.", mode));
}

Tuning Tunings::device_key(std::string kind, std::string_view kernel, const Profile& profile) {
  // What an emulated card prefers says nothing of the CPU that it runs on, nor of the real card.
  const std::string role = profile.emulated.empty() ? "" : " as " + profile.emulated;
  return {.kind = std::move(kind),
          .kernel = std::string(kernel),
          .device = profile.name + role,
          .driver = profile.driver,
          .architecture = profile.architecture + role,
          .vendor = profile.vendor};
}

Tuning Tunings::group_key(const PlanRequest& request) {
  // Only a free kernel is known to be right at sizes where it was not checked.
  if (sizing_class(request.kernel) != KernelClass::free || request.range.counts_groups())
    return exact_group_key(request);
  Tuning key = device_key("group", request.kernel.name, request.profile);
  key.content = request.kernel.content;
  key.size = size_of(request.range);
  return key;
}

Tuning Tunings::defines_key(const Profile& profile, const Kernel& kernel, const Range& problem,
                            const Configuration& tuned) {
  Tuning key = device_key("defines", kernel.name(), profile);
  const ProgramState& program = Internals::state(kernel.program());
  const std::size_t device = Internals::device(kernel.program());
  key.content = family_of({program.spec(), device_defines((*program.owner().devices())[device].profile),
                           program.build(device).description.assumed, program.files().reader()},
                          tuned);
  key.size = size_of(problem);
  key.exact_size = true;
  return key;
}

Tuning Tunings::algorithm_key(const Profile& profile, std::string_view name) {
  return device_key("algorithm", name, profile);
}

void Tunings::load_file(const std::filesystem::path& file, bool is_shipped) {
  load_text(file, read_file(file, max_source_bytes), is_shipped);
}

void Tunings::load_text(const std::filesystem::path& file, std::string_view bytes, bool is_shipped) {
  const std::lock_guard lock(mutex_);
  load_once();
  try {
    for (Tuning& tuning : parse_tunings(bytes)) {
      tuning.is_shipped = is_shipped;
      add(tuning, false);
    }
  } catch (const NewerFormat& error) {
    throw NewerFormat(
        fmt::format("The tuning file '{}' is not used: {}. Upgrade WaveCL.", file.string(), error.what()));
  } catch (const Error& error) {
    throw ArgumentError(
        fmt::format("The tuning file '{}' is damaged: {}. Restore it, or tune again.", file.string(), error.what()));
  }
}

void Tunings::load_path(const std::filesystem::path& path, bool own) {
  std::error_code error;
  std::vector<std::filesystem::path> files;
  for (std::filesystem::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    if (it->path().extension() == ".json") files.push_back(it->path());
  }
  if (!own && !std::filesystem::is_directory(path, error)) files.push_back(path);
  std::ranges::sort(files);
  for (const std::filesystem::path& file : files) {
    try {
      load_file(file, !own);
    } catch (const ArgumentError& damage) {
      const std::string aside = fmt::format("{}.damaged-{:x}", file.string(), std::random_device{}());
      if (own) std::filesystem::rename(file, aside, error);
      warn(own && !error ? fmt::format("{} It was set aside as '{}'.", damage.what(), aside) : damage.what());
    } catch (const Error& other) {
      warn(other.what());
    }
  }
}

void Tunings::load_once() {
  if (std::exchange(loaded_, true) || !use_stored_) return;
  for (const auto& [path, bytes] : embedded_tunings()) {
    try {
      load_text(path, bytes, true);
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  for (const std::filesystem::path& path : tunings_setting.paths()) load_path(path, false);
  if (!cache_dir_.empty()) load_path(cache_dir_ / "tunings", true);
}

std::vector<const Tuning*> Tunings::results_for(std::string_view kind, std::string_view kernel) {
  std::vector<const Tuning*> found;
  if (!use_stored_) return found;
  load_once();
  const std::string start = fmt::format("{}\n{}\n", kind, kernel);
  for (auto next = results_.lower_bound(start); next != results_.end() && next->first.starts_with(start); ++next)
    found.push_back(&next->second);
  return found;
}

const Tuning* Tunings::nearest_group(const PlanRequest& request) {
  const std::vector<const Tuning*> results = results_for("group", request.kernel.name);
  if (results.empty()) return nullptr;
  const Tuning* nearest = nullptr;
  Distance least;
  // An earlier release may have given the kernel a stricter class.
  for (const Tuning& wanted : {group_key(request), exact_group_key(request)}) {
    for (const Tuning* stored : results) {
      if (stored->content != wanted.content || stored->group.size() != 3) continue;
      const std::optional<Distance> distance = distance_to(wanted, *stored);
      if (!distance || (nearest && least <= *distance)) continue;
      nearest = stored;
      least = *distance;
    }
  }
  return nearest;
}

std::optional<Size3> Tunings::find(const PlanRequest& request) {
  const std::lock_guard lock(mutex_);
  const Tuning* found = nearest_group(request);
  if (!found) return std::nullopt;
  return Size3{found->group[0], found->group[1], found->group[2]};
}

std::string Tunings::explain(const PlanRequest& request, bool is_used) {
  if (!may_choose(request)) return "none: the group is not WaveCL's to choose";
  const std::lock_guard lock(mutex_);
  if (!use_stored_) return "none: stored results are turned off";
  if (const Tuning* found = nearest_group(request)) {
    const std::string result =
        fmt::format("the {} result for {}", found->is_shipped ? "shipped" : "stored", origin_of(*found));
    return is_used ? result : fmt::format("none: the group of {} does not suit this launch", result);
  }
  const std::vector<const Tuning*> results = results_for("group", request.kernel.name);
  if (results.empty()) return "none: no result is stored for a kernel of this name";
  const Tuning wanted = group_key(request);
  const auto likeness = [&](const Tuning* each) {
    return std::pair(each->content == wanted.content, each->device == wanted.device);
  };
  return "none: " + why_unused(wanted, *std::ranges::max(results, {}, likeness));
}

std::optional<Configuration> Tunings::find_defines(const Profile& profile, const Kernel& kernel, const Range& problem) {
  const std::lock_guard lock(mutex_);
  const Tuning* best = nullptr;
  std::pair<Distance, double> least;
  for (const Tuning* stored : results_for("defines", kernel.name())) {
    if (stored->size != size_of(problem)) continue;
    const Tuning wanted = defines_key(profile, kernel, problem, stored->parameters);
    const std::optional<Distance> distance =
        stored->content == wanted.content ? distance_to(wanted, *stored) : std::nullopt;
    if (!distance || (best && least <= std::pair(*distance, stored->seconds))) continue;
    best = stored;
    least = {*distance, stored->seconds};
  }
  return best ? std::optional(best->parameters) : std::nullopt;
}

std::vector<Configuration> Tunings::find_algorithm(const Profile& profile, std::span<const std::string> names) {
  const std::lock_guard lock(mutex_);
  if (built_in_.empty()) built_in_ = parse_tunings(builtin_file("wavecl/tunings.json").value_or(""));
  std::vector<Tuning> known = all();
  const auto own = static_cast<std::ptrdiff_t>(known.size());
  known.insert(known.end(), built_in_.begin(), built_in_.end());
  const std::string_view family = family_of_architecture(profile.architecture);
  const Tuning key = algorithm_key(profile, {});
  const auto allows = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == actual;
  };
  const auto is_for_here = [&](const Tuning& t) {
    return allows(t.device, key.device) && allows(t.driver, key.driver) && allows(t.vendor, profile.vendor) &&
           (allows(t.architecture, profile.architecture) || t.architecture == family ||
            t.architecture == key.architecture);
  };
  const auto generality = [&](const Tuning& t) {
    const int reach = !t.device.empty()         ? (is_for_here(t)           ? 0
                                                   : t.device == key.device ? 1
                                                                            : 2)
                      : !t.architecture.empty() ? 3 + (t.architecture == family)
                      : !t.vendor.empty()       ? 5
                                                : 6;
    return std::pair(reach, std::ranges::find(names, t.kernel) - names.begin());
  };
  std::ranges::stable_sort(known.begin(), known.begin() + own, {}, generality);
  std::ranges::stable_sort(known.begin() + own, known.end(), {}, generality);
  std::vector<Configuration> found;
  for (const Tuning& t : known) {
    if (t.kind == key.kind && std::ranges::count(names, t.kernel) != 0 &&
        (is_for_here(t) || (!t.device.empty() && distance_to(key, t)))) {
      found.push_back(t.parameters);
    }
  }
  return found;
}

void Tunings::add(const Tuning& tuning, bool persist) {
  const std::lock_guard lock(mutex_);
  load_once();
  results_.insert_or_assign(tuning.key(), tuning);
  ++generation;
  if (!persist) return;
  try {
    if (cache_dir_.empty()) throw Error("There is no cache folder. Set WAVECL_CACHE_DIR.");
    make_private_folder(cache_dir_ / "tunings");
    const std::filesystem::path file = cache_dir_ / "tunings" / fmt::format("{}-v1.json", digest(tuning.key()));
    replace_file(file, format_tunings({tuning}));
  } catch (const Error& error) {
    if (attempted_.insert("store").second)
      warn(fmt::format("Tuning results last only as long as this context. {}", error.what()));
  }
}

std::vector<Tuning> Tunings::all() {
  const std::lock_guard lock(mutex_);
  load_once();
  std::vector<Tuning> list;
  list.reserve(results_.size());
  for (const auto& [key, tuning] : results_) list.push_back(tuning);
  return list;
}

void Tunings::untuned_launch(Memory& memory, const Kernel& kernel, std::size_t device, const Range& range,
                             std::span<const Argument> arguments, const After& events) {
  if (!tune_on_use_) return;
  const KernelInfo& info = built_kernel(kernel, device).info;
  const OpenDevice& target = (*Internals::state(kernel.program()).owner().devices())[device];
  // Trials must leave no trace, and what a kernel prints cannot be taken back.
  if (info.kernel_class != KernelClass::free || info.facts.has_state || info.facts.prints || range.counts_groups())
    return;
  // Tuning waits for the data, which must not be waiting for something that the caller has yet to do.
  if (memory.engine().waits_on_outside()) return;
  {
    const std::lock_guard lock(mutex_);
    if (!attempted_.insert(group_key({target.profile, info, range, {}}).key()).second) return;
  }
  try {
    for (const Event& event : events.events) event.wait();
    const auto launch = [&](const Configuration&) { return Launch{range, {arguments.begin(), arguments.end()}}; };
    tune_kernel(*this, memory, kernel, device, launch, {.budget = std::chrono::seconds(5), .adapt = false});
  } catch (const Error& error) {
    warn(fmt::format("Kernel '{}' was not tuned. {}", info.name, error.what()));
  }
}

}  // namespace wavecl::detail
