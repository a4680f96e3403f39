#include "tune/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace wavecl {
namespace detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tuning, kind, kernel, content, device, driver, architecture, vendor,
                                                size, exact_size, group, parameters, seconds, measured)

namespace {

constexpr int tunings_version = 1;

nlohmann::json parse_json(std::string_view bytes) {
  constexpr int deepest = 64;
  const auto limit_depth = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > deepest) throw Error("it nests too deeply");
    return false;
  };
  // The depth is checked in a pass that keeps nothing: with a callback, the parser is quadratic in what it keeps.
  const std::string text = decode_text(bytes);
  std::ignore = nlohmann::json::parse(text, limit_depth, true, true);
  return nlohmann::json::parse(text, nullptr, true, true);
}

std::string pretty(const nlohmann::json& value) {
  return value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

constexpr std::array t4_outcomes{"correct", "correctness", "compile", "runtime"};
constexpr std::array t4_group_names{"block_size_x", "block_size_y", "block_size_z"};

double seconds_per(std::string_view unit) {
  if (unit == "s" || unit == "seconds") return 1;
  if (unit == "us" || unit == "microseconds") return 1e-6;
  return unit == "ns" || unit == "nanoseconds" ? 1e-9 : 1e-3;
}

Trial trial_from_t4(const nlohmann::json& result, const std::string& default_unit) {
  Trial trial;
  for (const auto& [name, value] : result.at("configuration").items()) {
    // KTT writes its values as strings.
    const auto number = value.is_number_integer() ? value.get<std::int64_t>()
                        : value.is_boolean()      ? static_cast<std::int64_t>(value.get<bool>())
                        : value.is_string()       ? parse_number<std::int64_t>(value.get<std::string>())
                                                  : std::nullopt;
    if (!number) throw Error(fmt::format("its parameter '{}' is not an integer", name));
    const auto d = static_cast<std::size_t>(std::ranges::find(t4_group_names, name) - t4_group_names.begin());
    if (d == t4_group_names.size()) {
      trial.parameters[name] = *number;
      continue;
    }
    for (std::size_t& size : trial.group) size = std::max<std::size_t>(size, 1);
    trial.group[d] = static_cast<std::size_t>(std::max<std::int64_t>(*number, 1));
  }
  for (const auto& measurement : result.value("measurements", nlohmann::json::array())) {
    if (measurement.value("name", "") != "time" || !measurement.at("value").is_number()) continue;
    const std::string unit = measurement.value("unit", "");
    trial.times = {measurement.at("value").get<double>() * seconds_per(unit.empty() ? default_unit : unit)};
  }
  const auto outcome = std::ranges::find(t4_outcomes, result.value("invalidity", "correct"));
  trial.outcome = outcome == t4_outcomes.end() ? Trial::Outcome::launch_failed
                                               : static_cast<Trial::Outcome>(outcome - t4_outcomes.begin());
  return trial;
}

}  // namespace

std::string Tuning::key() const {
  std::vector<std::size_t> size_class = size;
  for (std::size_t& extent : size_class) extent = exact_size ? extent : std::bit_width(extent);
  // Where a device is named, its architecture and vendor only describe it.
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{} {}", kind, kernel, content, device, driver,
                     device.empty() ? architecture : "", device.empty() ? vendor : "", exact_size,
                     fmt::join(size_class, " "));
}

std::string format_tunings(const std::vector<Tuning>& tunings) {
  nlohmann::json results = nlohmann::json::array();
  const nlohmann::json defaults = Tuning{};
  for (const Tuning& tuning : tunings) {
    nlohmann::json& result = results.emplace_back(tuning);
    for (const auto& [name, value] : defaults.items()) {
      if (result[name] == value) result.erase(name);
    }
  }
  return pretty({{"format", "wavecl-tunings"}, {"version", tunings_version}, {"results", results}});
}

std::vector<Tuning> parse_tunings(std::string_view bytes) {
  try {
    const nlohmann::json file = parse_json(bytes);
    if (file.at("format") != "wavecl-tunings") throw Error("its format is not \"wavecl-tunings\"");
    if (const int version = file.at("version"); version > tunings_version) {
      throw NewerFormat(fmt::format("it has version {}, and this release reads up to {}", version, tunings_version));
    }
    return file.at("results");
  } catch (const nlohmann::json::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace detail

double Trial::seconds() const {
  if (outcome != Outcome::correct || times.empty()) return INFINITY;
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

std::string_view to_string(Trial::Outcome outcome) {
  return std::array{"correct", "wrong", "build_failed", "launch_failed"}.at(static_cast<std::size_t>(outcome));
}

std::vector<Define> to_defines(const Configuration& configuration) {
  std::vector<Define> defines;
  for (const auto& [name, value] : configuration) defines.emplace_back(name, value);
  return defines;
}

std::string to_t4(const std::vector<Trial>& trials) {
  nlohmann::json results = nlohmann::json::array();
  for (const Trial& trial : trials) {
    const bool correct = trial.outcome == Trial::Outcome::correct;
    nlohmann::json result{{"configuration", trial.parameters},
                          {"times", {{"runtimes", nlohmann::json::array()}}},
                          {"invalidity", detail::t4_outcomes.at(static_cast<std::size_t>(trial.outcome))},
                          {"correctness", correct ? 1 : 0},
                          {"objectives", {"time"}},
                          {"measurements", nlohmann::json::array()}};
    for (std::size_t d = 0; d < 3 && trial.group[d] != 0; ++d)
      result["configuration"][detail::t4_group_names[d]] = trial.group[d];
    for (const double time : trial.times) result["times"]["runtimes"].push_back(time * 1e3);
    if (correct) result["measurements"].push_back({{"name", "time"}, {"value", trial.seconds() * 1e3}, {"unit", "ms"}});
    results.push_back(std::move(result));
  }
  return detail::pretty(
      {{"schema_version", "1.0.0"}, {"metadata", {{"timeunit", "milliseconds"}}}, {"results", results}});
}

std::vector<Trial> from_t4(std::string_view text) {
  std::vector<Trial> trials;
  try {
    const nlohmann::json file = detail::parse_json(text);
    const std::string unit = file.value("metadata", nlohmann::json::object()).value("timeunit", "");
    for (const auto& result : file.at("results")) trials.push_back(detail::trial_from_t4(result, unit));
  } catch (const std::exception& error) {
    throw Error(
        fmt::format("The T4 results cannot be read: {}. Pass a results file from Kernel Tuner or KTT.", error.what()));
  }
  std::ranges::stable_sort(trials, {}, &Trial::seconds);
  return trials;
}

}  // namespace wavecl
