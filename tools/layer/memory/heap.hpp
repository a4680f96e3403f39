#pragma once

#include "layer/memory/queue_progress.hpp"
#include "tooling/transfer.hpp"

namespace wavecl::layer {

/// Whether `wavecl adapt` reuses this device's buffers, and whether it stages its transfers.
bool reuses_buffers(const tooling::FoundDevice& device);
bool stages_transfers(const tooling::FoundDevice& device);

/// From this size on, it takes over `CL_MEM_COPY_HOST_PTR`.
inline constexpr std::size_t least_filled_bytes = 1 << 20;

/// A buffer is reused only with the very size and flags, so that the driver's answers and errors stay true.
using BufferShape = std::pair<std::size_t, cl_mem_flags>;

/// A buffer that the program has released.
struct SpareBuffer {
  tooling::MemoryHandle memory;
  Fences fences;  ///< After its last commands.
  std::shared_ptr<void> listing{};
};
/// Whether the program has released a handle that the driver still has.
bool is_spare(cl_mem memory);

/// The spare buffers and the pinned memory of one context. Any thread may use it.
class Heap : public std::enable_shared_from_this<Heap> {
 public:
  static constexpr Feature feature = Feature::memory;

  /// Null unless the context has one device, with memory of its own.
  static Heap* of(const SeenContext& context);
  /// Frees the spare buffers of all contexts, and tells whether there were any.
  static bool empty_all();

  const tooling::FoundDevice& device() const { return *device_; }
  bool is_reusing() const;
  /// Whether a buffer that is released now is worth keeping.
  bool wants(std::size_t bytes);
  bool stages() const { return !is_left_alone_ && stages_transfers(*device_); }
  /// Whether memory can be taken now that the driver would take only at the first use.
  bool has_room_for(std::size_t bytes) const { return held_ + bytes <= device_->profile.global_bytes / 2; }

  /// A spare buffer, if one suits. Otherwise it makes room for a new one.
  std::optional<SpareBuffer> take(const BufferShape& shape);
  void put(const BufferShape& shape, SpareBuffer spare);
  /// For each object that the program holds, as it comes and goes.
  void note_held(std::size_t bytes);
  void note_released(std::size_t bytes);

  void note_queue(QueueProgress& queue);
  /// NVIDIA's driver waits for the whole device in a release, and a program may count on that without knowing. So this
  /// waits for the commands that use the host's memory.
  void wait_as_release_would();

  /// Counts bytes that the driver would move slowly, and tells whether all of those so far pay for pinning.
  bool earns_pinning(std::size_t bytes) { return (slow_bytes_ += bytes) >= 16 << 20; }
  std::shared_ptr<tooling::Staging> staging();

  void stop_reusing();
  void leave_alone();

 private:
  using Cache = tooling::BlockCache<BufferShape, SpareBuffer>;

  static void sweep_until_empty();
  /// Frees what `drop` takes out of the cache, and tells whether that was anything.
  template <class Drop>
  bool free(const Drop& drop);
  void trim(std::size_t coming);

  std::atomic<bool> is_described_{false};
  cl_context context_ = nullptr;
  const tooling::FoundDevice* device_ = nullptr;
  std::atomic<bool> is_reusing_{true};
  std::atomic<bool> is_left_alone_{false};
  std::atomic<std::size_t> held_{0};
  std::atomic<std::size_t> slow_bytes_{0};

  std::mutex mutex_;
  std::vector<std::shared_ptr<QueueProgress>> queues_;
  std::shared_ptr<tooling::Staging> staging_;
  Cache cache_;
};

/// Set once the program may use buffers where the layer cannot see it.
inline std::atomic<bool> has_hidden_uses{false};

/// Adds to the report's count of "reused" buffers or of "staged" transfers.
void count_reused(std::size_t bytes) noexcept;
void count_staged(std::size_t bytes) noexcept;

}  // namespace wavecl::layer
