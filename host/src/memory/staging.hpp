#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/discovery.hpp"

namespace wavecl::detail {

/// Bytes of a device buffer and the host memory that they go to or come from.
struct Transfer {
  bool upload;
  cl_mem memory;
  std::size_t offset;
  std::byte* host;
  std::size_t bytes;

  void enqueue(cl_command_queue queue, cl_bool blocking, cl_uint wait_count = 0, const cl_event* waits = nullptr,
               cl_event* event = nullptr) const;
};

/// Pinned host memory for one device, and transfers through it. Any thread may use it.
class Staging : public std::enable_shared_from_this<Staging> {
 public:
  explicit Staging(OpenDevice device) : device_(std::move(device)) {}

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes);
  /// Whether the driver moves these bytes at full speed by itself, and without blocking the caller.
  bool is_direct(const Transfer& transfer) const;
  /// Returns when the transfer is complete. Threads copy pageable memory through pinned pieces, each filling one
  /// piece while the device moves another.
  void run(const Transfer& transfer);

  static constexpr std::size_t small_bytes = 64 << 10;

 private:
  struct Channel {
    QueueHandle queue;
    std::shared_ptr<std::byte> pieces;
  };
  std::shared_ptr<std::byte> map_pinned(std::size_t bytes);
  Channel take_channel();
  void run_part(Channel& channel, const Transfer& transfer, std::size_t part, std::size_t parts);

  OpenDevice device_;
  mutable std::mutex mutex_;
  QueueHandle mapping_;  ///< One for all allocations, since AMD's driver starts a thread for each queue.
  std::vector<Channel> channels_;
  std::map<const std::byte*, const std::byte*> pinned_;  ///< The start of each caller's allocation, by its end.
};

}  // namespace wavecl::detail
