#include "program/analysis/parser.hpp"
#include "program/preprocess/condition.hpp"

namespace wavecl::detail {

Parser::Id Parser::add(const Node& node) {
  body_->has_volatile = body_->has_volatile || node.type->is_volatile;
  body_->nodes.push_back(node);
  return static_cast<Id>(body_->nodes.size() - 1);
}

const CType* Parser::value_type(Id id) {
  const CType* type = type_of_node(id);
  return type->is(CType::Kind::array) ? pointer_to(type->inner) : type;
}

Parser::Id Parser::expression() {
  Id left = assignment();
  while (accept(",")) {
    const Id right = assignment();
    left = add({Node::Kind::second, value_type(right), left, right});
  }
  return left;
}

Parser::Id Parser::assignment() {
  const Nesting nesting(*this);
  const Id target = conditional();
  const std::string_view mark = peek();
  if (!mark.ends_with('=') || binding_power(mark) != 0) return target;
  ++position_;
  const Id value = assignment();
  return add({.kind = mark == "=" ? Node::Kind::assign : Node::Kind::update,
              .type = type_of_node(target),
              .a = target,
              .b = value,
              .name = mark});
}

Parser::Id Parser::conditional() {
  const Id test = binary(1);
  if (!accept("?")) return test;
  const Nesting nesting(*this);
  inspect(test);
  const Id yes = peek() == ":" ? test : expression();
  expect(":");
  junction();
  const Id no = conditional();
  const CType* first = value_type(yes);
  const CType* second = value_type(no);
  // One arm may be a null pointer, which looks like a number or points to nothing.
  const bool first_tells = !first->is(CType::Kind::value) && !(first->inner && first->inner->is(CType::Kind::nothing));
  return add({Node::Kind::choice, first_tells || second->is(CType::Kind::value) ? first : second, yes, no});
}

Parser::Id Parser::binary(int least_power) {
  Id left = unary();
  for (int power = 0; (power = binding_power(peek())) >= least_power;) {
    const std::string_view mark = outline_.text(position_++);
    const bool may_skip = mark == "&&" || mark == "||";
    if (may_skip) junction();
    left = arithmetic(mark, left, binary(power + 1));
    if (may_skip) junction();
  }
  return left;
}

Parser::Id Parser::arithmetic(std::string_view mark, Id left, Id right) {
  Node node{.kind = Node::Kind::binary, .type = value_, .a = left, .b = right, .name = mark};
  if (mark == "+" || mark == "-") {
    const CType* first = value_type(left);
    const CType* second = value_type(right);
    const bool both = first->is(CType::Kind::pointer) && second->is(CType::Kind::pointer);
    node.type = both ? value_ : first->is(CType::Kind::value) || second->is(CType::Kind::pointer) ? second : first;
    if (node.type->is(CType::Kind::value)) node.type = value_;
  }
  if (type_of_node(left)->is_index && type_of_node(right)->is_index) node.type = index_;
  const auto& a = body_->nodes[left].constant;
  const auto& b = body_->nodes[right].constant;
  if (a && b && binding_power(mark) > binding_power("&&")) node.constant = calculate(mark, *a, *b);
  return add(node);
}

Parser::Id Parser::unary() {
  const Nesting nesting(*this);
  while (accept("__extension__")) continue;
  const std::string_view mark = peek();
  if (mark == "(" && starts_type(1)) {
    ++position_;
    const CType* type = type_name();
    expect(")");
    return after_type(type);
  }
  if (mark == "sizeof" || mark == "vec_step" || mark == "_Alignof" || mark == "__alignof__" || mark == "__alignof") {
    ++position_;
    const bool of_type = peek() == "(" && starts_type(1) && outline_.text(outline_.partner(position_) + 1) != "{";
    of_type ? skip_brackets() : inspect(unary());
    return add({.kind = Node::Kind::literal, .type = value_, .name = "sizeof"});
  }
  if (mark != "++" && mark != "--" && (mark.size() != 1 || std::string_view("*&+-~!").find(mark) == std::string::npos))
    return postfix(primary());
  ++position_;
  const Id operand = unary();
  if (mark == "*") return object_of(operand);
  if (mark == "&") return add({Node::Kind::address, pointer_to(type_of_node(operand)), operand});
  if (mark.size() == 2)
    return add({.kind = Node::Kind::update, .type = type_of_node(operand), .a = operand, .name = mark});
  return add({.kind = Node::Kind::unary, .type = value_, .a = operand, .name = mark});
}

/// A compound literal or a cast. A vector literal reads as the cast of a comma expression, which will do.
Parser::Id Parser::after_type(const CType* type) {
  if (peek() == "{") {
    initialiser_list();
    return postfix(add({Node::Kind::literal, type}));
  }
  const Id operand = unary();
  return add({.kind = Node::Kind::cast,
              .type = type,
              .a = operand,
              .constant = type->is_index ? body_->nodes[operand].constant : std::nullopt});
}

Parser::Id Parser::object_of(Id pointer) {
  const CType* type = value_type(pointer);
  return add({Node::Kind::object, type->is(CType::Kind::pointer) ? type->inner : unknown_, pointer});
}

Parser::Id Parser::member(Id whole) {
  if (!at_name()) give_up();
  const std::string_view name = outline_.text(position_++);
  const CType* outer = type_of_node(whole);
  const CType* type = outer->is(CType::Kind::value) ? value_ : unknown_;
  if (outer->record) {
    if (const auto found = outer->record->members.find(name); found != outer->record->members.end())
      type = found->second;
  }
  return add({.kind = Node::Kind::part, .type = type, .a = whole, .name = name});
}

Parser::Id Parser::postfix(Id operand) {
  while (true) {
    if (accept("[")) {
      const Id subscript = expression();
      expect("]");
      if (type_of_node(operand)->is(CType::Kind::value) && type_of_node(subscript)->is(CType::Kind::value)) {
        inspect(subscript);
        operand = add({Node::Kind::part, value_, operand});
      } else {
        operand = object_of(arithmetic("+", operand, subscript));
      }
    } else if (accept(".")) {
      operand = member(operand);
    } else if (accept("->")) {
      operand = member(object_of(operand));
    } else if (accept("++") || accept("--")) {
      operand = add({.kind = Node::Kind::update, .type = type_of_node(operand), .a = operand, .name = "++"});
    } else {
      return operand;
    }
  }
}

Parser::Id Parser::primary() {
  // Parentheses around a function's name keep a macro of that name away.
  const bool enclosed = peek() == "(" && peek(2) == ")" && peek(3) == "(";
  if (!enclosed && accept("(")) {
    Id inner = peek() == "{" ? block() : expression();
    expect(")");
    return inner != Node::none ? inner : add({Node::Kind::literal, value_});
  }
  position_ += enclosed ? 1 : 0;
  if (position_ >= outline_.tokens().size()) give_up();
  const auto at = static_cast<std::uint32_t>(position_);
  const Token& token = outline_.tokens()[at];
  if (token.kind != Token::Kind::name) {
    if (token.kind != Token::Kind::number && token.kind != Token::Kind::quoted) give_up();
    do {
      ++position_;
    } while (token.kind == Token::Kind::quoted && peek().starts_with('"'));
    const std::optional<std::int64_t> number = integer_literal(token.text());
    return add(
        {.kind = Node::Kind::literal, .type = number ? index_ : value_, .name = token.text(), .constant = number});
  }
  position_ += enclosed ? 2 : 1;
  const Symbol* symbol = find(names_, token.text());
  if (peek() == "(" && (!symbol || symbol->kind == Symbol::Kind::function)) return call(at, symbol);
  if (!symbol) return add({.kind = Node::Kind::outside, .type = value_, .name = token.text()});
  if (symbol->kind == Symbol::Kind::enumerator)
    return add({.kind = Node::Kind::literal, .type = index_, .constant = symbol->constant});
  if (symbol->kind != Symbol::Kind::variable) give_up();
  return add({.kind = Node::Kind::variable,
              .type = symbol->type,
              .index = symbol->variable,
              .constant = syntax_.variables[symbol->variable].constant,
              .token = at});
}

Parser::Id Parser::call(std::uint32_t token, const Symbol* symbol) {
  const std::string_view name = outline_.text(token);
  const CType* type = symbol                                                       ? symbol->type
                      : name.starts_with("get_") && !name.starts_with("get_image") ? index_
                                                                                   : value_;
  std::vector<Id> arguments;
  expect("(");
  for (bool more = peek() != ")"; more; more = accept(",")) {
    arguments.push_back(starts_type() ? add({Node::Kind::literal, type_name()}) : assignment());
  }
  expect(")");
  const auto first = static_cast<std::uint32_t>(body_->arguments.size());
  body_->arguments.insert(body_->arguments.end(), arguments.begin(), arguments.end());
  return add({.kind = Node::Kind::call,
              .type = type,
              .index = first,
              .count = static_cast<std::uint32_t>(arguments.size()),
              .name = name,
              .token = token});
}

}  // namespace wavecl::detail
