#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

#include "algorithms/core/elements.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

/// Gives a fingerprint that is equal only if equal things were added, in the same order. It never allocates.
class Key {
 public:
  Key() {}
  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }
  Fingerprint fingerprint() const { return fingerprint_of({reinterpret_cast<const char*>(words_.data()), 8 * count_}); }
  /// Whether it has had more than a few lines of text.
  bool is_long() const { return text_bytes_ > 4096; }

 private:
  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void add_one(T value) {
    if (count_ == words_.size()) fold();
    words_[count_++] = static_cast<std::uint64_t>(value);
  }
  void add_one(const Fingerprint& fingerprint) { add(fingerprint[0], fingerprint[1]); }
  void add_one(std::string_view text) {
    text_bytes_ += text.size();
    if (text.size() >= 8) return add(UINT64_MAX, fingerprint_of(text));
    std::uint64_t word = text.size();
    for (const char c : text) word = word << 8 | static_cast<unsigned char>(c);
    add_one(word);
  }
  void add_one(const ElementType& element) {
    const Type& type = element.type;
    if (element.layout) return add(0, element.layout->key);
    if (is_opaque(element)) return add(1, type.size);
    add_one(type.width << 16 | static_cast<int>(type.scalar) << 8 | static_cast<int>(element.is_bool));
  }
  void fold() {
    const Fingerprint so_far = fingerprint();
    count_ = 0;
    add_one(so_far);
  }

  std::array<std::uint64_t, 64> words_;
  std::size_t count_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace wavecl::detail
