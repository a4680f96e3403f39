#include "layer/adapt/followed_kernel.hpp"

#include <algorithm>
#include <bit>

#include "layer/adapt/rows.hpp"
#include "layer/core/disguise.hpp"
#include "layer/exchange/guest_plan.hpp"
#include "tooling/arguments.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

constexpr double least_launch_seconds = tooling::Guest::least_launch_seconds;

const auto layer_start = std::chrono::steady_clock::now();
double age() { return std::chrono::duration<double>(std::chrono::steady_clock::now() - layer_start).count(); }

/// A timed launch can cost a program 0.3 ms on a card. All of them together take 0.5% of a process, after the first
/// few.
bool claim_sample(double now) {
  static std::atomic<double> spent{0};
  if (spent > 1e-3 + 0.005 * now) return false;
  spent += 0.3e-3;
  return true;
}

/// They keep their context alive, until a wait of the program's shows that the device has answered.
struct WaitingKernels {
  std::mutex mutex;
  std::vector<std::shared_ptr<FollowedKernel>> list;
};
std::atomic<bool> has_waiting_kernels{false};

}  // namespace

FollowedKernel::FollowedKernel(const SeenBuild& build, const std::string& name, cl_device_id device)
    : device_(device),
      name_(name),
      device_name_(seen_device(device).profile.name),
      as_written_(name),
      study_(build, name, device) {}

FollowedKernel::Kind* FollowedKernel::kind_for(const Geometry& geometry) {
  if (geometry == latest_geometry_) return latest_;
  constexpr std::size_t most_kinds = 1024;
  KindKey key{geometry.dimensions};
  for (std::size_t d = 0; d < 3; ++d) {
    key[1 + d] = static_cast<std::size_t>(std::bit_width(geometry.size[d]));
    key[4 + d] = geometry.group[d];
  }
  auto found = kinds_.find(key);
  if (found == kinds_.end() && kinds_.size() < most_kinds)
    report((found = kinds_.emplace(key, Kind{geometry}).first)->second);
  latest_geometry_ = geometry;
  latest_ = found != kinds_.end() ? &found->second : nullptr;
  if (latest_ && geometry != latest_->first) latest_->ranges_differ = true;
  return latest_;
}

bool FollowedKernel::wants(const Geometry& geometry) {
  Kind* kind = kind_for(geometry);
  if (!kind) {
    std::atomic_ref(
        adapted_row({name_, device_name_, "", "passed through: it has run on too many sizes and groups"}).calls) += 1;
    return false;
  }
  ++kind->launches;
  std::atomic_ref(kind->row->calls).fetch_add(1, std::memory_order_relaxed);
  if (kind->unwatched != 0) return --kind->unwatched, false;
  return kind->planned.empty() || !kind->planned[0].selector->lets_pass();
}

tooling::VariantSelector* FollowedKernel::selector_for(Kind& kind, const Geometry& geometry, SeenKernel& kernel,
                                                       std::optional<BoundArguments>& arguments) try {
  constexpr std::size_t most_planned = 8;
  const tooling::ProgramState& program = *study_.program();
  arguments.emplace(program.build(0).kernels.front().info, kernel.resolved_arguments());
  auto found = std::ranges::find(kind.planned, geometry, &Planned::geometry);
  if (found == kind.planned.end()) {
    const GuestPlan plan(program, 0, tunings(), geometry, *arguments);
    // If it has earned its study in this process, that is the use to go by.
    const double used = seconds_used();
    const tooling::Use use{study_.earlier().total + used, std::max(study_.earlier().latest, used)};
    // As written, it is the very launch that the program has asked for. Any other group passes both gates.
    const tooling::Route plain{
        as_written_.code(), geometry.dimensions, {{geometry.origin, geometry.size, geometry.group}}, {}};
    auto selector = study_.site().adapter().selector(plan.launch(use), plain);
    if (!selector) {
      const std::string why = study_.site().adapter().refusal(plan.launch(use));
      throw Error(why.empty() ? "it has run on too many sizes and groups" : why);
    }
    if (kind.planned.size() == most_planned) kind.planned.pop_back();
    found = kind.planned.insert(kind.planned.end(), {geometry, std::move(selector)});
  }
  std::rotate(kind.planned.begin(), found, found + 1);
  kind.refusal.clear();
  return kind.planned[0].selector.get();
} catch (const Error& error) {
  kind.refusal = error.what();
  // Later launches may do better, but asking is dear.
  kind.unwatched = (std::size_t{1} << std::min<std::size_t>(kind.refusals++, 10)) - 1;
  return nullptr;
}

