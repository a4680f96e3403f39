#include "layer/core/pinned.hpp"

#include <map>
#include <mutex>

#include "layer/core/hooks.hpp"

namespace wavecl::layer {
namespace {

struct PinnedMemory {
  std::mutex mutex;
  std::map<const char*, std::size_t> blocks;
};

}  // namespace

void note_pinned(const void* address, std::size_t bytes) {
  PinnedMemory& pinned = lasting<PinnedMemory>();
  const std::lock_guard lock(pinned.mutex);
  const auto* start = static_cast<const char*>(address);
  if (bytes != 0) {
    pinned.blocks[start] = bytes;
  } else {
    pinned.blocks.erase(start);
  }
}

std::size_t pinned_bytes(const void* address) {
  PinnedMemory& pinned = lasting<PinnedMemory>();
  const std::lock_guard lock(pinned.mutex);
  auto block = pinned.blocks.upper_bound(static_cast<const char*>(address));
  if (block == pinned.blocks.begin()) return 0;
  --block;
  return std::less<const void*>()(address, block->first + block->second) ? block->second : 0;
}

}  // namespace wavecl::layer
