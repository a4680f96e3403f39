// `wavecl capture`: from the ledgers to the report.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/interpose.hpp"
#include "cli/usage.hpp"

namespace wavecl::cli {
namespace {

nlohmann::json summarise_capturing(const Options& options, const std::vector<ProcessLedger>& processes) {
  nlohmann::json report{{"captured", nlohmann::json::array()}, {"missed", nlohmann::json::array()}};
  std::set<std::string> met;
  for (const Entry* entry : entries_of(processes, "captured")) {
    const std::filesystem::path folder = std::filesystem::path(options.out) / entry->label["folder"].get<std::string>();
    report["captured"].push_back(
        {{"name", *met.insert(entry->label["name"].get<std::string>()).first}, {"folder", folder.string()}});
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
  return text.empty() ? "wavecl capture: the program launched no kernel\n" : text;
}

}  // namespace

int capture_command(const Options& options) {
  std::error_code error;
  if (!options.program.empty()) std::filesystem::create_directories(options.out, error);
  if (error)
    throw UsageError(fmt::format("--out {}: {}. Name a folder that can be written to.", options.out, error.message()));
  return interpose(options, {"capture",
                             {{layer::out_setting.name, std::filesystem::absolute(options.out)},
                              {layer::kernels_setting.name, fmt::format("{}", fmt::join(options.names, ","))}},
                             [&](const auto& processes) { return summarise_capturing(options, processes); },
                             capturing_text});
}

}  // namespace wavecl::cli
