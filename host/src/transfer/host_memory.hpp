#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

namespace wavecl::detail {

/// Memory aligned for any OpenCL type, on huge pages when it is large. Throws `OutOfMemoryError`.
std::shared_ptr<std::byte> allocate_host(std::size_t bytes);

/// Host memory that data passes through on its way to a device. Faulting fresh pages in takes longer than filling
/// them, so the last large block is kept, and the system may reclaim its pages meanwhile. Any thread may use it.
class HostPool {
 public:
  /// As `allocate_host`.
  std::shared_ptr<std::byte> take(std::size_t bytes);
  void release();

 private:
  struct Spare {
    std::mutex mutex;
    std::shared_ptr<std::byte> block;
    std::size_t bytes = 0;
  };
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

/// Calls `work(part, parts)` for each part of a copy of this size, on as many threads as pay off. It must not throw.
void in_parallel(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work);

void parallel_copy(void* target, const void* source, std::size_t bytes);

}  // namespace wavecl::detail
