// The loop gets another in front of it, which makes whole rounds of turns for as long as all of them are sure to come.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/uniformity.hpp"
#include "compiler/flat/alignment.hpp"
#include "compiler/flat/bounds.hpp"
#include "compiler/passes/rewriting.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

/// `while (k < end) { ...; k = k + step; }`
struct CountedLoop {
  Variable* counter;
  std::int64_t step;
  std::span<Stmt* const> body;  ///< Without the step.
  Variables changing;           ///< What it declares or assigns, but for the counter.
};

std::optional<CountedLoop> counted_loop(Stmt& s, const Variables& exposed) {
  if (!s.is(Stmt::Kind::loop) || s.body().children.empty()) return std::nullopt;
  const std::span<Stmt* const> all(s.body().children);
  const Expr& test = *s.test();
  const std::int64_t step = step_of(*all.back()).value_or(0);
  constexpr std::int64_t longest_step = 1 << 22;
  if (step <= 0 || step > longest_step || !test.is(Expr::Kind::binary) || (test.text != "<" && test.text != "<=") ||
      !test[0].type->is_index() || !are_same(test[0].as_written(), (*assignment_in(*all.back()))[0]))
    return std::nullopt;
  CountedLoop loop{test[0].as_written().variable, step, all.first(all.size() - 1), exposed};
  bool is_plain = !acts_outside(s);
  bool loads = false;
  for (Stmt* child : loop.body) {
    loop.changing.merge(assigned_in(*child));
    walk(
        *child,
        [&](const Stmt& inner) {
          loop.changing.insert(inner.variables.begin(), inner.variables.end());
          is_plain =
              is_plain && !inner.is(Stmt::Kind::loop) && !inner.is(Stmt::Kind::jump) && !inner.is(Stmt::Kind::label);
        },
        [&](const Expr& e) {
          is_plain = is_plain && !has_effect(e);
          loads = loads ||
                  (e.is(Expr::Kind::subscript) && e.type->space() == Space::global && !child->is(Stmt::Kind::branch));
        });
  }
  each_expression(test[1], [&](const Expr& e) {
    is_plain = is_plain &&
               !(e.is(Expr::Kind::variable) && (e.variable == loop.counter || loop.changing.contains(e.variable))) &&
               !(e.is(Expr::Kind::subscript) && e.type->space() < Space::global);
  });
  return is_plain && loads && !loop.changing.contains(loop.counter) ? std::optional(loop) : std::nullopt;
}

class RoundWriter {
 public:
  RoundWriter(Rewriting& work, const CountedLoop& loop, const Alignment& alignment, const Uniformity& uniformity,
              std::size_t turns)
      : make_(work.make),
        out_(work.make, work.names),
        loop_(loop),
        alignment_(alignment),
        uniformity_(uniformity),
        jam_(work.variant.jam),
        meanings_(turns),
        loaded_(turns) {}

  Stmt* run(const Stmt& original) {
    const auto turns = static_cast<std::int64_t>(meanings_.size());
    const Expr& test = *original.test();
    const CType& count = *number_type(integer_like(test[0].type->scalar, false));
    Expr* left = make_.binary("-", out_.as(count, copy_of(make_, test[1])), out_.as(count, copy_of(make_, test[0])));
    Expr* has_round =
        make_.binary(test.text == "<" ? ">" : ">=", left, out_.number((turns - 1) * loop_.step, count.scalar));
    return out_
        .block([&] {
          out_.loop(make_.binary("&&", copy_of(make_, test), has_round), out_.block([&] {
            for (turn_ = 0; turn_ < meanings_.size(); ++turn_) {
              for (Stmt* s : loop_.body) write_early(*s);
            }
            for (turn_ = 0; turn_ < meanings_.size(); ++turn_) {
              for (const Stmt* s : loop_.body) {
                if (s->variables.empty() || !early_.contains(s->variables[0])) write_late(*s);
              }
            }
            out_.assign(make_.mention(loop_.counter), counter_at(turns));
          }));
        })
        ->children[0];
  }

 private:
  Expr* counter_at(std::int64_t turn) {
    Expr* counter = make_.mention(loop_.counter);
    return turn == 0 ? counter : make_.binary("+", counter, out_.number(turn * loop_.step, counter->type->scalar));
  }

  /// Whether it is known before any turn has been made.
  bool is_early(const Expr& e) const {
    if (e.is(Expr::Kind::variable)) return !loop_.changing.contains(e.variable) || early_.contains(e.variable);
    if (e.is(Expr::Kind::subscript) && e.type->space() < Space::global) return false;
    return std::ranges::all_of(e.operands, [&](const Expr* operand) { return is_early(*operand); });
  }

  /// What one more in the counter adds to an early integer, or in elements to a pointer.
  std::optional<std::int64_t> slope(const Expr& e) const {
    if (e.is(Expr::Kind::variable))
      return e.variable == loop_.counter ? 1 : early_.contains(e.variable) ? slope(*e.variable->initial) : 0;
    if (std::ranges::all_of(e.operands, [&](const Expr* operand) { return slope(*operand) == 0; })) return 0;
    if (e.is(Expr::Kind::convert) && e.type->is_index() && e[0].type->is_index()) return slope(e[0]);
    if (!e.is(Expr::Kind::binary) || (e.text != "+" && e.text != "-")) return std::nullopt;
    const std::optional<std::int64_t> a = slope(e[0]);
    const std::optional<std::int64_t> b = slope(e[1]);
    return a && b ? std::optional(e.text == "+" ? *a + *b : *a - *b) : std::nullopt;
  }

