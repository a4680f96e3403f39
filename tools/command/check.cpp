#include <fmt/core.h>

#include "checker/protocol.hpp"
#include "command/check_report.hpp"
#include "command/invocation.hpp"
#include "command/process.hpp"
#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

/// The same launch as a `run` command. The simulator is the only device, and sampling is the plug-in's business.
std::vector<std::string> as_run(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe").string(), "run"};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "--max-steps" || word == "--device") {
      ++i;
    } else if (word != "--all-groups" && word != "--all-lines" && !word.starts_with("--max-steps=") &&
               !word.starts_with("--device=")) {
      command.push_back(word);
    }
  }
  return command;
}

}  // namespace

int check_command(const Options& options, const std::vector<std::string>& arguments) {
  const bool whole_program = !options.program.empty();
  if (whole_program != (options.file.empty() && options.from.empty()))
    throw UsageError("check takes FILE KERNEL and a launch, --from CAPTURE, or -- PROGRAM. See --help for an example.");
  const auto simulator = find_program({"oclgrind"});
  const auto plugin = find_module("check");
  if (!simulator) throw Error("check needs the Oclgrind simulator. Install it: apt-get install oclgrind.");
  if (!plugin)
    throw Error(
        "This wavecl was built without its Oclgrind plug-in. Install oclgrind, liboclgrind-dev and the llvm-dev that "
        "it uses (llvm-14-dev on Debian 12), and build again.");

  const ScratchFolder folder;
  // Without optimisation, every branch and access of the source is still there to be seen.
  Spawn spawn{.command = {*simulator, "--plugins", *plugin, "--build-options", "-cl-opt-disable", "--max-errors", "0",
                          "--log", "/dev/null", "--num-threads", "1", "--local-mem-size", "65536", "--global-mem-size",
                          "4000000000"}};
  const std::vector<std::string> command = whole_program ? options.program : as_run(arguments);
  spawn.command.insert(spawn.command.end(), command.begin(), command.end());
  // What is asked to be printed or saved needs every group.
  const bool sample = !whole_program && !options.all_groups && options.print.empty() && options.save.empty();
  const std::string emulate = tooling::emulate_setting.get();
  spawn.environment = {{check::report_folder.name, folder.path()},
                       {check::sampling.name, sample ? "1" : ""},
                       {check::step_limit.name, std::to_string(options.max_steps)},
                       {tooling::device_setting.name, ""},
                       {tooling::emulate_setting.name, emulate.empty() ? "nvidia" : emulate},
                       {tooling::tune_setting.name, "off"},
                       add_library("LD_PRELOAD", module_path("late-calls", folder))};
  if (options.json && !whole_program) spawn.output = folder.path() / "output";
  spawn.output_to_errors = options.json && whole_program;
  const int status = run_process(spawn);

  nlohmann::json report = merge_reports(folder.path());
  if (!whole_program && status != 0 && report["faults"].empty()) {
    if (status > 2)
      throw Error(
          fmt::format("The simulator ended with status {}. The kernel may use something that Oclgrind lacks.", status));
    return status;
  }
  report["status"] = status;
  if (!spawn.output.empty() && status == 0)
    report["run"] = nlohmann::json::parse(tooling::read_file(spawn.output, SIZE_MAX), nullptr, false);
  options.json ? print_json(report) : print_report(report, options.all_lines);
  if (whole_program && status != 0) fmt::print(stderr, "{} ended with status {}.\n", options.program[0], status);
  if (whole_program && report["kernels"].empty())
    fmt::print(stderr, "{} launched no kernel, so nothing was checked.\n", options.program[0]);
  return status != 0 || !report["faults"].empty() ? 1 : 0;
}

}  // namespace wavecl::cli
