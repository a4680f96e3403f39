#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "program/compiler.hpp"

namespace wavecl::detail {

/// A kernel of a program on one device.
struct BuiltKernel {
  const KernelInfo& info;
  cl_program program;
  /// Belongs to the launch layer, which keeps the kernel's driver objects and recent plans here under its own lock.
  mutable std::shared_ptr<void> launch_state;
};

class Programs;

/// One flattened source, and what was built from it. Builds happen on demand and never change.
class ProgramState {
 public:
  ProgramState(std::shared_ptr<Programs> owner, SourceSpec spec, FlatSource source);

  struct Build {
    Binary binary;
    std::deque<BuiltKernel> kernels;
  };
  const Build& build(std::size_t device) const;
  /// Throws `ArgumentError` if the build for this device has no such kernel.
  std::size_t find_kernel(std::size_t device, std::string_view name) const;
  /// The program with the guards of its free kernels; empty if they do not compile.
  ProgramHandle guarded(std::size_t device, std::size_t dimensions) const;

  const SourceSpec& spec() const { return spec_; }
  Programs& owner() const { return *owner_; }

 private:
  struct Slot {
    std::atomic<bool> ready{false};
    Build build;
    std::array<std::optional<ProgramHandle>, 3> guarded;
  };
  Compiler compiler(std::size_t device) const;

  std::shared_ptr<Programs> owner_;
  SourceSpec spec_;
  FlatSource source_;
  mutable std::mutex mutex_;
  mutable std::vector<Slot> slots_;
};

/// A context's programs: looked for in memory, then on disk, then compiled.
class Programs : public std::enable_shared_from_this<Programs> {
 public:
  Programs(DeviceList devices, const std::filesystem::path& cache_dir)
      : devices_(std::move(devices)), cache_(cache_dir) {}

  Program get(SourceSpec spec, std::size_t device);
  Program load(const std::filesystem::path& file, const BuildOptions& options, std::size_t device);
  Program adopt(cl_program program, std::size_t device);
  /// One of the library's own kernel files. After the first call with these defines, it reads no file.
  Program builtin(std::string_view file, const std::vector<Define>& defines, std::size_t device);
  /// Programs refer to their owner, so it must let go of them when the context ends. It keeps none after this.
  void close();

  const DeviceList& devices() const { return devices_; }
  const BinaryCache& cache() const { return cache_; }

 private:
  static constexpr std::size_t most_unused = 256;  ///< Programs kept in memory that nobody holds.

  DeviceList devices_;
  BinaryCache cache_;
  std::mutex mutex_;
  bool closed_ = false;
  std::unordered_map<std::string, std::shared_ptr<ProgramState>> known_;
  std::unordered_map<std::string, Program> builtins_;
};

/// The kernel as built for `device`, which need not be the one that it was loaded for.
const BuiltKernel& built_kernel(const Kernel& kernel, std::size_t device);

}  // namespace wavecl::detail
