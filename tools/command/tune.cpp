#include <fmt/format.h>

#include <algorithm>

#include "command/expression.hpp"
#include "command/invocation.hpp"
#include "command/ticker.hpp"
#include "command/usage.hpp"
#include "tooling/arguments.hpp"
#include "tooling/measuring.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

std::string label(const Trial& trial) {
  std::vector<std::string> parts;
  if (trial.group[0] != 0)
    parts.push_back("local=" + tooling::shape_text(trial.group, trial.group[2] > 1 ? 3 : trial.group[1] > 1 ? 2 : 1));
  for (const auto& [name, value] : trial.parameters) parts.push_back(fmt::format("{}={}", name, value));
  return parts.empty() ? "as given" : fmt::format("{}", fmt::join(parts, " "));
}

std::string verdict(const Trial& trial) {
  if (trial.outcome == Trial::Outcome::correct) return fmt::format("{:.4f} ms", trial.seconds() * 1e3);
  const auto lines = tooling::split(trial.note, '\n');
  const auto cause =
      std::ranges::find_if(lines, [](std::string_view line) { return tooling::contains(line, "error: "); });
  return fmt::format("dropped, {}: {}", to_string(trial.outcome), cause == lines.end() ? lines[0] : *cause);
}

void print_result(const TuneResult& result) {
  constexpr std::size_t most_rows = 15;
  fmt::print("{:>4}  {:>12}  {:>10}  {:>9}  configuration\n", "rank", "time, ms", "vs default", "vs driver");
  for (std::size_t i = 0; i < result.trials.size(); ++i) {
    const Trial& trial = result.trials[i];
    if (trial.outcome != Trial::Outcome::correct) {
      fmt::print("   -  {}: {}\n", label(trial), verdict(trial));
    } else if (i < most_rows) {
      fmt::print("{:>4}  {:>12.4f}  {:>9.2f}x  {:>9}  {}\n", i + 1, trial.seconds() * 1e3,
                 result.default_seconds / trial.seconds(),
                 result.driver_seconds ? fmt::format("{:.2f}x", *result.driver_seconds / trial.seconds()) : "-",
                 label(trial));
    }
  }
  fmt::print("{} of {} candidates tried\n", result.trials.size(), result.space);
  if (result.adaptation.empty()) return;
  fmt::print("the best, {}{}\n", result.adaptation,
             result.adapted_seconds ? fmt::format(" ({:.4f} ms)", *result.adapted_seconds * 1e3) : "");
}

nlohmann::json result_json(const TuneResult& result) {
  nlohmann::json trials = nlohmann::json::array();
  for (const Trial& trial : result.trials) {
    trials.push_back({{"parameters", trial.parameters},
                      {"local", trial.group[0] != 0 ? nlohmann::json(trial.group) : nullptr},
                      {"outcome", to_string(trial.outcome)},
                      {"note", trial.note},
                      {"seconds", trial.seconds()}});
  }
  return {{"best", trials[0]},
          {"trials", trials},
          {"space", result.space},
          {"adaptation", result.adaptation},
          {"adapted_seconds", result.adapted_seconds ? nlohmann::json(*result.adapted_seconds) : nullptr},
          {"default_seconds", result.default_seconds},
          {"driver_seconds", result.driver_seconds ? nlohmann::json(*result.driver_seconds) : nullptr}};
}

