#pragma once

// Clang, as the reference for what a source means.

#include "command/process.hpp"
#include "compiler/sources.hpp"
#include "support/text.hpp"

namespace testing {

struct ClangRun {
  std::string output;
  std::string errors;
};

inline ClangRun run_clang(const std::vector<std::string>& arguments) {
  const auto clang = cli::find_program({"clang-14", "clang-15", "clang-17", "clang-18", "clang-19", "clang"});
  REQUIRE_MESSAGE(clang, "clang is needed");
  const TempDir dir;
  cli::Spawn spawn{
      {*clang, "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-w"}, {}, dir.path / "out", dir.path / "err"};
  spawn.command.insert(spawn.command.end(), arguments.begin(), arguments.end());
  cli::run_process(spawn);
  return {slurp(spawn.output), slurp(spawn.errors)};
}

/// Empty if two texts have the same tokens.
inline std::string from_first_difference(std::string_view first, std::string_view second) {
  const std::string a = spaced_tokens(first);
  const std::string b = spaced_tokens(second);
  const auto at =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin() - 30, 0));
  return a == b ? "" : a.substr(at, 60) + " is not " + b.substr(at, 60);
}

/// The options that give clang a program's defines and WaveCL's headers.
inline std::vector<std::string> clang_options(const detail::PreprocessRequest& request, const std::string& file) {
  std::vector<std::string> options{"-I", environment("WAVECL_SOURCE") + "/kernels", file};
  for (const auto& defines : {request.own_defines, request.spec.options.defines}) {
    for (const Define& define : defines) options.push_back("-D" + define.name + "=" + define.value);
  }
  return options;
}

inline std::vector<std::string> operator+(std::vector<std::string> a, const std::vector<std::string>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace testing
