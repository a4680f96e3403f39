// What input costs: the time and memory of refusals and of `wavecl check`, and how the parsers' time grows.

#include <fmt/core.h>

#include <fstream>

#include "bench/harness.hpp"
#include "command/process.hpp"
#include "tooling/formats.hpp"
#include "tooling/measuring.hpp"
#include "tooling/sources.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

/// Runs the wavecl command on files of its own.
class Commands {
 public:
  explicit Commands(Bench& bench) : bench_(bench) {}

  std::string write(const std::string& name, std::string_view text, std::size_t repeats = 1) const {
    std::ofstream stream(folder_.path() / name, std::ios::binary);
    for (std::size_t i = 0; i < repeats; ++i) stream << text;
    return folder_.path() / name;
  }

  /// Adds a row for a command on `file`, whose status and output must be as given.
  void measure(const std::string& name, const std::string& command, const std::string& file, std::string_view words,
               int status, std::string_view says) const {
    cli::Spawn spawn{.command = {cli::sibling_program("wavecl"), command, file, "--device", bench_.ctx.device().index},
                     .errors = folder_.path() / "output",
                     .output_to_errors = true};
    for (std::string_view word : tooling::split(words, ' ')) {
      if (!word.empty()) spawn.command.emplace_back(word);
    }
    std::size_t peak = 0;
    const auto run = [&] { verify(cli::run_process(spawn, &peak) == status, name); };
    const double seconds = Bench::race({{name, run}}, 1, 3)[0];
    verify(tooling::contains(tooling::read_file(spawn.errors, SIZE_MAX), says), name);
    bench_.add({.name = name, .value = seconds * 1e3, .note = fmt::format("{} MiB", peak >> 20)});
  }

 private:
  Bench& bench_;
  cli::ScratchFolder folder_;
};

std::string parameter_options(std::size_t count) {
  std::string words;
  for (std::size_t i = 0; i < count; ++i) words += fmt::format(" --param P{}=0,1,2,3,4,5,6,7,8,9", i);
  return words;
}

void measure_refusals(const Commands& commands, const std::string& samples) {
  const auto refused = [&](const std::string& name, const std::string& file) {
    commands.measure(name, "build", file, "", 1, "limit");
  };
  refused("a source of 100 MiB", commands.write("long.cl", std::string(1 << 10, ' '), 100 << 10));
  refused("60 MiB of line ends", commands.write("lines.cl", std::string(1 << 10, '\n'), 60 << 10));
  // File i includes file i - 1, once or twice.
  for (const auto& [name, depth, times] : {std::tuple{"includes 300 deep", 300, 1}, {"2^40 includes", 40, 2}}) {
    std::string file = commands.write("0.h", "int x;\n");
    for (int i = 1; i <= depth; ++i)
      file = commands.write(fmt::format("{}.h", i), fmt::format("#include \"{}.h\"\n", i - 1), times);
    refused(name, file);
  }
  const std::string saxpy = "saxpy --global 4096 y=zeros:4096 a=2 x=";
  commands.measure("10^9 combinations", "tune", samples, saxpy + "iota:4096" + parameter_options(9), 2, "1,000,000");
  commands.measure("10^6, times the groups", "tune", samples, saxpy + "iota:4096" + parameter_options(6), 2,
                   "1,000,000");
  const std::string liar =
      commands.write("liar.npy", tooling::format_npy({type_of<float>(), {std::size_t{1} << 40}, "four"}));
  commands.measure("a .npy that claims 4 TiB", "run", samples, saxpy + "@" + liar, 1, "liar.npy");
}

void measure_checks(const Commands& commands, const std::string& samples) {
  if (!cli::find_program({"oclgrind"}) || !cli::find_module("check")) return;
  for (const auto& [kernel, launch] :
       {std::pair{"saxpy", "--global 1048576 x=random:1048576 y=zeros:1048576 a=2"},
        {"product", "--global 1024,1024 --local 16,16 a=random:1048576 b=random:1048576 c=zeros:1048576 n=1024"}}) {
    commands.measure(fmt::format("check {}, 2^20", kernel), "check", samples, fmt::format("{} {}", kernel, launch), 0,
                     "unchecked");
  }
}