  /// The turns that one load serves. An aligned run of indices cannot wrap around within itself.
  std::size_t width_of(const Expr& load) const {
    if (!is_scalar(*load.type) || loop_.step != 1 || slope(load[0]) != 0 || slope(load[1]) != 1) return 1;
    // Ids in lanes need no alignment. They load four each, and then exchange them.
    if (jam_.shape.lanes > 1) {
      const bool differs = (uniformity_.varying(load) >> jam_.shape.along & 1) != 0;
      return differs && jam_.has_small_buffers && meanings_.size() % 4 == 0 ? 4 : 1;
    }
    constexpr std::size_t widest_bytes = 16;
    const std::size_t bytes = std::min(alignment_.of_place(load), widest_bytes);
    return std::max<std::size_t>(std::min(bytes / scalar_size(load.type->scalar), power_dividing(meanings_.size())), 1);
  }

  Expr* in_turn(const Expr& whole) {
    return copy_of(make_, whole, [&](const Expr& e) -> Expr* {
      if (const auto known = loaded_[turn_].find(&e); known != loaded_[turn_].end())
        return copy_of(make_, *known->second);
      if (!e.is(Expr::Kind::variable)) return nullptr;
      if (e.variable == loop_.counter) return counter_at(static_cast<std::int64_t>(turn_));
      return meanings_[turn_].contains(e.variable) ? make_.mention(meanings_[turn_].at(e.variable)) : nullptr;
    });
  }

  void write_loads(const Expr& e) {
    for (const Expr* operand : e.operands) write_loads(*operand);
    if (!e.is(Expr::Kind::subscript) || !e.type->is(CType::Kind::number) || e.type->space() != Space::global ||
        !is_early(e) || loaded_[turn_].contains(&e))
      return;
    const std::size_t width = width_of(e);
    if (width == 1) {
      Expr* value = out_.hold(in_turn(e), "ahead");
      loaded_[turn_][&e] = value;
      return;
    }
    const CType* pointer = make_.pointer_to(
        make_.qualified(number_type(e.type->scalar, width), {.space = Space::global, .is_const = true}));
    Expr* first = make_.binary("+", in_turn(e[0]), in_turn(e[1]));
    Expr* all = out_.hold(jam_.shape.lanes > 1 ? make_.call("vload4", {out_.number(0), first})
                                               : make_.subscript(make_.cast(pointer, first), out_.number(0)),
                          "ahead");
    for (std::size_t i = 0; i < width; ++i)
      loaded_[turn_ + i][&e] = make_.member(all, make_.keep(fmt::format("s{:x}", i)));
  }

  void declare(const Variable& variable) {
    Expr* initial = variable.initial ? in_turn(*variable.initial) : nullptr;
    meanings_[turn_][&variable] = out_.declare(variable.name, *variable.type, initial);
  }

  void write_early(Stmt& s) {
    if (s.is(Stmt::Kind::expression) || s.is(Stmt::Kind::branch)) write_loads(*s.expressions[0]);
    const Variable* variable = s.is(Stmt::Kind::declaration) ? s.variables[0] : nullptr;
    if (!variable || !variable->initial) return;
    write_loads(*variable->initial);
    const bool is_fixed = std::ranges::none_of(loop_.body, [&](const Stmt* other) {
      return assigned_in(*other).contains(variable) || exposed_in(*other).contains(variable);
    });
    if (!is_fixed || !(variable->type->is_index() || variable->type->is_pointer()) || !is_early(*variable->initial))
      return;
    early_.insert(variable);
    declare(*variable);
  }

  Stmt* late_block(const Stmt& s) {
    return out_.block([&] {
      for (const Stmt* child : s.children) write_late(*child);
    });
  }

  void write_late(const Stmt& s) {
    if (s.is(Stmt::Kind::declaration)) return declare(*s.variables[0]);
    if (s.is(Stmt::Kind::block)) return out_.add(late_block(s));
    Expr* e = in_turn(*s.expressions[0]);
    if (!s.is(Stmt::Kind::branch)) return out_.add(make_.evaluate(e));
    Stmt* yes = late_block(*s.children[0]);
    out_.branch(e, yes, s.children.size() == 2 ? late_block(*s.children[1]) : nullptr);
  }

  Maker& make_;
  Writer out_;
  const CountedLoop& loop_;
  const Alignment& alignment_;
  const Uniformity& uniformity_;
  const Jam& jam_;
  Variables early_;
  std::size_t turn_ = 0;
  // By turn.
  std::vector<std::map<const Variable*, Variable*>> meanings_;
  std::vector<std::map<const Expr*, Expr*>> loaded_;
};

}  // namespace

bool RunAhead::finds_work(Stmt& code) {
  const Variables exposed = exposed_in(code);
  bool found = false;
  each_statement(code, [&](Stmt& s) { found = found || counted_loop(s, exposed); });
  return found;
}

std::string RunAhead::refusal(const Study&) { return {}; }

void RunAhead::apply(Rewriting& work) const {
  Stmt& code = *work_of(work.kernel);
  const Variables exposed = exposed_in(code);
  const Uniformity uniformity(work.tree, work.kernel, false);
  std::vector<std::pair<Stmt*, Stmt*>> rounds;
  each_statement(code, [&](Stmt& s) {
    const std::optional<CountedLoop> loop = counted_loop(s, exposed);
    if (!loop) return;
    const Alignment alignment(work.kernel,
                              {.pointers = is_aligned ? 16U : 1U, .widened = s.body().children.back(), .step = turns});
    rounds.emplace_back(&s, RoundWriter(work, *loop, alignment, uniformity, turns).run(s));
  });
  for (const auto& [loop, round] : rounds) *loop = *work.make.block({round, work.make.statement(*loop)});
}

}  // namespace wavecl::detail
