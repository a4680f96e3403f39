#include <fmt/core.h>

#include <algorithm>

#include "compiler/parse/parser.hpp"
#include "compiler/preprocess/condition.hpp"

namespace wavecl::detail {

Expr* Parser::verbatim(std::size_t begin, const CType* type) {
  Expr* made = make_.node(Expr::Kind::verbatim, type, {}, outline_.text(begin));
  made->token = static_cast<std::uint32_t>(begin);
  made->end = here();
  return made;
}

Expr* Parser::expression() {
  Expr* first = assignment();
  if (peek() != ",") return first;
  std::vector<Expr*> parts{first};
  while (accept(",")) parts.push_back(make_.value(assignment()));
  return make_.node(Expr::Kind::sequence, parts.back()->type, parts);
}

Expr* Parser::assignment() {
  const Nesting nesting(*this);
  Expr* target = conditional();
  const std::string_view mark = peek();
  if (!mark.ends_with('=') || binding_power(mark) != 0 || outline_.tokens()[position_].kind != Token::Kind::mark)
    return target;
  ++position_;
  Expr* source = assignment();
  return mark == "=" ? make_.assign(target, source) : make_.update(mark.substr(0, mark.size() - 1), target, source);
}

Expr* Parser::conditional() {
  Expr* test = binary(1);
  if (!accept("?")) return test;
  const Nesting nesting(*this);
  Expr* yes = expression();
  expect(":");
  return make_.choice(test, yes, conditional());
}

Expr* Parser::binary(int least_power) {
  Expr* left = unary();
  for (int power = 0; (power = binding_power(peek())) >= least_power;) {
    const std::string_view mark = outline_.text(position_++);
    left = make_.binary(mark, left, binary(power + 1));
  }
  return left;
}

/// Its operand is never run.
Expr* Parser::size_query() {
  const std::size_t start = position_++;
  const bool is_of_type = peek() == "(" && starts_type(1) && outline_.text(outline_.partner(position_) + 1) != "{";
  if (is_of_type) expect("(");
  const CType& type = is_of_type ? *type_name() : *unary()->type;
  if (is_of_type) expect(")");
  const std::string_view word = outline_.text(start);
  Expr* made = verbatim(start, number_type(Scalar::u64));
  made->is_literal = true;
  if (const std::optional<Layout> layout = type.layout()) {
    made->constant = word == "sizeof"     ? layout->size
                     : word != "vec_step" ? layout->alignment
                     : type.width == 3    ? 4
                                          : type.width;
  }
  return made;
}

Expr* Parser::unary() {
  const Nesting nesting(*this);
  while (accept("__extension__")) continue;
  const std::string_view mark = peek();
  if (mark == "(" && starts_type(1)) return after_type();
  if (mark == "sizeof" || mark == "vec_step" || mark == "_Alignof" || mark == "__alignof__" || mark == "__alignof")
    return size_query();
  const bool is_step = mark == "++" || mark == "--";
  if (!is_step && (mark.size() != 1 || std::string_view("*&+-~!").find(mark) == std::string::npos))
    return postfix(primary());
  ++position_;
  return is_step ? make_.update(mark, unary(), nullptr) : make_.unary(mark, unary());
}

/// A cast, a vector literal or a compound literal.
Expr* Parser::after_type() {
  const std::uint32_t start = here();
  const std::size_t unspelt = unspelt_;
  ++position_;
  const CType* type = type_name();
  expect(")");
  const std::uint32_t end = unspelt_ == unspelt && can_spell(*type) ? 0 : here();
  const auto placed = [&](Expr* made) {
    made->token = start;
    made->end = end;
    return made;
  };
  if (peek() == "{") return postfix(placed(make_.compound(type, initialiser())));
  if (!type->is_vector() || peek() != "(" || starts_type(1) || peek(1) == "{") return placed(make_.cast(type, unary()));
  std::vector<Expr*> parts;
  do {
    ++position_;
    parts.push_back(assignment());
  } while (peek() == ",");
  expect(")");
  Expr* vector = placed(make_.vector(type, parts));
  Expr* whole = postfix(vector);
  // Older compilers take that for a cast of what follows it.
  if (whole != vector && parts.size() == 1) give_up();
  return whole;
}

Expr* Parser::postfix(Expr* operand) {
  while (true) {
    function_->has_volatile = function_->has_volatile || operand->type->element().qualifiers.is_volatile;
    const std::string_view mark = peek();
    if (accept("[")) {
      operand = make_.subscript(operand, expression());
      expect("]");
    } else if (accept(".") || accept("->")) {
      if (!at_name()) give_up();
      if (mark == "->") (operand = make_.unary("*", operand))->is_implicit = true;
      operand = make_.member(operand, outline_.text(position_++));
    } else if (accept("++") || accept("--")) {
      operand = make_.update(mark, operand, nullptr);
      operand->is_postfix = true;
    } else {
      return operand;
    }
  }
}

Expr* Parser::primary() {
  if (peek() == "(" && !(at_name(1) && peek(2) == ")" && peek(3) == "(")) {
    ++position_;
    Expr* inner = nullptr;
    if (peek() == "{") {
      inner = make_.statements(block());
    } else {
      inner = expression();
      inner->is_parenthesised = true;
    }
    expect(")");
    return inner;
  }
  if (peek() == "(" || at_name()) return name();
  if (position_ >= outline_.tokens().size()) give_up();
  const std::uint32_t start = here();
  const Token& token = outline_.tokens()[start];
  if (token.kind != Token::Kind::number && token.kind != Token::Kind::quoted) give_up();
  ++position_;
  if (token.text().ends_with('"')) {
    while (peek().ends_with('"')) ++position_;
    const CType* character = make_.qualified(number_type(Scalar::i8), {Space::constant});
    return verbatim(start, make_.type({.kind = CType::Kind::array, .inner = character}));
  }
  Expr* made = make_.literal(token.text(), dialect_.has_single_constants);
  made->token = start;
  return made;
}

Expr* Parser::name() {
  const bool is_enclosed = accept("(");
  const std::uint32_t at = here();
  const std::string_view word = outline_.text(position_++);
  position_ += is_enclosed ? 1 : 0;
  const Symbol* symbol = find(names_, word);
  if (symbol && symbol->kind == Symbol::Kind::unread) throw Unread{fmt::format("the declaration of '{}'", word)};
  Expr* made = nullptr;
  if (peek() == "(" && (!symbol || symbol->kind == Symbol::Kind::function)) {
    made = call(word);
    made->is_enclosed = is_enclosed;
  } else if (!symbol || symbol->kind == Symbol::Kind::enumerator) {
    const std::optional<Scalar> builtin = builtin_constant(word);
    if (!symbol && !builtin) function_->unknown = fmt::format("the name '{}'", word);
    made =
        make_.node(Expr::Kind::name, symbol ? symbol->type : number_type(builtin.value_or(Scalar::untyped)), {}, word);
    made->is_literal = true;
    if (symbol) made->constant = symbol->constant;
  } else {
    if (symbol->kind != Symbol::Kind::variable) give_up();
    made = make_.mention(symbol->variable);
  }
  made->token = at;
  return made;
}

Expr* Parser::call(std::string_view name) {
  std::vector<Expr*> arguments;
  expect("(");
  for (bool more = peek() != ")"; more; more = accept(",")) {
    const std::size_t start = position_;
    if (starts_type() && peek() != "__extension__") {
      type_name();
      arguments.push_back(verbatim(start, void_type()));
    } else {
      arguments.push_back(make_.value(assignment()));
    }
  }
  expect(")");
  const auto definitions = outline_.functions(name);
  const Builtin* builtin = builtin_function(name);
  if (definitions.empty() && !builtin) function_->unknown = fmt::format("the function '{}'", name);
  const Symbol* symbol = find(names_, name);
  if (!symbol || (definitions.empty() && builtin)) return make_.call(name, std::move(arguments));

  const Function* callee =
      definitions.size() == 1 && !builtin ? &tree_.function(*definitions[0]) : exact_overload(name, arguments);
  // Without a match, what the overloads return must be numbers, which no analysis needs to follow.
  const bool is_settled = callee || (definitions.size() <= 1 && !builtin);
  const CType* type = callee && callee->returns ? callee->returns : symbol->type;
  for (const Definition* definition : is_settled ? decltype(definitions){} : definitions) {
    const CType* other = tree_.function(*definition).returns;
    if (other && !other->is(CType::Kind::number) && !other->is(CType::Kind::nothing))
      throw Unread{fmt::format("which overload of '{}' is called", name)};
    if (!other || builtin || other->kind != type->kind || !other->is_same_number(*type))
      type = number_type(Scalar::untyped);
  }
  for (std::size_t i = 0; callee && callee->parameters.size() == arguments.size() && i < arguments.size(); ++i)
    arguments[i] = make_.converted(arguments[i], callee->parameters[i]->type);
  Expr* made = make_.node(Expr::Kind::call, type, arguments, name);
  made->builtin = builtin;
  return made;
}

const Function* Parser::exact_overload(std::string_view name, Maker::Operands arguments) const {
  const auto is_exact = [](const Variable* parameter, const Expr* argument) {
    const CType* a = parameter->type;
    const CType* b = argument->type;
    for (; a->is_pointer() && b->is_pointer() && a->inner->qualifiers == b->inner->qualifiers; b = b->inner)
      a = a->inner;
    return a->kind == b->kind && a->is_same_number(*b) && a->record == b->record &&
           (a->record || a->scalar != Scalar::untyped);
  };
  for (const Definition* definition : outline_.functions(name)) {
    const Function& each = tree_.function(*definition);
    if (each.body && std::ranges::equal(each.parameters, arguments, is_exact)) return &each;
  }
  return nullptr;
}

}  // namespace wavecl::detail
