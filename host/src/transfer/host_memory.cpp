#include "transfer/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <wavecl/error.hpp>

#include "support/math.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "transfer/crew.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t huge_page = 2 << 20;

}  // namespace

std::shared_ptr<std::byte> allocate_host(std::size_t bytes) {
  const std::size_t alignment = bytes >= huge_page ? huge_page : 128;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, std::max<std::size_t>(bytes, 1)) != 0) {
    throw OutOfMemoryError(
        fmt::format("The host has no room for {} bytes. Free some memory, or work on smaller pieces.", grouped(bytes)));
  }
  if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

std::shared_ptr<std::byte> HostPool::take(std::size_t bytes) {
  // glibc reuses smaller blocks by itself.
  if (bytes < 16 * huge_page) return allocate_host(bytes);
  const std::size_t capacity = round_up(bytes, huge_page);
  std::unique_lock lock(spare_->mutex);
  std::shared_ptr<std::byte> block = std::move(spare_->block);
  if (spare_->bytes != capacity) block = nullptr;
  lock.unlock();
  if (!block) block = allocate_host(capacity);
  return {block.get(), [block, capacity, home = std::weak_ptr(spare_)](std::byte* start) mutable {
            const std::shared_ptr<Spare> spare = home.lock();
            if (!spare || forked || madvise(start, capacity, MADV_FREE) != 0) return;
            const std::lock_guard guard(spare->mutex);
            spare->block.swap(block);
            spare->bytes = capacity;
          }};
}

void HostPool::release() {
  const std::lock_guard lock(spare_->mutex);
  spare_->block = nullptr;
}

void in_parallel(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t bytes_per_thread = 4 << 20;
  const std::size_t parts = std::clamp<std::size_t>(bytes / bytes_per_thread, 1, crew_size());
  share_out(parts, [&](std::size_t part) { work(part, parts); });
}

void parallel_copy(void* target, const void* source, std::size_t bytes) {
  in_parallel(bytes, [&](std::size_t part, std::size_t parts) {
    const std::size_t share = divide_up(bytes, parts);
    std::memmove(static_cast<std::byte*>(target) + part * share, static_cast<const std::byte*>(source) + part * share,
                 std::min(share, bytes - part * share));
  });
}

}  // namespace wavecl::detail
