#include "command/interpose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "command/process.hpp"
#include "command/usage.hpp"
#include "tooling/adapting.hpp"
#include "tooling/formats.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

std::map<std::string, std::string> layer_settings(const Interposition& interposition, const ScratchFolder& folder) {
  std::map<std::string, std::string> settings = interposition.settings;
  settings[layer::mode_setting.name] = interposition.mode;
  settings[layer::ledgers_setting.name] = std::filesystem::absolute(folder.path());
  settings[layer::cache_setting.name] = layer_cache();
  settings[layer::library_setting.name] = module_path("layer", folder);
  settings.insert(add_library("LD_PRELOAD", module_path("preload", folder)));
  // AddressSanitizer refuses to start behind a preloaded library, though this one replaces nothing that it does.
  settings.insert(add_library("ASAN_OPTIONS", "verify_asan_link_order=0"));
  return settings;
}

/// Why a process could not write its ledger; or nothing.
std::string lack_of_room(const std::filesystem::path& folder) try {
  tooling::replace_file(folder / "room", std::string(layer::ledger_chunk, ' '));
  return {};
} catch (const Error& error) {
  return fmt::format("{} Free some room there, or set TMPDIR to another folder.", error.what());
}

std::vector<ProcessLedger> read_ledgers(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".ledger") files.insert(file);
  }
  std::vector<ProcessLedger> processes;
  for (std::filesystem::path file : files) {
    ProcessLedger process;
    read_ledger(file, [&](const layer::Row& row, std::string_view label) {
      if (auto parsed = nlohmann::json::parse(label, nullptr, false); parsed.is_object())
        process.entries.push_back({row, std::move(parsed)});
    });
    process.spans = file.replace_extension(".spans");
    if (!process.entries.empty()) processes.push_back(std::move(process));
  }
  return processes;
}

std::string report_text(const Options& options, const Interposition& interposition,
                        const std::vector<ProcessLedger>& processes, const Ending& ending,
                        const std::filesystem::path& folder) {
  std::set<std::string> notes;
  for (const Entry* entry : entries_of(processes, "note")) notes.insert(entry->label.at("text").get<std::string>());
  if (processes.empty()) {
    const std::string lack = lack_of_room(folder);
    notes.insert(!lack.empty()
                     ? "The program's calls could not be recorded. " + lack
                     : fmt::format("No OpenCL call of {} was seen. If it makes some, it must keep LD_PRELOAD for the "
                                   "process that does, and that must reach its driver through a loader.",
                                   options.program[0]));
  }
  const nlohmann::json report = tooling::make_report({interposition.mode, ending.status, processes.size(), notes},
                                                     interposition.summarise(processes, ending));
  if (options.json) return tooling::format_report(report);
  std::string text = processes.empty() ? "" : interposition.describe(report);
  for (const std::string& note : notes) text += fmt::format("wavecl: {}\n", note);
  return text;
}

}  // namespace

void read_ledger(const std::filesystem::path& file,
                 const std::function<void(const layer::Row&, std::string_view)>& visit) {
  std::ifstream stream(file, std::ios::binary);
  for (std::string chunk(layer::ledger_chunk, '\0'); stream.read(chunk.data(), layer::ledger_chunk);) {
    layer::Row row{};
    for (std::string_view rest = chunk; rest.size() >= sizeof row; rest.remove_prefix(sizeof row + row.label_bytes)) {
      std::memcpy(&row, rest.data(), sizeof row);
      if (row.label_bytes == 0 || row.label_bytes > rest.size() - sizeof row) break;
      visit(row, rest.substr(sizeof row, row.label_bytes));
    }
  }
}

std::vector<const Entry*> entries_of(const std::vector<ProcessLedger>& processes, std::string_view kind) {
  std::vector<const Entry*> found;
  for (const ProcessLedger& process : processes) {
    for (const Entry& entry : process.entries) {
      if (entry.label.value("kind", "") == kind) found.push_back(&entry);
    }
  }
  return found;
}

std::string time_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

const std::filesystem::path& layer_cache() {
  static const std::filesystem::path folder = tooling::BinaryCache(tooling::default_cache_dir()).writable()
                                                  ? std::filesystem::absolute(tooling::default_cache_dir())
                                                  : "";
  return folder;
}

int interpose(const Options& options, const Interposition& interposition) {
  if (options.program.empty())
    throw UsageError(fmt::format("{0} needs a program. Write `wavecl {0} -- PROGRAM ARG...`.", interposition.mode));
  // A bad setting or path is better found before the program runs.
  tooling::Adapter::mode_named(tooling::adapt_setting.get());
  const tooling::Tunings checked({}, tooling::tune_setting.get());
  if (!options.report.empty()) tooling::replace_file(options.report, "");
  Ending ending;
  {
    const ScratchFolder folder;
    const bool is_awaited = tooling::adapt_setting.get() == "eager";
    ending = run_in_place(options.program, layer_settings(interposition, folder),
                          std::chrono::milliseconds(is_awaited ? 10 : 50), interposition.meanwhile);
    try {
      const std::vector<ProcessLedger> processes = read_ledgers(folder.path());
      if (interposition.afterwards) interposition.afterwards(processes, folder.path());
      const std::string text =
          ending.has_run ? report_text(options, interposition, processes, ending, folder.path()) : "";
      options.report.empty() ? fmt::print(stderr, "{}", text) : tooling::replace_file(options.report, text);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "wavecl: The report was not written. %s\n", error.what());
    }
  }
  return end_as(ending);
}

}  // namespace wavecl::cli
