#include <fmt/core.h>

#include <algorithm>

#include "compiler/flat/flattener.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

template <class Test>
bool has_any(const Expr& e, const Test& test) {
  return test(e) || std::ranges::any_of(e.operands, [&](const Expr* operand) { return has_any(*operand, test); });
}

bool changes_something(const Expr& source) {
  return has_any(source, [](const Expr& e) {
    return e.is(Expr::Kind::assign) || e.is(Expr::Kind::update) || e.is(Expr::Kind::statements) || has_effect(e);
  });
}

bool needs_a_branch(const Expr& source) {
  return changes_something(source) ||
         has_any(source, [](const Expr& e) { return e.is(Expr::Kind::dereference) || may_fault(e); });
}

bool is_truth_already(const Expr& e) {
  return is_scalar(*e.type) &&
         ((e.is(Expr::Kind::unary) && e.text == "!") ||
          (e.is(Expr::Kind::binary) && (is_comparison(e.text) || e.text == "&&" || e.text == "||")));
}

/// The size of its values without the bytes that C leaves open.
std::size_t filled_bytes(const CType& type) {
  if (type.is(CType::Kind::array)) return type.length * filled_bytes(*type.inner);
  if (!type.record) return type.is(CType::Kind::number) ? type.width * scalar_size(type.scalar) : 0;
  std::size_t bytes = 0;
  for (const Record::Member& member : type.record->members) bytes += filled_bytes(*member.type);
  return type.record->overlaps ? 0 : bytes;
}

/// A variable, or a member or a fixed element of one.
bool is_fixed_place(const Expr& e) {
  if (e.is(Expr::Kind::subscript)) return is_decay(e[0]) && e[1].constant && is_fixed_place(e[0][0]);
  return e.is(Expr::Kind::member) ? is_fixed_place(e[0]) : e.is(Expr::Kind::variable);
}

/// Those whose order does not matter, so long as nobody looks at what they return.
bool is_commuting_atomic(std::string_view name) {
  constexpr std::array operations{"add", "sub", "inc", "dec", "min", "max", "and", "or", "xor"};
  return name.starts_with("atom") && std::ranges::count(operations, name.substr(name.find('_') + 1)) != 0;
}

}  // namespace

Expr* Flattener::truth(Expr* operand) {
  return is_truth_already(*operand) ? operand : make_.binary("!=", operand, out_.number(0));
}

Expr* Flattener::converted(const CType& type, Expr* operand) {
  return type.is_bool ? truth(operand) : make_.converted(operand, out_.plain(type));
}

Expr* Flattener::frozen(Expr* operand) {
  return copy_of(make_, *operand, [&](const Expr& e) -> Expr* {
    const bool stays = e.is_literal || product_in(e) || e.type->is(CType::Kind::opaque);
    if (e.type->is(CType::Kind::array))
      return is_fixed_place(e) ? copy_of(make_, e) : out_.hold(make_.value(copy_of(make_, e)));
    if (e.is(Expr::Kind::address) && is_fixed_place(e[0])) return copy_of(make_, e);
    return stays ? nullptr : out_.hold(copy_of(make_, e));
  });
}

std::vector<Expr*> Flattener::values(std::span<Expr* const> sources) {
  std::vector<Expr*> results;
  for (const Expr* source : sources) {
    if (changes_something(*source)) {
      for (Expr*& earlier : results) earlier = frozen(earlier);
    }
    results.push_back(value(*source));
  }
  return results;
}

Expr* Flattener::element(Expr* pointer, Expr* index) {
  if (pointer->is(Expr::Kind::address) && index->constant == 0) return &(*pointer)[0];
  return make_.subscript(is_decay(*pointer) ? &(*pointer)[0] : pointer, index);
}

Expr* Flattener::named(const Expr& e) {
  if (e.constant && e.is(Expr::Kind::verbatim)) return out_.number(*e.constant, e.type->scalar);
  if (e.is(Expr::Kind::verbatim)) throw Unread{"a string, or a size that only the driver knows"};
  if (e.text == "NULL") return out_.number(0);
  Expr* copy = copy_of(make_, e);
  if (e.type->scalar != Scalar::untyped || !e.text.starts_with("M_") || e.text.ends_with("_H")) return copy;
  return make_.cast(number_type(dialect_.has_single_constants ? Scalar::f32 : Scalar::f64), copy);
}

Expr* Flattener::logical(const Expr& e) {
  Variable* result = out_.declare("holds", *e.type, truth(value(e[0])));
  Expr* test = make_.mention(result);
  out_.branch(e.text == "&&" ? test : make_.unary("!", test),
              out_.block([&] { out_.assign(make_.mention(result), truth(value(e[1]))); }));
  return make_.mention(result);
}

