#pragma once

#include <map>
#include <string>
#include <vector>

#include <wavecl/tune.hpp>

#include "device/discovery.hpp"
#include "tune/expected.hpp"

namespace wavecl::detail {

class Memory;

/// A profiling context of its own on the caller's device, with no stored tunings. One that `adapts` tries every
/// variant, and waits for their builds.
Context trial_context(const OpenDevice& device, const std::filesystem::path& cache_dir, bool adapts = false);

/// Runs launches on copies of the caller's data, between guard bytes, and compares what they leave.
class Sandbox {
 public:
  /// `source` is the memory of the caller's context.
  Sandbox(Memory& source, Context context, double tolerance)
      : source_(source), context_(std::move(context)), tolerance_(tolerance) {}

  /// Restores the data, runs the kernel and returns its time. With `driver_sizes` the driver picks the group.
  double run(const Kernel& kernel, const Launch& launch, bool driver_sizes = false);
  /// Runs the launch and takes its output as right.
  void set_reference(const Kernel& kernel, const Launch& launch);
  /// How the last run departs from the reference or harmed a guard; empty if it does not.
  std::string check();

 private:
  /// The bytes of one of the caller's buffers that a launch uses, or one image.
  struct Copy {
    Argument original;  ///< Keeps the key of the map from being reused.
    std::size_t first = 0;
    std::vector<std::byte> bytes{};
    Buffer<std::byte> pristine{};
    Buffer<std::byte> working{};  ///< With a guard on each side.
    MemoryHandle image{};
    bool ready = false;  ///< What is only read needs restoring only once.
  };
  struct Output {
    std::string name;
    Type type;
    Copy* copy;
    std::size_t offset;
    std::size_t size;
    std::size_t parameter;
  };

  Copy& copy_of(const Launch& launch, const AnyBuffer& buffer);
  Copy& copy_of(const Argument& argument, cl_mem object);
  /// Valid until the next call.
  std::span<const std::byte> contents(const Output& output);

  Memory& source_;
  Context context_;
  double tolerance_;
  std::map<std::tuple<const void*, std::size_t, std::size_t>, Copy> copies_;
  std::vector<Output> outputs_;  ///< Of the last run.
  std::map<std::string, Expected> expected_;
  std::vector<std::byte> fetched_;  ///< Kept between trials, since fresh pages cost more than the transfer.
};

}  // namespace wavecl::detail
