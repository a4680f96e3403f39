#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavecl::cli {

struct Spawn {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment{};  ///< On top of this process's.
  std::filesystem::path output{};                    ///< Standard output goes to this file, if one is named.
  std::filesystem::path errors{};
  bool output_to_errors = false;
  std::optional<std::chrono::duration<double>> limit{};  ///< It is killed after this long.
  std::function<bool()> is_unwanted{};                   ///< With a limit: it is killed as soon as this is true.
};

/// What `run_process` returns for a program that passed its limit. No exit status is as high.
inline constexpr int out_of_time = 256;

/// Runs a program, with no shell, and returns its exit status, or 128 plus the signal that ended it.
/// `peak_bytes` receives the most resident memory that it, or a process that it waited for, held.
int run_process(const Spawn& spawn, std::size_t* peak_bytes = nullptr);

struct Ending {
  int status = 0;  ///< As a shell gives it.
  int signal = 0;  ///< The one that ended it, if one did.
  bool has_run = true;
  int process = 0;
  double began = 0;  ///< In seconds of the steady clock, as is the next.
  double ended = 0;
};
/// Runs a program that stands in this process's place: it gets the signals that are sent here, and ends if this does.
/// `meanwhile` is called once in each period.
Ending run_in_place(std::vector<std::string> command, const std::map<std::string, std::string>& environment,
                    std::chrono::milliseconds period = std::chrono::hours(1),
                    const std::function<void()>& meanwhile = {});
/// Starts a program that holds none of this process's files, gets none of its signals, and may outlive it.
void start_detached(std::vector<std::string> command);
/// Raises the signal here, or returns the status.
int end_as(const Ending& ending);

/// The first of these names that is an executable on the PATH.
std::optional<std::filesystem::path> find_program(const std::vector<std::string>& names);

/// What `main` does: it reports what `run` throws, and gives the exit status.
int run_program(int (*run)(std::vector<std::string>), std::vector<std::string> arguments);

/// The path of another of WaveCL's programs, which lies beside this one.
std::string sibling_program(std::string_view name);

/// An optional module of the command, in lib/wavecl beside it.
std::optional<std::filesystem::path> find_module(const std::string& name);

/// A private folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A path of a module that can stand in a list of libraries while `folder` lasts. Throws if the module is missing.
std::string module_path(const std::string& name, const ScratchFolder& folder);
/// The setting of a variable such as `LD_PRELOAD` that keeps its libraries, and adds one.
std::pair<std::string, std::string> add_library(const char* variable, const std::string& library);

}  // namespace wavecl::cli