/// Each of these returns the work on an input of size `n`, without the driver's share.
using Work = std::function<void()>;

Work analysing(std::size_t n) {
  std::string text;
  for (std::size_t i = 0; i < n; ++i) {
    text += fmt::format(
        "#define M{0}(x) (x + {0})\ntypedef float real{0};\nreal{0} f{0}(global const real{0}* x) {{ return M{0}(*x); "
        "}}\n"
        "kernel void k{0}(global const real{0}* x, global real{0}* y) {{ y[get_global_id(0)] = f{0}(x); }}\n",
        i);
  }
  return [=] {
    const tooling::Preprocessed program = tooling::preprocess({{"k.cl", {}, text, {}}});
    const auto tree = tooling::parse_tree(program);
    const tooling::Analysis analysis(*tree);
    verify(program.listing().size() > text.size() / 2, "the listing");
    for (std::size_t i = 0; i < n; ++i) {
      const tooling::Function& kernel = *tree->find(fmt::format("k{}", i));
      verify(analysis.facts(kernel).kernel_class() == KernelClass::free &&
                 !tree->outline.digest_of(*kernel.source).empty(),
             "the analysis");
    }
  };
}

Work including(std::size_t n) {
  std::string text;
  for (std::size_t i = 0; i < n; ++i) text += fmt::format("#include \"h{}\"\n", i);
  const auto header = [](const std::string& file) {
    return std::make_shared<const tooling::IncludedFile>(
        tooling::IncludedFile{fmt::format("#pragma once\n#include \"h0\"\nint {}(void);\n", file), file});
  };
  return [=] {
    verify(tooling::preprocess({{"k.cl", {}, text, {}}, {}, {}, header}).tokens.size() == 6 * n, "the includes");
  };
}

Work reading_npy(std::size_t n) {
  const std::string bytes = tooling::format_npy({type_of<float>(), {n}, std::string(4 * n, 'x')});
  return [=] { verify(tooling::parse_npy(bytes).data.size() == 4 * n, "the array"); };
}

Work reading_tunings(std::size_t n) {
  const std::string text = tooling::format_tunings(std::vector(n, tooling::Tuning{.kind = "group", .kernel = "k"}));
  return [=] { verify(tooling::parse_tunings(text).size() == n, "the tunings"); };
}

Work searching(std::size_t n) {
  TuneOptions options{.max_trials = 20};
  for (std::size_t rest = n; rest > 1; rest /= 10)
    options.parameters[fmt::format("P{}", rest)] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const tooling::Experiment idle{[](Trial&) {}, [](const Trial&) { return 1.0; }, [](const Trial&) {}};
  return [=] { verify(tooling::search(tooling::combinations(options), 1, idle, options).space == n, "the search"); };
}

}  // namespace

void measure_inputs(Bench& bench) {
  const Commands commands(bench);
  const std::string samples = commands.write("samples.cl", *kernel_file("samples.cl"));
  measure_refusals(commands, samples);
  measure_checks(commands, samples);
  for (const auto& [name, work, n] : {std::tuple{"kernels in a source", &analysing, 2'000},
                                      {"included files", &including, 10'000},
                                      {".npy elements", &reading_npy, 100'000'000},
                                      {"stored tunings", &reading_tunings, 100'000},
                                      {"tuning candidates", &searching, 100'000}}) {
    const auto size = static_cast<std::size_t>(n);
    const std::vector<double> seconds = Bench::race({{"", work(size)}, {"", work(size / 10)}}, 1, 3);
    bench.add({.name = name,
               .size = size,
               .value = seconds[0] * 1e3,
               .note = fmt::format("{:.1f} times the time for a tenth", seconds[0] / seconds[1])});
  }
}

}  // namespace wavecl::bench
