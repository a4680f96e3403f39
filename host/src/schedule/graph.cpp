#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include <wavecl/graph.hpp>

#include "support/text.hpp"

namespace wavecl {
namespace {

std::string dot_escaped(std::string_view text) {
  std::string result;
  const std::string clean = detail::decode_text(text);
  for (const char c : detail::trim(clean)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return result;
}

/// The row of the trace for each node. Slices in a row must not overlap, so host work gets as many rows as it needs.
std::vector<std::string> trace_rows(const std::vector<Graph::Node>& nodes) {
  std::vector<std::size_t> by_start(nodes.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](std::size_t i) { return nodes[i].start; });
  std::vector<std::string> rows(nodes.size());
  std::vector<double> busy_until;
  for (std::size_t i : by_start) {
    rows[i] = nodes[i].lane;
    if (nodes[i].lane != "host") continue;
    auto row = std::ranges::find_if(busy_until, [&](double end) { return end <= nodes[i].start; });
    if (row == busy_until.end()) row = busy_until.emplace(row);
    *row = nodes[i].end;
    rows[i] += fmt::format(" {}", row - busy_until.begin());
  }
  return rows;
}

}  // namespace

std::string_view to_string(CommandKind kind) {
  return std::array{"kernel", "upload", "download", "copy", "fill", "host", "external"}.at(
      static_cast<std::size_t>(kind));
}

std::string Graph::dot() const {
  std::string text = "digraph wavecl {\n";
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    text += fmt::format("  n{} [label=\"{}\\n{} on {}\", shape={}];\n", i, dot_escaped(node.name), to_string(node.kind),
                        dot_escaped(node.lane), node.kind == CommandKind::kernel ? "box" : "ellipse");
    for (std::size_t earlier : node.after) text += fmt::format("  n{} -> n{};\n", earlier, i);
  }
  return text + "}\n";
}

std::string Graph::chrome_trace() const {
  const std::vector<std::string> names = trace_rows(nodes);
  std::map<std::string, std::size_t> rows;
  std::string text = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  const auto add = [&](std::size_t node, nlohmann::json event) {
    event["pid"] = 1;
    event["tid"] = rows.at(names[node]);
    text += (text.ends_with("[\n") ? "" : ",\n") + event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  std::size_t arrows = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (node.lane.empty()) continue;
    if (rows.try_emplace(names[i], rows.size() + 1).second) {
      add(i, {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", names[i]}}}});
    }
    nlohmann::json arguments{{"id", i}, {"bytes", node.bytes}};
    if (!node.adaptation.empty()) arguments["adaptation"] = node.adaptation;
    add(i, {{"ph", "X"},
            {"name", node.name},
            {"cat", to_string(node.kind)},
            {"ts", node.start * 1e6},
            {"dur", (node.end - node.start) * 1e6},
            {"args", arguments}});
    for (std::size_t earlier : node.after) {
      if (nodes.at(earlier).lane.empty()) continue;
      nlohmann::json arrow{
          {"ph", "s"}, {"name", "after"}, {"cat", "dependency"}, {"id", ++arrows}, {"ts", nodes[earlier].start * 1e6}};
      add(earlier, arrow);
      arrow.update({{"ph", "f"}, {"bp", "e"}, {"ts", node.start * 1e6}});
      add(i, arrow);
    }
  }
  return text + "\n]}\n";
}

}  // namespace wavecl
