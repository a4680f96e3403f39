#pragma once

#include <nlohmann/json.hpp>

#include "command/process.hpp"
#include "support/text.hpp"
#include "testing.hpp"

namespace testing {

using wavecl::detail::contains;

struct Outcome {
  int status;
  std::string out;
  std::string err;

  nlohmann::json json() const {
    INFO(err);
    return nlohmann::json::parse(out);
  }
};

inline std::string built_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

/// A file of the source tree, which CTest names in WAVECL_SOURCE.
inline std::string source_file(const std::string& name) { return environment("WAVECL_SOURCE") + "/" + name; }

/// Runs the wavecl command. The words are separated by spaces, and `%` stands for the folder.
inline Outcome command(const TempDir& dir, const std::string& words,
                       const std::map<std::string, std::string>& variables = {}) {
  const TempDir streams;
  cli::Spawn spawn{{built_program("wavecl")}, variables, streams.path / "out", streams.path / "err"};
  for (std::string_view part : detail::split(words, ' ')) {
    std::string& word = spawn.command.emplace_back(part);
    if (const std::size_t at = word.find("%/"); at != std::string::npos) word.replace(at, 1, dir.path.string());
  }
  const int status = cli::run_process(spawn);
  return {status, slurp(spawn.output), slurp(spawn.errors)};
}

inline void check_refusal(const Outcome& outcome, int status, std::initializer_list<std::string> parts) {
  CHECK_MESSAGE((outcome.status == status && outcome.out.empty()), outcome.status, " ", outcome.err);
  for (const std::string& part : parts)
    CHECK_MESSAGE(contains(outcome.err, part), "'", part, "' is not in: ", outcome.err);
}

}  // namespace testing
