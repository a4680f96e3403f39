// Whole programs, plain beside `wavecl adapt` with default settings, from their first run on.

#include <dlfcn.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/card_memory.hpp"
#include "bench/harness.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::array c_programs{"product", "covariance", "relax",  "eliminate", "align",
                                "search",  "cluster",    "frames", "gravity"};
constexpr std::array applications{"opencv", "pyopencl", "pyfai", "openmm"};
/// It shows one kind of kernel, and so is in no mean.
constexpr const char* array_arithmetic = "arrays";
constexpr tooling::Setting python_setting{"WAVECL_PYTHON"};

/// The first four follow each other at once. Before each of the others, the builder has ended.
constexpr std::size_t hurried_runs = 4;
constexpr std::size_t all_runs = 6;

struct Run {
  double loop;
  double process;
  std::string result;
};

/// The library that the device's platform comes from. Its objects begin with a table of its functions.
std::string driver_of(const Bench& bench) {
  auto* const platform = tooling::query<cl_platform_id>(clGetDeviceInfo, bench.ctx.device().id, CL_DEVICE_PLATFORM);
  Dl_info library{};
  verify(dladdr((*reinterpret_cast<void* const* const*>(platform))[1], &library) != 0, "the search for the driver");
  return library.dli_fname;
}

/// One program's runs from empty caches, the driver's and its own included.
class Series {
 public:
  Series(const Bench& bench, std::vector<std::string> command, bool is_adapted) : command_(std::move(command)) {
    const fs::path& home = folder_.path();
    fs::create_directory(home / "vendors");
    tooling::replace_file(home / "vendors/driver.icd", driver_of(bench) + "\n");
    environment_ = {{"OCL_ICD_VENDORS", home / "vendors/"},
                    {"XDG_CACHE_HOME", home},
                    {"WAVECL_CACHE_DIR", home / "wavecl"},
                    {"POCL_CACHE_DIR", home / "pocl"},
                    {"CUDA_CACHE_PATH", home / "cuda"}};
    if (is_adapted)
      command_.insert(command_.begin(),
                      {cli::sibling_program("wavecl"), "adapt", "--json", "--report", home / "report", "--"});
    // It would add other drivers, and one loader corrupts its heap if the variable is only empty.
    command_.insert(command_.begin(), {"env", "-u", "OCL_ICD_FILENAMES"});
  }
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;

  /// Nothing if the program lacks a package.
  std::optional<Run> run() const {
    const cli::Spawn spawn{command_, environment_, folder_.path() / "out", folder_.path() / "errors"};
    const auto start = std::chrono::steady_clock::now();
    const int status = cli::run_process(spawn);
    const std::chrono::duration<double> process = std::chrono::steady_clock::now() - start;
    if (status == 77) return std::nullopt;
    if (status != 0)
      throw Error(fmt::format("`{}` ended with status {}: {}", fmt::join(command_, " "), status, errors()));
    Run run{0, process.count(), {}};
    std::string word;
    // A library may print a warning first.
    const std::string output = tooling::read_file(spawn.output, SIZE_MAX);
    std::istringstream(output.substr(std::min(output.rfind("loop "), output.size()))) >> word >> run.loop >> word >>
        run.result;
    return run;
  }
  std::string errors() const {
    return std::string(tooling::trim(tooling::read_file(folder_.path() / "errors", SIZE_MAX)));
  }
  void await_builder() const {
    cli::run_process({{cli::sibling_program("wavecl"), "cache", "finish"}, environment_, "/dev/null", "/dev/null"});
  }

  /// Of the last run: the share of its kernels' time in launches that did not pass through, and what was adapted.
  std::pair<double, std::string> reach() const {
    double all = 0;
    double reached = 0;
    std::string adapted;
    const auto report = nlohmann::json::parse(tooling::read_file(folder_.path() / "report", SIZE_MAX));
    verify(report["processes"] >= 1, "the layer's sight of the program");
    const auto& kernels = report["kernels"];
    for (const nlohmann::json& kernel : kernels) {
      // Launches that passed through unseen are taken to be as long as the kernel's others.
      const auto timed = std::ranges::find_if(
          kernels, [&](const auto& each) { return each["name"] == kernel["name"] && !each["seconds"].is_null(); });
      const nlohmann::json& like = !kernel["seconds"].is_null() || timed == kernels.end() ? kernel : *timed;
      const double seconds =
          like["seconds"].is_null()
              ? 0
              : like["seconds"].get<double>() * kernel["launches"].get<double>() / like["launches"].get<double>();
      const std::string how = kernel["how"];
      all += seconds;
      reached += how.starts_with("passed through") ? 0 : seconds;
      if (how.starts_with("adapted") && !kernel["gain"].is_null())
        adapted += fmt::format("{} {:.2f}x ", kernel["name"].get<std::string>(), kernel["gain"].get<double>());
    }
    return {all != 0 ? reached / all : 0, adapted};
  }

 private:
  cli::ScratchFolder folder_;
  std::vector<std::string> command_;
  std::map<std::string, std::string> environment_;
};

