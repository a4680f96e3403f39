#include <unistd.h>

#include <CLI/CLI.hpp>

#include <wavecl/error.hpp>
#include <wavecl/version.hpp>

#include "command/builder/builder.hpp"
#include "command/commands.hpp"
#include "command/process.hpp"

namespace {

using wavecl::cli::Options;

CLI::App* add_command(CLI::App& app, Options& options, const std::string& name, const std::string& purpose,
                      const std::string& example) {
  CLI::App* command = app.add_subcommand(name, purpose)->footer("Example:\n  " + example);
  command->add_flag("--json", options.json, "Write the result as JSON");
  if (name != "cache") command->add_option("--device", options.device, wavecl::cli::device_help);
  return command;
}

CLI::Option* add_repeated(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                          const std::string& form, const std::string& purpose) {
  return command.add_option(name, values, purpose)->type_name(form)->allow_extra_args(false);
}

void add_source(CLI::App& command, Options& options) {
  command.add_option("file", options.file, "An OpenCL C file");
  add_repeated(command, "-D", options.defines, "NAME=VALUE", "Define a macro");
  add_repeated(command, "-I", options.include_dirs, "DIR", "Look for includes here");
  command.add_option("--options", options.compiler_options, "Compiler options");
}

void add_launch(CLI::App& command, Options& options) {
  add_source(command, options);
  command.add_option("kernel", options.kernel, "The kernel's name");
  command.add_option("args", options.arguments,
                     "NAME=VALUE, by name or position. VALUE is a number, 1,2,3, @FILE.npy, @FILE.bin,\n"
                     "zeros:N, iota:N, random:N[:LO:HI], local:N, local:K/item[+M] or local:tile[:HALO[:PAD]]");
  command.add_option("--from", options.from, "Take the kernel, the range and the arguments from a capture")
      ->type_name("DIR/NAME");
  command.add_option("--tolerance", options.tolerance, "Relative error allowed in floats")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  auto* global = command.add_option("--global", options.global, "Work-items")->type_name("X[,Y[,Z]]");
  command.add_option("--groups", options.groups, "Groups, in place of --global")
      ->type_name("X[,Y[,Z]]")
      ->excludes(global);
  command.add_option("--local", options.local, "The group size")->type_name("X[,Y[,Z]]|auto[:MAX]|auto:MIN:[MAX]");
  command.add_option("--offset", options.offset, "The first global id")->type_name("X[,Y[,Z]]");
  command.add_flag("--padded", options.padded, "The kernel checks its bounds, so the range may be rounded up");
  add_repeated(command, "--print", options.print, "NAME", "Print a buffer after the launch");
  add_repeated(command, "--save", options.save, "NAME=FILE", "Save a buffer as .npy or .bin");
  command.add_flag("--explain", options.explain, "Say which group size is used, and why");
  command.add_option("--emit", options.emit, "Write the source of the variant that ran")->type_name("FILE");
  command.add_option("--trace", options.trace, "Write a Chrome trace, or a graph if FILE ends in .dot")
      ->type_name("FILE");
}

void add_tune(CLI::App& command, Options& options) {
  add_launch(command, options);
  add_repeated(command, "--param", options.parameters, "NAME=V1,V2,...",
               "A define to tune; sizes and counts may use it");
  add_repeated(command, "--constraint", options.constraints, "EXPRESSION",
               "Try only where this holds, as in 'TILE*TILE<=256'");
  command.add_option("--budget", options.budget, "Seconds to search")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command.add_option("--trials", options.trials, "The most candidates to try")->check(CLI::PositiveNumber);
  command.add_option("--export-t4", options.export_t4, "Write the trials in the T4 format")->type_name("FILE");
  command.add_option("--import-t4", options.import_t4, "Check and store the best of a T4 file")->type_name("FILE");
  command.add_option("--algorithms", options.algorithms, "Tune built-in algorithms in place of a kernel")
      ->type_name("all|NAME,...");
}

void add_interposers(CLI::App& app, Options& options) {
  const auto add = [&](const std::string& name, const std::string& purpose, const std::string& example) {
    CLI::App* command =
        app.add_subcommand(name, purpose)->footer("The program and its arguments follow --.\n\nExample:\n  " + example);
    command->add_flag("--json", options.json, "Write the report as JSON");
    command->add_option("--report", options.report, "Write the report here, and not to standard error")
        ->type_name("FILE");
    command->add_flag("--preload")->description("Changes nothing, since programs are followed whatever their loader");
    return command;
  };
  add("profile", "Show where any OpenCL program spends its device's time",
      "wavecl profile --trace trace.json -- ./my-program")
      ->add_option("--trace", options.trace, "Write a trace for Perfetto")
      ->type_name("FILE");
  CLI::App* capture =
      add("capture", "Save the first launch of each kernel of any OpenCL program",
          "wavecl capture --out captures --kernel blur -- ./my-program\n  wavecl run --from captures/blur");
  capture->add_option("--out", options.out, "The folder in which each capture gets its own")
      ->type_name("DIR")
      ->required();
  add_repeated(*capture, "--kernel", options.names, "NAME", "Capture only this kernel")->delimiter(',');
  add("adapt", "Run any OpenCL program with adapted kernels, tuned groups and the binary cache",
      "wavecl adapt -- ./my-program");
}

void add_commands(CLI::App& app, Options& options) {
  add_command(app, options, "devices", "List the OpenCL devices", "wavecl devices --json");
  CLI::App* build =
      add_command(app, options, "build", "Compile a file and list its kernels", "wavecl build blur.cl -D RADIUS=2");
  add_source(*build, options);
  add_launch(*add_command(app, options, "run", "Launch a kernel",
                          "wavecl run saxpy.cl saxpy --global 4 x=iota:4 y=1,1,1,1 a=2 --print y"),
             options);
  add_tune(*add_command(app, options, "tune", "Search for the fastest group size and defines, and store them",
                        "wavecl tune scale.cl scale --param WORK=1,2,4 --global 65536/WORK x=random:65536"),
           options);

  CLI::App* check = add_command(
      app, options, "check", "Find races, overruns, divergence and poor coalescing, without a GPU",
      "wavecl check saxpy.cl saxpy --global 4096 x=random:4096 y=zeros:4096 a=2\n  wavecl check -- ./my-tests");
  add_launch(*check, options);
  check->add_flag("--all-groups", options.all_groups, "Run every work-group, not a sample");
  check->add_flag("--all-lines", options.all_lines,
                  "List every branch and access, not only those that waste something");
  check->add_option("--max-steps", options.max_steps, "Stop a group after this many instructions")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();

  add_interposers(app, options);

  CLI::App* occupancy =
      add_command(app, options, "occupancy", "Show how many waves stay resident, and what limits them",
                  "wavecl occupancy --target sm_90 --local 256 --registers 40");
  add_source(*occupancy, options);
  occupancy->add_option("kernel", options.kernel, "The kernel's name");
  add_repeated(*occupancy, "--target", options.targets, "NAME", "sm_90, gfx90a..., or all")->delimiter(',');
  occupancy->add_option("--local", options.local, "The group size; without it, a range of sizes")->type_name("N");
  occupancy->add_option("--registers", options.registers, "Registers for each work-item")
      ->check(CLI::NonNegativeNumber);
  occupancy->add_option("--local-bytes", options.local_bytes, "Local memory for each group, beyond the kernel's own")
      ->check(CLI::NonNegativeNumber);

  // The benchmarks are a program of their own, which reads its own arguments.
  app.add_subcommand("bench", "Measure the device and WaveCL beside their peers");

  CLI::App* selftest = add_command(app, options, "selftest", "Check that WaveCL gives right results on a device",
                                   "wavecl selftest --device amd --json > report.json");
  selftest->add_option("parts", options.names, "The parts to run, by the names that a run prints; without any, all");
  selftest->add_option("--limit", options.limit, "Seconds after which a part counts as hung")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  selftest->add_flag("--in-process", options.in_process,
                     "Run the parts in this process, as for a debugger, and stop at a failure");

  CLI::App* cache =
      add_command(app, options, "cache", "List or clear the compiled kernels on disk", "wavecl cache list");
  cache
      ->add_option("action", options.action,
                   "list; clear; or finish, which waits for the builds that wavecl adapt has ordered")
      ->required()
      ->check(CLI::IsMember({"list", "clear", "finish"}));
  cache->add_flag("--tunings", options.with_tunings, "With clear, remove the tuning results too");
}

int dispatch(const std::string& command, const Options& options, const std::vector<std::string>& arguments) {
  using namespace wavecl::cli;
  if (command == "check") return check_command(options, {arguments.begin() + 1, arguments.end()});
  const std::map<std::string, int (*)(const Options&)> commands{
      {"devices", devices_command},   {"build", build_command},     {"run", run_command},
      {"tune", tune_command},         {"cache", cache_command},     {"occupancy", occupancy_command},
      {"selftest", selftest_command}, {"profile", profile_command}, {"capture", capture_command},
      {"adapt", adapt_command}};
  return commands.at(command)(options);
}

/// `arguments` start with "bench".
[[noreturn]] void become_benchmarks(std::vector<std::string> arguments) {
  arguments[0] = wavecl::cli::sibling_program("wavecl-bench");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  throw wavecl::Error("The benchmarks' program, " + arguments[0] + ", cannot be started. Install WaveCL again.");
}

int run(std::vector<std::string> arguments) {
  if (!arguments.empty() && arguments[0] == "builder")
    return wavecl::cli::builder_command({arguments.begin() + 1, arguments.end()});
  if (!arguments.empty() && arguments[0] == "bench") become_benchmarks(arguments);
  CLI::App app{"Runs, checks and tunes OpenCL kernels on any device.", "wavecl"};
  app.footer("Example:\n  wavecl run --help");
  app.set_version_flag("--version", std::string(wavecl::version()));
  app.require_subcommand(1);
  Options options;
  add_commands(app, options);
  constexpr std::array take_programs{"check", "profile", "capture", "adapt"};
  if (const auto dashes = std::ranges::find(arguments, "--");
      dashes != arguments.end() && std::ranges::count(take_programs, arguments[0]) != 0) {
    options.program.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return dispatch(app.get_subcommands()[0]->get_name(), options, arguments);
}

}  // namespace

int main(int argc, char** argv) { return wavecl::cli::run_program(run, {argv + 1, argv + argc}); }