bool FollowedKernel::wants_sample(Kind& kind) {
  constexpr std::size_t most_unwatched = 255;
  if (kind.refusal.empty()) {
    kind.unwatched =
        std::min(kind.is_timed ? static_cast<std::size_t>(1e-3 / kind.seconds) : kind.launches / 4, most_unwatched);
  }
  if (sample_) return false;
  const double now = age();
  const bool is_larger = tooling::volume(kind.first.size) / 4 >= most_sampled_items_;
  // What has been added to its use without being measured.
  const double guessed = static_cast<double>(kind.launches - kind.launches_at_sample) *
                         (kind.is_timed ? kind.seconds : last_sample_seconds_);
  const bool matters =
      study_.is_wanted() && !kind.is_ordered && (!kind.is_timed || kind.seconds >= least_launch_seconds);
  // Its work may have grown since.
  const bool is_stale = now > 2 * last_sample_time_ + 1;
  return (is_larger || is_stale || guessed > (matters ? 0.02 : 0.25)) && claim_sample(now);
}

void FollowedKernel::note_arguments(Kind& kind, SeenKernel& kernel) {
  if (!study_.is_wanted() || kind.is_ordered) return;
  try {
    const auto arguments = kernel.resolved_arguments();
    kind.arguments.resize(std::min<std::size_t>(kind.arguments.size() + 1, 2));
    kind.arguments.back().assign(arguments.begin(), arguments.end());
  } catch (const Error& error) {
    study_.abandon(error.what());
  }
}

std::optional<FollowedKernel::Taken> FollowedKernel::take(const Launch& launch, SeenKernel& kernel, SeenQueue& queue) {
  auto& own = queue.state<QueueState>();
  Kind& kind = *latest_;
  if (!std::exchange(has_launched_, true) && study_.is_wanted() && study_.is_awaited()) {
    note_arguments(kind, kernel);
    if (study_.is_wanted()) order_study(kind, true);
  }
  if (sample_) read_sample();
  study_.refresh();
  std::optional<BoundArguments> arguments;
  tooling::VariantSelector* selector =
      study_.program() ? selector_for(kind, launch.geometry, kernel, arguments) : nullptr;
  if (!selector) report(kind);
  const bool is_sampled = !selector && wants_sample(kind);
  // Two launches show which arguments change.
  if (is_sampled || kind.launches <= 2) note_arguments(kind, kernel);
  // The program's next wait shows how much a new kind has been used.
  if (kind.launches == 1 && timed_ && study_.is_wanted()) await_device();
  if (!selector && !is_sampled) return std::nullopt;
  as_written_.lend(launch.kernel);
  if (selector) selector->prepare(arguments->passed());

  const Turn turn(&queue, true);
  if (!turn) return std::nullopt;
  std::vector<tooling::EventHandle> earlier;
  const tooling::Slot slot{
      launch.queue, launch.wait_count, launch.waits, launch.event, launch.event ? &earlier : nullptr, 0, &own.detour};
  try {
    if (selector) {
      selector->enqueue(slot, arguments->passed());
    } else {
      const Geometry& given = launch.geometry;
      const tooling::Piece piece{given.origin, given.size, given.group};
      sample_ = tooling::enqueue_timed(slot, [&](const tooling::Slot& at) {
        as_written_.code()->enqueue(at, {}, {}, given.dimensions, {&piece, 1});
      });
      sampled_ = &kind;
      kind.launches_at_sample = kind.launches;
      last_sample_time_ = age();
      most_sampled_items_ = std::max(most_sampled_items_, tooling::volume(kind.first.size));
    }
  } catch (const DriverError&) {
    return std::nullopt;
  } catch (const std::exception& error) {
    // Some of it may have run, so it cannot be run again.
    note(error.what());
    return Taken{CL_OUT_OF_RESOURCES};
  }
  Taken taken{CL_SUCCESS};
  attempt([&] {
    if (!earlier.empty()) disguise(*launch.event, CL_COMMAND_NDRANGE_KERNEL, std::move(earlier));
    if (selector) taken.milestone = pace(own, launch.queue, selector->pace().load);
    if (selector && (std::has_single_bit(kind.launches) || kind.launches % 1024 == 0)) report(kind);
    if (!selector || selector->awaits_device()) await_device();
  });
  return taken;
}

void FollowedKernel::read_sample() {
  const cl_int status = sample_->status();
  if (status > CL_COMPLETE) return;
  const double seconds = status == CL_COMPLETE ? sample_->seconds().value_or(0) : 0;
  sample_ = nullptr;
  if (seconds == 0) return;
  Kind& kind = *sampled_;
  last_sample_seconds_ = seconds;
  // A first launch may have been timed with a compilation in its way.
  kind.seconds = !kind.is_timed || seconds < kind.seconds / 2 ? seconds : (kind.seconds + seconds) / 2;
  kind.is_timed = true;
  timed_ = &kind;
  weigh_kinds();
  report(kind);
}

void FollowedKernel::weigh_kinds() {
  // A program that enqueues all its work at once may have only its first launch timed.
  const auto items = [](const Kind& kind) { return static_cast<double>(tooling::volume(kind.first.size)); };
  for (auto& [key, kind] : kinds_) {
    if (kind.seconds != 0 || items(kind) > items(*timed_)) continue;
    kind.seconds = timed_->seconds * items(kind) / items(*timed_);
    report(kind);
  }
  if (study_.is_wanted() && study_.needs(seconds_used()) == 0) order_for_main_kinds();
}

