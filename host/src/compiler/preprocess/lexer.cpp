#include "compiler/preprocess/lexer.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";

std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && is_word_char(text[length]) &&
         !(text[length] == no_break_space[0] && text.substr(length).starts_with(no_break_space))) {
    ++length;
  }
  return length;
}

std::size_t number_length(std::string_view text) {
  std::size_t length = 1;
  while (true) {
    length += name_length(text.substr(length));
    if (length == text.size()) return length;
    const bool exponent = (text[length] == '+' || text[length] == '-') && contains("eEpP", text.substr(length - 1, 1));
    if (text[length] != '.' && !exponent) return length;
    ++length;
  }
}

/// A quote that is not closed takes the rest of its line, as in `#error don't`.
std::pair<std::size_t, Token::Kind> quoted_length(std::string_view text) {
  std::size_t length = 1;
  for (; length < text.size() && text[length] != '\n'; ++length) {
    if (text[length] == text[0]) return {length + 1, Token::Kind::quoted};
    if (text[length] == '\\' && length + 1 < text.size() && text[length + 1] != '\n') ++length;
  }
  return {length, Token::Kind::stray};
}

std::size_t mark_length(std::string_view text) {
  const char first = text[0];
  const char second = text.size() > 1 ? text[1] : '\0';
  const char third = text.size() > 2 ? text[2] : '\0';
  switch (first) {
    case '.': return second == '.' && third == '.' ? 3 : 1;
    case '<':
    case '>': return second == first ? (third == '=' ? 3 : 2) : second == '=' ? 2 : 1;
    case '-': return second == '-' || second == '=' || second == '>' ? 2 : 1;
    case '+':
    case '&':
    case '|': return second == first || second == '=' ? 2 : 1;
    case '#': return second == '#' ? 2 : 1;
    case '*':
    case '/':
    case '%':
    case '^':
    case '!':
    case '=': return second == '=' ? 2 : 1;
    default: return contains("()[]{},;:?~", {&first, 1}) ? 1 : 0;
  }
}

using Digraph = std::pair<std::string_view, std::string_view>;

const Digraph* digraph_at(std::string_view text) {
  static constexpr std::array<Digraph, 6> digraphs{
      {{"%:%:", "##"}, {"%:", "#"}, {"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"}}};
  if (text[0] != '%' && text[0] != '<' && text[0] != ':') return nullptr;
  const auto* found =
      std::ranges::find_if(digraphs, [&](const Digraph& known) { return text.starts_with(known.first); });
  return found == digraphs.end() ? nullptr : found;
}

}  // namespace

Token Token::respelled(std::string_view spelling, Kind new_kind) const {
  Token token = *this;
  token.start = spelling.data();
  token.size = static_cast<std::uint32_t>(spelling.size());
  token.kind = new_kind;
  token.inert = token.scanned = false;
  return token;
}

JoinedText::JoinedText(std::string_view decoded) {
  text.reserve(decoded.size());
  for (std::size_t i = 0; i < decoded.size(); ++i) {
    char c = decoded[i];
    if (c == '?' && i + 2 < decoded.size() && decoded[i + 1] == '?') {
      const std::size_t trigraph = std::string_view("=(/)'<!>-").find(decoded[i + 2]);
      if (trigraph != std::string_view::npos) {
        c = "#[\\]^{|}~"[trigraph];
        i += 2;
      }
    }
    // Compilers allow blanks between the backslash and the line end.
    const std::size_t next = c == '\\' ? decoded.find_first_not_of(" \t", i + 1) : std::string_view::npos;
    if (next != std::string_view::npos && decoded[next] == '\n') {
      joints.push_back(static_cast<std::uint32_t>(text.size()));
      i = next;
    } else {
      text += c;
    }
  }
}

Lexer::Lexer(const JoinedText& source, std::uint32_t file)
    : text_(source.text), joint_(source.joints.data()), last_joint_(joint_ + source.joints.size()) {
  next_.file = file;
  next_.line = 1;
  next_.first = true;
  scan();
}

Lexer::Lexer(std::string_view text) : text_(text) { scan(); }

Token Lexer::take() {
  const Token token = next_;
  next_.first = next_.spaced = false;
  scan();
  return token;
}

Tokens Lexer::take_line() {
  Tokens line;
  while (next_ && !next_.first) line.push_back(take());
  return line;
}

void Lexer::pass_joints() {
  for (; joint_ != last_joint_ && *joint_ <= position_; ++joint_) {
    ++next_.line;
    line_start_ = std::max<std::size_t>(line_start_, *joint_);
  }
}

void Lexer::skip_space() {
  for (; position_ < text_.size(); next_.spaced = true) {
    const std::string_view rest = text_.substr(position_);
    const char c = rest[0];
    if (c == ' ' || c == '\t' || c == '\f' || c == '\v') {
      ++position_;
    } else if (c == '\n') {
      line_start_ = ++position_;
      ++next_.line;
      next_.first = true;
    } else if (c == '/' && rest.starts_with("//")) {
      position_ += std::min(rest.find('\n'), rest.size());
    } else if (c == '/' && rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) return;
      const std::string_view comment = rest.substr(0, end);
      next_.line += static_cast<std::uint32_t>(std::ranges::count(comment, '\n'));
      if (contains(comment, "\n")) line_start_ = position_ + comment.rfind('\n') + 1;
      position_ += end + 2;
    } else if (c == no_break_space[0] && rest.starts_with(no_break_space)) {
      position_ += no_break_space.size();
    } else {
      return;
    }
  }
}

void Lexer::scan() {
  skip_space();
  pass_joints();
  const std::string_view rest = text_.substr(position_);
  next_.column = static_cast<std::uint16_t>(std::min<std::size_t>(position_ - line_start_, UINT16_MAX));
  const auto found = [&](std::size_t length, Token::Kind kind) {
    next_.start = rest.data();
    next_.size = static_cast<std::uint32_t>(length);
    next_.kind = kind;
    position_ += length;
  };
  if (rest.empty()) return found(0, Token::Kind::end);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1])))
    return found(number_length(rest), Token::Kind::number);
  if (is_word_char(rest[0])) return found(name_length(rest), Token::Kind::name);
  if (rest[0] == '"' || rest[0] == '\'') return std::apply(found, quoted_length(rest));
  if (rest.starts_with("/*")) {
    found(2, Token::Kind::stray);
    position_ = text_.size();
  } else if (const Digraph* digraph = digraph_at(rest)) {
    position_ += digraph->first.size();
    next_ = next_.respelled(digraph->second, Token::Kind::mark);
  } else {
    const std::size_t length = mark_length(rest);
    found(std::max<std::size_t>(length, 1), length != 0 ? Token::Kind::mark : Token::Kind::stray);
  }
}

Tokens lex(std::string_view text) {
  Tokens tokens;
  for (Lexer lexer(text); lexer.peek();) tokens.push_back(lexer.take());
  return tokens;
}

std::string spell_tokens(const Token* begin, const Token* end) {
  std::string text;
  for (const Token* token = begin; token != end; ++token)
    text.append(token != begin && token->spaced ? " " : "").append(token->text());
  return text;
}

}  // namespace wavecl::detail
