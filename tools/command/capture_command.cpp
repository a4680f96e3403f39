// `wavecl capture`: from the ledgers to the report.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "command/builder/worker.hpp"
#include "command/interpose.hpp"
#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

/// Has the drafts made into captures, and returns what became of each, with its kernel's `name`.
std::vector<nlohmann::json> finish_drafts(const Options& options, const std::vector<ProcessLedger>& processes,
                                          const std::filesystem::path& ledgers) {
  finish_orders({std::filesystem::absolute(ledgers), layer_cache()});
  for (const Entry* entry : entries_of(processes, "draft"))
    std::filesystem::remove_all(std::filesystem::path(options.out) / entry->label["folder"].get<std::string>());
  std::vector<nlohmann::json> outcomes;
  for (const Entry* entry : entries_of(processes, "captured")) {
    outcomes.push_back(
        layer::from_bytes(tooling::read_file(capture_outcome(ledgers, entry->label["result"]), SIZE_MAX)));
    outcomes.back()["name"] = entry->label["name"];
  }
  return outcomes;
}

nlohmann::json summarise_capturing(const Options& options, const std::vector<ProcessLedger>& processes,
                                   std::vector<nlohmann::json> outcomes) {
  nlohmann::json report{{"captured", nlohmann::json::array()}, {"missed", nlohmann::json::array()}};
  std::set<std::string> met;
  for (nlohmann::json& outcome : outcomes) {
    met.insert(outcome["name"]);
    if (outcome.contains("folder"))
      outcome["folder"] = std::filesystem::path(options.out) / outcome["folder"].get<std::string>();
    report[outcome.contains("folder") ? "captured" : "missed"].push_back(outcome);
  }
  for (const Entry* entry : entries_of(processes, "missed"))
    report["missed"].push_back(
        {{"name", *met.insert(entry->label["name"].get<std::string>()).first}, {"why", entry->label["why"]}});
  std::set<std::string> others;
  for (const Entry* entry : entries_of(processes, "unwanted")) others.insert(entry->label["name"].get<std::string>());
  for (const std::string& name : options.names) {
    if (met.contains(name)) continue;
    report["missed"].push_back({{"name", name},
                                {"why", others.empty() ? "the program did not launch it"
                                                       : fmt::format("the program did not launch it, but did launch {}",
                                                                     fmt::join(others, ", "))}});
  }
  return report;
}

std::string capturing_text(const nlohmann::json& report) {
  std::string text;
  for (const nlohmann::json& each : report["captured"])
    text += fmt::format("wavecl capture: {} is in {}\n", each["name"].get<std::string>(),
                        each["folder"].get<std::string>());
  for (const nlohmann::json& each : report["missed"])
    text += fmt::format("wavecl capture: a launch of {} was not captured: {}\n", each["name"].get<std::string>(),
                        each["why"].get<std::string>());
  return text.empty() ? "wavecl capture: no launch was seen\n" : text;
}

}  // namespace

int capture_command(const Options& options) {
  std::error_code error;
  if (!options.program.empty()) std::filesystem::create_directories(options.out, error);
  if (error)
    throw UsageError(fmt::format("--out {}: {}. Name a folder that can be written to.", options.out, error.message()));
  std::vector<nlohmann::json> outcomes;
  return interpose(
      options,
      {"capture",
       {{layer::out_setting.name, std::filesystem::absolute(options.out)},
        {layer::kernels_setting.name, fmt::format("{}", fmt::join(options.names, ","))}},
       {},
       [&](const auto& processes, const auto& ledgers) { outcomes = finish_drafts(options, processes, ledgers); },
       [&](const auto& processes, const Ending&) { return summarise_capturing(options, processes, outcomes); },
       capturing_text});
}

}  // namespace wavecl::cli
