// The program that `wavecl bench` starts.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "bench/matrix.hpp"
#include "command/expression.hpp"
#include "command/invocation.hpp"
#include "command/process.hpp"
#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

struct BenchOptions {
  std::string device;
  bool json = false;
  std::vector<std::string> names;
  std::vector<std::string> sizes;
  std::vector<std::string> only;
  std::string chart;
  std::size_t rounds = 3;
};

/// What `run_apart` asks of a process.
constexpr std::array hidden_benchmarks{"one-start",           "one-plain-start",           "one-first-sort",
                                       "one-first-scan",      "one-run-of-matrix_product", "one-run-of-wide_triad",
                                       "one-plain-workloads", "one-plain-launches",        "one-plain-programs",
                                       "one-plain-transfers"};

nlohmann::json row_json(const bench::Row& row) {
  nlohmann::json result{{"name", row.name}, {"size", row.size}, {"value", row.value},
                        {"unit", row.unit}, {"note", row.note}, {"peers", nlohmann::json::array()}};
  if (row.share_of_copy) result["share_of_copy"] = *row.share_of_copy;
  for (const auto& [name, value] : row.peers)
    result["peers"].push_back({{"name", name}, {"value", value}, {"ratio", value / row.value}});
  return result;
}

int run_benchmarks(const BenchOptions& options) {
  using namespace bench;
  // Inputs come first, since a child process starts with its parent's peak of memory.
  const std::vector<std::pair<std::string, void (*)(Bench&)>> parts{{"inputs", measure_inputs},
                                                                    {"starts", measure_starts},
                                                                    {"limits", measure_limits},
                                                                    {"predictions", measure_predictions},
                                                                    {"groups", measure_groups},
                                                                    {"edges", measure_edges},
                                                                    {"runtime", measure_runtime},
                                                                    {"tuner", measure_tuner},
                                                                    {"adapt", measure_adapting},
                                                                    {"adapt-odd", measure_adapting_at_odd_sizes},
                                                                    {"processes", measure_processes},
                                                                    {"calls", measure_calls},
                                                                    {"counted", measure_counted},
                                                                    {"under-adapt", measure_under_adapt},
                                                                    {"layer-cost", measure_layer_cost},
                                                                    {"comparisons", measure_comparisons},
                                                                    {"layer-memory", measure_layer_memory},
                                                                    {"layer-transfers", measure_layer_transfers}};
  const auto names = options.names.empty() ? std::vector<std::string>{"limits", "algorithms"} : options.names;
  const auto wanted = [&](const std::string& name) {
    return std::ranges::count(names, name) + std::ranges::count(names, "all") != 0;
  };
  std::vector<std::string> algorithms = algorithm_names();
  std::vector<std::string> known{"all", "algorithms", "launches", "matrix", "keyed-matrix", "programs"};
  for (const auto& part : parts) known.push_back(part.first);
  known.insert(known.end(), algorithms.begin(), algorithms.end());
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0 && std::ranges::count(hidden_benchmarks, name) == 0)
      throw UsageError(fmt::format("There is no benchmark '{}'. Use one of {}.", name, fmt::join(known, ", ")));
  }
  std::erase_if(algorithms, [&](const std::string& name) { return !wanted(name) && !wanted("algorithms"); });
  std::vector<std::size_t> sizes;
  for (const std::string& text : options.sizes) {
    sizes.push_back(evaluate_size(text, {}));
    if ((sizes.back() < 64 && !names[0].starts_with("one-")) || sizes.back() > INT32_MAX)
      throw UsageError(fmt::format("--size {}: pass from 64 to 2^31 - 1 elements.", text));
  }

  // They need a peer, so `all` leaves them out.
  const bool has_matrix = std::ranges::count(names, "matrix") != 0;
  const bool has_keyed = std::ranges::count(names, "keyed-matrix") != 0;
  if (has_matrix && has_keyed) throw UsageError("Each matrix has its own words and chart. Run one at a time.");
  const MatrixChoice choice{sizes, options.only};
  const bool has_programs = std::ranges::count(names, "programs") != 0;
  const std::vector<std::string> words = has_programs ? program_words()
                                         : has_keyed  ? keyed_matrix_words()
                                                      : matrix_words();
  for (const std::string& word : options.only) {
    if (!(has_matrix || has_keyed || has_programs) || std::ranges::count(words, word) == 0)
      throw UsageError(fmt::format("--only {}: pass it with `matrix`, `keyed-matrix` or `programs`, and use {}.", word,
                                   fmt::join(words, ", ")));
  }

  Bench bench(options.device, options.json);
  const Profile& profile = bench.ctx.profile();
  if (sizes.empty())
    sizes.push_back(
        std::bit_floor(std::min<std::size_t>(bench.on_cpu() ? 1 << 24 : 1 << 28, profile.global_bytes / 64)));
  if (constexpr std::string_view run = "one-run-of-"; names[0].starts_with(run)) {
    measure_one_run(bench, names[0].substr(run.size()), sizes[0]);
  } else if (constexpr std::string_view first = "one-first-"; names[0].starts_with(first)) {
    measure_one_first_call(bench, names[0].substr(first.size()), sizes[0]);
  } else if (names[0] == "one-plain-workloads") {
    measure_plain_workloads(bench, sizes[0]);
  } else if (names[0] == "one-plain-launches") {
    measure_plain_launches(bench, sizes[0]);
  } else if (names[0] == "one-plain-transfers") {
    measure_plain_transfers(bench, sizes[0]);
  } else if (names[0] == "one-plain-programs") {
    measure_plain_programs(bench, sizes[0]);
  } else if (names[0].starts_with("one-")) {
    measure_one_start(bench, names[0] != "one-start", sizes[0]);
  }
  if (wanted("programs"))
    measure_programs(bench, has_programs ? options.only : decltype(options.only){}, options.rounds);
  if (wanted("launches") && !wanted("runtime")) measure_launching(bench);
  for (const auto& [name, measure] : parts) {
    if (wanted(name)) measure(bench);
  }
  for (std::size_t i = 0; i < sizes.size() && !algorithms.empty(); ++i) measure_algorithms(bench, algorithms, sizes[i]);
  const std::string chart = has_matrix  ? draw_heat_map(measure_matrix(bench, choice), profile.name)
                            : has_keyed ? draw_heat_map(measure_keyed_matrix(bench, choice), profile.name)
                                        : draw_chart(bench.rows, profile.name);
  if (!options.chart.empty()) tooling::replace_file(options.chart, chart);
  nlohmann::json report{{"device", profile.name}, {"driver", profile.driver}, {"rows", nlohmann::json::array()}};
  for (const Row& row : bench.rows) report["rows"].push_back(row_json(row));
  if (options.json) print_json(report);
  return 0;
}

