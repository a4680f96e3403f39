// One pass over the code. A variable that a loop changes loses its bounds there, but for a counter, which keeps the one
// that it moves away from and gets the other from the loop's test.

#include "compiler/flat/bounds.hpp"

#include <algorithm>

#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using MaybeBetween = std::optional<Between>;

/// Bounds beyond this are dropped, so that sums cannot overflow.
constexpr std::int64_t farthest_bound = std::int64_t{1} << 60;

/// Nothing if a value could be outside the type, and so have wrapped around.
MaybeBetween fitted(const MaybeBetween& value, const CType& type) {
  if (!value || !type.is_integer() || type.is_vector()) return std::nullopt;
  const auto fits = [&](std::int64_t end) {
    return std::abs(end) <= farthest_bound && wrapped(end, type.scalar) == end && (end >= 0 || type.is_signed());
  };
  return fits(value->least) && fits(value->most) ? value : std::nullopt;
}

/// Nothing for the types of 64 bits.
MaybeBetween all_of_type(const CType& type) {
  if (!type.is_integer() || type.is_vector() || type.scalar >= Scalar::i64) return std::nullopt;
  const std::int64_t count = std::int64_t{1} << (8 * scalar_size(type.scalar));
  return type.is_signed() ? Between{-count / 2, count / 2 - 1} : Between{0, count - 1};
}

Between hull(const Between& a, const Between& b) { return {std::min(a.least, b.least), std::max(a.most, b.most)}; }

template <class State>
void join_into(State& state, const State& other) {
  if (!state || !other) {
    if (other) state = other;
    return;
  }
  std::erase_if(*state, [&](const auto& entry) { return !other->contains(entry.first); });
  for (auto& [variable, value] : *state) value = hull(value, other->at(variable));
}

