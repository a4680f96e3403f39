#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include "command/command.hpp"

namespace testing {

/// The words that run a scene of plain.cpp in the folder.
inline std::string scene(const std::string& name) { return built_program("wavecl-plain") + " " + name + " %/"; }

inline Outcome run_alone(const TempDir& dir, const std::string& name,
                         const std::map<std::string, std::string>& variables = {}) {
  const cli::Spawn spawn{
      {built_program("wavecl-plain"), name, dir.path}, variables, dir.path / "out", dir.path / "err"};
  const int status = cli::run_process(spawn);
  return {status, slurp(spawn.output), slurp(spawn.errors)};
}

struct Reported : Outcome {
  nlohmann::json report;
};

/// Runs a scene under a command, with a cache in the folder.
inline Reported run_under(const TempDir& dir, const std::string& words, const std::string& name,
                          std::map<std::string, std::string> variables = {}) {
  variables.emplace("WAVECL_CACHE_DIR", dir.path / "cache");
  const Outcome outcome = command(dir, words + " --json --report %/report -- " + scene(name), variables);
  INFO(outcome.err);
  return {outcome, nlohmann::json::parse(slurp(dir.path / "report"))};
}

/// The library of the driver that the tests run on.
inline std::string driver_file() {
  Dl_info driver{};
  const cl::Platform platform(shared_context().device().native().getInfo<CL_DEVICE_PLATFORM>());
  REQUIRE(dladdr((*reinterpret_cast<void* const* const*>(platform()))[1], &driver) != 0);
  return driver.dli_fname;
}

/// Waits for the builds that the runs in the folder have ordered.
inline void finish_builds(const TempDir& dir) {
  REQUIRE(command(dir, "cache finish", {{"WAVECL_CACHE_DIR", dir.path / "cache"}}).status == 0);
}

inline bool any_has(const nlohmann::json& list, const char* field, std::string_view part) {
  return std::ranges::any_of(
      list, [&](const nlohmann::json& each) { return contains(each[field].get<std::string>(), part); });
}

}  // namespace testing
