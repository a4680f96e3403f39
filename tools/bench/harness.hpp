#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/wavecl.hpp>

#include "bench/peer.hpp"

namespace wavecl::bench {

using Word = std::uint32_t;

/// One figure, with the peers' figures for the same work in the same run.
struct Row {
  std::string name;
  std::size_t size = 0;
  double value = 0;
  std::string unit = "ms";
  std::vector<std::pair<std::string, double>> peers{};  ///< Times, in the same unit.
  std::optional<double> share_of_copy{};
  std::string note{};
};

/// The device under test, and the rows so far.
class Bench {
 public:
  Bench(const std::string& device, bool json);

  /// The median seconds for one `run` of each. They take turns, after a warm-up. Each sample is `batch` runs and one
  /// `finish`, by the host's clock; both `batch` and `rounds` shrink for work that soon takes `enough_seconds`.
  static std::vector<double> race(const std::vector<Contender>& contenders, std::size_t batch = 1,
                                  std::size_t rounds = 15, double enough_seconds = 1.5);
  /// A contender that submits to the context.
  Contender ours(std::function<void()> run, std::string name = "WaveCL") const;
  /// The memory that one run of such a contender allocates. It must have run before, or its inputs would count.
  std::size_t scratch_of(const Contender& contender) const;
  /// Races them and adds a row with the first one's time, divided by `per`. A CPU, being noisier, gets more rounds.
  void compare(Row row, const std::vector<Contender>& contenders, std::size_t batch = 1, std::size_t per = 1);
  void add(Row row);

  /// A file of tools/bench/kernels.
  Program program(std::string_view file, const BuildOptions& options = {}) const;
  /// A copy of `words` 32-bit words: a kernel on a GPU, and memcpy on all cores on a CPU.
  Contender copier(std::size_t words) const;
  bool on_cpu() const { return ctx.profile().kind == DeviceKind::cpu || !ctx.profile().emulated.empty(); }

  const Context ctx;
  std::vector<Row> rows;

 private:
  bool json_;
};

/// Runs a hidden benchmark in a process of its own, with every cache in `caches`. Returns its report, as JSON.
/// `under` is a command that takes a program, such as "adapt".
std::string run_apart(const Bench& bench, const std::string& name, std::size_t size,
                      const std::filesystem::path& caches, std::map<std::string, std::string> variables = {},
                      const std::string& under = "");

/// The function of this name in a peer's module; null if either is missing.
void* find_peer(const std::string& peer, const char* function);

/// Throws `Error` unless an output was right.
void verify(bool right, std::string_view what);

Words random_words(std::size_t n);
/// From 0 to 1.
std::vector<float> random_reals(std::size_t n);

std::optional<std::string_view> kernel_file(std::string_view name);

void measure_limits(Bench& bench);
void measure_predictions(Bench& bench);
void measure_groups(Bench& bench);
void measure_edges(Bench& bench);
/// The first rows of `measure_runtime`.
void measure_launching(Bench& bench);
void measure_runtime(Bench& bench);
void measure_tuner(Bench& bench);
void measure_inputs(Bench& bench);
void measure_starts(Bench& bench);
/// What each process of `measure_starts` does.
void measure_one_start(Bench& bench, bool plainly, std::size_t n);
void measure_adapting(Bench& bench);
void measure_adapting_at_odd_sizes(Bench& bench);
void measure_comparisons(Bench& bench);
void measure_processes(Bench& bench);
/// What each process of `measure_processes` does.
void measure_one_run(Bench& bench, std::string_view kernel, std::size_t launches);
/// `only` has some of `program_words`. Each figure is the median of so many `rounds`.
void measure_programs(Bench& bench, std::vector<std::string> only, std::size_t rounds);
std::vector<std::string> program_words();
void measure_under_adapt(Bench& bench);
void measure_layer_cost(Bench& bench);
void measure_layer_memory(Bench& bench);
void measure_layer_transfers(Bench& bench);
/// What each process of those four does. It calls OpenCL itself.
void measure_plain_workloads(Bench& bench, std::size_t milliseconds);
void measure_plain_launches(Bench& bench, std::size_t launches);
void measure_plain_programs(Bench& bench, std::size_t programs);
void measure_plain_transfers(Bench& bench, std::size_t most_mebibytes);
void measure_counted(Bench& bench);
void measure_calls(Bench& bench);
/// The first rows of `measure_calls`.
void measure_own_time(Bench& bench);
/// What each process of `measure_calls` does.
void measure_one_first_call(Bench& bench, std::string_view algorithm, std::size_t n);
std::vector<std::string> algorithm_names();
void measure_algorithms(Bench& bench, const std::vector<std::string>& names, std::size_t n);

/// Text as an SVG element can hold it.
std::string svg_text(std::string_view text);
/// "2^20" for a power of two.
std::string size_label(std::size_t n);

/// The algorithms' speed over their first peer's, as SVG.
std::string draw_chart(const std::vector<Row>& rows, const std::string& device);

}  // namespace wavecl::bench
