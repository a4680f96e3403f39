#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include <wavecl/tune.hpp>

#include "command/commands.hpp"
#include "command/replay.hpp"
#include "tooling/formats.hpp"

namespace wavecl::cli {

BuildOptions build_options(const Options& options);

/// One line of JSON on standard output.
void print_json(const nlohmann::json& value);
/// A device's index and profile.
nlohmann::json device_json(const Device& device);

/// The kernel and the launch that a command line describes.
class Invocation {
 public:
  /// `parameters` are defined on top of the command line's own defines.
  Invocation(const Options& options, const Configuration& parameters, bool for_tuning = false);

  /// The launch for these values of the tuned defines. A value with the same contents gives the same buffer.
  Launch launch(const Configuration& parameters);
  /// Runs it, and does what `--explain`, `--print` and `--save` ask. With `--json`, returns what would be printed.
  nlohmann::json run(const Kernel& variant, const Configuration& parameters);

  /// As `Replay::compare`, after `run`. Null if the launch was not the captured one.
  nlohmann::json compare() const;

  const Context context;
  const Kernel kernel;

 private:
  struct Data {
    AnyBuffer buffer;
    Array layout;  ///< The type and shape that it came with.
  };
  std::size_t parameter_index(const std::string& name) const;
  std::size_t buffer_index(const std::string& name) const;
  Data& data(std::size_t index, const Configuration& names);
  Configuration names(const Configuration& parameters) const;

  const Options& options_;
  const bool for_tuning_;
  std::optional<Replay> replay_;
  std::vector<std::string> values_;  ///< Empty where the capture has it.
  std::map<std::pair<std::size_t, std::string>, Data> data_;
};

}  // namespace wavecl::cli
