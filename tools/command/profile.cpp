// `wavecl profile`: from the ledgers to the report and the trace.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "command/interpose.hpp"
#include "command/profile_advice.hpp"
#include "command/profile_phases.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

using Ledgers = std::vector<ProcessLedger>;

std::size_t whole(double count) { return static_cast<std::size_t>(count); }

/// Adds up the entries whose labels agree in these fields, and lists them with the longest first. `finish` gets the
/// longest entry of each, and the sums.
template <class Finish>
nlohmann::json merged(const Ledgers& processes, std::string_view kind, std::initializer_list<const char*> fields,
                      const Finish& finish) {
  std::map<nlohmann::json, std::pair<const Entry*, layer::Row>> sums;
  for (const Entry* entry : entries_of(processes, kind)) {
    if (entry->calls == 0) continue;
    nlohmann::json key;
    for (const char* field : fields) key[field] = entry->label.at(field);
    auto& [longest, sum] = sums[key];
    if (!longest || seconds_of(*entry) > seconds_of(*longest)) longest = entry;
    sum.calls += entry->calls;
    sum.bytes += entry->bytes;
    sum.waited += entry->waited;
    sum.seconds += seconds_of(*entry);
  }
  std::vector<nlohmann::json> list;
  for (const auto& [key, found] : sums) {
    list.push_back(key);
    list.back()["seconds"] = found.second.seconds;
    list.back().update(finish(found.first->label, found.second));
  }
  std::ranges::stable_sort(list, std::greater(),
                           [](const nlohmann::json& each) { return each["seconds"].get<double>(); });
  return list;
}

nlohmann::json kernel_figures(const nlohmann::json& label, const layer::Row& sum) {
  const std::size_t width = label.at("wave_width");
  const std::size_t group = label.at("group_items");
  // A range of a few waves has no better group.
  const bool is_small = label.at("items") < 4 * width;
  return {{"launches", whole(sum.calls)},
          {"waited", whole(sum.waited)},
          {"range", label.at("range")},
          {"wave_width", width},
          {"active_lanes",
           is_small ? 1 : static_cast<double>(group) / static_cast<double>(tooling::round_up(group, width))}};
}

