#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <wavecl/error.hpp>

#include "compiler/preprocess/source.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

template <class T>
std::string float_literal(T value, std::string_view suffix) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "(-INFINITY)" : "INFINITY";
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  text += suffix;
  return std::signbit(value) ? "(" + text + ")" : text;
}

/// The length of the character literal that `text` starts with, or zero.
std::size_t character_length(std::string_view text) {
  const std::size_t end = text.find('\'', text.starts_with("'\\") ? 3 : 2);
  const bool is_character =
      text[0] == '\'' && end != std::string_view::npos && (end == 2 || (text[1] == '\\' && end <= 5));
  return is_character ? end + 1 : 0;
}

/// Splits at spaces outside quotes, as a shell would. A character literal in a define keeps its quotes.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool in_define = words.back().starts_with("-D") || (words.size() > 1 && words[words.size() - 2] == "-D");
    if (const std::size_t length =
            !quote && in_define && contains(words.back(), "=") ? character_length(text.substr(i)) : 0) {
      words.back() += text.substr(i, length);
      i += length - 1;
    } else if (c == '\\' && i + 1 < text.size() && (text[i + 1] == '"' || text[i + 1] == ' ')) {
      words.back() += text[++i];
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else if (!quote && trim(text.substr(i, 1)).empty()) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote) throw BuildError(fmt::format("The compiler options `{}` have an unclosed quote. Close it.", text));
  std::erase(words, "");
  return words;
}

void add_define(std::vector<Define>& defines, const Define& define) {
  const std::string_view name = split(define.name, '(')[0];
  if (!is_identifier(name) || contains(define.name, "\n")) {
    throw BuildError(fmt::format("'{}' cannot be the name of a define. Use letters, digits and '_'.", define.name));
  }
  std::erase_if(defines, [&](const Define& other) { return other.name == define.name; });
  defines.push_back(define);
}

}  // namespace

std::string literal(std::int64_t value) {
  if (value == INT64_MIN) return "(-9223372036854775807L - 1)";
  if (value == INT32_MIN) return "(-2147483647 - 1)";
  return value < 0 ? fmt::format("({})", value) : fmt::format("{}", value);
}
std::string literal(std::uint64_t value) { return fmt::format("{}{}", value, value > INT64_MAX ? "UL" : ""); }
std::string literal(float value) { return float_literal(value, "f"); }
std::string literal(double value) { return float_literal(value, ""); }

BuildOptions normalise_options(const BuildOptions& options) {
  BuildOptions result{.include_dirs = options.include_dirs};
  const std::vector<std::string> words = split_words(options.options);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string flag = words[i].substr(0, 2);
    if (flag != "-D" && flag != "-I") {
      result.options += (result.options.empty() ? "" : " ") + words[i];
      continue;
    }
    if (words[i].size() == 2 && i + 1 == words.size()) {
      throw BuildError(fmt::format("The compiler option {} has no value. Add one, or remove it.", flag));
    }
    const std::string value = words[i].size() > 2 ? words[i].substr(2) : words[++i];
    const std::size_t equals = value.find('=');
    if (flag == "-I") {
      result.include_dirs.emplace_back(value);
    } else {
      add_define(result.defines,
                 {value.substr(0, equals), equals == std::string::npos ? "1" : value.substr(equals + 1)});
    }
  }
  for (const Define& define : options.defines) add_define(result.defines, define);
  return result;
}

std::map<std::string, std::int64_t> integer_defines(const BuildOptions& options) {
  std::map<std::string, std::int64_t> integers;
  for (const Define& define : normalise_options(options).defines) {
    const std::string_view text = define.value;
    const auto value = parse_number<std::int64_t>(
        text.starts_with('(') && text.ends_with(')') ? text.substr(1, text.size() - 2) : text);
    if (value) integers[define.name] = *value;
  }
  return integers;
}

}  // namespace wavecl::detail