double FollowedKernel::seconds_used() const {
  double total = 0;
  for (const auto& [key, kind] : kinds_) total += kind.seconds_used();
  return total;
}

void FollowedKernel::order_for_main_kinds() {
  constexpr std::size_t most_orders = 3;
  const double least = seconds_used() / 16;
  std::vector<Kind*> wanted;
  for (auto& [key, kind] : kinds_) {
    if (!kind.is_ordered && !kind.arguments.empty() && kind.seconds_used() > least) wanted.push_back(&kind);
  }
  std::ranges::stable_sort(wanted, std::greater{}, &Kind::seconds_used);
  for (Kind* kind : wanted) {
    if (orders_ < most_orders && study_.is_wanted()) order_study(*kind, false);
  }
}

void FollowedKernel::order_study(Kind& kind, bool waits) {
  // So long a launch is often a program's only one, and most of its time.
  constexpr double long_launch = 0.05;
  kind.is_ordered = true;
  study_.order({{"part", std::to_string(orders_++)},
                {"geometry", kind.first},
                {"ranges_differ", kind.ranges_differ},
                {"launches", kind.arguments},
                {"seconds", kind.seconds}},
               waits                         ? Urgency::awaited
               : kind.seconds >= long_launch ? Urgency::now
                                             : Urgency::soon);
  report(kind);
}

void FollowedKernel::report(Kind& kind) {
  tooling::Standing standing{.seconds = kind.seconds};
  Plan plan;
  if (const std::string& why = study_.refusal().empty() ? kind.refusal : study_.refusal(); !why.empty()) {
    plan.adaptation = "passed through: " + why;
  } else if (!kind.planned.empty()) {
    plan.adaptation = "as written";
    standing = kind.planned[0].selector->explain(plan);
    if (standing.seconds != 0) kind.seconds = standing.seconds;
    kind.is_timed = kind.is_timed || standing.seconds != 0;
  } else if (study_.is_ordered()) {
    plan.adaptation = "as written: its first variant is being built";
  } else if (kind.is_timed && kind.seconds < least_launch_seconds) {
    plan.adaptation = "as written: its launches are too short to gain";
  } else {
    plan.adaptation = "as written: it has not yet run for long enough to pay for a build";
    if (kind.seconds != 0 && study_.is_wanted()) standing.needs = study_.needs(seconds_used());
  }
  if (plan.adaptation != kind.reported) {
    const Geometry& first = kind.first;
    kind.row = &adapted_row(
        {name_, device_name_, tooling::shape_text(first.size, first.dimensions), plan.adaptation, study_.key()});
    kind.reported = std::move(plan.adaptation);
  }
  const auto set = [](double& field, double value) { std::atomic_ref(field).store(value, std::memory_order_relaxed); };
  set(kind.row->gain, standing.gain.value_or(0));
  set(kind.row->needs, standing.needs);
  if (kind.seconds != 0) set(kind.row->seconds, kind.seconds);
  // The command shows the way in which a range ran last.
  static std::atomic<double> order{0};
  set(kind.row->end, order += 1);
}

void FollowedKernel::await_device() {
  if (std::exchange(is_listed_, true)) return;
  WaitingKernels& waiting = lasting<WaitingKernels>();
  const std::lock_guard lock(waiting.mutex);
  waiting.list.push_back(shared_from_this());
  has_waiting_kernels = true;
}

void FollowedKernel::settle() {
  if (sample_) {
    read_sample();
  } else if (timed_ && study_.is_wanted()) {
    weigh_kinds();
  }
  bool awaits = sample_ != nullptr;
  for (auto& [key, kind] : kinds_) {
    if (kind.planned.empty()) continue;
    report(kind);
    awaits = awaits || kind.planned[0].selector->awaits_device();
  }
  if (awaits) await_device();
}

void FollowedKernel::abandon(std::string why) {
  sample_ = nullptr;
  for (auto& [key, kind] : kinds_) kind.planned.clear();
  study_.abandon(std::move(why));
}

void settle_kernels() {
  if (!has_waiting_kernels.load(std::memory_order_relaxed)) return;
  WaitingKernels& waiting = lasting<WaitingKernels>();
  std::unique_lock lock(waiting.mutex);
  has_waiting_kernels = false;
  const auto kernels = std::exchange(waiting.list, {});
  lock.unlock();
  for (const std::shared_ptr<FollowedKernel>& kernel : kernels) {
    if (const std::unique_lock own(kernel->mutex, std::try_to_lock); own) {
      kernel->is_listed_ = false;
      kernel->settle();
    } else {
      const std::lock_guard again(waiting.mutex);
      waiting.list.push_back(kernel);
      has_waiting_kernels = true;
    }
  }
}

}  // namespace wavecl::layer
