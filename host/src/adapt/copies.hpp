#pragma once

// The memory that a launch may write, and copies of it for a comparison.

#include "launch/adapting.hpp"
#include "memory/pool.hpp"

namespace wavecl::detail {

/// One buffer, image or allocation of shared virtual memory that a launch may write.
struct Written {
  enum class Kind : std::uint8_t { buffer, shared, image };
  /// What one parameter gets of it.
  struct Part {
    std::size_t parameter;
    std::size_t start;
    std::size_t bytes;
  };

  Kind kind;
  std::uint64_t handle;  ///< For shared virtual memory, the address of its start.
  std::size_t bytes;     ///< All of it is copied, since a kernel may read beyond its view.
  std::vector<Part> parts{};
};

/// Whether a parameter counts as written. That goes by its declaration, so as not to rest on the analysis alone.
bool may_be_written(const KernelInfo& kernel, std::size_t parameter);

/// Nothing if arguments overlap that are not the same object, so that their copies would not.
std::optional<std::vector<Written>> written_by(const KernelInfo& kernel, const Passed& passed);

/// A second set of that memory, on one queue. Its members throw `DriverError`.
class Copies {
 public:
  /// Calls `enqueue` with a slot on the queue.
  using Issue = std::function<void(const std::function<void(const Slot&)>& enqueue)>;

  Copies(const OpenDevice& device, std::span<const Written> written, Issue issue);

  /// The launch's arguments, with these in place of the caller's.
  std::vector<Bound> arguments(const Passed& passed) const;
  /// Gives each the contents of its original.
  void load() const;
  /// The bytes of one of them, as an argument. An image's are in a buffer of their own, which these two update or
  /// apply.
  Bound bytes(std::size_t index) const;
  void update_bytes() const;
  void apply_bytes(std::size_t index) const;
  /// A driver keeps buffers for the commands that use them, but not shared virtual memory. This owns that.
  std::vector<std::shared_ptr<void>> shared_memory() const;

 private:
  struct Copy {
    DeviceMemory buffer;
    DeviceMemory image;
    std::shared_ptr<void> shared;
  };

  std::span<const Written> written_;
  Issue issue_;
  std::vector<Copy> copies_;
};

}  // namespace wavecl::detail
