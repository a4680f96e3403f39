#include "algorithms/core/namespace.hpp"

#include <algorithm>

#include "program/preprocess/lexer.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

bool is_any(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, token.text()) != texts.end();
}
int nesting_of(const Token& token) {
  return is_any(token, {"(", "[", "{"}) ? 1 : is_any(token, {")", "]", "}"}) ? -1 : 0;
}

/// Before the first and after the last there is an empty one.
const Token& token_at(const Tokens& tokens, std::size_t index) {
  static const Token none;
  return index < tokens.size() ? tokens[index] : none;
}

/// Whether the brace at `index` opens one of these kinds of type, with or without a tag.
bool opens(const Tokens& tokens, std::size_t index, std::initializer_list<std::string_view> kinds) {
  return tokens[index] == "{" &&
         (is_any(token_at(tokens, index - 1), kinds) || is_any(token_at(tokens, index - 2), kinds));
}

bool has_body(const Tokens& tokens, std::size_t name) {
  std::size_t end = name + 1;
  for (int depth = 0; end < tokens.size() && (depth += nesting_of(tokens[end])) > 0;) ++end;
  return token_at(tokens, end + 1) == "{";
}

/// The functions, variables, types and enumerators that code without directives defines. An overloadable function
/// keeps its name, which it may share with a built-in one.
std::vector<std::string_view> file_scope_names(const Tokens& tokens) {
  std::vector<std::string_view> names;
  int depth = 0;
  bool in_enum = false;
  bool in_initialiser = false;
  bool overloadable = false;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const Token& token = tokens[k];
    const Token& previous = token_at(tokens, k - 1);
    const Token& next = token_at(tokens, k + 1);
    if (depth == 0) in_enum = opens(tokens, k, {"enum"});
    depth += nesting_of(token);
    if (depth == 0 && is_any(token, {"=", ",", ";"})) in_initialiser = token == "=";
    overloadable = token == "overloadable" || (overloadable && !(depth == 0 && is_any(token, {";", "}"})));
    if (token.kind != Token::Kind::name || is_reserved_word(token.text())) continue;
    if (depth == 1 && in_enum && is_any(previous, {"{", ","})) names.push_back(token.text());
    if (depth != 0 || in_initialiser) continue;
    const bool has_type = previous.kind == Token::Kind::name || is_any(previous, {"*", ")"});
    if (next == "(" ? has_type && !overloadable && has_body(tokens, k)
                    : is_any(next, {"=", ";", "[", ",", "{"}) && (has_type || is_any(previous, {"}", ","}))) {
      names.push_back(token.text());
    }
  }
  return names;
}

Tokens next_line(Lexer& lexer) {
  const Token first = lexer.take();
  Tokens line = lexer.take_line();
  line.insert(line.begin(), first);
  return line;
}

bool is_directive(const Tokens& line, std::string_view name) { return line[0] == "#" && token_at(line, 1) == name; }

}  // namespace

Namespace::Namespace(const Formula& formula, std::string prefix) : prefix_(std::move(prefix)) {
  read(formula.expression, false);
  for (const Binding& binding : formula.bindings) {
    if (binding.kind == Binding::Kind::code) read(binding.bytes, true);
  }
}

void Namespace::read(std::string_view text, bool is_code) {
  const JoinedText joined(decode_text(text));
  Tokens tokens;
  for (Lexer lexer(joined, 0); lexer.peek();) {
    const Tokens line = next_line(lexer);
    for (const Token& token : line) words_.emplace(token.text());
    if (is_directive(line, "define")) macros_.emplace(token_at(line, 2).text());
    has_includes_ = has_includes_ || is_directive(line, "include");
    if (line[0] != "#") tokens.insert(tokens.end(), line.begin(), line.end());
  }
  if (!is_code) return;
  for (const std::string_view name : file_scope_names(tokens)) names_.emplace(name);
  int depth = 0;
  for (const Token& token : tokens) depth += token == "/*" ? 1 : nesting_of(token);
  is_closed_ = is_closed_ && depth == 0;
}

std::string Namespace::rewrite(std::string_view text) const {
  const JoinedText joined(decode_text(text));
  Tokens tokens;
  for (Lexer lexer(joined, 0); lexer.peek();) {
    const Tokens line = next_line(lexer);
    if (!is_directive(line, "include")) tokens.insert(tokens.end(), line.begin(), line.end());
  }
  std::string renamed;
  std::size_t copied = 0;
  std::vector<bool> in_struct{false};
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    if (nesting_of(tokens[k]) > 0) in_struct.push_back(opens(tokens, k, {"struct", "union"}));
    if (nesting_of(tokens[k]) < 0 && in_struct.size() > 1) in_struct.pop_back();
    const bool is_member = is_any(token_at(tokens, k - 1), {".", "->"}) ||
                           (in_struct.back() && is_any(token_at(tokens, k + 1), {";", ",", "[", ":"}));
    if (is_member || !names_.contains(tokens[k].text()) || macros_.contains(tokens[k].text())) continue;
    const auto position = static_cast<std::size_t>(tokens[k].start - joined.text.data());
    renamed.append(joined.text, copied, position - copied).append(prefix_);
    copied = position;
  }
  return renamed.append(joined.text, copied);
}

}  // namespace wavecl::detail
