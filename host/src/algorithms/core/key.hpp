#pragma once

#include <fmt/format.h>

#include <cstring>
#include <string_view>
#include <type_traits>

#include "algorithms/core/elements.hpp"

namespace wavecl::detail {

/// Bytes that are equal only if equal things were added, in the same order. Every call of an algorithm makes one, so a
/// short one needs no allocation.
class Key {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }
  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

 private:
  template <class T>
  requires std::is_scalar_v<T>
  void add_one(T value) { std::memcpy(extend(sizeof value), &value, sizeof value); }
  void add_one(std::string_view text) {
    add_one(static_cast<std::uint32_t>(text.size()));
    if (!text.empty()) std::memcpy(extend(text.size()), text.data(), text.size());
  }
  void add_one(const ElementType& element) {
    if (element.layout) return add('s', std::string_view(element.layout->key));
    is_opaque(element) ? add('o', element.type.size) : add(element.is_bool, element.type.scalar, element.type.width);
  }
  char* extend(std::size_t count) {
    bytes_.resize(bytes_.size() + count);
    return bytes_.end() - count;
  }

  fmt::basic_memory_buffer<char, 1024> bytes_;
};

}  // namespace wavecl::detail
