#include "command/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include <wavecl/error.hpp>

#include "command/signal_witness.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

/// Khronos's loader cuts OCL_ICD_FILENAMES short where it stands, so a child would get only the first driver.
const std::string first_drivers = tooling::Setting{"OCL_ICD_FILENAMES"}.get();

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::map<std::string, std::string> changed) {
  if (!first_drivers.empty()) changed.emplace("OCL_ICD_FILENAMES", first_drivers);
  std::vector<std::string> variables;
  for (char** entry = environ; *entry; ++entry) {
    if (!changed.contains(std::string(tooling::split(*entry, '=')[0]))) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : changed) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

/// Leaves the child to be waited for.
bool ends_within(pid_t child, std::chrono::duration<double> limit, const std::function<bool()>& is_unwanted = {}) {
  for (const auto start = std::chrono::steady_clock::now(); std::chrono::steady_clock::now() - start < limit;) {
    siginfo_t ended{};
    if (waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
      return true;
    if (is_unwanted && is_unwanted()) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(is_unwanted ? 25 : 5));
  }
  return false;
}

}  // namespace

int run_process(const Spawn& spawn, std::size_t* peak_bytes) {
  std::vector<std::string> command = spawn.command;
  std::vector<std::string> variables = environment_with(spawn.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC;
  if (!spawn.output.empty())
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, spawn.output.c_str(), flags, 0600);
  if (!spawn.errors.empty())
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, spawn.errors.c_str(), flags, 0600);
  if (spawn.output_to_errors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, c_strings(command).data(),
                                 c_strings(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw Error(
        fmt::format("'{}' cannot be run: {}. Check its path.", command[0], std::generic_category().message(error)));
  if (spawn.limit && !ends_within(child, *spawn.limit, spawn.is_unwanted)) {
    kill(child, SIGKILL);
    // A process that is stuck in a GPU's driver may outlast even that.
    if (ends_within(child, std::chrono::seconds(10))) waitpid(child, nullptr, 0);
    return out_of_time;
  }
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0 && errno == EINTR) continue;
  if (peak_bytes) *peak_bytes = static_cast<std::size_t>(usage.ru_maxrss) << 10;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void start_detached(std::vector<std::string> command) {
  std::vector<std::string> variables = environment_with({});
  const std::vector<char*> words = c_strings(command);
  const std::vector<char*> settings = c_strings(variables);
  const pid_t child = fork();
  if (child > 0) waitpid(child, nullptr, 0);
  if (child != 0) return;
  // It stays in the session, since a scheduler may compare priorities only within one.
  if (setpgid(0, 0) != 0 || fork() != 0) _exit(0);
  std::signal(SIGHUP, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  closefrom(STDERR_FILENO + 1);
  if (chdir("/") == 0) execve(words[0], words.data(), settings.data());
  _exit(127);
}

Ending run_in_place(std::vector<std::string> command, const std::map<std::string, std::string>& environment,
                    std::chrono::milliseconds period, const std::function<void()>& meanwhile) {
  std::vector<std::string> variables = environment_with(environment);
  const std::vector<char*> words = c_strings(command);
  const std::vector<char*> settings = c_strings(variables);
  sigset_t watched;
  sigset_t mask;
  sigemptyset(&watched);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH})
    sigaddset(&watched, number);
  sigprocmask(SIG_BLOCK, &watched, &mask);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> failure{};
  const auto now = [] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  const double began = now();
  const pid_t child = pipe2(failure.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    throw Error(fmt::format("'{}' cannot be started: {}.", command[0], std::generic_category().message(errno)));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execvpe(words[0], words.data(), settings.data());
    const int error = errno;
    _exit(::write(failure[1], &error, sizeof error) > 0 && error != ENOENT ? 126 : 127);
  }
  close(failure[1]);
  int error = 0;
  const bool has_run = ::read(failure[0], &error, sizeof error) <= 0;
  close(failure[0]);
  if (!has_run)
    fmt::print(stderr, "wavecl: '{}' cannot be run: {}. Check its path.\n", command[0],
               std::generic_category().message(error));
  const SignalWitness witness(watched);
  const timespec pause{period.count() / 1000, period.count() % 1000 * 1'000'000};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sent{};
    const int number = sigtimedwait(&watched, &sent, &pause);
    if (number < 0 && meanwhile) meanwhile();
    if (number < 0 || number == SIGCHLD || sent.si_pid == child) continue;
    // What a terminal or anyone else has sent to the whole group has reached the child already.
    if (sent.si_code <= SI_USER && !(witness.has_seen(number) && getpgid(child) == getpgrp())) kill(child, number);
  }
  const int signal = WIFEXITED(status) ? 0 : WTERMSIG(status);
  return {signal == 0 ? WEXITSTATUS(status) : 128 + signal, signal, has_run, child, began, now()};
}

int end_as(const Ending& ending) {
  if (ending.signal == 0) return ending.status;
  // The program's core dump is the one that is wanted.
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, ending.signal);
  std::signal(ending.signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(ending.signal);
  return ending.status;
}

std::optional<std::filesystem::path> find_program(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const std::filesystem::path& folder : tooling::Setting{"PATH"}.paths()) {
      if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
    }
  }
  return std::nullopt;
}

int run_program(int (*run)(std::vector<std::string>), std::vector<std::string> arguments) {
  try {
    const int status = run(std::move(arguments));
    if (std::fflush(stdout) != 0) throw Error("The result could not be written. Check where standard output goes.");
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavecl: %s\n", error.what());
    return dynamic_cast<const ArgumentError*>(&error) ? 2 : 1;
  }
}

std::string sibling_program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::optional<std::filesystem::path> find_module(const std::string& name) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  for (const char* libraries : {WAVECL_BIN_TO_LIB, "../lib"}) {
    const std::filesystem::path file = folder / libraries / "wavecl" / fmt::format("libwavecl-{}.so", name);
    if (std::filesystem::exists(file, error)) return file.lexically_normal();
  }
  return std::nullopt;
}

std::string module_path(const std::string& name, const ScratchFolder& folder) {
  const auto module = find_module(name);
  if (!module) throw Error(fmt::format("libwavecl-{}.so is missing from lib/wavecl. Install WaveCL again.", name));
  if (module->string().find_first_of(": ") == std::string::npos) return *module;
  // The lists of libraries are separated by these, and have no quoting.
  std::filesystem::create_symlink(*module, folder.path() / module->filename());
  return folder.path() / module->filename();
}

std::pair<std::string, std::string> add_library(const char* variable, const std::string& library) {
  const std::string others = tooling::Setting{variable}.get();
  return {variable, others.empty() ? library : others + ":" + library};
}

ScratchFolder::ScratchFolder() {
  std::string name = (std::filesystem::temp_directory_path() / "wavecl-XXXXXX").string();
  if (!mkdtemp(name.data())) throw Error(fmt::format("'{}' cannot be created. Set TMPDIR to a writable folder.", name));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace wavecl::cli
