#include "command/check_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "command/check_advice.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

using nlohmann::json;

/// Float operations a byte at which current GPUs turn from memory-bound to arithmetic-bound, roughly.
constexpr double ridge = 15;

/// A bounds check splits one wave in many, which is not worth a word.
constexpr double notable = 0.1;

void add_tally(json& report, json entry) {
  const auto sums = entry["sums"].get<std::array<double, 7>>();
  const auto [executions, lanes, splits, transactions, least_transactions, sectors, least_sectors] = sums;
  const std::string what = entry["what"];
  entry.erase("sums");
  entry.erase("what");
  entry.update({{"executions", static_cast<std::size_t>(executions)},
                {"active", lanes / executions / entry["width"].get<double>()}});
  if (what == "branch") {
    entry["divergent"] = splits / executions;
    return report["branches"].push_back(entry);
  }
  entry["kind"] = what.substr(what.find(' ') + 1);
  if (what.starts_with("local")) {
    entry["ways"] = transactions / least_transactions;
    return report["local_accesses"].push_back(entry);
  }
  entry.update({{"transactions", transactions / executions},
                {"least_transactions", least_transactions / executions},
                {"sectors", sectors / executions},
                {"least_sectors", least_sectors / executions}});
  report["accesses"].push_back(entry);
}

/// How many times more work than needed, less one.
double waste(const json& e) {
  if (e.contains("divergent")) return e["divergent"];
  if (e.contains("ways")) return e["ways"].get<double>() - 1;
  return std::max(e["transactions"].get<double>() / e["least_transactions"].get<double>(),
                  e["sectors"].get<double>() / e["least_sectors"].get<double>()) -
         1;
}

std::string measure(const json& e) {
  const auto number = [&](const char* key) { return e[key].get<double>(); };
  if (e.contains("divergent"))
    return fmt::format("{:.0f}% split, {:.0f}% of lanes active", 100 * number("divergent"), 100 * number("active"));
  if (e.contains("ways"))
    return number("ways") > 1 ? fmt::format("{:.3g}-way bank conflict", number("ways")) : "no bank conflict";
  return fmt::format("{:.3g} transactions ({:.3g}), {:.3g} sectors ({:.3g})", number("transactions"),
                     number("least_transactions"), number("sectors"), number("least_sectors"));
}

std::string heading(const json& e) {
  return fmt::format("{}:{}, in {}\n{:>6} | {}\n", e["file"].get<std::string>(), e["line"].get<int>(),
                     e["kernel"].get<std::string>(), e["line"].get<int>(), e["source"].get<std::string>());
}

/// A source line with its branches and accesses, each at both widths.
struct AnnotatedLine {
  std::map<std::pair<json, std::string>, std::map<int, json>> steps;
  const json* worst = nullptr;
  double cost = -1;
};

void print_line(const AnnotatedLine& line) {
  fmt::print("{}", heading(*line.worst));
  // A macro may put dozens on one line.
  constexpr std::size_t most_steps = 6;
  std::vector<std::pair<std::pair<json, std::string>, std::map<int, json>>> steps(line.steps.begin(), line.steps.end());
  std::ranges::stable_sort(steps, std::greater{}, [](const auto& step) { return waste(step.second.at(64)); });
  steps.resize(std::min(steps.size(), most_steps));
  for (const auto& [place, by_width] : steps) {
    fmt::print("       {:<13} 32: {:<42} 64: {}\n", place.second, measure(by_width.at(32)), measure(by_width.at(64)));
  }
  if (waste(*line.worst) > notable) fmt::print("       {}\n", advice_for(*line.worst));
  fmt::print("\n");
}

void print_lines(const json& report, bool all_lines) {
  const std::size_t most_lines = all_lines ? SIZE_MAX : 30;
  std::map<json, AnnotatedLine> by_place;
  for (const std::string list : {"branches", "accesses", "local_accesses"}) {
    for (const json& e : report[list]) {
      AnnotatedLine& line = by_place[{e["file"], e["line"], e["kernel"]}];
      line.steps[{json{e["column"], e["part"]}, list == "branches" ? "branch"
                                                                   : (list == "accesses" ? "global " : "local ") +
                                                                         e["kind"].get<std::string>()}][e["width"]] = e;
      const double cost = waste(e) > notable ? waste(e) * e["executions"].get<double>() * e["width"].get<double>() : 0;
      if (cost > line.cost) std::tie(line.cost, line.worst) = std::pair(cost, &e);
    }
  }
  std::vector<AnnotatedLine> lines;
  lines.reserve(by_place.size());
  for (auto& [place, line] : by_place) {
    if (all_lines || line.cost > 0) lines.push_back(std::move(line));
  }
  if (lines.empty() && !by_place.empty())
    fmt::print("No line wastes lanes, memory transactions or banks. --all-lines shows the figures of each.\n");
  std::ranges::stable_sort(lines, std::greater{}, &AnnotatedLine::cost);
  if (!lines.empty()) fmt::print("Worst lines first, for waves of 32 and 64. In brackets, the fewest possible.\n\n");
  for (std::size_t i = 0; i < std::min(lines.size(), most_lines); ++i) print_line(lines[i]);
  if (lines.size() > most_lines) fmt::print("--all-lines shows {} more lines.\n\n", lines.size() - most_lines);
}

}  // namespace

