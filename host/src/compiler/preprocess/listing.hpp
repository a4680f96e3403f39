#pragma once

#include <string>
#include <vector>

#include "compiler/preprocess/lexer.hpp"

namespace wavecl::detail {

/// Writes tokens as text for a compiler. Each stands on its own line and, where there is room, in its own column,
/// under the marks of line_map.hpp. So the compiler's messages can be put in terms of the caller's files.
class Listing {
 public:
  /// `files` has the name for each `Token::file`.
  explicit Listing(const std::vector<std::string>& files) : files_(files) {}

  void add(const Token& token);
  /// Adds a token to the current line wherever it came from, as a directive needs.
  void append(const Token& token);
  /// Starts the line that `place` is on, even if that is the current one.
  void start_line(const Token& place);
  /// Goes on with text that belongs at `place`: after a space if that is on the current line, and otherwise on its own,
  /// `indent` columns in. Without a place it always gets a new line.
  void move_to(const Token* place, std::size_t indent);
  /// Adds such text, with no space in front.
  void write(std::string_view text);
  /// Adds a line of WaveCL's own.
  void insert_line(std::string_view text);

  std::string finish();

 private:
  void end_line();

  const std::vector<std::string>& files_;
  std::string text_;
  std::size_t line_start_ = 0;
  std::uint32_t file_ = UINT32_MAX;
  std::uint32_t line_ = 0;
  bool is_own_line_ = false;
  const char* last_end_ = nullptr;
};

}  // namespace wavecl::detail
