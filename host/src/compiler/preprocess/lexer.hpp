#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

/// A preprocessing token of C99, with the place in the caller's files where it, or the macro that made it, stands.
struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,
    number,
    quoted,     ///< A string or a character.
    mark,       ///< Punctuation.
    stray,      ///< Anything else, such as a quote that is not closed.
    directive,  ///< A whole line that the compiler must see, such as a pragma.
  };

  const char* start = "";
  std::uint32_t size = 0;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint16_t column = 0;
  Kind kind = Kind::end;
  bool spaced : 1 = false;   ///< White space comes before it.
  bool first : 1 = false;    ///< It begins a line.
  bool inert : 1 = false;    ///< A macro's name met inside its own expansion, which never expands.
  bool scanned : 1 = false;  ///< It would have been replaced by now if it named a macro.

  std::string_view text() const { return {start, size}; }
  bool operator==(std::string_view other) const { return text() == other; }
  explicit operator bool() const { return kind != Kind::end; }
  /// A token at the same place with other text, which must outlive it.
  Token respelled(std::string_view spelling, Kind new_kind) const;
};

using Tokens = std::vector<Token>;

/// Text with its trigraphs replaced, and the lines that end in a backslash joined.
struct JoinedText {
  /// `decoded` has line feeds alone.
  explicit JoinedText(std::string_view decoded);

  std::string text;
  std::vector<std::uint32_t> joints;  ///< The positions in `text` at which a line end was taken out.
};

/// Cuts text into tokens. Comments and no-break spaces are white space, and digraphs get their usual spelling.
class Lexer {
 public:
  /// The tokens point into `source`.
  Lexer(const JoinedText& source, std::uint32_t file);
  explicit Lexer(std::string_view text);

  /// A comment that never ends comes as the stray token `/*`.
  const Token& peek() const { return next_; }
  Token take();
  /// The tokens up to the end of the line.
  Tokens take_line();

 private:
  void skip_space();
  void pass_joints();
  void scan();

  std::string_view text_;
  const std::uint32_t* joint_ = nullptr;
  const std::uint32_t* last_joint_ = nullptr;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
  Token next_;
};

/// All the tokens of a text, which they point into.
Tokens lex(std::string_view text);

/// The tokens as text, with one space where they had any.
std::string spell_tokens(const Token* begin, const Token* end);
inline std::string spell_tokens(const Tokens& tokens) {
  return spell_tokens(tokens.data(), tokens.data() + tokens.size());
}

}  // namespace wavecl::detail
