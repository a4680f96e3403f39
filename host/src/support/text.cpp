#include "support/text.hpp"

#include <fmt/core.h>
#include <iconv.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <memory>

#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

struct Encoding {
  const char* name;
  std::size_t unit;
};

/// A mark tells, or else the zeros around the first character.
Encoding encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return {"UTF-32", 4};
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() >= 4 && bytes[0] && !bytes[1] && !bytes[3]))
    return {"UTF-16LE", 2};
  if (bytes.starts_with("\xFE\xFF") || (bytes.size() >= 2 && !bytes[0] && bytes[1])) return {"UTF-16BE", 2};
  return {"UTF-8", 1};
}

/// A byte that is not UTF-8 is read as Latin-1, and a wider unit that is no character as the replacement character.
std::string to_utf8(std::string_view bytes, Encoding from) {
  const iconv_t opened = iconv_open("UTF-8", from.name);
  if (std::bit_cast<std::intptr_t>(opened) == -1)
    throw Error(fmt::format("The C library cannot convert text from {}. Save the file as UTF-8.", from.name));
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  std::array<char, 16384> piece;
  char* in = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size(); left >= from.unit;) {
    char* out = piece.data();
    std::size_t room = piece.size();
    const bool is_stuck = iconv(opened, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(piece.data(), out);
    if (!is_stuck || left < from.unit) continue;
    const auto byte = static_cast<unsigned char>(*in);
    text += from.unit > 1 ? "\uFFFD" : std::string{static_cast<char>(0xC0 | byte >> 6), static_cast<char>(byte & 0xBF)};
    in += from.unit;
    left -= from.unit;
  }
  return text;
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
  std::string text = to_utf8(bytes, encoding_of(bytes));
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

Fingerprint fingerprint_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::string digest(std::string_view bytes) {
  const auto [high, low] = fingerprint_of(bytes);
  return fmt::format("{:016x}{:016x}", high, low);
}

}  // namespace wavecl::detail
