#pragma once

#include <cstdint>
#include <map>

#include "memory/storage.hpp"

namespace wavecl::detail {

/// A context's storages that wrap the caller's memory. It tells each of those that overlap it, its `aliases`. Its
/// members are called under the engine's lock.
class Wraps {
 public:
  void add(Storage& storage);
  void remove(Storage& storage);

 private:
  /// By the bit width of their size, and then by address. So a search need not look far back among small ones.
  std::map<int, std::multimap<std::uintptr_t, Storage*>> by_width_;
};

}  // namespace wavecl::detail
