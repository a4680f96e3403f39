#include "algorithms/core/namespace.hpp"

#include <algorithm>

#include "compiler/parse/parse.hpp"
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

Tokens next_line(Lexer& lexer) {
  const Token first = lexer.take();
  Tokens line = lexer.take_line();
  line.insert(line.begin(), first);
  return line;
}

bool is_directive(const Tokens& line, std::string_view name) { return line[0] == "#" && token_at(line, 1) == name; }

/// Code without its directives. Its macros stay as they are, and it may use types that it does not declare.
class Fragment {
 public:
  explicit Fragment(const JoinedText& text) {
    for (Lexer lexer(text, 0); lexer.peek();) {
      const Tokens line = next_line(lexer);
      if (line[0] != "#") code_.tokens.insert(code_.tokens.end(), line.begin(), line.end());
    }
    tree_ = parse_tree(code_, {.is_fragment = true});
  }

  /// The functions, variables, types and enumerators that it defines. An overloadable function keeps its name, which it
  /// may share with a built-in one.
  std::vector<std::string_view> own_names() const {
    std::vector<std::string_view> names;
    for (const std::size_t name : tree_->own_names) names.push_back(code_.tokens[name].text());
    for (const Function& function : tree_->functions) {
      const Definition& at = *function.source;
      const auto header = std::span(code_.tokens).subspan(at.whole.begin, at.body.begin - at.whole.begin);
      if (std::ranges::none_of(header, [](const Token& token) { return token == "overloadable"; }))
        names.push_back(function.name);
    }
    return names;
  }
  /// Where the members of its structs are declared.
  std::set<const char*> members() const {
    std::set<const char*> places;
    for (const std::size_t name : tree_->member_names) places.insert(code_.tokens[name].start);
    return places;
  }
  bool is_closed() const {
    int depth = 0;
    for (const Token& token : code_.tokens) depth += token == "/*" ? 1 : nesting_of(token);
    return depth == 0;
  }

 private:
  Preprocessed code_;
  std::unique_ptr<Tree> tree_;
};

}  // namespace

Namespace::Namespace(const FormulaShape& formula, std::string prefix) : prefix_(std::move(prefix)) {
  read(formula.expression, false);
  for (const FormulaShape::Name& binding : formula.names) {
    if (binding.kind == Binding::Kind::code) read(binding.text, true);
  }
}

void Namespace::read(std::string_view text, bool is_code) {
  const JoinedText joined(decode_text(text));
  for (Lexer lexer(joined, 0); lexer.peek();) {
    const Tokens line = next_line(lexer);
    for (const Token& token : line) words_.emplace(token.text());
    if (is_directive(line, "define")) macros_.emplace(token_at(line, 2).text());
    has_includes_ = has_includes_ || is_directive(line, "include");
  }
  if (!is_code) return;
  const Fragment code(joined);
  for (const std::string_view name : code.own_names()) names_.emplace(name);
  is_closed_ = is_closed_ && code.is_closed();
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
  const std::set<const char*> members = names_.empty() ? std::set<const char*>{} : Fragment(joined).members();
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const bool is_member = is_any(token_at(tokens, k - 1), {".", "->"}) || members.contains(tokens[k].start);
    if (is_member || !names_.contains(tokens[k].text()) || macros_.contains(tokens[k].text())) continue;
    const auto position = static_cast<std::size_t>(tokens[k].start - joined.text.data());
    renamed.append(joined.text, copied, position - copied).append(prefix_);
    copied = position;
  }
  return renamed.append(joined.text, copied);
}

}  // namespace wavecl::detail