TuneOptions tune_options(const Options& options) {
  TuneOptions tuning{.budget = std::chrono::duration<double>(options.budget),
                     .max_trials = options.trials,
                     .tolerance = options.tolerance};
  const Configuration fixed = tooling::integer_defines(build_options(options));
  for (const std::string& parameter : options.parameters) {
    const std::size_t equals = parameter.find('=');
    const std::string name = parameter.substr(0, equals);
    if (equals == std::string::npos || !tooling::is_identifier(name))
      throw UsageError(fmt::format("--param {}: write NAME=V1,V2,...", parameter));
    std::vector<std::int64_t>& values = tuning.parameters[name];
    for (std::string_view text : tooling::split(std::string_view(parameter).substr(equals + 1), ',')) {
      if (const std::int64_t value = evaluate(text, fixed); std::ranges::count(values, value) == 0)
        values.push_back(value);
    }
  }
  if (!options.import_t4.empty()) {
    // Another tool's times are only hints: its best few are checked and timed here before anything is stored.
    constexpr std::size_t most_imported = 10;
    tuning.candidates = from_t4(tooling::read_file(options.import_t4, tooling::max_source_bytes));
    std::erase_if(tuning.candidates, [](const Trial& trial) { return trial.outcome != Trial::Outcome::correct; });
    if (tuning.candidates.empty())
      throw Error(fmt::format("'{}' has no correct result. Import another file.", options.import_t4));
    tuning.candidates.resize(std::min(tuning.candidates.size(), most_imported));
    for (const auto& [name, value] : tuning.candidates[0].parameters) tuning.parameters.try_emplace(name, 1, value);
  }
  tuning.constraint = [fixed, &options](Configuration names) {
    names.insert(fixed.begin(), fixed.end());
    return std::ranges::all_of(options.constraints,
                               [&](const std::string& text) { return evaluate(text, names) != 0; });
  };
  return tuning;
}

/// Returns what `search(tuning)` does, and shows its progress.
template <class Search>
auto with_progress(TuneOptions tuning, const Search& search) {
  Ticker ticker(fmt::format("Tuning, with a budget of {} s for each search", tuning.budget.count()));
  tuning.progress = [&](const Trial& trial, std::size_t done, std::size_t most) {
    ticker.print(fmt::format("[{}/{}] {}: {}", done, most, label(trial), verdict(trial)));
  };
  return search(tuning);
}

int tune_builtins(const Options& options, TuneOptions tuning) {
  const auto parts = tooling::split(*options.algorithms, ',');
  const auto names =
      *options.algorithms == "all" ? std::vector<std::string>{} : std::vector<std::string>(parts.begin(), parts.end());
  if (!options.global.empty()) tuning.problem = Range{evaluate_size(options.global, {})};
  const Context context(options.device);
  nlohmann::json report{{"device", context.profile().name}};
  const auto search = [&](const TuneOptions& shown) { return tune_algorithms(context, names, shown); };
  for (const auto& [name, result] : with_progress(tuning, search)) {
    report[name] = result_json(result);
    if (options.json) continue;
    fmt::print("{} on {}\n", name, context.profile().name);
    print_result(result);
  }
  if (options.json) print_json(report);
  return 0;
}

/// A tuning holds for one device, and it is the captured one that the program uses.
Options on_captured_device(Options options) {
  if (!options.capture || !options.device.empty() || !tooling::device_setting.get().empty()) return options;
  for (const Device& device : select_devices("all")) {
    if (device.profile.name == options.capture->device && options.device.empty()) options.device = device.index;
  }
  return options;
}

}  // namespace

int tune_command(const Options& given) {
  const Options options = on_captured_device(with_capture(given));
  const TuneOptions tuning = tune_options(options);
  if (options.algorithms) return tune_builtins(options, tuning);
  Configuration reference = tooling::first_combination(tuning);
  std::erase_if(reference, [fixed = tooling::integer_defines(build_options(options))](const auto& entry) {
    return fixed.contains(entry.first);
  });
  Invocation invocation(options, reference, true);
  const TuneResult result = with_progress(tuning, [&](const TuneOptions& shown) {
    return tune(
        invocation.context, invocation.kernel, [&](const Configuration& c) { return invocation.launch(c); }, shown);
  });
  if (!options.export_t4.empty()) tooling::replace_file(options.export_t4, to_t4(result.trials));
  nlohmann::json report = result_json(result);
  report["device"] = invocation.context.profile().name;
  if (!options.json) {
    fmt::print("{} on {}\n", options.kernel, invocation.context.profile().name);
    print_result(result);
  }
  if (options.explain || !options.print.empty() || !options.save.empty()) {
    const Configuration& best = result.best().parameters;
    report["run"] = invocation.run(invocation.kernel.program().with(to_defines(best)).kernel(options.kernel), best);
  }
  if (options.json) print_json(report);
  return 0;
}

}  // namespace wavecl::cli
