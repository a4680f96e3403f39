// `wavecl adapt`: from the ledgers to the report.

#include <fmt/format.h>

#include <algorithm>

#include "cli/interpose.hpp"

namespace wavecl::cli {
namespace {

nlohmann::json summarise_adapting(const std::vector<ProcessLedger>& processes) {
  // A range has a row for each way in which it has run, and the last way is shown. Launches that WaveCL has not
  // looked at have no range, and are listed by their reason.
  std::map<std::array<std::string, 4>, std::pair<const Entry*, double>> ways;
  for (const Entry* entry : entries_of(processes, "adapted")) {
    const nlohmann::json& label = entry->label;
    auto& [last, launches] =
        ways[{label["name"], label["device"], label["range"], label["range"] == "" ? label["how"] : ""}];
    if (!last || entry->end > last->end) last = entry;
    launches += entry->calls;
  }
  nlohmann::json report{{"kernels", nlohmann::json::array()}};
  for (const auto& [key, way] : ways) {
    const nlohmann::json& label = way.first->label;
    const bool has_range = label["range"] != "";
    report["kernels"].push_back({{"name", label["name"]},
                                 {"device", label["device"]},
                                 {"range", has_range ? label["range"] : nullptr},
                                 {"launches", static_cast<std::size_t>(way.second)},
                                 {"gain", !has_range            ? nlohmann::json(1)
                                          : way.first->gain > 0 ? nlohmann::json(way.first->gain)
                                                                : nullptr},
                                 {"how", label["how"]}});
  }
  double cached = 0;
  for (const Entry* entry : entries_of(processes, "cached")) cached += entry->calls;
  report["cached_builds"] = static_cast<std::size_t>(cached);
  return report;
}

std::string adapting_text(const nlohmann::json& report) {
  constexpr std::size_t most_rows = 40;
  std::vector<nlohmann::json> kernels = report["kernels"];
  std::ranges::stable_sort(kernels, std::greater(), [](const nlohmann::json& kernel) {
    return std::pair(kernel["gain"] != 1, kernel["launches"].get<std::size_t>());
  });
  std::string text =
      fmt::format("wavecl adapt: builds from the cache: {}\n", report["cached_builds"].get<std::size_t>());
  if (!kernels.empty()) text += fmt::format("{:>7} {:>10}  kernel\n", "gain", "launches");
  for (const nlohmann::json& kernel : std::span(kernels).first(std::min(kernels.size(), most_rows))) {
    text += fmt::format("{:>7} {:>10}  {}{}: {}\n",
                        kernel["gain"].is_null() ? "untimed"
                        : kernel["gain"] == 1    ? "-"
                                                 : fmt::format("{:.2f}x", kernel["gain"].get<double>()),
                        tooling::grouped(kernel["launches"]), kernel["name"].get<std::string>(),
                        kernel["range"].is_null() ? "" : " on " + kernel["range"].get<std::string>(),
                        kernel["how"].get<std::string>());
  }
  if (kernels.size() > most_rows) text += fmt::format("and {} more, which --json lists\n", kernels.size() - most_rows);
  return text;
}

}  // namespace

int adapt_command(const Options& options) {
  return interpose(options, {"adapt", {}, summarise_adapting, adapting_text});
}

}  // namespace wavecl::cli