std::optional<bool> compared(std::string_view mark, const Between& a, const Between& b) {
  if (mark == ">") return compared("<", b, a);
  if (mark == "<=") return compared(">=", b, a);
  const bool is_negated = mark == ">=" || mark == "!=";
  if (mark == "<" || mark == ">=") {
    if (a.most < b.least) return !is_negated;
    if (a.least >= b.most) return is_negated;
  } else if (a.most < b.least || b.most < a.least) {
    return is_negated;
  } else if (a.least == a.most && a == b) {
    return !is_negated;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> step_of(const Stmt& s) {
  const Expr* assignment = assignment_in(s);
  if (!assignment || !(*assignment)[0].is(Expr::Kind::variable) || !assignment->type->is_index()) return std::nullopt;
  const Expr& sum = (*assignment)[1].as_written();
  if (!sum.is(Expr::Kind::binary) || (sum.text != "+" && sum.text != "-") || !sum[1].constant ||
      !are_same(sum[0].as_written(), (*assignment)[0]))
    return std::nullopt;
  constexpr std::int64_t longest = 1 << 24;
  const std::int64_t step = *sum[1].constant;
  return step > 0 && step <= longest ? std::optional(sum.text == "+" ? step : -step) : std::nullopt;
}

Bounds::Bounds(const Stmt& work, Queries queries) : queries_(std::move(queries)), exposed_(exposed_in(work)) {
  State state{std::in_place};
  visit(work, state);
}

MaybeBetween Bounds::of(const Expr& e) const {
  const auto found = values_.find(&e);
  return found != values_.end() ? MaybeBetween(found->second) : std::nullopt;
}

std::optional<bool> Bounds::outcome(const Expr& comparison) const {
  const auto found = outcomes_.find(&comparison);
  return found != outcomes_.end() ? std::optional(found->second) : std::nullopt;
}

const Expr* Bounds::idle(const Expr& e) const {
  const auto found = idle_.find(&e);
  return found != idle_.end() ? found->second : nullptr;
}

bool Bounds::proves_as_much(const Bounds& other) const {
  return std::ranges::all_of(other.outcomes_,
                             [&](const auto& proof) { return outcome(*proof.first) == proof.second; }) &&
         std::ranges::all_of(other.idle_, [&](const auto& proof) { return idle(*proof.first) == proof.second; });
}

MaybeBetween Bounds::call(const Expr& e, std::span<const MaybeBetween> operands) {
  if (e.builtin->takes == Takes::dimension) return queries_(e);
  if (!e.type->is_integer() || !std::ranges::all_of(operands, &MaybeBetween::has_value)) return std::nullopt;
  const bool is_clamp = e.text == "clamp";
  if (!is_clamp && e.text != "min" && e.text != "max") return std::nullopt;
  const Between a = operands[0].value_or(Between{});
  const Between b = operands[1].value_or(Between{});
  if (is_clamp) {
    const Between top = operands[2].value_or(Between{});
    if (b.most > top.least) return std::nullopt;
    if (a.least >= b.most && a.most <= top.least) idle_[&e] = &e[0];
    return Between{std::min(std::max(a.least, b.least), top.least), std::min(std::max(a.most, b.most), top.most)};
  }
  const bool is_min = e.text == "min";
  if (a.most <= b.least || b.most <= a.least) idle_[&e] = &e[(a.most <= b.least) == is_min ? 0 : 1];
  return is_min ? Between{std::min(a.least, b.least), std::min(a.most, b.most)}
                : Between{std::max(a.least, b.least), std::max(a.most, b.most)};
}

MaybeBetween Bounds::binary(const Expr& e, const Between& a, const Between& b) {
  const std::string_view mark = e.text;
  if (is_comparison(mark)) {
    const std::optional<bool> result = compared(mark, a, b);
    if (result) outcomes_[&e] = *result;
    return result ? Between{*result, *result} : Between{0, 1};
  }
  if (mark == "&&" || mark == "||") {
    const auto truth = [](const Between& x) { return Between{x.least > 0 || x.most < 0, x.least != 0 || x.most != 0}; };
    const Between p = truth(a);
    const Between q = truth(b);
    return mark == "&&" ? Between{p.least & q.least, p.most & q.most} : Between{p.least | q.least, p.most | q.most};
  }
  if (mark == "+") return Between{a.least + b.least, a.most + b.most};
  if (mark == "-") return Between{a.least - b.most, a.most - b.least};
  const bool is_short_shift = b.least == b.most && b.least >= 0 && b.least < 31;
  if (mark == "*" || (mark == "<<" && is_short_shift)) {
    const Between factor = mark == "*" ? b : Between{std::int64_t{1} << b.least, std::int64_t{1} << b.least};
    std::array<std::int64_t, 4> ends{};
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (__builtin_mul_overflow(i < 2 ? a.least : a.most, i % 2 == 0 ? factor.least : factor.most, &ends.at(i)) ||
          ends.at(i) == INT64_MIN)
        return std::nullopt;
    }
    return Between{std::ranges::min(ends), std::ranges::max(ends)};
  }
  if (mark == ">>" && is_short_shift) return Between{a.least >> b.least, a.most >> b.least};
  if (mark == "&" && b.least >= 0) return Between{0, b.most};
  if (a.least < 0 || b.least <= 0) return std::nullopt;
  if (mark == "%" && a.most < b.least) idle_[&e] = &e[0];
  if (mark == "%") return a.most < b.least ? a : Between{0, b.most - 1};
  return mark == "/" ? MaybeBetween({a.least / b.most, a.most / b.least}) : std::nullopt;
}

MaybeBetween Bounds::evaluate(const Expr& e, const Known& known) {
  std::vector<MaybeBetween> operands;
  operands.reserve(e.operands.size());
  for (const Expr* operand : e.operands) operands.push_back(evaluate(*operand, known));
  const MaybeBetween first = !operands.empty() ? operands[0] : std::nullopt;
  const MaybeBetween second = operands.size() > 1 ? operands[1] : std::nullopt;
  MaybeBetween value;
  if (e.constant) {
    value = Between{*e.constant, *e.constant};
  } else if (e.is(Expr::Kind::variable) && known.contains(e.variable)) {
    value = known.at(e.variable);
  } else if (e.is(Expr::Kind::convert)) {
    value = first;
  } else if (e.is(Expr::Kind::call)) {
    value = call(e, operands);
  } else if (e.is(Expr::Kind::binary) && first && second) {
    value = binary(e, *first, *second);
  } else if (e.is(Expr::Kind::unary) && first && e.text == "-") {
    value = Between{-first->most, -first->least};
  } else if (e.is(Expr::Kind::unary) && first && e.text == "!") {
    value = Between{*first == Between{0, 0}, first->least <= 0 && first->most >= 0};
  } else if (const MaybeBetween third = e.is(Expr::Kind::choice) ? operands[2] : std::nullopt; second && third) {
    value = first == Between{1, 1} ? second : first == Between{0, 0} ? third : hull(*second, *third);
  }
  value = fitted(value, *e.type);
  if (!value) value = all_of_type(*e.type);
  if (value) values_[&e] = *value;
  return value;
}

Bounds::State Bounds::assuming(const Expr& test, bool holds, State state) const {
  if (!state || of(test) == Between{!holds, !holds}) return std::nullopt;
  if (test.is(Expr::Kind::unary) && test.text == "!") return assuming(test[0], !holds, std::move(state));
  if (!test.is(Expr::Kind::binary)) return state;
  if (test.text == (holds ? "&&" : "||")) return assuming(test[1], holds, assuming(test[0], holds, std::move(state)));
  if (test.text[0] != '<' && test.text[0] != '>') return state;
  if (!is_comparison(test.text)) return state;
  const bool is_left_lower = (test.text[0] == '<') == holds;
  const std::int64_t gap = (test.text.size() == 1) == holds ? 1 : 0;
  for (std::size_t side = 0; side < 2; ++side) {
    const Expr& named = test[side].as_written();
    MaybeBetween own = of(named);
    const MaybeBetween other = of(test[1 - side]);
    if (!named.is(Expr::Kind::variable) || !own || !other || own != of(test[side])) continue;
    if ((side == 0) == is_left_lower) {
      own->most = std::min(own->most, other->most - gap);
    } else {
      own->least = std::max(own->least, other->least + gap);
    }
    if (own->least > own->most) return std::nullopt;
    set(*named.variable, own, *state);
  }
  return state;
}

void Bounds::set(const Variable& variable, const MaybeBetween& value, Known& known) const {
  known.erase(&variable);
  if (value && !exposed_.contains(&variable) && variable.type->space() < Space::global) known[&variable] = *value;
}

void Bounds::visit_loop(const Stmt& s, State& state) {
  if (!state) return;
  const Known before = *state;
  for (const Variable* changed : assigned_in(s)) state->erase(changed);
  // A counter has one step, which ends the body.
  const std::vector<Stmt*>& body = s.body().children;
  const std::int64_t step = body.empty() ? 0 : step_of(*body.back()).value_or(0);
  const Variable* counter = step != 0 ? (*assignment_in(*body.back()))[0].variable : nullptr;
  const auto changes_counter = [&](const Stmt* child) { return assigned_in(*child).contains(counter); };
  if (counter && before.contains(counter) && std::ranges::count_if(body, changes_counter) == 1) {
    const Between start = before.at(counter);
    const Between whole = all_of_type(*counter->type).value_or(Between{-farthest_bound, farthest_bound});
    Known guess = *state;
    guess[counter] = step > 0 ? Between{start.least, whole.most} : Between{whole.least, start.most};
    // The guess holds if the test stops the counter before it could wrap around.
    Bounds trial(*this);
    trial.evaluate(*s.test(), guess);
    const State inside = trial.assuming(*s.test(), true, guess);
    const Between last = inside && inside->contains(counter) ? inside->at(counter) : whole;
    const MaybeBetween reached = fitted(hull(start, {last.least + step, last.most + step}), *counter->type);
    if (reached && (step > 0 ? reached->most <= whole.most : reached->least >= whole.least))
      set(*counter, reached, *state);
  }
  evaluate(*s.test(), *state);
  State inside = assuming(*s.test(), true, state);
  visit(s.body(), inside);
  state = assuming(*s.test(), false, std::move(state));
}

void Bounds::visit(const Stmt& s, State& state) {
  if (s.is(Stmt::Kind::label)) return join_into(state, std::exchange(labels_[s.text], std::nullopt));
  if (s.is(Stmt::Kind::block)) {
    for (const Stmt* child : s.children) visit(*child, state);
  }
  if (!state) return;
  for (const Variable* variable : s.variables)
    set(*variable, variable->initial ? evaluate(*variable->initial, *state) : std::nullopt, *state);
  if (s.is(Stmt::Kind::expression)) {
    const Expr& e = *s.expressions[0];
    evaluate(e, *state);
    if (e.is(Expr::Kind::assign) && e[0].is(Expr::Kind::variable)) set(*e[0].variable, of(e[1]), *state);
  } else if (s.is(Stmt::Kind::jump)) {
    join_into(labels_[s.target], std::exchange(state, std::nullopt));
  } else if (s.is(Stmt::Kind::loop)) {
    visit_loop(s, state);
  } else if (s.is(Stmt::Kind::branch)) {
    evaluate(*s.test(), *state);
    State other = assuming(*s.test(), false, state);
    state = assuming(*s.test(), true, std::move(state));
    visit(*s.children[0], state);
    if (s.children.size() == 2) visit(*s.children[1], other);
    join_into(state, other);
  }
}

}  // namespace wavecl::detail
