#include "checker/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "checker/protocol.hpp"
#include "tooling/sources.hpp"
#include "tooling/text.hpp"

namespace wavecl::check {

std::function<bool(const std::string&, unsigned)> silencer_for(const std::string& source) {
  if (!tooling::contains(source, tooling::silencing_comment)) return [](const std::string&, unsigned) { return false; };
  const tooling::LineMap map(source);
  std::map<std::pair<std::string, std::size_t>, std::string> kinds;
  std::size_t number = 0;
  for (const std::string_view line : tooling::split(source, '\n')) {
    const tooling::Location where = map.locate(++number);
    if (const std::size_t at = line.find(tooling::silencing_comment); at != std::string_view::npos) {
      kinds[{where.file, where.line}] =
          tooling::first_word(tooling::trim(line.substr(at + tooling::silencing_comment.size())));
    }
  }
  return [map, kinds](const std::string& kind, unsigned line) {
    const tooling::Location where = map.locate(line);
    const auto found = kinds.find({where.file, where.line});
    return found != kinds.end() && kind != "step_limit" && (found->second.empty() || found->second == kind);
  };
}

void write_report(const std::string& kernel, const std::string& source, std::size_t groups, std::size_t groups_run,
                  const Findings& findings) {
  const tooling::LineMap map(source);
  const std::vector<std::string_view> lines = tooling::split(source, '\n');
  const auto located = [&](Site site) -> nlohmann::json {
    const tooling::Location where = map.locate(site.line);
    return {{"kernel", kernel},
            {"file", where.file.empty() ? "<source>" : where.file},
            {"line", where.line},
            {"column", site.column},
            {"source", site.line - 1 < lines.size() ? tooling::trim(lines[site.line - 1]) : ""}};
  };
  nlohmann::json report{{"kernel", kernel},         {"groups", groups},
                        {"groups_run", groups_run}, {"operations", findings.operations},
                        {"bytes", findings.bytes},  {"tallies", nlohmann::json::array()}};
  for (const auto& [list, faults] : {std::pair{"faults", &findings.faults}, {"silenced", &findings.silenced}}) {
    report[list] = nlohmann::json::array();
    for (const auto& [key, fault] : *faults) {
      nlohmann::json& entry = report[list].emplace_back(located(fault.site));
      entry.update({{"kind", fault.kind}, {"message", fault.message}});
      if (fault.other.line != 0)
        entry.update({{"other_file", located(fault.other)["file"]}, {"other_line", located(fault.other)["line"]}});
    }
  }
  for (const auto& [key, t] : findings.tallies) {
    nlohmann::json& entry = report["tallies"].emplace_back(located(std::get<0>(key)));
    entry.update(
        {{"part", std::get<0>(key).part},
         {"what", std::get<1>(key)},
         {"width", std::get<2>(key)},
         {"sums",
          {t.executions, t.lanes, t.splits, t.transactions, t.least_transactions, t.sectors, t.least_sectors}}});
    if (t.worst.excess == 0) continue;
    entry["pattern"] = {{"size", t.worst.size},
                        {"stride", t.worst.stride},
                        {"run", t.worst.run},
                        {"lanes", t.worst.lanes},
                        {"offset", t.worst.offset}};
  }
  std::ofstream(fmt::format("{}/{}.json", report_folder.get(), getpid()), std::ios::app)
      << report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

}  // namespace wavecl::check
