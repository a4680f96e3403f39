#include <fmt/core.h>

#include <wavecl/ranks.hpp>

#include "memory/memory.hpp"
#include "schedule/event.hpp"
#include "support/internals.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

ContextOptions RankHost::options_for(ContextOptions options, int rank, int node_rank) {
  const std::string selector = options.device.empty() ? device_setting.get() : options.device;
  const auto found = discover_devices(options.emulate.value_or(emulate_setting.get()));
  std::vector<std::size_t> choices = match_selector(found, selector);
  // A selector that names a kind of device stands for all of that kind; one that names devices stands for those.
  if (choices.size() == 1 && !contains(selector, ":")) {
    const Profile& best = found[choices[0]].profile;
    choices.clear();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].profile.platform == best.platform && found[i].profile.name == best.name) choices.push_back(i);
    }
  }
  options.device = found[choices[static_cast<std::size_t>(node_rank) % choices.size()]].index;
  if (std::filesystem::path trace = options.trace.value_or(trace_setting.get()); !trace.empty())
    options.trace = trace.replace_extension("rank" + std::to_string(rank) + trace.extension().string());
  return options;
}

std::chrono::duration<double> RankHost::patience() {
  const std::string text = mpi_patience_setting.get();
  const std::optional<double> seconds = text.empty() ? 3 : parse_number<double>(text);
  if (seconds && *seconds > 0) return std::chrono::duration<double>(*seconds);
  throw ArgumentError(
      fmt::format("{} is '{}'. Set it to a number of seconds above 0, or to inf.", mpi_patience_setting.name, text));
}

Event RankHost::submit(const Context& ctx, std::string_view name, std::function<bool()> poll, const After& order) {
  return memory_of(ctx).engine().submit(
      {.name = name, .runner = Runner::poller, .foreign = true, .poll = std::move(poll)}, order);
}

Event RankHost::then(const Event& event, std::function<void(const std::exception_ptr&)> call) {
  return when_ended(event, "report a failure", Runner::finder, std::move(call));
}

bool RankHost::holds_up(const Event& earlier, const Event& later) {
  return Internals::command(earlier) && Internals::command(later) &&
         Internals::engine(earlier)->holds_up(*Internals::command(earlier), *Internals::command(later));
}

bool RankHost::holds_up(const Event& earlier, std::thread::id thread) {
  return Internals::command(earlier) && Internals::engine(earlier)->holds_up(*Internals::command(earlier), thread);
}

bool RankHost::ended_well(const Event& event) {
  return event.done() && !Internals::engine(event)->locked([&] { return Internals::command(event)->failed(); });
}

void RankHost::keep_until(const Context& ctx, std::shared_ptr<void> owner, const Event& event) {
  if (Internals::command(event)) memory_of(ctx).pool().keep_until(std::move(owner), {Internals::command(event)});
}

std::string RankHost::describe(const std::exception_ptr& error) { return detail::describe(error); }
void RankHost::warn(std::string_view message) { detail::warn(message); }

}  // namespace wavecl::detail