Expr* Flattener::choice(const Expr& e) {
  if (e[0].type->is_vector() || (!needs_a_branch(e[1]) && !needs_a_branch(e[2]))) {
    const std::vector<Expr*> operands = values(e.operands);
    return make_.choice(operands[0], operands[1], operands[2]);
  }
  Expr* test = value(e[0]);
  Variable* result = out_.declare("chosen", *e.type);
  const auto arm = [&](const Expr& source) {
    return out_.block([&] { out_.assign(make_.mention(result), value(source)); });
  };
  Stmt* yes = arm(e[1]);
  out_.branch(test, yes, arm(e[2]));
  return make_.mention(result);
}

/// As clang does, it evaluates the source before the target.
Expr* Flattener::assignment(const Expr& e, bool is_wanted) {
  const CType& type = *e.type;
  if (type.space() == Space::global && filled_bytes(type) != type.layout().value_or(Layout{}).size)
    throw Unread{"a store of a value with padding, whose bytes are left open"};
  Expr* source = e.operands.size() == 2 ? value(e[1])
                 : type.is_vector()     ? out_.as(*number_type(type.scalar), out_.number(1))
                                        : out_.number(1);
  if (changes_something(e[0])) source = frozen(source);
  Expr* target = value(e[0]);
  Expr* old = nullptr;
  if (e.is(Expr::Kind::update)) {
    old = copy_of(make_, *target);
    if (is_wanted && e.is_postfix) old = out_.hold(old, "old");
    source = make_.binary(e.operands.size() == 2 ? e.text : e.text.substr(1), old, source);
  }
  source = converted(type, source);
  if (is_wanted && !e.is_postfix) source = out_.hold(source);
  out_.assign(target, source);
  return is_wanted ? copy_of(make_, e.is_postfix && old ? *old : *source) : nullptr;
}

Expr* Flattener::inlined(const Expr& e, const Function& callee) {
  if (callee.has_goto) throw Unread{"a goto"};
  const std::vector<Expr*> arguments = values(e.operands);
  const bool has_result = !callee.returns->is(CType::Kind::nothing);
  const std::vector<Stmt*>& body = callee.body->children;
  Target end{"returned",
             {},
             has_result ? out_.declare(fmt::format("{}_result", callee.name), *callee.returns) : nullptr,
             body.empty() ? nullptr : body.back()};
  region(end, [&] {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Variable& parameter = *callee.parameters[i];
      const CType& type = *parameter.type;
      Expr* argument = make_.value(arguments[i]);
      const bool is_reference = (argument->is(Expr::Kind::address) || is_decay(*argument)) && type.is_pointer() &&
                                is_fixed_place((*argument)[0]) && parameter.writes == 0 && !parameter.is_exposed &&
                                type.inner->is_same_number(*argument->type->inner) &&
                                type.inner->kind == argument->type->inner->kind &&
                                type.inner->record == argument->type->inner->record;
      meanings_[&parameter] = is_reference || type.is(CType::Kind::opaque)
                                  ? argument
                                  : make_.mention(out_.declare(parameter.name, type, converted(type, argument)));
    }
    Target* outer = std::exchange(return_, &end);
    statements(*callee.body);
    return_ = outer;
  });
  return has_result ? make_.mention(end.result) : nullptr;
}

Expr* Flattener::call(const Expr& e, bool is_wanted) {
  const std::vector<const Function*> callees = tree_.callees(e);
  if (callees.size() == 1 && callees[0]->body && !e.builtin) return inlined(e, *callees[0]);
  if (!callees.empty() || !e.builtin) throw Unread{fmt::format("a call of '{}', which has several meanings", e.text)};
  const Effect effect = e.builtin->effect;
  const bool is_allowed = effect == Effect::collective ? e.text == "barrier"
                          : effect == Effect::exchange
                              ? !is_wanted && is_commuting_atomic(e.text)
                              : !e.text.starts_with("__builtin") && !contains(e.text, "sub_group");
  if (!is_allowed)
    throw Unread{fmt::format("{} '{}'", is_commuting_atomic(e.text) ? "the result of" : "a call of", e.text)};
  const std::vector<Expr*> arguments = values(e.operands);
  const bool is_query = e.builtin->takes == Takes::dimension;
  if (is_query && (arguments.size() != 1 || arguments[0]->constant.value_or(3) > 2 || arguments[0]->constant < 0))
    throw Unread{fmt::format("a call of '{}' that names no dimension", e.text)};
  if (e.text == "select" && is_scalar(*e.type) && e.type->scalar >= Scalar::i32)
    return make_.choice(arguments[2], converted(*e.type, arguments[1]), converted(*e.type, arguments[0]));
  Expr* made = make_.call(e.text, arguments);
  if (!has_effect(*made)) return made;
  if (!is_wanted) {
    out_.add(make_.evaluate(made));
    return nullptr;
  }
  Variable* result = out_.declare("t", *made->type);
  out_.assign(make_.mention(result), made);
  return make_.mention(result);
}

