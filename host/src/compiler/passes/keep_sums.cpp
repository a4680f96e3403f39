// A place is kept over a run of statements that surely stores to it, that nothing jumps out of, and that reaches its
// buffer in no other way. So no id loads or stores anything that it would not have.

#include <algorithm>

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

class SumKeeper {
 public:
  explicit SumKeeper(Rewriting& work)
      : make_(work.make),
        out_(work.make, work.names),
        apart_(work.variant.restricted.pointers),
        exposed_(exposed_in(*work_of(work.kernel))) {
    for (std::size_t p = 0; p < work.kernel.parameters.size(); ++p)
      origins_[work.kernel.parameters[p]] = p < 64 ? bit_at(p) : UINT64_MAX;
    for (bool has_learnt = true; std::exchange(has_learnt, false);) {
      const auto note = [&](const Variable* variable, const Expr* source) {
        if (!variable || !source || !source->type->is_pointer() || (buffers_of(*source) & ~origins_[variable]) == 0)
          return;
        origins_[variable] |= buffers_of(*source);
        has_learnt = true;
      };
      each_statement(*work_of(work.kernel), [&](const Stmt& s) {
        for (const Variable* variable : s.variables) note(variable, variable->initial);
        if (const Expr* assignment = assignment_in(s)) note((*assignment)[0].root(), &(*assignment)[1]);
      });
    }
  }

  void visit(Stmt& s) {
    for (std::size_t i = 0; s.is(Stmt::Kind::block) && i < s.children.size(); ++i) {
      keep_after_store(s.children, i);
      keep_in_loop(s.children[i]);
    }
    for (Stmt* child : s.children) {
      if (child) visit(*child);
    }
  }

 private:
  /// A bit for each parameter that a pointer may come from.
  std::uint64_t buffers_of(const Expr& e) const {
    if (e.is(Expr::Kind::variable))
      return e.type->is_pointer() && origins_.contains(e.variable) ? origins_.at(e.variable) : 0;
    if (e.is(Expr::Kind::subscript) || e.is(Expr::Kind::address) || is_part(e) || is_decay(e)) return buffers_of(e[0]);
    std::uint64_t found = 0;
    for (const Expr* operand : e.operands)
      found |= e.type->is_pointer() && operand->type->is_pointer() ? buffers_of(*operand) : 0;
    return found;
  }

  /// The target of an assignment, if it is a number that could be kept.
  const Expr* place_stored_by(const Stmt& s) const {
    const Expr* assignment = assignment_in(s);
    const Expr* place = assignment ? &(*assignment)[0] : nullptr;
    if (!place || !place->is(Expr::Kind::subscript) || !place->type->is(CType::Kind::number) ||
        place->type->space() != Space::global || buffers_of(*place) == 0 || (buffers_of(*place) & ~apart_) != 0)
      return nullptr;
    bool is_fixed = true;
    for (Expr* operand : place->operands) {
      each_expression(*operand, [&](const Expr& e) {
        is_fixed = is_fixed && !may_fault(e) && !e.is(Expr::Kind::subscript) &&
                   !(e.is(Expr::Kind::variable) && exposed_.contains(e.variable));
      });
    }
    return is_fixed ? place : nullptr;
  }

  bool reaches_otherwise(const Expr& e, const Expr& place) const {
    if (are_same(e, place)) return false;
    const bool uses_memory = e.is(Expr::Kind::subscript) || e.is(Expr::Kind::call) || e.is(Expr::Kind::address);
    return std::ranges::any_of(e.operands, [&](const Expr* operand) {
      return (uses_memory && (operand->type->is_pointer() || e.is(Expr::Kind::address)) &&
              (buffers_of(*operand) & buffers_of(place)) != 0) ||
             reaches_otherwise(*operand, place);
    });
  }

  bool can_keep_over(Stmt& s, const Expr& place) const {
    const Variables changed = assigned_in(s);
    const Variables needed = mentioned_in(place);
    bool can = !s.is(Stmt::Kind::label) && exits_of(s).empty() &&
               std::ranges::none_of(needed, [&](const Variable* variable) { return changed.contains(variable); });
    each_statement(s, [&](const Stmt& inner) {
      for (const Variable* variable : inner.variables)
        can = can && !needed.contains(variable) && !(variable->initial && reaches_otherwise(*variable->initial, place));
      for (const Expr* e : inner.expressions) can = can && !(e && reaches_otherwise(*e, place));
    });
    return can;
  }

  static bool stores_to(Stmt& s, const Expr& place, bool only_in_loops) {
    const Expr* assignment = assignment_in(s);
    if (assignment && !only_in_loops && are_same(whole_of((*assignment)[0]), place)) return true;
    return std::ranges::any_of(s.children, [&](Stmt* child) {
      return child && stores_to(*child, place, only_in_loops && !s.is(Stmt::Kind::loop));
    });
  }

  void replace(Stmt& s, const Expr& place, Variable* kept) {
    rewrite_expressions(s, [&](const Expr& whole) {
      return copy_of(make_, whole, [&](const Expr& e) { return are_same(e, place) ? make_.mention(kept) : nullptr; });
    });
  }

  /// As in `y[i] = 0; for (...) y[i] += ...;`.
  void keep_after_store(std::vector<Stmt*>& list, std::size_t first) {
    const Expr* place = place_stored_by(*list[first]);
    if (!place) return;
    std::size_t end = first + 1;
    bool has_loop = false;
    for (std::size_t i = end; i < list.size() && can_keep_over(*list[i], *place); ++i) {
      has_loop = has_loop || stores_to(*list[i], *place, true);
      if (stores_to(*list[i], *place, false)) end = i + 1;
    }
    if (!has_loop) return;
    Variable* kept = make_.variable(out_.name("sum"), out_.plain(*place->type), &(*assignment_in(*list[first]))[1]);
    list[first] = make_.declare(kept);
    for (std::size_t i = first + 1; i < end; ++i) replace(*list[i], *place, kept);
    list.insert(list.begin() + static_cast<std::ptrdiff_t>(end),
                make_.evaluate(make_.assign(copy_of(make_, *place), make_.mention(kept))));
  }

  /// Without a store in front, the loop must be seen to make a turn.
  void keep_in_loop(Stmt*& s) {
    if (!s->is(Stmt::Kind::loop)) return;
    Stmt* loop = s;
    Expr* test = copy_of(make_, *loop->test());
    std::vector<std::pair<const Expr*, Variable*>> sums;
    Stmt* around = out_.block([&] {
      for (const Stmt* child : loop->body().children) {
        if (!exits_of(*child).empty()) break;
        const Expr* place = place_stored_by(*child);
        if (!place || !can_keep_over(*loop, *place)) continue;
        sums.emplace_back(place, out_.declare("sum", *place->type, copy_of(make_, *place)));
        replace(*loop, *place, sums.back().second);
      }
      out_.add(loop);
      for (const auto& [place, kept] : sums) out_.assign(copy_of(make_, *place), make_.mention(kept));
    });
    if (!sums.empty()) s = make_.statement({.kind = Stmt::Kind::branch, .expressions = {test}, .children = {around}});
  }

  Maker& make_;
  Writer out_;
  const std::uint64_t apart_;
  const Variables exposed_;
  std::map<const Variable*, std::uint64_t> origins_;
};

}  // namespace

std::string KeepSums::refusal(const Study& study) { return Restrict::refusal(study); }

void KeepSums::apply(Rewriting& work) const { SumKeeper(work).visit(*work_of(work.kernel)); }

}  // namespace wavecl::detail
