#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <wavecl/context.hpp>

#include "program/builder.hpp"

namespace wavecl::detail {

/// An object of a higher layer, which the first thread to ask for it makes.
class Attachment {
 public:
  template <class Make>
  auto& get(const Make& make) {
    using T = typename decltype(make())::element_type;
    if (void* known = object_.load(std::memory_order_acquire)) return *static_cast<T*>(known);
    const std::lock_guard lock(mutex_);
    if (!owner_) object_ = (owner_ = make()).get();
    return *static_cast<T*>(owner_.get());
  }
  /// Null until it has been made.
  template <class T>
  T* find() const {
    return static_cast<T*>(object_.load(std::memory_order_acquire));
  }

 private:
  std::atomic<void*> object_{nullptr};
  std::mutex mutex_;
  std::shared_ptr<void> owner_;
};

/// A kernel of a program on one device.
struct BuiltKernel {
  explicit BuiltKernel(const KernelInfo& described) : info(described) {}

  const KernelInfo& info;
  /// Belongs to the launch layer, which keeps the kernel's driver objects and recent plans here.
  mutable Attachment launch_state{};
  /// Belongs to the layer that adapts kernels.
  mutable Attachment adapt_state{};
};

class Programs;

/// One source, and what was built from it. Builds happen on demand and never change.
class ProgramState : public std::enable_shared_from_this<ProgramState> {
 public:
  /// With `adopted`, that program runs wherever a build of the source could not stand in for it. There may be no
  /// source.
  ProgramState(std::shared_ptr<Programs> owner, SourceSpec spec, ProgramHandle adopted = {});
  /// For one device, on which another process has built it. It is good for finding what that has stored, and no more.
  ProgramState(std::shared_ptr<Programs> owner, Description described);

  struct Build : Built {
    std::deque<BuiltKernel> kernels;
    /// Belongs to the launch layer, like a kernel's.
    mutable Attachment launch_state;
  };
  const Build& build(std::size_t device) const;
  /// Throws `ArgumentError` if the build for this device has no such kernel.
  std::size_t find_kernel(std::size_t device, std::string_view name) const;
  /// The OpenCL program with all the kernels.
  cl_program whole(std::size_t device) const;
  /// An OpenCL program that has this variant of a kernel under the kernel's `driver_name`. If the variant does not
  /// compile, it warns and gives none.
  ProgramHandle code(std::size_t device, const KernelInfo& kernel, const Variant& variant) const;

  /// For builds that the caller keeps for itself. They hold no lock, and so hold up no launch.
  Builder builder(std::size_t device) const;

  /// Throws `ArgumentError` if it was adopted without a source.
  const SourceSpec& spec() const;
  const BuildOptions& options() const { return spec_.options; }
  /// Whether it has kernels of the library.
  bool is_own() const { return spec_.used_whole; }
  Snapshot& files() const { return files_; }
  Programs& owner() const { return *owner_; }

 private:
  struct Slot {
    std::atomic<bool> ready{false};
    Build build;
    std::map<std::pair<std::string, Variant>, ProgramHandle> variants;
    std::size_t built_alone = 0;  ///< Kernels that were compiled one at a time only to keep the whole out of the cache.
  };
  Built first_build(std::size_t device) const;

  std::shared_ptr<Programs> owner_;
  SourceSpec spec_;
  ProgramHandle adopted_;
  mutable Snapshot files_;
  mutable std::mutex mutex_;
  mutable std::vector<Slot> slots_;
};

/// A context's programs: looked for in memory, then on disk, then compiled.
class Programs : public std::enable_shared_from_this<Programs> {
 public:
  Programs(DeviceList devices, const std::filesystem::path& cache_dir)
      : devices_(std::move(devices)), cache_(cache_dir), macros_(cache_) {}

  Program get(SourceSpec spec, std::size_t device);
  Program load(const std::filesystem::path& file, const BuildOptions& options, std::size_t device);
  Program adopt(cl_program program, std::size_t device);
  /// One of the library's own kernel files. After the first call with these defines, it reads no file.
  Program builtin(std::string_view file, const std::vector<Define>& defines, std::size_t device);
  /// Programs refer to their owner, so it must let go of them when the context ends. It keeps none after this.
  void close();

  const DeviceList& devices() const { return devices_; }
  const BinaryCache& cache() const { return cache_; }
  MacroStore& macros() { return macros_; }

 private:
  static constexpr std::size_t most_unused = 256;  ///< Programs kept in memory that nobody holds.

  std::shared_ptr<ProgramState> recall(const std::string& key);
  /// Returns the state that another thread has put there first, if one has.
  std::shared_ptr<ProgramState> remember(const std::string& key, const std::shared_ptr<ProgramState>& state);
  void forget(const std::string& key, const std::shared_ptr<ProgramState>& state);

  DeviceList devices_;
  BinaryCache cache_;
  MacroStore macros_;
  std::mutex mutex_;
  bool closed_ = false;
  std::unordered_map<std::string, std::shared_ptr<ProgramState>> known_;
  std::unordered_map<std::string, Program> builtins_;
};

Programs& programs_of(const Context& ctx);

/// The kernel as built for `device`, which need not be the one that it was loaded for.
const BuiltKernel& built_kernel(const Kernel& kernel, std::size_t device);

}  // namespace wavecl::detail