Expr* Flattener::operation(const Expr& e) {
  switch (e.kind) {
    case Expr::Kind::literal:
    case Expr::Kind::name:
    case Expr::Kind::verbatim: return named(e);
    case Expr::Kind::variable: {
      const auto meaning = meanings_.find(e.variable);
      return copy_of(make_, meaning != meanings_.end() ? *meaning->second : e);
    }
    case Expr::Kind::call: return call(e, true);
    case Expr::Kind::convert: {
      Expr* operand = make_.value(value(e[0]));
      return e.type->is_bool ? truth(operand) : out_.as(*e.type, operand);
    }
    case Expr::Kind::vector: return make_.vector(out_.plain(*e.type), values(e.operands));
    case Expr::Kind::compound: {
      Variable* made = out_.declare("t", *e.type);
      initialise(make_.mention(made), *e.type, &e[0]);
      return make_.mention(made);
    }
    case Expr::Kind::dereference: return element(value(e[0]), out_.number(0));
    case Expr::Kind::subscript:
    case Expr::Kind::lanes:
    case Expr::Kind::member: {
      if (e.operands.size() == 1) return make_.member(value(e[0]), e.text);
      if (e.is(Expr::Kind::lanes) && changes_something(e[1])) throw Unread{"a lane whose number has an effect"};
      const std::vector<Expr*> operands = values(e.operands);
      return element(operands[0], operands[1]);
    }
    case Expr::Kind::address: {
      Expr* place = value(e[0]);
      if (!place->is(Expr::Kind::subscript) || is_decay((*place)[0])) return make_.unary("&", place);
      return make_.binary("+", &(*place)[0], &(*place)[1]);
    }
    case Expr::Kind::unary: {
      Expr* operand = value(e[0]);
      return e.text == "+" ? out_.as(*e.type, operand) : make_.unary(e.text, operand);
    }
    case Expr::Kind::binary: {
      if ((e.text == "&&" || e.text == "||") && !e.type->is_vector() && needs_a_branch(e[1])) return logical(e);
      const std::vector<Expr*> operands = values(e.operands);
      return make_.binary(e.text, operands[0], operands[1]);
    }
    case Expr::Kind::assign:
    case Expr::Kind::update: return assignment(e, true);
    case Expr::Kind::choice: return choice(e);
    case Expr::Kind::sequence:
      for (const Expr* operand : e.operands.first(e.operands.size() - 1)) discard(*operand);
      return value(*e.operands.back());
    default: throw Unread{"a list or a block within an expression"};
  }
}

Expr* Flattener::value(const Expr& source) {
  const Expr& e = source.as_written();
  note_place(e.token);
  const bool is_in_memory = !e.is(Expr::Kind::variable) && !e.is(Expr::Kind::convert) && !e.is(Expr::Kind::call) &&
                            !e.is(Expr::Kind::assign) && !e.is(Expr::Kind::update) && !e.is(Expr::Kind::sequence);
  // A vector takes `true` as -1.
  const bool widens_bool = (e.type->is_vector() || source.type->is_vector()) && has_any(e, [&](const Expr& part) {
                             return part.is(Expr::Kind::convert) && part[0].type->is_bool &&
                                    (part.type->is_vector() || e.is(Expr::Kind::vector));
                           });
  Expr* result = operation(e);
  if (!result) throw Unread{"a value of no type"};
  if ((is_in_memory && result->type->is_bool) || widens_bool || (source.type->is_vector() && e.type->is_bool))
    throw Unread{"a bool in memory or in a vector"};
  if (result->type->is(CType::Kind::number)) out_.plain(*result->type);
  return result;
}

void Flattener::discard(const Expr& source) {
  const Expr& e = source.as_written();
  note_place(e.token);
  if (e.is(Expr::Kind::assign) || e.is(Expr::Kind::update)) {
    assignment(e, false);
  } else if (e.is(Expr::Kind::call)) {
    call(e, false);
  } else if (e.is(Expr::Kind::sequence) || e.is(Expr::Kind::convert)) {
    for (const Expr* operand : e.operands) discard(*operand);
  } else if (changes_something(e)) {
    value(e);
  }
}

}  // namespace wavecl::detail
