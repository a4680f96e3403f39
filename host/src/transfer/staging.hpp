#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/discovery.hpp"
#include "transfer/transfer.hpp"

namespace wavecl::detail {

/// Pinned host memory for one device, and transfers through it. Any thread may use it.
class Staging : public std::enable_shared_from_this<Staging> {
 public:
  explicit Staging(OpenDevice device) : device_(std::move(device)) {}

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes);
  /// Whether the driver moves these bytes at full speed by itself, and without blocking the caller.
  bool is_direct(const Transfer& transfer) const;
  /// Returns when the transfer is complete. Pageable memory goes through a `Pipeline`, unless there is little of it.
  void run(const Transfer& transfer);
  /// The same for a box, which always does. `is_barred` says that the host may not write to this buffer, though the
  /// device may.
  void run_in_pieces(const BoxTransfer& transfer, bool is_barred = false);
  /// Returns when the commands that `work` has put on a queue of WaveCL's own have ended.
  void run_apart(const std::function<void(cl_command_queue)>& work);
  /// For a `Pipeline`. It is kept for the next, once nobody holds it.
  std::shared_ptr<std::byte> take_ring();

  static constexpr std::size_t small_bytes = 64 << 10;
  /// Below this, the driver is as fast as a pipeline.
  static constexpr std::size_t least_piped_bytes = 2 << 20;

 private:
  std::shared_ptr<std::byte> map_pinned(std::size_t bytes);
  /// A spare one, or an empty one.
  template <class Spare>
  Spare take(std::vector<Spare>& spares);

  OpenDevice device_;
  mutable std::mutex mutex_;
  QueueHandle mapping_;  ///< One for all allocations, since AMD's driver starts a thread for each queue.
  std::vector<QueueHandle> queues_;
  std::vector<std::shared_ptr<std::byte>> rings_;
  std::vector<MemoryHandle> waystations_;
  std::map<const std::byte*, const std::byte*> pinned_;  ///< The start of each caller's allocation, by its end.
};

}  // namespace wavecl::detail
