#include "layer/adapt/kernel_study.hpp"

#include <thread>

#include "layer/exchange/failures.hpp"
#include "tooling/adapting.hpp"
#include "tooling/stores.hpp"

namespace wavecl::layer {
namespace {

std::string reason_against(const SeenBuild& build, cl_device_id device) {
  const tooling::Quirks& quirks = seen_device(device).quirks;
  if (adapt_mode() == tooling::AdaptMode::off) return "adapting is off";
  if (quirks.avoids.variants) return "WAVECL_AVOID names variants";
  if (quirks.simulator) return "the device is a simulator";
  if (cache_folder().empty()) return "there is no cache for its variants";
  if (!build.sources)
    return "its source has not been seen. If the program keeps binaries of its own, delete them, and run it under "
           "wavecl once";
  if (!build.sources->doubt.empty())
    return "WaveCL cannot be sure of reading the source as the driver did: " + build.sources->doubt;
  if (std::ranges::count(build.devices, device) == 0) return "its program was last built for another device";
  return {};
}

std::shared_ptr<Site> site_of(const SeenContext& context, cl_device_id device) {
  auto& state = context.state<ContextState>();
  std::unique_lock lock(state.mutex);
  if (auto site = state.sites[device].lock()) return site;
  // No lock is held while the driver is called, so two threads may each make one. That only splits the budget.
  lock.unlock();
  auto made = std::make_shared<Site>(context.handle, device);
  lock.lock();
  state.sites[device] = made;
  return made;
}

}  // namespace

KernelStudy::KernelStudy(const SeenBuild& build, const std::string& name, cl_device_id device)
    : context_(build.context),
      sources_(build.sources),
      name_(name),
      device_(device),
      refusal_(reason_against(build, device)) {
  if (!refusal_.empty()) return;
  key_ = result_key("study of " + name, seen_device(device), sources_->digest);
  load();
}

void KernelStudy::load() {
  const auto entry = binary_cache().load(key_);
  if (auto described = entry ? tooling::parse_description(entry->description) : std::nullopt) {
    site_ = site_of(*context_, device_);
    program_ = site_->program(std::move(*described), sources_);
  } else if (entry) {
    refusal_ = failure_in(*entry).value_or("");
  }
}

bool KernelStudy::is_awaited() const {
  static const auto* const tuned = new std::vector(tunings().all());
  return adapt_mode() == tooling::AdaptMode::eager || std::ranges::any_of(*tuned, [&](const tooling::Tuning& each) {
           return each.kernel == name_ && !each.group.empty() && each.device == seen_device(device_).profile.name;
         });
}

const tooling::Use& KernelStudy::earlier() {
  if (!earlier_) earlier_ = tooling::Usage(cache_folder()).load(key_);
  return *earlier_;
}

double KernelStudy::needs(double seconds) {
  // The builder's time is not the program's, but on a CPU it comes from the same cores.
  const double price = seen_device(device_).quirks.compiles_for_group ? 0.1 : 0.03;
  return std::max(0.0, price - earlier().total - seconds);
}

void KernelStudy::order(const nlohmann::json& launches, Urgency urgency) {
  const bool waits = urgency == Urgency::awaited;
  nlohmann::json order = new_order("study", key_, device_, *sources_);
  order["kernel"] = name_;
  order.update(launches);
  try {
    auto file = Orders(cache_folder()).place(order, urgency_on(seen_device(device_).profile, urgency));
    if (!is_done_) is_done_ = watch_order(std::move(file), waits);
  } catch (const Error& error) {
    refusal_ = std::string("its builds could not be ordered. ") + error.what();
    return;
  }
  while (waits && !is_done_()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  refresh();
}

void KernelStudy::refresh() {
  if (!is_ordered() || !is_done_()) return;
  load();
  if (is_ordered()) refusal_ = "its builds did not arrive";
}

void KernelStudy::abandon(std::string why) {
  refusal_ = std::move(why);
  program_ = nullptr;
  site_ = nullptr;
}

}  // namespace wavecl::layer
