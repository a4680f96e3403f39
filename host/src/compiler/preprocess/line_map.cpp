#include "compiler/preprocess/line_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view mark_prefix = "//@ ";

std::string unescape(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (code == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, code, 16);
      i += 2;
    }
    result += static_cast<char>(code);
  }
  return result;
}

struct Diagnostic {
  std::string_view severity;
  std::string_view file;
  std::size_t line = 0;
  std::size_t column = 0;
  std::string_view message;
};

/// Reads clang's `file:2:35: error: text`, and PoCL's `error: file:2:35 <Spelling=...>: text`.
std::optional<Diagnostic> parse_diagnostic(std::string_view text) {
  Diagnostic result;
  const auto take_severity = [&] {
    for (std::string_view severity : {"error: ", "fatal error: ", "warning: ", "note: "}) {
      if (!text.starts_with(severity)) continue;
      result.severity = severity;
      text.remove_prefix(severity.size());
    }
  };
  take_severity();
  for (std::size_t colon = 0; (colon = text.find(':', colon + 1)) != std::string_view::npos;) {
    const char* end = text.data() + text.size();
    const auto line = std::from_chars(text.data() + colon + 1, end, result.line);
    if (line.ec != std::errc{} || line.ptr == end || *line.ptr != ':') continue;
    const auto column = std::from_chars(line.ptr + 1, end, result.column);
    if (column.ec != std::errc{}) continue;
    result.file = text.substr(0, colon);
    text = {column.ptr, end};
    const std::size_t start = text.find(text.starts_with(" <") ? ">: " : ": ");
    if (start == std::string_view::npos) return std::nullopt;
    text = trim(text.substr(start + 2));
    take_severity();
    result.message = text;
    return result;
  }
  return std::nullopt;
}

std::string excerpt(std::string_view line, std::size_t number, std::size_t column) {
  constexpr std::size_t longest = 240;
  line = line.substr(0, longest);
  std::string lead(line.substr(0, column > 0 ? column - 1 : 0));
  std::ranges::replace_if(
      lead, [](char c) { return c != '\t'; }, ' ');
  return fmt::format("{:>5} | {}\n      | {}^\n", number, line, lead);
}

}  // namespace

std::string line_mark(std::size_t line, std::string_view file) {
  std::string mark = fmt::format("{}{} ", mark_prefix, line);
  for (const char c : file) {
    const auto code = static_cast<unsigned char>(c);
    mark += code < ' ' || code > '~' || c == '%' || c == '\\' || c == '?' ? fmt::format("%{:02x}", code)
                                                                          : std::string(1, c);
  }
  return mark + '\n';
}

std::string silencing_comments(const std::map<std::string, std::string>& files) {
  std::string comments;
  for (const auto& [name, text] : files) {
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (const std::size_t at = line.find(silencing_comment); at != std::string_view::npos)
        comments += fmt::format("\n{}// {} //\n", line_mark(number, name), line.substr(at));
    }
  }
  return comments;
}

LineMap::LineMap(std::string_view flat_text) {
  std::size_t number = 0;
  Location current;
  for (std::string_view line : split(flat_text, '\n')) {
    ++number;
    if (!line.starts_with(mark_prefix)) continue;
    line.remove_prefix(mark_prefix.size());
    const std::size_t space = line.find(' ');
    const auto first = parse_number<std::size_t>(line.substr(0, space));
    if (!first || space == std::string_view::npos) continue;
    current.line = *first;
    if (space + 1 < line.size()) current.file = unescape(line.substr(space + 1));
    marks_[number + 1] = current;
  }
}

Location LineMap::locate(std::size_t flat_line) const {
  auto mark = marks_.upper_bound(flat_line);
  if (mark == marks_.begin()) return {"", flat_line};
  --mark;
  return {mark->second.file, mark->second.line + flat_line - mark->first};
}

std::string format_diagnostic(const Location& where, std::size_t column, std::string_view message,
                              const std::vector<std::string_view>& lines) {
  return fmt::format("{}:{}:{}: {}\n{}", where.file, where.line, column, message,
                     where.line - 1 < lines.size() ? excerpt(lines[where.line - 1], where.line, column) : "");
}

std::string translate_log(std::string_view log, const LineMap& map, const std::map<std::string, std::string>& files) {
  std::map<std::string, std::vector<std::string_view>> lines_of;
  const std::vector<std::string_view> lines = split(log, '\n');
  std::string result;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto diagnostic = parse_diagnostic(lines[i]);
    if (!diagnostic || diagnostic->file.ends_with(".h")) {
      // NVIDIA says these of every kernel.
      const bool noise = lines[i].starts_with("ptxas info") || contains(lines[i], "bytes stack frame") ||
                         contains(lines[i], "overriding noinline attribute");
      if (!trim(lines[i]).empty() && !noise) result += fmt::format("{}\n", lines[i]);
      continue;
    }
    // The compiler's own excerpt shows the preprocessed text.
    if (i + 2 < lines.size() && contains(lines[i + 2], "^") && !parse_diagnostic(lines[i + 1])) i += 2;
    const Location where = map.locate(diagnostic->line);
    auto& source = lines_of[where.file];
    if (const auto file = files.find(where.file); source.empty() && file != files.end())
      source = split(file->second, '\n');
    result += format_diagnostic(where, diagnostic->column,
                                std::string(diagnostic->severity).append(diagnostic->message), source);
  }
  return result;
}

}  // namespace wavecl::detail
