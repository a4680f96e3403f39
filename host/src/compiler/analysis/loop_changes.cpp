#include "compiler/analysis/loop_changes.hpp"

namespace wavecl::detail {

void LoopChanges::survey(Stmt& body) { survey(body, 0, 0); }

void LoopChanges::survey(Stmt& s, std::uint64_t innermost, std::uint64_t enclosing) {
  const bool is_loop = s.is(Stmt::Kind::loop);
  if (is_loop) {
    if (s.start()) survey(*s.start(), innermost, enclosing);
    innermost = std::uint64_t{1} << std::min<std::size_t>(bits_.size(), 63);
    enclosing |= bits_[&s] = innermost;
  }
  for (Variable* variable : s.variables) {
    if (!variable->initial) continue;
    changes_[variable].resetting |= enclosing;
    survey(*variable->initial, innermost, enclosing);
  }
  for (Expr* e : s.expressions) {
    if (e) survey(*e, innermost, enclosing);
  }
  for (Stmt* child : std::span(s.children).subspan(is_loop ? 1 : 0)) survey(*child, innermost, enclosing);
}

void LoopChanges::survey(Expr& e, std::uint64_t innermost, std::uint64_t enclosing) {
  for (Expr* operand : e.operands) survey(*operand, innermost, enclosing);
  if (e.is(Expr::Kind::statements)) survey(*e.body, innermost, enclosing);
  if (e.is(Expr::Kind::update) && e[0].is(Expr::Kind::variable))
    changes_[e[0].variable].updating |= innermost & ~nameless;
  if ((e.is(Expr::Kind::assign) || e.is(Expr::Kind::address)) && e[0].root())
    changes_[e[0].root()].resetting |= enclosing;
}

std::uint64_t LoopChanges::varying(const Variable& variable) const {
  const auto found = changes_.find(&variable);
  // A variable that is set anew in each round may well end up the same.
  return found != changes_.end() && !variable.from_list ? found->second.updating & ~found->second.resetting : 0;
}

}  // namespace wavecl::detail
