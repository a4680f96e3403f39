#include "program/analysis/parser.hpp"

namespace wavecl::detail {

Parser::Id Parser::block() {
  const Scope scope(*this);
  expect("{");
  Id last = Node::none;
  while (!accept("}")) {
    const std::size_t before = body_->nodes.size();
    statement();
    std::size_t end = body_->nodes.size();
    while (end > before && body_->nodes[end - 1].kind == Node::Kind::junction) --end;
    last = end > before && body_->nodes[end - 1].kind == Node::Kind::drop ? body_->nodes[end - 1].a : Node::none;
  }
  return last;
}

void Parser::condition() {
  expect("(");
  inspect(expression());
  expect(")");
}

void Parser::assembly() {
  body_->has_assembly = true;
  CType ignored;
  while (qualifier(ignored)) continue;
  if (peek() != "(") give_up();
  const std::size_t end = outline_.partner(position_++);
  while (position_ < end) {
    if (!accept("(")) {
      ++position_;
      continue;
    }
    // An operand may be an output, so its place is given away as well as its value.
    const Id operand = expression();
    add({Node::Kind::hand_over, value_, add({Node::Kind::address, pointer_to(type_of_node(operand)), operand})});
    add({Node::Kind::hand_over, value_, operand});
    expect(")");
  }
  expect(")");
  expect(";");
}

void Parser::loop() {
  const Scope scope(*this);
  const std::string_view keyword = outline_.text(position_++);
  if (keyword == "for") {
    expect("(");
    statement();
  }
  const std::size_t number = body_->loops.size();
  body_->loops.push_back({body_->nodes.size(), 0});
  junction();
  if (keyword == "for") {
    if (peek() != ";") inspect(expression());
    expect(";");
    if (peek() != ")") inspect(expression());
    expect(")");
  } else if (keyword == "while") {
    condition();
  }
  statement();
  junction();
  if (keyword == "do") {
    expect("while");
    condition();
    expect(";");
  }
  body_->loops[number].end = body_->nodes.size();
}

void Parser::statement() {
  const Nesting nesting(*this);
  bool is_arm = false;
  // Labels and the arms of `else if` come in long rows, which must not count as nesting.
  while (true) {
    CType ignored;
    const std::size_t start = position_;
    if (attributes(ignored) && starts_type()) position_ = start;
    if (accept("case")) {
      conditional();
      if (accept("...")) conditional();
      expect(":");
    } else if (at_name() && peek(1) == ":") {
      position_ += 2;
    } else if (accept("if")) {
      condition();
      statement();
      if (!accept("else")) return junction();
    } else if (accept("switch")) {
      condition();
    } else {
      break;
    }
    junction();
    is_arm = true;
  }
  unlabelled_statement();
  if (is_arm) junction();
}

void Parser::unlabelled_statement() {
  if (peek() == "{") {
    block();
  } else if (peek() == "for" || peek() == "while" || peek() == "do") {
    loop();
  } else if (accept("return")) {
    if (peek() != ";") add({Node::Kind::result, body_->returns ? body_->returns : unknown_, expression()});
    expect(";");
  } else if (accept("break") || accept("continue")) {
    expect(";");
  } else if (accept("goto")) {
    body_->has_goto = true;
    ++position_;
    expect(";");
  } else if ((peek() == "asm" && !find(names_, "asm")) || peek() == "__asm" || peek() == "__asm__") {
    ++position_;
    assembly();
  } else if (starts_type() || peek() == ";" || peek() == "_Static_assert") {
    declaration();
  } else {
    add({Node::Kind::drop, value_, expression()});
    expect(";");
  }
}

}  // namespace wavecl::detail
