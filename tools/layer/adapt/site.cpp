#include "layer/adapt/site.hpp"

#include "layer/core/ledger.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {

struct Site::Program : tooling::ProgramState {
  Program(std::shared_ptr<tooling::Programs> owner, tooling::Description described, std::shared_ptr<const Sources> own)
      : ProgramState(std::move(owner), std::move(described)), sources(std::move(own)) {}

  const std::shared_ptr<const Sources> sources;
};

Site::Site(cl_context context, cl_device_id id)
    : programs_(std::make_shared<tooling::Programs>(
          std::make_shared<const std::vector<tooling::OpenDevice>>(
              1, tooling::OpenDevice{seen_device(id), tooling::ContextHandle::share(context)}),
          cache_folder())),
      adapter_(adapt_mode(), cache_folder(), tunings().uses_stored()) {
  auto& policy = adapter_.policy();
  policy.guest = {.order = [this](const auto&... wanted) { return order(wanted...); }};
  policy.allocated = {allocated_bytes()};
  // A program must keep 97% of its speed on a card and 95% on a CPU, and timing it costs a little too.
  policy.budget.share = seen_device(id).profile.kind == DeviceKind::cpu ? 0.025 : 0.015;
}

Site::~Site() {
  attempt([this] { adapter_.close(); });
}

std::shared_ptr<const tooling::ProgramState> Site::program(tooling::Description described,
                                                           const std::shared_ptr<const Sources>& sources) {
  auto made = std::make_shared<const Program>(programs_, std::move(described), sources);
  const tooling::Description& description = made->build(0).description;
  const tooling::KernelInfo& kernel = description.kernels.at(0);
  return !kernel.has_variants() || made->builder(0).cached_legality(description, kernel) ? made : nullptr;
}

tooling::Guest::IsDone Site::order(const tooling::ProgramState& program, const tooling::KernelInfo& kernel,
                                   const tooling::Variant& variant, bool is_awaited) const try {
  const tooling::OpenDevice& device = programs_->devices()->front();
  const std::string result = program.builder(0).variant_key(program.build(0).description, kernel, variant);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): all of a site's programs are its own.
  nlohmann::json order = new_order("variant", result, device.id, *static_cast<const Program&>(program).sources);
  order.update({{"kernel", kernel.name}, {"variant", variant_to_json(variant)}});
  return watch_order(
      Orders(cache_folder()).place(order, urgency_on(device.profile, is_awaited ? Urgency::awaited : Urgency::soon)),
      is_awaited);
} catch (const Error& error) {
  note(error.what());
  return [] { return true; };
}

tooling::Tunings& tunings() {
  static auto* const all = new tooling::Tunings(cache_folder(), tooling::tune_setting.get());
  return *all;
}

Urgency urgency_on(const Profile& profile, Urgency wanted) {
  if (wanted != Urgency::awaited && 2 * *allocated_bytes() > profile.global_bytes) return Urgency::later;
  if (profile.kind != DeviceKind::cpu) return wanted;
  return wanted == Urgency::soon ? Urgency::patient : wanted == Urgency::now ? Urgency::pressing : wanted;
}

tooling::Guest::IsDone watch_order(std::filesystem::path file, bool is_awaited) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  return [file = std::move(file), is_awaited, deadline] {
    if (Orders::is_done(file)) return true;
    // The command starts the builder, and takes the ledgers with it when it ends.
    std::error_code ignored;
    return is_awaited &&
           (std::chrono::steady_clock::now() > deadline || !std::filesystem::exists(ledgers_setting.get(), ignored));
  };
}

}  // namespace wavecl::layer
