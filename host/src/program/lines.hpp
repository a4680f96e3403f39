#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

/// A logical line: physical lines joined by backslashes or by a block comment.
struct Line {
  std::string code;        ///< Comments are blanked; every token keeps its line and column.
  std::size_t number = 1;  ///< Of the first physical line.
  std::size_t length = 1;  ///< In physical lines.
  std::string directive;   ///< Such as "include"; empty for code.
  std::string operand;     ///< What follows the directive, joined and trimmed.
};

/// `text` has line feeds alone. A comment that never ends becomes an `#error`.
std::vector<Line> split_lines(std::string_view text);

/// The identifier at the start of `text`.
std::string_view first_word(std::string_view text);

}  // namespace wavecl::detail
