#pragma once

// OpenCL has no way to list the macros that a driver predefines, and any name might be one. So WaveCL preprocesses
// with what it knows, takes other names to be undefined, and has the driver check that in the same build. If all was
// right, the build is the program. If not, it is a small kernel that spells out the answers, which are kept for good.

#include <mutex>

#include "compiler/preprocess/preprocessor.hpp"
#include "device/discovery.hpp"
#include "program/binary_cache.hpp"

namespace wavecl::detail {

/// A text that compiles as `program` if the driver agrees with all that was `assumed`, and otherwise as the answers.
std::string checked_against_driver(const DriverMacros& assumed, std::string_view program);

/// For a build of that text: nothing if the driver agreed. Otherwise its answers, and its most used macros too.
std::optional<DriverMacros> driver_answers(const OpenDevice& device, cl_program built, const DriverMacros& assumed);

/// What drivers have answered so far, by device and options, in memory and on disk. Any thread may use it.
class MacroStore {
 public:
  explicit MacroStore(const BinaryCache& cache) : cache_(cache) {}

  /// Until the driver says otherwise, each of the device's extensions is a macro that stands for 1.
  DriverMacros known(const OpenDevice& device, std::string_view options);
  void learn(const OpenDevice& device, std::string_view options, const DriverMacros& answers);

 private:
  DriverMacros& entry(const OpenDevice& device, const std::string& key);

  const BinaryCache& cache_;
  std::mutex mutex_;
  std::map<std::string, DriverMacros> known_;
};

}  // namespace wavecl::detail
