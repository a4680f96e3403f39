#include "compiler/flat/writer.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace wavecl::detail {

Names::Names(const Tree& tree) {
  std::set<std::string_view> outer;
  for (const std::size_t position : tree.own_names) outer.insert(tree.outline.text(position));
  for (const Function& function : tree.functions) outer.insert(function.name);
  outer_ = std::make_shared<const std::set<std::string_view>>(std::move(outer));
}

bool Names::is_free(std::string_view name) const {
  return !outer_->contains(name) && !taken_.contains(name) && !builtin_function(name);
}

std::string Names::take(std::string_view wanted) {
  // A whole family of built-in functions may begin as it does.
  const std::string stem =
      builtin_function(std::string(wanted) + "_2") ? fmt::format("own_{}", wanted) : std::string(wanted);
  std::size_t& count = counts_[stem];
  std::string name = stem;
  while (!is_free(name)) name = fmt::format("{}_{}", stem, ++count);
  return *taken_.insert(name).first;
}

void Writer::add(Stmt* statement) { open_->children.push_back(statement); }

void Writer::add_all(const Stmt& block) {
  for (Stmt* child : block.children) add(child);
}

void Writer::branch(Expr* test, Stmt* yes, Stmt* no) {
  Stmt* made = make.statement({.kind = Stmt::Kind::branch, .expressions = {test}, .children = {yes}});
  if (no && !no->children.empty()) made->children.push_back(no);
  add(made);
}

Stmt* Writer::loop(Expr* test, Stmt* body) {
  Stmt* made = make.statement({.kind = Stmt::Kind::loop,
                               .text = "while",
                               .expressions = {test ? test : number(1), nullptr},
                               .children = {nullptr, body}});
  add(made);
  return made;
}

void Writer::jump(std::string_view label) {
  add(make.statement({.kind = Stmt::Kind::jump, .text = "goto", .target = label}));
}

Variable* Writer::declare(std::string_view wanted, const CType& type, Expr* initial) {
  Variable* variable = make.variable(name(wanted), plain(type), initial);
  add(make.declare(variable));
  return variable;
}

Expr* Writer::as(const CType& type, Expr* value) {
  if (value->is(Expr::Kind::convert) && value->is_implicit && !is_decay(*value)) value = as(*value->type, &(*value)[0]);
  if (type.is(CType::Kind::number) && value->type->is(CType::Kind::number)) {
    if (type.is_same_number(*value->type)) return value;
    const bool is_widened =
        value->is(Expr::Kind::convert) && value->type->scalar >= Scalar::i64 && value->type->is_index();
    if (is_widened && type.is_index() && (*value)[0].type->is_index() && type.scalar < Scalar::i64)
      return as(type, &(*value)[0]);
    if (type.is_vector()) return make.vector(plain(type), {as(*number_type(type.scalar), value)});
    if (type.is_integer() && value->constant && value->is_literal) return number(*value->constant, type.scalar);
  }
  return make.cast(plain(type), value);
}

const CType* Writer::plain(const CType& type) {
  if (type.is(CType::Kind::number)) {
    if (type.scalar == Scalar::untyped) throw Unread{"a value whose type only the driver knows"};
    if (type.scalar == Scalar::f16) throw Unread{"arithmetic in half precision"};
    return type.is_bool ? number_type(Scalar::i32) : number_type(type.scalar, type.width);
  }
  if (type.is(CType::Kind::array) && type.inner->is_bool) throw Unread{"an array of bool"};
  const CType* result = nullptr;
  if (type.is_pointer()) {
    result = make.pointer_to(type.inner);
  } else if (type.is(CType::Kind::array)) {
    result = make.type({.kind = CType::Kind::array, .inner = plain(*type.inner), .length = type.length});
  } else if (type.is(CType::Kind::record) && type.qualifiers == type.stated) {
    CType bare = type;
    bare.qualifiers = bare.stated = {};
    result = make.type(bare);
  }
  if (!result || !can_spell(*result)) throw Unread{"a type that cannot be spelt again"};
  return result;
}

void rewrite_in_turn(Stmt& block, Writer& out, const std::function<Expr*(const Expr&)>& rewrite) {
  const Stmt* rewritten = out.block([&] {
    for (Stmt* s : block.children) {
      if (s->is(Stmt::Kind::block)) {
        rewrite_in_turn(*s, out, rewrite);
      } else if (s->is(Stmt::Kind::loop)) {
        rewrite_in_turn(s->body(), out, rewrite);
      } else if (s->is(Stmt::Kind::branch)) {
        s->expressions[0] = rewrite(*s->expressions[0]);
        for (Stmt* arm : s->children) rewrite_in_turn(*arm, out, rewrite);
      } else {
        rewrite_expressions(*s, rewrite);
      }
      out.add(s);
    }
  });
  block.children = rewritten->children;
}

}  // namespace wavecl::detail