std::vector<std::string> command_for(const std::string& name, bool is_application, const std::string& size) {
  const auto layer = cli::find_module("layer");
  const fs::path file =
      layer.value_or("").parent_path() / "programs" / (is_application ? "with_" + name + ".py" : name);
  if (!fs::exists(file))
    throw Error("This build has no programs to measure. Run `tools/dev bench programs`, which builds them.");
  if (!is_application) return {file, size};
  return {python_setting.get().empty() ? "python3" : python_setting.get(), "-B", file, size};
}

/// Adds its rows, and returns its speeds by their names. They are none if it cannot run here.
std::map<std::string, double> measure_program(Bench& bench, const std::string& name,
                                              const std::vector<std::string>& command, std::size_t rounds) {
  // By whether it is adapted, and by the run.
  std::array<std::array<Trial, all_runs>, 2> loops;
  std::array<std::array<Trial, all_runs>, 2> processes;
  std::optional<std::string> result;
  std::pair<double, std::string> reach;
  std::array<std::optional<double>, 2> peaks;
  for (std::size_t turn = 0; turn < 2 * rounds; ++turn) {
    const bool is_adapted = turn % 4 == 1 || turn % 4 == 2;
    const Series series(bench, command, is_adapted);
    for (std::size_t number = 0; number < (is_adapted ? all_runs : hurried_runs); ++number) {
      if (number >= hurried_runs) series.await_builder();
      const std::optional<Run> run = series.run();
      if (!run) bench.add({.name = name, .unit = "", .note = "skipped, since " + series.errors()});
      if (!run) return {};
      verify(run->result == result.value_or(run->result) && !run->result.empty(), name);
      result = run->result;
      // All plain runs but the first are alike.
      const std::size_t place = is_adapted ? number : std::min<std::size_t>(number, 1);
      loops.at(is_adapted ? 1 : 0).at(place).times.push_back(run->loop);
      processes.at(is_adapted ? 1 : 0).at(place).times.push_back(run->process);
    }
    if (is_adapted) reach = series.reach();
    if (is_adapted) series.await_builder();
    // In a run of its own, since watching slows it.
    if (turn < 2 && !bench.on_cpu()) peaks.at(is_adapted ? 1 : 0) = peak_card_mebibytes([&] { series.run(); });
    if (is_adapted) series.await_builder();
  }
  std::map<std::string, double> speeds;
  for (const auto& [part, times] : {std::pair{"loop", &loops}, {"process", &processes}}) {
    const auto plain = [&, of = times](std::size_t number) {
      return (*of)[0].at(std::min<std::size_t>(number, 1)).seconds();
    };
    std::string all = "runs 1 to 6:";
    for (std::size_t number = 0; number < all_runs; ++number)
      all += fmt::format(" {:.2f}", plain(number) / (*times)[1].at(number).seconds());
    for (const auto& [label, number] :
         {std::pair{"first", std::size_t{0}}, {"fourth", hurried_runs - 1}, {"sixth", all_runs - 1}}) {
      const double seconds = (*times)[1].at(number).seconds();
      bench.add({.name = fmt::format("{}, {} {}", name, label, part),
                 .value = seconds,
                 .unit = "s",
                 .peers = {{"plain", plain(number)}},
                 .note = number == 0 ? all : ""});
      speeds[fmt::format("{} {}", label, part)] = plain(number) / seconds;
    }
  }
  bench.add({.name = name + ", kernel time in reach", .value = 100 * reach.first, .unit = "%", .note = reach.second});
  if (peaks[0] && peaks[1])
    bench.add(
        {.name = name + ", peak device memory", .value = *peaks[1], .unit = "MiB", .peers = {{"plain", *peaks[0]}}});
  return speeds;
}

}  // namespace

std::vector<std::string> program_words() {
  std::vector<std::string> words{"small"};
  words.insert(words.end(), c_programs.begin(), c_programs.end());
  words.insert(words.end(), applications.begin(), applications.end());
  words.emplace_back(array_arithmetic);
  return words;
}

void measure_programs(Bench& bench, std::vector<std::string> only, std::size_t rounds) {
  const std::string size = std::erase(only, "small") != 0 ? "small" : bench.on_cpu() ? "cpu" : "gpu";
  for (const bool are_applications : {false, true}) {
    std::map<std::string, std::vector<double>> speeds;
    for (const std::string name : are_applications ? std::span<const char* const>(applications) : c_programs) {
      if (!only.empty() && std::ranges::count(only, name) == 0) continue;
      for (const auto& [what, speed] : measure_program(bench, name, command_for(name, are_applications, size), rounds))
        speeds[what].push_back(speed);
    }
    for (const auto& [what, list] : speeds) {
      double logarithms = 0;
      for (const double speed : list) logarithms += std::log(speed);
      bench.add({.name = fmt::format("{}, {}", are_applications ? "applications" : "C programs", what),
                 .size = list.size(),
                 .value = std::exp(logarithms / static_cast<double>(list.size())),
                 .unit = "x",
                 .note = fmt::format("the geometric mean; the worst is {:.2f}", std::ranges::min(list))});
    }
  }
  if (std::ranges::count(only, array_arithmetic) != 0)
    measure_program(bench, array_arithmetic, command_for(array_arithmetic, true, size), rounds);
}

}  // namespace wavecl::bench
