#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string lower(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word_char(char c) {
  return is_digit(c) || c == '_' || c == '$' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         static_cast<unsigned char>(c) >= 0x80;
}
bool is_identifier(std::string_view text);
/// The letters, digits and underscores at the start of `text`.
std::string_view first_word(std::string_view text);

/// The whole text as a number, in any locale.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// 65536 as "65,536".
std::string grouped(std::size_t number);

/// A text file as people save it (UTF-8, UTF-16 or UTF-32, with or without a mark; Latin-1; any line ends), as UTF-8
/// with a line feed after every line.
std::string decode_text(std::string_view bytes);

/// 128 bits of xxHash.
using Fingerprint = std::array<std::uint64_t, 2>;
Fingerprint fingerprint_of(std::string_view bytes);
/// The same in hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace wavecl::detail
