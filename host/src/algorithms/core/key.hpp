#pragma once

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
    if (count_ + 3 * sizeof...(parts) > words_.size()) fold();
    (add_one(parts), ...);
  }
  Fingerprint fingerprint() const { return fingerprint_of({reinterpret_cast<const char*>(words_.data()), 8 * count_}); }
  /// Whether it has had more than a few lines of text.
  bool is_long() const { return text_bytes_ > 4096; }

 private:
  // Each of these adds at most three words.
  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void add_one(T value) { words_[count_++] = static_cast<std::uint64_t>(value); }
  /// For what lasts as long as the process.
  void add_one(const void* address) { add_one(reinterpret_cast<std::uintptr_t>(address)); }
  void add_one(const Fingerprint& fingerprint) {
    add_one(fingerprint[0]);
    add_one(fingerprint[1]);
  }
  void add_one(std::string_view text) {
    text_bytes_ += text.size();
    std::uint64_t word = text.size();
    if (text.size() >= 8) {
      add_one(word);
      return add_one(fingerprint_of(text));
    }
    for (const char c : text) word = word << 8 | static_cast<unsigned char>(c);
    add_one(~word);
  }
  void add_one(const ElementType& element) {
    const Type& type = element.type;
    // No address is odd.
    if (element.layout) return add_one(static_cast<const void*>(element.layout));
    if (is_opaque(element)) return add_one(type.size << 2 | 3);
    add_one(type.width << 16 | static_cast<int>(type.scalar) << 8 | static_cast<int>(element.is_bool) << 2 | 1);
  }
  void fold() {
    const Fingerprint so_far = fingerprint();
    count_ = 0;
    add_one(so_far);
  }

  std::array<std::uint64_t, 96> words_;
  std::size_t count_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace wavecl::detail