json merge_reports(const std::filesystem::path& folder) {
  json report;
  for (const char* list : {"faults", "silenced", "branches", "accesses", "local_accesses", "kernels"})
    report[list] = json::array();
  std::set<json> seen_faults;
  std::map<json, json> tallies;
  std::map<std::string, std::map<std::string, std::size_t>> kernels;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::ifstream stream(file.path());
    for (std::string text; file.path().extension() == ".json" && std::getline(stream, text);) {
      json launch = json::parse(text, nullptr, false);
      if (launch.is_discarded()) continue;  // The process died while writing it.
      auto& totals = kernels[launch["kernel"]];
      ++totals["launches"];
      for (const char* key : {"groups", "groups_run", "operations", "bytes"})
        totals[key] += launch[key].get<std::size_t>();
      for (const char* list : {"faults", "silenced"}) {
        for (const json& fault : launch[list]) {
          if (seen_faults.insert(json{list, fault["kind"], fault["file"], fault["line"], fault["source"]}).second)
            report[list].push_back(fault);
        }
      }
      for (json& tally : launch["tallies"]) {
        if (tally["file"] == "<wavecl>") continue;
        json key = tally;
        key.erase("sums");
        key.erase("pattern");
        const auto [known, fresh] = tallies.try_emplace(key, tally);
        if (tally.contains("pattern")) known->second["pattern"] = tally["pattern"];
        for (std::size_t i = 0; !fresh && i < tally["sums"].size(); ++i) {
          known->second["sums"][i] = known->second["sums"][i].get<std::size_t>() + tally["sums"][i].get<std::size_t>();
        }
      }
    }
  }
  for (const auto& [key, tally] : tallies) add_tally(report, tally);
  for (const char* list : {"branches", "accesses", "local_accesses"}) {
    auto& entries = report[list].get_ref<json::array_t&>();
    std::stable_sort(entries.begin(), entries.end(), [](const json& a, const json& b) { return waste(a) > waste(b); });
  }
  report["sampled"] = false;
  for (auto& [name, totals] : kernels) {
    json& kernel = report["kernels"].emplace_back(totals);
    const double intensity =
        static_cast<double>(totals["operations"]) / static_cast<double>(std::max<std::size_t>(totals["bytes"], 1));
    kernel.update(
        {{"name", name}, {"operations_per_byte", intensity}, {"bound", intensity < ridge ? "memory" : "arithmetic"}});
    if (totals["groups_run"] < totals["groups"]) report["sampled"] = true;
  }
  return report;
}

void print_report(const json& report, bool all_lines) {
  for (const json& fault : report["faults"]) {
    fmt::print("{}: {}       {}\n", fault["kind"].get<std::string>(), heading(fault),
               fault["message"].get<std::string>());
    if (fault.contains("other_line"))
      fmt::print("       The other access is at {}:{}.\n", fault["other_file"].get<std::string>(),
                 fault["other_line"].get<int>());
    fmt::print("\n");
  }
  print_lines(report, all_lines);
  for (const json& kernel : report["kernels"]) {
    fmt::print("{}: {:.3g} float operations for each byte of global memory, so {} bounds it.\n",
               kernel["name"].get<std::string>(), kernel["operations_per_byte"].get<double>(),
               kernel["bound"].get<std::string>());
    if (kernel["groups_run"] == kernel["groups"]) continue;
    fmt::print(
        "  Sampled {} of {} groups: the first, the last, and pairs spread between. The other groups, and races with "
        "them, "
        "went unchecked; --all-groups runs them all.\n",
        tooling::grouped(kernel["groups_run"]), tooling::grouped(kernel["groups"]));
  }
  const std::size_t faults = report["faults"].size();
  fmt::print("{} {} found{}.{}\n", faults == 0 ? "No" : std::to_string(faults), faults == 1 ? "fault" : "faults",
             report["sampled"] ? " in a sample of the groups" : "",
             report["silenced"].empty() ? "" : fmt::format(" Comments silenced {}.", report["silenced"].size()));
}

}  // namespace wavecl::cli
