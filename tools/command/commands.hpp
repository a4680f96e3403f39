#pragma once

// What the command line gives each command. Each returns the exit status, or throws.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tooling/formats.hpp"

namespace wavecl::cli {

using tooling::Array, tooling::Capture;

inline constexpr const char* device_help = "gpu, cpu, nvidia, amd, PLATFORM:DEVICE or part of a name";

struct Options {
  // Any command.
  std::string device;
  bool json = false;

  // A kernel.
  std::string file;
  std::string kernel;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::string compiler_options;

  // Its launch.
  std::string global;
  std::string groups;
  std::string local;
  std::string offset;
  bool padded = false;
  std::vector<std::string> arguments;
  std::vector<std::string> print;
  std::vector<std::string> save;
  bool explain = false;
  std::string emit;
  std::string trace;
  std::string from;
  std::shared_ptr<const Capture> capture;  ///< Read from there by `with_capture`.

  // tune
  std::vector<std::string> parameters;
  std::vector<std::string> constraints;
  double budget = 60;
  double tolerance = 1e-4;
  std::optional<std::size_t> trials;
  std::string export_t4;
  std::string import_t4;
  std::optional<std::string> algorithms;

  // check, profile, capture and adapt
  std::vector<std::string> program;
  std::string report;
  std::string out;
  bool all_lines = false;
  bool all_groups = false;
  std::size_t max_steps = 50'000'000;

  // occupancy
  std::vector<std::string> targets;
  std::optional<std::size_t> registers;
  std::size_t local_bytes = 0;

  // selftest and capture
  std::vector<std::string> names;
  double limit = 300;
  bool in_process = false;

  // cache
  std::string action;
  bool with_tunings = false;
};

int devices_command(const Options& options);
int build_command(const Options& options);
int cache_command(const Options& options);
int run_command(const Options& options);
int tune_command(const Options& options);
int occupancy_command(const Options& options);
int selftest_command(const Options& options);
int profile_command(const Options& options);
int capture_command(const Options& options);
int adapt_command(const Options& options);
/// `arguments` are those after "check", to be run again inside the simulator.
int check_command(const Options& options, const std::vector<std::string>& arguments);

}  // namespace wavecl::cli