int parse_and_run(std::vector<std::string> arguments) {
  CLI::App app{"Measure the device and WaveCL beside their peers", "wavecl bench"};
  app.footer("Example:\n  wavecl bench limits scan sort --size '1<<24'");
  BenchOptions options;
  app.add_flag("--json", options.json, "Write the result as JSON");
  app.add_option("--device", options.device, device_help);
  app.add_option(
      "names", options.names,
      "programs, adapt, adapt-odd, under-adapt, layer-cost, layer-memory, processes, comparisons, limits, "
      "algorithms or one of them, calls, counted, groups, edges, starts, launches, runtime, predictions, tuner, "
      "inputs, all of those, matrix or keyed-matrix");
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* form, const char* purpose) {
    app.add_option(name, values, purpose)->type_name(form)->allow_extra_args(false)->delimiter(',');
  };
  add_list("--size", options.sizes, "N", "Elements, for the algorithms and the matrix");
  add_list("--only", options.only, "WORD",
           "The programs to measure, or the algorithms, types or distributions of a matrix");
  app.add_option("--rounds", options.rounds, "How often each of the programs starts from empty caches")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--chart", options.chart, "Draw the algorithms' results, or the matrix")->type_name("FILE.svg");
  std::ranges::reverse(arguments);
  try {
    app.parse(std::move(arguments));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run_benchmarks(options);
}

}  // namespace
}  // namespace wavecl::cli

int main(int argc, char** argv) {
  return wavecl::cli::run_program(wavecl::cli::parse_and_run, {argv + 1, argv + argc});
}
