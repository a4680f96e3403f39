#pragma once

// `--from`: a captured launch, on this device.

#include <nlohmann/json.hpp>

#include <wavecl/tune.hpp>

#include "command/commands.hpp"
#include "tooling/formats.hpp"

namespace wavecl::cli {

/// With `--from`, fills in from the capture what the command line leaves open.
Options with_capture(Options options);

/// The captured arguments, in a context's memory.
class Replay {
 public:
  /// Throws `Error` if the kernel does not take them.
  Replay(const Capture& capture, const Context& context, const Kernel& kernel);

  /// The captured range. A kernel that cannot tell gets another group if that is to be tuned, or does not fit.
  Range range(bool for_tuning) const;
  Argument argument(std::size_t parameter) const;
  AnyBuffer buffer(std::size_t parameter) const;

  /// After a launch: for each buffer, its `name`, whether it is `identical` to the captured output, and the
  /// `first_difference` beyond the tolerance, or null.
  nlohmann::json compare(double tolerance) const;

 private:
  const Capture& capture_;
  Context context_;
  Kernel kernel_;
  std::map<std::size_t, AnyBuffer> memories_;
};

}  // namespace wavecl::cli
