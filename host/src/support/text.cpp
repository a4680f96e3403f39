#include "support/text.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

namespace wavecl::detail {
namespace {

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing))));
  for (int i = trailing - 1; i >= 0; --i) out.push_back(static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F)));
}

std::string from_wide(std::string_view bytes, std::size_t unit, bool big_endian) {
  const auto at = [&](std::size_t position) {
    char32_t code = 0;
    for (std::size_t i = 0; i < unit; ++i) {
      code = code << 8 | static_cast<unsigned char>(bytes[position + (big_endian ? i : unit - 1 - i)]);
    }
    return code;
  };
  std::string out;
  for (std::size_t i = 0; i + unit <= bytes.size(); i += unit) {
    char32_t code = at(i);
    if (unit == 2 && code >> 10 == 0x36 && i + 4 <= bytes.size() && at(i + 2) >> 10 == 0x37) {
      i += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (at(i) & 0x3FF);
    }
    append_utf8(out, code > 0x10FFFF || code >> 11 == 0x1B ? 0xFFFD : code);
  }
  return out;
}

/// Keeps well-formed sequences, and reads every other byte as Latin-1.
std::string from_narrow(std::string_view bytes) {
  std::string out;
  out.reserve(bytes.size() + 1);
  for (std::size_t i = 0; i < bytes.size();) {
    const auto lead = static_cast<unsigned char>(bytes[i]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    const bool sequence =
        lead >= 0xC2 && lead <= 0xF4 && i + length <= bytes.size() &&
        std::ranges::all_of(bytes.substr(i + 1, length - 1), [](char c) { return (c & 0xC0) == 0x80; });
    if (sequence) {
      out += bytes.substr(i, length);
    } else {
      append_utf8(out, lead);
    }
    i += sequence ? length : 1;
  }
  return out;
}

std::string to_utf8(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return from_wide(bytes, 4, false);
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return from_wide(bytes, 4, true);
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() >= 4 && bytes[0] && !bytes[1] && !bytes[3])) {
    return from_wide(bytes, 2, false);
  }
  if (bytes.starts_with("\xFE\xFF") || (bytes.size() >= 2 && !bytes[0] && bytes[1])) return from_wide(bytes, 2, true);
  return from_narrow(bytes);
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n\f\v");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n\f\v") - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_char);
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_char) - text.begin()));
}

std::string grouped(std::size_t number) {
  return number < 1000 ? fmt::format("{}", number) : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string decode_text(std::string_view bytes) {
  std::string text = to_utf8(bytes);
  // A mark may repeat, or begin any line where files were joined. DOS editors end a file with Ctrl-Z.
  while (!text.empty() && (text.back() == '\x1A' || text.back() == '\0')) text.pop_back();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\xEF' && (kept == 0 || text[kept - 1] == '\n') && text.compare(i, 3, "\xEF\xBB\xBF") == 0) {
      i += 2;
    } else if (text[i] == '\r') {
      if (text.compare(i + 1, 1, "\n") != 0 && text.compare(i + 1, 2, "\r\n") != 0) text[kept++] = '\n';
    } else {
      text[kept++] = text[i];
    }
  }
  text.resize(kept);
  if (!text.empty() && text.back() != '\n') text += '\n';
  return text;
}

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace wavecl::detail
