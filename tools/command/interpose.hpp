#pragma once

// Runs a program with the layer between it and its OpenCL driver.

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "command/commands.hpp"
#include "command/process.hpp"
#include "layer/exchange/protocol.hpp"

namespace wavecl::cli {

/// A row of a ledger, with its label.
struct Entry : layer::Row {
  nlohmann::json label;
};

/// What one of the program's processes has left.
struct ProcessLedger {
  std::vector<Entry> entries;  ///< By their number. The first is of the kind `process`.
  std::filesystem::path spans;
};
void read_ledger(const std::filesystem::path& file,
                 const std::function<void(const layer::Row&, std::string_view)>& visit);
/// Those of one kind, from all processes.
std::vector<const Entry*> entries_of(const std::vector<ProcessLedger>& processes, std::string_view kind);

/// The commands that were not timed are taken to be like those that were.
inline double seconds_of(const layer::Row& row) { return row.timed != 0 ? row.seconds * row.calls / row.timed : 0; }

struct Interposition {
  std::string mode;
  std::map<std::string, std::string> settings{};
  /// These are called again and again while the program runs, and once it has ended. The second gets the ledgers'
  /// folder.
  std::function<void()> meanwhile{};
  std::function<void(const std::vector<ProcessLedger>&, const std::filesystem::path&)> afterwards{};
  /// Makes the mode's part of the JSON report, and then the text from that.
  std::function<nlohmann::json(const std::vector<ProcessLedger>&, const Ending&)> summarise{};
  std::function<std::string(const nlohmann::json&)> describe{};
};

/// The cache folder as the layer and the builder get it. Empty, after a warning, if it cannot be used.
const std::filesystem::path& layer_cache();

/// Runs `options.program`, writes the report, and returns the program's exit status. If a signal has ended the
/// program, it ends this process too.
int interpose(const Options& options, const Interposition& interposition);

/// "12.3 ms", in the unit that suits it.
std::string time_text(double seconds);

}  // namespace wavecl::cli
