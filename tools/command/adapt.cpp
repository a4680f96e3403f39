// `wavecl adapt`: keeps a builder at work, adds up the kernels' use, and makes the report from the ledgers.

#include <fmt/format.h>

#include <algorithm>

#include "command/builder/builder.hpp"
#include "command/interpose.hpp"
#include "layer/exchange/queue_record.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

/// The launches of one kernel on ranges of about one size.
struct Launches {
  const Entry* last = nullptr;
  double count = 0;
  double seconds_each = 0;  ///< As written.

  double seconds() const { return count * seconds_each; }
};

/// They have a row for each way in which they have run. Those that WaveCL has not looked at have no range, and are
/// listed by their reason.
std::vector<Launches> launches_in(const std::vector<ProcessLedger>& processes) {
  std::vector<const Entry*> entries = entries_of(processes, "adapted");
  std::ranges::stable_sort(entries, {}, &Entry::end);
  std::map<std::array<std::string, 5>, Launches> all;
  for (const Entry* entry : entries) {
    const nlohmann::json& label = entry->label;
    Launches& launches =
        all[{label["name"], label["device"], label["range"], label["use"], label["range"] == "" ? label["how"] : ""}];
    launches = {entry, launches.count + entry->calls, entry->seconds != 0 ? entry->seconds : launches.seconds_each};
  }
  std::vector<Launches> list;
  list.reserve(all.size());
  for (const auto& [key, launches] : all) list.push_back(launches);
  return list;
}

void add_up_use(const std::vector<ProcessLedger>& processes) {
  std::map<std::string, double> seconds;
  for (const Launches& launches : launches_in(processes)) seconds[launches.last->label["use"]] += launches.seconds();
  for (const Entry* entry : entries_of(processes, "built")) seconds[entry->label["use"]] += entry->seconds;
  seconds.erase("");
  for (const auto& [key, total] : seconds) tooling::Usage(layer_cache()).add(key, total);
  for (const Entry* entry : entries_of(processes, "queues"))
    layer::QueueRecord(layer_cache(), entry->label["use"]).add_run(entry->calls);
}

nlohmann::json summarise_adapting(const std::vector<ProcessLedger>& processes, const Ending&) {
  const auto known = [](double number) { return number > 0 ? nlohmann::json(number) : nullptr; };
  nlohmann::json report{{"kernels", nlohmann::json::array()}};
  for (const Launches& launches : launches_in(processes)) {
    const nlohmann::json& label = launches.last->label;
    const bool has_range = label["range"] != "";
    report["kernels"].push_back({{"name", label["name"]},
                                 {"device", label["device"]},
                                 {"range", has_range ? label["range"] : nullptr},
                                 {"launches", static_cast<std::size_t>(launches.count)},
                                 {"seconds", known(launches.seconds())},
                                 {"needs_seconds", known(launches.last->needs)},
                                 {"gain", known(has_range ? launches.last->gain : 1)},
                                 {"how", label["how"]}});
  }
  const auto total = [&](std::string_view kind, double layer::Row::*field) {
    double sum = 0;
    for (const Entry* entry : entries_of(processes, kind)) sum += entry->*field;
    return static_cast<std::size_t>(sum);
  };
  report["cached_builds"] = total("cached", &Entry::calls);
  report["quick_starts"] = total("quick_start", &Entry::calls);
  for (const auto& [name, kind] : {std::pair{"reused_buffers", "reused"}, {"staged_transfers", "staged"}})
    report[name] = {{"count", total(kind, &Entry::calls)}, {"bytes", total(kind, &Entry::bytes)}};
  return report;
}

std::string adapting_text(const nlohmann::json& report) {
  constexpr std::size_t most_rows = 40;
  std::vector<nlohmann::json> kernels = report["kernels"];
  std::ranges::stable_sort(kernels, std::greater(), [](const nlohmann::json& kernel) {
    return std::tuple(kernel["gain"] != 1, kernel["seconds"], kernel["launches"].get<std::size_t>());
  });
  std::string text =
      fmt::format("wavecl adapt: builds from the cache: {}\n", report["cached_builds"].get<std::size_t>());
  for (const auto& [name, words] :
       {std::pair{"reused_buffers", "buffers reused"}, {"staged_transfers", "transfers staged"}}) {
    if (const nlohmann::json& all = report[name]; all["count"] != 0)
      text +=
          fmt::format("{}: {}, of {} bytes\n", words, tooling::grouped(all["count"]), tooling::grouped(all["bytes"]));
  }
  if (report["quick_starts"] != 0) text += "the driver started with one connection, since the program uses one queue\n";
  if (!kernels.empty()) text += fmt::format("{:>7} {:>10}  kernel\n", "gain", "launches");
  for (const nlohmann::json& kernel : std::span(kernels).first(std::min(kernels.size(), most_rows))) {
    text += fmt::format(
        "{:>7} {:>10}  {}{}: {}{}\n",
        kernel["gain"].is_null() ? "untimed"
        : kernel["gain"] == 1    ? "-"
                                 : fmt::format("{:.2f}x", kernel["gain"].get<double>()),
        tooling::grouped(kernel["launches"]), kernel["name"].get<std::string>(),
        kernel["range"].is_null() ? "" : " on " + kernel["range"].get<std::string>(), kernel["how"].get<std::string>(),
        kernel["needs_seconds"].is_null()
            ? ""
            : "; a variant is tried after about " + time_text(kernel["needs_seconds"]) + " more of use");
  }
  if (kernels.size() > most_rows) text += fmt::format("and {} more, which --json lists\n", kernels.size() - most_rows);
  return text;
}

}  // namespace

int adapt_command(const Options& options) {
  const BuilderTask task{layer_cache(), layer_cache()};
  std::optional<RunningMark> mark(layer_cache());
  const auto meanwhile = [&] {
    if (!layer_cache().empty()) start_builder(task);
  };
  const auto afterwards = [&](const std::vector<ProcessLedger>& processes, const std::filesystem::path&) {
    if (layer_cache().empty()) return;
    mark.reset();
    add_up_use(processes);
    if (tooling::adapt_setting.get() == "eager") {
      finish_orders(task);
    } else {
      start_builder(task);
    }
  };
  return interpose(options, {"adapt", {}, meanwhile, afterwards, summarise_adapting, adapting_text});
}

}  // namespace wavecl::cli
