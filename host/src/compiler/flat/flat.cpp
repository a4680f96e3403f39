#include "compiler/flat/flat.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace wavecl::detail {

const Expr& whole_of(const Expr& e) {
  const Expr* whole = &e;
  while (is_part(*whole)) whole = &(*whole)[0];
  return *whole;
}

Expr* assignment_in(const Stmt& s) {
  return s.is(Stmt::Kind::expression) && s.expressions[0]->is(Expr::Kind::assign) ? s.expressions[0] : nullptr;
}

std::vector<std::size_t> lanes_of(const Expr& e) {
  std::vector<std::size_t> lanes;
  if (e.operands.size() == 2) {
    if (const std::int64_t lane = e[1].constant.value_or(-1); lane >= 0 && lane < e[0].type->width)
      lanes.push_back(static_cast<std::size_t>(lane));
    return lanes;
  }
  const std::string name = lower(e.text);
  const std::size_t count = e.type->width;
  const bool is_half = name == "lo" || name == "hi";
  if (is_half || name == "even" || name == "odd") {
    for (std::size_t i = 0; i < count; ++i)
      lanes.push_back(is_half ? i + (name == "hi" ? count : 0) : 2 * i + (name == "odd" ? 1 : 0));
  } else if (name[0] == 's') {
    for (const char digit : name.substr(1)) lanes.push_back(std::string_view("0123456789abcdef").find(digit));
  } else {
    for (const char letter : name) lanes.push_back(std::string_view("xyzwrgba").find(letter) % 4);
  }
  if (std::ranges::max(lanes) >= e[0].type->width) lanes.clear();
  return lanes;
}

bool has_effect(const Expr& call) {
  if (!call.is(Expr::Kind::call)) return false;
  if (!call.builtin || call.builtin->effect >= Effect::exchange || call.type->is(CType::Kind::nothing)) return true;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    if (call[i].type->is_pointer() && static_cast<int>(i) != call.builtin->reads_argument) return true;
  }
  return false;
}

bool may_fault(const Expr& e) {
  if (e.is(Expr::Kind::subscript)) return !is_decay(e[0]) || !e[1].constant;
  if (e.is(Expr::Kind::binary) && (e.text == "/" || e.text == "%"))
    return e.type->is_integer() && e[1].constant.value_or(0) <= 0;
  const auto is_number = [](const Expr* operand) { return operand->type->is(CType::Kind::number); };
  return e.is(Expr::Kind::call) && (has_effect(e) || !std::ranges::all_of(e.operands, is_number));
}

bool acts_outside(const Stmt& s) {
  // A pointer that names no space may be generic, so only the way to a variable shows that a place is private.
  const auto is_private = [](const Expr& place) { return place.root() && place.type->space() < Space::generic; };
  const auto leads_outside = [&](const Expr* operand) {
    const bool is_own = (operand->is(Expr::Kind::address) || is_decay(*operand)) && is_private((*operand)[0]);
    return !operand->type->is(CType::Kind::number) && !is_own;
  };
  bool acts = false;
  each_expression(s, [&](const Expr& e) {
    if (e.is(Expr::Kind::assign)) acts = acts || !is_private(e[0]);
    if (has_effect(e)) acts = acts || e.text == "barrier" || std::ranges::any_of(e.operands, leads_outside);
  });
  return acts;
}

const Expr* product_in(const Expr& e) {
  if (!e.type->is_real() || e.is_literal) return nullptr;
  if (e.is(Expr::Kind::unary) && e.text == "-") return product_in(e[0]);
  return e.is(Expr::Kind::binary) && e.text == "*" ? &e : nullptr;
}

bool is_lanewise(std::string_view function) {
  constexpr std::array names{"abs",   "abs_diff", "add_sat", "ceil",     "clamp",  "clz",      "copysign", "fabs",
                             "floor", "fma",      "fmax",    "fmin",     "hadd",   "mad",      "mad24",    "max",
                             "min",   "mul24",    "mul_hi",  "popcount", "rhadd",  "rint",     "rotate",   "rsqrt",
                             "sqrt",  "sub_sat",  "trunc",   "round",    "mad_hi", "bitselect"};
  return std::ranges::count(names, function) != 0 || function.starts_with("convert_") || function.starts_with("as_");
}

