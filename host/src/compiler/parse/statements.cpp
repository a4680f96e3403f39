#include "compiler/parse/parser.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Adds the characters of a string literal, with an escape as white space or as what no arithmetic has.
void append_characters(std::string& text, std::string_view literal) {
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    const bool is_escape = literal[i] == '\\';
    if (is_escape) ++i;
    text += !is_escape ? literal[i] : literal[i] == 'n' || literal[i] == 't' ? ' ' : '[';
  }
}

}  // namespace

Stmt* Parser::block() {
  const Scope scope(*this);
  Stmt* made = make_.statement({Stmt::Kind::block, here()});
  expect("{");
  const auto add_directives = [&](std::size_t most) {
    if (const auto directives = take_directives(most); !directives.empty())
      made->children.push_back(make_.statement({.kind = Stmt::Kind::empty, .directives = directives}));
  };
  // These get a statement of their own, so that a pass can put others behind them.
  const auto& all = tree_.source.directives;
  std::size_t opening = 0;
  for (std::size_t i = next_directive_; i < all.size() && all[i].position == position_; ++i) {
    if (opens_block(all[i].line.text())) opening = i + 1 - next_directive_;
  }
  add_directives(opening);
  while (peek() != "}") statement(made->children);
  add_directives(SIZE_MAX);
  made->end = here();
  ++position_;
  return made;
}

Expr* Parser::condition() {
  expect("(");
  Expr* test = make_.value(expression());
  expect(")");
  return test;
}

Stmt* Parser::assembly() {
  Stmt* made = make_.statement({Stmt::Kind::assembly});
  std::size_t piece = position_++;
  while (keyword() == Keyword::qualifier || keyword() == Keyword::unspelt) ++position_;
  if (peek() != "(") give_up();
  const std::size_t end = outline_.partner(position_++);
  std::string text;
  for (; peek().starts_with('"'); ++position_) append_characters(text, peek());
  bool is_arithmetic = is_arithmetic_ptx(text);
  for (std::size_t section = 0; position_ < end;) {
    if (!accept("(")) {
      section += peek() == ":" ? 1 : peek() == "::" ? 2 : 0;
      is_arithmetic = is_arithmetic && !(peek().starts_with('"') && contains(peek(), "m"));
      ++position_;
      continue;
    }
    made->expressions.push_back(verbatim(piece, void_type()));
    Expr* operand = made->expressions.emplace_back(make_.value(expression()));
    is_arithmetic = is_arithmetic && operand->type->is(CType::Kind::number);
    if (Variable* variable = section == 1 ? operand->root() : nullptr) variable->is_exposed = true;
    made->outputs += section == 1 ? 1 : 0;
    piece = position_;
    expect(")");
  }
  expect(")");
  expect(";");
  made->expressions.push_back(verbatim(piece, void_type()));
  using Assembly = Function::Assembly;
  const bool has_reals = contains(text, "f16") || contains(text, "f32") || contains(text, "f64");
  function_->assembly = std::max(function_->assembly, !is_arithmetic ? Assembly::any
                                                      : has_reals    ? Assembly::real_arithmetic
                                                                     : Assembly::integer_arithmetic);
  return made;
}

Stmt* Parser::loop() {
  const Scope scope(*this);
  function_->has_loops = true;
  Stmt* made = make_.statement({.kind = Stmt::Kind::loop,
                                .text = outline_.text(position_++),
                                .expressions = {nullptr, nullptr},
                                .children = {nullptr, nullptr}});
  if (made->text == "for") {
    expect("(");
    const std::uint32_t start = here();
    if (!accept(";")) (made->children[0] = unlabelled_statement())->token = start;
    if (peek() != ";") made->expressions[0] = make_.value(expression());
    expect(";");
    if (peek() != ")") made->expressions[1] = expression();
    expect(")");
  } else if (made->text == "while") {
    made->expressions[0] = condition();
  }
  made->children[1] = single_statement();
  if (made->text == "do") {
    expect("while");
    made->expressions[0] = condition();
    expect(";");
  }
  return made;
}

/// The arms of `else if` come in long rows, which must not count as nesting.
Stmt* Parser::branch() {
  Stmt* made = make_.statement({Stmt::Kind::branch});
  while (accept("if")) {
    made->expressions.push_back(condition());
    made->children.push_back(single_statement());
    if (!accept("else")) return made;
  }
  made->children.push_back(single_statement());
  return made;
}

Stmt* Parser::jump() {
  Stmt* made = make_.statement({.kind = Stmt::Kind::jump, .text = outline_.text(position_++)});
  if (made->text == "return") {
    made->kind = Stmt::Kind::result;
    if (peek() != ";")
      made->expressions.push_back(make_.converted(expression(), function_->returns ? function_->returns : void_type()));
  } else if (made->text == "goto") {
    function_->has_goto = true;
    if (!at_name()) give_up();
    made->target = outline_.text(position_++);
  }
  expect(";");
  return made;
}

Stmt* Parser::unlabelled_statement() {
  const Nesting nesting(*this);
  const std::string_view word = peek();
  if (word == "{") return block();
  if (word == "if") return branch();
  if (word == "for" || word == "while" || word == "do") return loop();
  if (word == "return" || word == "break" || word == "continue" || word == "goto") return jump();
  if (accept("switch")) {
    Expr* selector = condition();
    return make_.statement(
        {.kind = Stmt::Kind::selection, .expressions = {selector}, .children = {single_statement()}});
  }
  if ((word == "asm" && !find(names_, word)) || word == "__asm" || word == "__asm__") return assembly();
  if (accept(";")) return make_.statement({.kind = Stmt::Kind::empty, .text = ";"});
  if ((starts_type() && !(word == "__extension__" && !starts_type(1))) || word == "_Static_assert")
    return declaration();
  Stmt* made = make_.evaluate(expression());
  expect(";");
  return made;
}

void Parser::statement(std::vector<Stmt*>& list) {
  while (true) {
    auto directives = take_directives();
    const std::uint32_t start = here();
    const bool is_case = accept("case");
    std::optional<std::int64_t> value = is_case ? conditional()->constant : std::nullopt;
    if (is_case && accept("...")) {
      conditional();
      value.reset();
    }
    if (is_case || (at_name() && peek(1) == ":")) {
      position_ += is_case ? 0 : 1;
      expect(":");
      list.push_back(make_.statement({.kind = Stmt::Kind::label,
                                      .token = start,
                                      .words = {start, position_},
                                      .directives = directives,
                                      .value = value}));
      continue;
    }
    Attributes ignored;
    if (attributes(ignored, true) && starts_type()) position_ = start;
    const Extent attributes{start, position_};
    Stmt* made = list.emplace_back(unlabelled_statement());
    made->token = start;
    made->directives = directives;
    made->attributes = attributes;
    return;
  }
}

Stmt* Parser::single_statement() {
  std::vector<Stmt*> list;
  statement(list);
  return list.size() == 1 ? list[0] : make_.block(std::move(list));
}

}  // namespace wavecl::detail
