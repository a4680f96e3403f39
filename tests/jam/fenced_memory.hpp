#pragma once

#include <sys/mman.h>

#include <span>

#include "testing.hpp"

namespace testing {

/// Whole pages, with a megabyte on each side that any access faults in.
class FencedMemory {
 public:
  explicit FencedMemory(std::size_t bytes)
      : bytes_(bytes),
        start_(
            static_cast<std::byte*>(mmap(nullptr, bytes + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    REQUIRE(start_ != MAP_FAILED);
    REQUIRE(mprotect(start_ + fence, bytes, PROT_READ | PROT_WRITE) == 0);
  }
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(start_, bytes_ + 2 * fence); }

  std::span<std::byte> bytes() const { return {start_ + fence, bytes_}; }

 private:
  static constexpr std::size_t fence = 1 << 20;

  std::size_t bytes_;
  std::byte* start_;
};

}  // namespace testing