std::string name_for_width(const Expr& call, std::size_t width) {
  if (call.builtin->gives != Gives::named) return std::string(call.text);
  const std::size_t begin = call.text.find('_') + 1;
  std::string name(call.text);
  return name.replace(begin, std::min(name.find('_', begin), name.size()) - begin,
                      number_type(call.type->scalar, width)->name);
}

bool are_same(const Expr& a, const Expr& b) {
  if (a.kind != b.kind || a.text != b.text || !a.type->is_same_number(*b.type)) return false;
  if (a.is(Expr::Kind::variable)) return a.variable == b.variable;
  if (a.is(Expr::Kind::convert) && !is_scalar(*a.type) && a.type != b.type && !is_decay(a)) return false;
  return std::ranges::equal(a.operands, b.operands, [](const Expr* x, const Expr* y) { return are_same(*x, *y); });
}

Variables mentioned_in(const Expr& e) {
  Variables found;
  if (e.is(Expr::Kind::variable)) found.insert(e.variable);
  for (const Expr* operand : e.operands) found.merge(mentioned_in(*operand));
  return found;
}

Variables assigned_in(const Stmt& s) {
  Variables found;
  if (const Expr* assignment = assignment_in(s); assignment && (*assignment)[0].root())
    found.insert((*assignment)[0].root());
  for (const Stmt* child : s.children) {
    if (child) found.merge(assigned_in(*child));
  }
  return found;
}

Variables exposed_in(const Stmt& s) {
  Variables found;
  walk(
      s,
      [&](const Stmt& inner) {
        for (const Variable* variable : inner.variables) {
          if (variable->initial && is_decay(*variable->initial)) found.insert((*variable->initial)[0].root());
        }
      },
      [&](const Expr& e) {
        if (e.is(Expr::Kind::address)) found.insert(e[0].root());
        for (const Expr* operand : e.operands) {
          if (is_decay(*operand) && !e.is(Expr::Kind::subscript)) found.insert((*operand)[0].root());
        }
      });
  found.erase(nullptr);
  return found;
}

std::set<std::string_view> exits_of(const Stmt& s) {
  std::set<std::string_view> found;
  if (s.is(Stmt::Kind::jump)) found.insert(s.target);
  for (const Stmt* child : s.children) {
    if (child) found.merge(exits_of(*child));
    if (child && child->is(Stmt::Kind::label)) found.erase(child->text);
  }
  return found;
}

Expr* with_operands(Maker& make, const Expr& e, std::span<Expr* const> operands) {
  if (e.is(Expr::Kind::binary)) return make.binary(e.text, operands[0], operands[1]);
  if (e.is(Expr::Kind::unary)) return make.unary(e.text, operands[0]);
  Expr* made = make.node(e.kind, e.type, operands, e.text);
  const Expr fresh = std::exchange(*made, e);
  made->operands = fresh.operands;
  made->depth = fresh.depth;
  if (operands.empty()) return made;
  made->is_literal = fresh.is_literal;
  const bool is_folded = e.is(Expr::Kind::convert) && e.type->is_integer() && !e.type->is_vector();
  made->constant = is_folded && operands[0]->constant ? std::optional(wrapped(*operands[0]->constant, e.type->scalar))
                                                      : std::nullopt;
  return made;
}

Expr* copy_of(Maker& make, const Expr& e, const std::function<Expr*(const Expr&)>& replace) {
  if (Expr* other = replace ? replace(e) : nullptr) return other;
  std::vector<Expr*> operands;
  operands.reserve(e.operands.size());
  for (const Expr* operand : e.operands) operands.push_back(copy_of(make, *operand, replace));
  return with_operands(make, e, operands);
}

void rewrite_expressions(Stmt& s, const std::function<Expr*(const Expr&)>& rewrite) {
  each_statement(s, [&](Stmt& inner) {
    for (Variable* variable : inner.variables) {
      if (variable->initial) variable->initial = rewrite(*variable->initial);
    }
    for (Expr*& e : inner.expressions) {
      if (e) e = rewrite(*e);
    }
  });
}

}  // namespace wavecl::detail