/// "a, b and 5 more", from a driver's list.
std::string kernels_text(const std::string& list) {
  std::vector<std::string_view> names = tooling::split(list, ';');
  std::erase(names, "");
  if (names.empty()) return "no kernels";
  const std::size_t shown = std::min<std::size_t>(names.size(), 2);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

nlohmann::json device_figures(const Ledgers& processes) {
  nlohmann::json devices = nlohmann::json::array();
  for (const ProcessLedger& process : processes) {
    for (const Entry& entry : process.entries) {
      if (entry.label["kind"] != "device") continue;
      const double span = std::max(entry.end - entry.begin, entry.seconds);
      const std::size_t after = whole(entry.refers);
      devices.push_back(
          {{"name", entry.label["name"]},
           {"process", process.entries[0].label.value("id", 0)},
           {"seconds", span},
           {"idle_seconds", span - entry.seconds},
           {"longest_gap_seconds", entry.gap},
           {"gap_before",
            entry.gap > 0 && after < process.entries.size() ? process.entries[after].label["name"] : nullptr}});
    }
  }
  return devices;
}

nlohmann::json summarise_profile(const Ledgers& processes, const Ending& ending) {
  nlohmann::json report{
      {"devices", device_figures(processes)},
      {"kernels", merged(processes, "kernel", {"name", "device", "group"}, kernel_figures)},
      {"transfers", merged(processes, "transfer", {"name", "device", "pageable"},
                           [](const nlohmann::json&, const layer::Row& sum) {
                             return nlohmann::json{{"count", whole(sum.calls)}, {"bytes", whole(sum.bytes)}};
                           })},
      {"allocations", merged(processes, "allocation", {"name", "device", "copies_host"},
                             [](const nlohmann::json&, const layer::Row& sum) {
                               return nlohmann::json{{"count", whole(sum.calls)},
                                                     {"bytes", whole(sum.bytes)},
                                                     {"repeated", whole(sum.waited)}};
                             })},
      {"builds",
       merged(processes, "build", {"identity", "from_source"}, [](const nlohmann::json& label, const layer::Row& sum) {
         return nlohmann::json{{"count", whole(sum.calls)}, {"name", kernels_text(label.at("name"))}};
       })}};
  report.update(account_for_process(processes, ending));
  report["advice"] = advise_on_profile(report);
  return report;
}

std::string profile_text(const nlohmann::json& report) {
  constexpr std::size_t most_rows = 20;
  std::string text;
  const auto line = [&]<class... Args>(fmt::format_string<Args...> form, Args&&... args) {
    text += fmt::format(form, std::forward<Args>(args)...) + "\n";
  };
  const auto table = [&](const nlohmann::json& list, const std::string& head, const auto& row) {
    if (!list.empty()) line("\n{}", head);
    for (std::size_t i = 0; i < std::min(list.size(), most_rows); ++i)
      row(list[i], list[i]["seconds"].template get<double>());
    if (list.size() > most_rows) line("and {} more, which --json lists", list.size() - most_rows);
  };
  double total = 0;
  std::set<std::string> devices;
  for (const char* list : {"kernels", "transfers"}) {
    for (const nlohmann::json& each : report[list]) {
      total += each["seconds"].get<double>();
      devices.insert(each["device"].get<std::string>());
    }
  }
  const auto named = [&](const nlohmann::json& each) {
    return each["name"].get<std::string>() + (devices.size() > 1 ? " on " + each["device"].get<std::string>() : "");
  };
  line("wavecl profile: {} on {}", time_text(total),
       devices.empty() ? "no device" : fmt::format("{}", fmt::join(devices, ", ")));
  line("\n{:>10} {:>6} {:>21}  the whole process, {}", "time", "share", "`wavecl adapt` saves",
       time_text(report["seconds"]));
  for (const char* phase : phase_names) {
    const double seconds = report["phases"][phase];
    const nlohmann::json& saves = report["adapt_saves"][phase];
    line("{:>10} {:>5.0f}% {:>21}  {}", time_text(seconds), 100 * seconds / report["seconds"].get<double>(),
         saves.is_null() ? "try it"
         : saves == 0    ? "-"
                         : "up to " + time_text(saves),
         phase);
  }
  table(report["kernels"], fmt::format("{:>10} {:>6} {:>10} {:>10}  kernel", "time", "share", "launches", "each"),
        [&](const nlohmann::json& kernel, double seconds) {
          const std::string group = kernel["group"];
          line("{:>10} {:>5.0f}% {:>10} {:>10}  {}, {} in {}", time_text(seconds),
               total > 0 ? 100 * seconds / total : 0, tooling::grouped(kernel["launches"]),
               time_text(seconds / kernel["launches"].get<double>()), named(kernel), kernel["range"].get<std::string>(),
               group.empty() ? "the driver's groups" : "groups of " + group);
        });
  table(report["transfers"], fmt::format("{:>10} {:>6} {:>10} {:>10}  transfer", "time", "share", "count", "GB/s"),
        [&](const nlohmann::json& transfer, double seconds) {
          line("{:>10} {:>5.0f}% {:>10} {:>10.1f}  {}, {} bytes{}", time_text(seconds),
               total > 0 ? 100 * seconds / total : 0, tooling::grouped(transfer["count"]),
               seconds > 0 ? transfer["bytes"].get<double>() / seconds * 1e-9 : 0, named(transfer),
               tooling::grouped(transfer["bytes"]), transfer["pageable"] == true ? ", pageable" : "");
        });
  table(report["allocations"], fmt::format("{:>10} {:>17} {:>10}  allocation", "time", "count", "repeated"),
        [&](const nlohmann::json& allocation, double seconds) {
          line("{:>10} {:>17} {:>10}  {}, {} bytes{}", time_text(seconds), tooling::grouped(allocation["count"]),
               tooling::grouped(allocation["repeated"]), named(allocation), tooling::grouped(allocation["bytes"]),
               allocation["copies_host"] == true ? ", copied from the host" : "");
        });
  table(report["builds"], fmt::format("{:>10} {:>17}  build", "time", "count"),
        [&](const nlohmann::json& build, double seconds) {
          line("{:>10} {:>17}  {}", time_text(seconds), tooling::grouped(build["count"]),
               build["name"].get<std::string>());
        });
  table(report["devices"], fmt::format("{:>10} {:>6}  device, from its first command to its last", "idle", "share"),
        [&](const nlohmann::json& device, double seconds) {
          const double idle = device["idle_seconds"];
          line("{:>10} {:>5.0f}%  {}{}", time_text(idle), seconds > 0 ? 100 * idle / seconds : 0,
               device["name"].get<std::string>(),
               device["gap_before"].is_null()
                   ? ""
                   : fmt::format("; the longest gap is {}, before {}", time_text(device["longest_gap_seconds"]),
                                 device["gap_before"].get<std::string>()));
        });
  const nlohmann::json& advice = report["advice"];
  if (!advice.empty()) line("\nAdvice");
  for (std::size_t i = 0; i < std::min(advice.size(), most_rows); ++i)
    line("- {}", advice[i]["text"].get<std::string>());
  return text;
}

/// In Chrome's format, which Perfetto opens. A process has a track for each queue, and one for its builds.
std::string profile_trace(const Ledgers& processes) {
  std::string text = "{\"traceEvents\":[";
  const auto add = [&](const nlohmann::json& event) {
    text += (text.ends_with('[') ? "\n" : ",\n") + event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  double origin = INFINITY;
  for (const ProcessLedger& process : processes)
    read_ledger(process.spans,
                [&](const layer::Row& span, std::string_view) { origin = std::min(origin, span.begin); });
  for (const ProcessLedger& process : processes) {
    const nlohmann::json& self = process.entries[0].label;
    add({{"ph", "M"}, {"name", "process_name"}, {"pid", self["id"]}, {"args", {{"name", self["name"]}}}});
    std::set<std::size_t> tracks;
    read_ledger(process.spans, [&](const layer::Row& span, std::string_view) {
      if (whole(span.refers) >= process.entries.size()) return;
      const nlohmann::json& label = process.entries[whole(span.refers)].label;
      const std::size_t track = whole(span.calls);
      if (tracks.insert(track).second) {
        const std::string name =
            track == 0 ? "builds" : fmt::format("queue {} on {}", track, label.value("device", ""));
        add({{"ph", "M"}, {"name", "thread_name"}, {"pid", self["id"]}, {"tid", track}, {"args", {{"name", name}}}});
      }
      add({{"ph", "X"},
           {"name", track == 0 ? nlohmann::json(kernels_text(label["name"])) : label["name"]},
           {"cat", label["kind"]},
           {"pid", self["id"]},
           {"tid", track},
           {"ts", std::round((span.begin - origin) * 1e9) / 1e3},
           {"dur", std::round((span.end - span.begin) * 1e9) / 1e3}});
    });
  }
  return text + "\n]}\n";
}

}  // namespace

int profile_command(const Options& options) {
  if (!options.trace.empty() && !options.program.empty()) tooling::replace_file(options.trace, "");
  const auto summarise = [&](const Ledgers& processes, const Ending& ending) {
    if (!options.trace.empty()) tooling::replace_file(options.trace, profile_trace(processes));
    return summarise_profile(processes, ending);
  };
  return interpose(
      options,
      {"profile", {{layer::spans_setting.name, options.trace.empty() ? "" : "1"}}, {}, {}, summarise, profile_text});
}

}  // namespace wavecl::cli
