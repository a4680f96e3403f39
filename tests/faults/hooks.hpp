#pragma once

#include "faults/shim.hpp"
#include "testing.hpp"

namespace testing {

class Hooked {
 public:
  explicit Hooked(shim::Hook hook) { shim::set_hook(std::move(hook)); }
  Hooked(const Hooked&) = delete;
  Hooked& operator=(const Hooked&) = delete;
  ~Hooked() { shim::set_hook(nullptr); }
};

/// Answers a `clGet...Info` call whose size parameter is at `at`.
inline int answer(const shim::Words& words, std::size_t at, const void* value, std::size_t bytes) {
  if (words[at + 1]) std::memcpy(std::bit_cast<void*>(words[at + 1]), value, bytes);
  if (words[at + 2]) *std::bit_cast<std::size_t*>(words[at + 2]) = bytes;
  return CL_SUCCESS;
}
template <class T>
int answer(const shim::Words& words, T value) {
  if constexpr (std::is_same_v<T, const char*>) {
    return answer(words, 2, value, std::strlen(value) + 1);
  } else {
    return answer(words, 2, &value, sizeof value);
  }
}

}  // namespace testing
