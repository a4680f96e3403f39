#include "memory/wraps.hpp"

#include <algorithm>
#include <bit>

namespace wavecl::detail {

void Wraps::add(Storage& storage) {
  const std::uintptr_t begin = storage.address();
  for (const auto& [width, by_address] : by_width_) {
    const auto last = by_address.lower_bound(begin + storage.bytes);
    for (auto entry = by_address.lower_bound(begin - std::min(begin, std::uintptr_t{1} << width)); entry != last;
         ++entry) {
      Storage& other = *entry->second;
      if (other.address() + other.bytes <= begin) continue;
      storage.aliases.push_back(&other);
      other.aliases.push_back(&storage);
    }
  }
  by_width_[static_cast<int>(std::bit_width(storage.bytes))].emplace(begin, &storage);
}

void Wraps::remove(Storage& storage) {
  for (Storage* alias : storage.aliases) std::erase(alias->aliases, &storage);
  auto& by_address = by_width_[static_cast<int>(std::bit_width(storage.bytes))];
  const auto [first, last] = by_address.equal_range(storage.address());
  const auto own = std::find_if(first, last, [&](const auto& entry) { return entry.second == &storage; });
  if (own != last) by_address.erase(own);
}

}  // namespace wavecl::detail
