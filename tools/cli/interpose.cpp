#include "cli/interpose.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "cli/process.hpp"
#include "cli/usage.hpp"

namespace wavecl::cli {
namespace {

/// Whether the OpenCL loader that this command has got, as the program probably will, reads the list of layers.
bool loader_has_layers() {
  Dl_info loader{};
  void* function = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
  return function && dladdr(function, &loader) != 0 &&
         tooling::contains(tooling::read_file(loader.dli_fname, SIZE_MAX), "OPENCL_LAYERS");
}

std::map<std::string, std::string> layer_settings(const Options& options, const Interposition& interposition,
                                                  const ScratchFolder& folder) {
  std::map<std::string, std::string> settings = interposition.settings;
  settings[layer::mode_setting.name] = interposition.mode;
  settings[layer::ledgers_setting.name] = std::filesystem::absolute(folder.path());
  const std::string library = settings[layer::library_setting.name] = module_path("layer", folder);
  const bool preloads = options.preload || !loader_has_layers();
  settings.insert(preloads ? add_library("LD_PRELOAD", module_path("preload", folder))
                           : add_library("OPENCL_LAYERS", library));
  return settings;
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
                        const std::vector<ProcessLedger>& processes, const Ending& ending) {
  std::set<std::string> notes;
  for (const Entry* entry : entries_of(processes, "note")) notes.insert(entry->label.at("text").get<std::string>());
  if (processes.empty()) {
    notes.insert(fmt::format("No OpenCL call of {} was seen. If it makes some, its loader may have no layers{}.",
                             options.program[0],
                             options.preload ? ", and it may open that by itself" : ": try --preload"));
  }
  nlohmann::json report = interposition.summarise(processes);
  report.update({{"format", "wavecl-" + interposition.mode + "-report"},
                 {"version", 1},
                 {"status", ending.status},
                 {"processes", processes.size()},
                 {"notes", notes}});
  if (options.json) return report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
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
    ending = run_in_place(options.program, layer_settings(options, interposition, folder));
    try {
      const std::string text =
          ending.has_run ? report_text(options, interposition, read_ledgers(folder.path()), ending) : "";
      options.report.empty() ? fmt::print(stderr, "{}", text) : tooling::replace_file(options.report, text);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "wavecl: The report was not written. %s\n", error.what());
    }
  }
  return end_as(ending);
}

}  // namespace wavecl::cli
