#pragma once

#include "program/source.hpp"
#include "testing.hpp"
#include "tune/tunings.hpp"

namespace testing {

/// Each built-in file, with the defines that the host gives it for one element type on a card.
inline std::vector<detail::SourceSpec> builtin_programs(const Profile& card, const std::string& type, bool look_back) {
  detail::Tunings tunings({}, "off");
  const bool wide = type == "double";
  const std::string bits = wide ? "ulong" : "uint";
  std::vector<detail::SourceSpec> programs;
  const auto add = [&](const std::string& file, const std::string& tuning, std::vector<Define> defines) {
    for (const auto& [name, value] : tunings.find_algorithm(card, tuning))
      defines.emplace_back(name, name == "ITEMS" && wide ? std::max<std::int64_t>(value / 8 * 4, 4) : value);
    defines.insert(defines.begin(), {{"T", type}, {"LOOK_BACK", look_back}, {"WIDE", wide}});
    programs.push_back({file, {}, "#include <wavecl/algorithms/" + file + ".cl>", {.defines = defines}});
  };
  add("scan", "scan", {{"OPERATION", "a + b"}, {"EXCLUSIVE", wide}, {"T_BITS", bits}});
  add("select", "select", {{"EXPRESSION", "x < 3"}, {"REJECTED", look_back ? int{wide} : 2}});
  add("radix", wide ? "sort_by_key" : "sort",
      {{"T", bits}, {"KEY_BYTES", wide ? 8 : 4}, {"FLOAT_KEYS", wide}, {"PAIRS", wide}, {"V", "uint"}});
  if (!look_back) return programs;
  for (const char* file : {"reduce", "axis"}) add(file, file, {{"OPERATION", "a + b"}});
  add("prepend", "transform", {{"OPERATION", "a + b"}});
  add("extremum", "reduce", {{"GREATEST", 1}});
  add("transform", "transform", {{"A", type}, {"B", type}, {"BINARY", wide}, {"EXPRESSION", wide ? "a * b" : "x + 2"}});
  add("reverse", "reverse", {});
  add("fill", "transform", wide ? std::vector<Define>{{"WORD", "uint"}, {"WORDS", 3}} : std::vector<Define>{});
  add("quicksort", "quicksort", {{"EXPRESSION", "a < b"}, {"CAPACITY", wide ? 2048 : 4096}});
  add("sliding", "sliding", {{"REMAINDER", 1}, {"NARROW", 0}, {"SHORT_WINDOW", 256}});
  add("stencil", "stencil",
      {{"TAPS(F)", "F(0, -1, 0.2f) F(-1, 0, 0.2f) F(0, 0, 0.2f) F(1, 0, 0.2f) F(0, 1, 0.2f)"},
       {"RADIUS_X", 1},
       {"RADIUS_Y", 1},
       {"COLUMNS", 4},
       {"LARGE_MASK", 0}});
  return programs;
}

}  // namespace testing
