#include "program/lines.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// The length of a backslash, any blanks and a line feed at the start of `text`, or zero.
std::size_t splice_length(std::string_view text) {
  if (text[0] != '\\') return 0;
  const std::size_t end = text.find_first_not_of(" \t", 1);
  return end != std::string_view::npos && text[end] == '\n' ? end + 1 : 0;
}

void find_directive(Line& line) {
  const std::size_t first = line.code.find_first_not_of(" \t\f\v\\\n");
  if (first == std::string::npos || line.code[first] != '#') return;
  std::string joined;
  for (std::size_t i = first + 1; i < line.code.size(); ++i) {
    if (line.code.compare(i, 2, "\\\n") == 0) {
      ++i;
    } else {
      joined += line.code[i];
    }
  }
  const std::string_view rest = trim(joined);
  line.directive = first_word(rest);
  line.operand = trim(rest.substr(line.directive.size()));
  if (line.directive.empty()) line.directive = "#";
}

}  // namespace

std::string_view first_word(std::string_view text) {
  return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_char) - text.begin()));
}

std::vector<Line> split_lines(std::string_view text) {
  enum class In { code, line_comment, block_comment, quotes };
  std::vector<Line> lines;
  Line line;
  In state = In::code;
  char quote = 0;
  const auto end_line = [&] {
    const std::size_t next = line.number + line.length;
    line.code.erase(line.code.find_last_not_of(" \t") + 1);
    find_directive(line);
    lines.push_back(std::exchange(line, {}));
    line.number = next;
    state = In::code;
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view pair = text.substr(i, 2);
    if (const std::size_t splice = splice_length(text.substr(i)); splice || (c == '\n' && state == In::block_comment)) {
      line.code += "\\\n";
      ++line.length;
      i += splice ? splice - 1 : 0;
    } else if (c == '\n') {
      end_line();
    } else if (state == In::block_comment) {
      line.code += ' ';
      if (pair != "*/") continue;
      line.code += ' ';
      state = In::code;
      ++i;
    } else if (state == In::quotes) {
      line.code += c;
      if (c == quote) state = In::code;
      if (c == '\\' && pair.size() == 2 && splice_length(text.substr(i + 1)) == 0) line.code += text[++i];
    } else if (state == In::code && (pair == "//" || pair == "/*")) {
      state = pair == "//" ? In::line_comment : In::block_comment;
      line.code += "  ";
      ++i;
    } else if (state == In::code && pair == "\xC2\xA0") {
      line.code += "  ";  // A no-break space, as in code copied from a web page.
      ++i;
    } else if (state == In::code) {
      line.code += c;
      quote = c;
      if (c == '"' || c == '\'') state = In::quotes;
    }
  }
  if (state == In::block_comment) {
    line.code = "#error a comment that begins here never ends";
    line.length = 1;
  }
  if (!line.code.empty()) end_line();
  return lines;
}

}  // namespace wavecl::detail
