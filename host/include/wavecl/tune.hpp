#pragma once

/// @file
/// The autotuner and its stored results. docs/tuning.md is the manual.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/context.hpp>

namespace wavecl {

/// A value for each tuned define.
using Configuration = std::map<std::string, std::int64_t>;

/// A configuration as `BuildOptions` and `Program::with` take it.
WAVECL_API std::vector<Define> to_defines(const Configuration& configuration);

/// A launch to be tuned. If WaveCL may choose its group size, that is searched too.
struct Launch {
  Range range;                      ///< As for `Context::launch`.
  std::vector<Argument> arguments;  ///< The tuner works on copies of their data.
};

/// One candidate of a search, and how it fared.
struct WAVECL_API Trial {
  /// All but `correct` drop a candidate.
  enum class Outcome { correct, wrong, build_failed, launch_failed };

  Configuration parameters;            ///< Its defines.
  Size3 group{0, 0, 0};                ///< Zeros if the launch fixes the group itself.
  Outcome outcome = Outcome::correct;  ///< Whether it was right.
  std::string note;                    ///< Why it was dropped.
  std::vector<double> times;           ///< Seconds, by the device's clock.

  /// The median time, or infinity if it was dropped.
  double seconds() const;
};

/// What to search, and for how long.
struct TuneOptions {
  /// The values of each define. The reference configuration, whose output is taken as right, has the values that the
  /// kernel was built with, or else the first ones that the constraint allows.
  std::map<std::string, std::vector<std::int64_t>> parameters{};
  /// If set, only the configurations that it accepts are tried.
  std::function<bool(const Configuration&)> constraint{};
  /// The size under which defines are stored and looked up. By default, the reference configuration's range.
  std::optional<Range> problem{};
  /// No trial starts after this, but for the reference and a stored result.
  std::chrono::duration<double> budget{60};
  /// By default, all of a space of up to 128 candidates, and 15% of a larger one but at least 75.
  std::optional<std::size_t> max_trials{};
  /// For floating-point outputs, relative to the value plus the output's typical magnitude. Others must be equal.
  double tolerance = 1e-4;
  /// If not empty, only these are tried. They are checked and timed like any other.
  std::vector<Trial> candidates{};
  /// Called after each trial, with the number made and the most that will be.
  std::function<void(const Trial&, std::size_t, std::size_t)> progress{};
  /// Whether results are stored, for later launches and `tuned_parameters`.
  bool store = true;
  /// Whether the winner's adapted variants are then searched too, in what is left of the budget. They are not if the
  /// context's adapting is off, or with `max_trials` or `candidates`.
  bool adapt = true;
};

/// What a search has found.
struct TuneResult {
  std::vector<Trial> trials;             ///< The winner first, then the rest by speed, and dropped ones last.
  std::size_t space = 0;                 ///< Candidates within the constraints and the device's limits.
  double default_seconds = 0;            ///< Of the reference configuration, with the untuned group.
  std::optional<double> driver_seconds;  ///< With the driver's own group size, where that is safe to try.
  std::string adaptation{};              ///< Of the winner, as `Plan::adaptation`. Empty if variants were not searched.
  std::optional<double> adapted_seconds{};  ///< If a variant was faster.

  /// The winner.
  const Trial& best() const { return trials.front(); }
};

/// Searches for the fastest correct configuration, on copies of the data, and stores each improvement as it is found.
/// `launch_for` gives the range and the arguments that go with a configuration. Blocks. Throws `ArgumentError` if the
/// space is empty or too large, or the reference configuration does not work.
WAVECL_API TuneResult tune(const Context& ctx, const Kernel& kernel,
                           const std::function<Launch(const Configuration&)>& launch_for,
                           const TuneOptions& options = {});
/// For a launch that is the same in every configuration.
inline TuneResult tune(const Context& ctx, const Kernel& kernel, const Launch& launch,
                       const TuneOptions& options = {}) {
  return tune(
      ctx, kernel, [&](const Configuration&) { return launch; }, options);
}

/// The defines that were tuned for this kernel on this device at exactly this problem size, whichever values of them
/// `kernel` was built with. They are never applied without this call, since host code often depends on them.
WAVECL_API std::optional<Configuration> tuned_parameters(const Context& ctx, const Kernel& kernel,
                                                         const Range& problem);

/// Tunes built-in algorithms for the device and stores the results. With no names, all that have parameters.
WAVECL_API std::map<std::string, TuneResult> tune_algorithms(const Context& ctx,
                                                             const std::vector<std::string>& names = {},
                                                             const TuneOptions& options = {});

/// Writes every result that the context knows, but for those shipped with WaveCL, to one JSON file.
WAVECL_API void save_tunings(const Context& ctx, const std::filesystem::path& file);
/// Makes this context use the results in such a file too. Throws `Error` if it cannot be read.
WAVECL_API void load_tunings(const Context& ctx, const std::filesystem::path& file);

/// The T4 results format of Kernel Tuner and KTT. The group is `block_size_x`, `block_size_y` and `block_size_z`.
WAVECL_API std::string to_t4(const std::vector<Trial>& trials);
/// Fastest first. Throws `Error` if the text is not T4.
WAVECL_API std::vector<Trial> from_t4(std::string_view text);

/// The outcome's name, such as "wrong".
WAVECL_API std::string_view to_string(Trial::Outcome outcome);

}  // namespace wavecl
