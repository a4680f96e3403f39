#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace wavecl::cli {

/// Merges the plug-in's reports into what `wavecl check --json` prints. docs/testing.md describes it.
nlohmann::json merge_reports(const std::filesystem::path& folder);

/// The same for a terminal: faults, then the lines that waste something, worst first.
void print_report(const nlohmann::json& report, bool all_lines);

}  // namespace wavecl::cli
