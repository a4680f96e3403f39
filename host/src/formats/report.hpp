#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>

namespace wavecl::detail {

/// What the reports of `wavecl profile`, `capture` and `adapt` have in common. docs/formats.md describes them.
struct ReportHead {
  std::string command;
  int status;
  std::size_t processes;
  std::set<std::string> notes;
};

/// The whole report, from the command's own fields.
inline nlohmann::json make_report(const ReportHead& head, nlohmann::json fields) {
  fields.update({{"format", "wavecl-" + head.command + "-report"},
                 {"version", 1},
                 {"status", head.status},
                 {"processes", head.processes},
                 {"notes", head.notes}});
  return fields;
}

/// A program's names need not be UTF-8.
inline std::string format_report(const nlohmann::json& report) {
  return report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace wavecl::detail
