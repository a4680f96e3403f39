#include "command/profile_phases.hpp"

#include <algorithm>

namespace wavecl::cli {
namespace {

using Seconds = std::map<std::string, double>;

/// What `wavecl adapt` has been seen to take from each, on an H100.
constexpr double of_start = 0.35;
constexpr double of_exit = 0.8;
constexpr double of_reused = 0.75;
constexpr double of_filled = 0.9;
constexpr double of_written = 0.75;
constexpr double of_read = 0.5;

struct Account {
  Seconds phases;
  Seconds saves;
};

double saving_of(const Entry& entry) {
  const bool is_staged = entry.label.value("staged", false);
  if (entry.label["kind"] == "transfer")
    return is_staged ? seconds_of(entry) * (entry.label["name"] == "read" ? of_read : of_written) : 0;
  if (entry.label["kind"] == "allocation") {
    return entry.seconds * (is_staged                       ? of_filled
                            : entry.label["reused"] == true ? of_reused * entry.waited / entry.calls
                                                            : 0);
  }
  // The binary cache takes builds from this time on.
  constexpr double least_cached = 15e-3;
  return entry.label["from_source"] == true && entry.seconds >= least_cached * entry.calls ? entry.seconds : 0;
}

Account account_of(const ProcessLedger& process, const Ending& ending) {
  Account account;
  Seconds& phases = account.phases;
  Seconds all;
  Seconds saved;
  double transfers = 0;
  bool starts_quickly = false;
  for (const Entry& entry : process.entries) {
    const std::string kind = entry.label.value("kind", "");
    if (kind == "queues") starts_quickly = entry.calls == 1;
    if (kind == "phase") {
      // Only of its own child does the command know when it ended. `end` is what the phase had before the exit.
      const bool has_exit = entry.begin != 0 && process.entries[0].label.value("id", 0) == ending.process;
      phases[entry.label["name"]] = has_exit ? entry.end + ending.ended - entry.begin : entry.seconds;
    }
    if (entry.calls == 0) continue;
    all[kind] += seconds_of(entry);
    if (kind == "transfer") transfers += entry.calls;
    if (kind == "transfer" || kind == "allocation" || kind == "build") saved[kind] += saving_of(entry);
  }
  // A blocking transfer also waits for what is before it. Waits are shared out by the time that the device has spent
  // outside such calls.
  constexpr double call_seconds = 10e-6;
  const double moving = std::min(phases["transfer"], all["transfer"] + call_seconds * transfers);
  const double waiting = phases["wait"] + phases["transfer"] - moving;
  const double unseen = std::max(0.0, all["transfer"] - moving);
  const double share = unseen > 0 ? unseen / (unseen + all["kernel"]) : all["kernel"] > 0 ? 0 : 1;
  phases["transfer"] = moving + share * waiting;
  phases["kernel"] += (1 - share) * waiting;
  phases.erase("wait");
  for (const auto& [phase, kind] : {std::pair{"transfer", "transfer"}, {"allocate", "allocation"}, {"build", "build"}})
    account.saves[phase] = all[kind] > 0 ? std::min(phases[phase], all[kind]) * saved[kind] / all[kind] : 0;
  account.saves["start"] = starts_quickly ? of_start * phases["start"] : 0;
  account.saves["exit"] = starts_quickly ? of_exit * phases["exit"] : 0;
  return account;
}

}  // namespace

nlohmann::json account_for_process(const std::vector<ProcessLedger>& processes, const Ending& ending) {
  Account total;
  double in_calls = 0;
  for (const ProcessLedger& process : processes) {
    const Account account = account_of(process, ending);
    for (const auto& [name, seconds] : account.saves) total.saves[name] += seconds;
    for (const auto& [name, seconds] : account.phases) {
      total.phases[name] += seconds;
      in_calls += seconds;
    }
  }
  // Processes that run side by side may add up to more than the clock shows.
  const double seconds = ending.ended - ending.began;
  const double scale = in_calls > seconds ? seconds / in_calls : 1;
  total.phases["host"] = std::max(0.0, seconds - in_calls);
  nlohmann::json account{{"seconds", seconds}};
  for (const char* name : phase_names) {
    account["phases"][name] = scale * total.phases[name];
    account["adapt_saves"][name] = scale * total.saves[name];
  }
  // That is known only once variants have been tried.
  account["adapt_saves"]["kernel"] = nullptr;
  return account;
}

}  // namespace wavecl::cli
