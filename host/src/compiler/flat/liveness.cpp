#include "compiler/flat/liveness.hpp"

namespace wavecl::detail {

Liveness::Liveness(const Stmt& work) {
  while (std::exchange(has_learnt_, false)) {
    Variables live;
    visit(work, live);
  }
}

void Liveness::visit(const Stmt& s, Variables& live) {
  const auto add = [&](const Variables& more) { live.insert(more.begin(), more.end()); };
  if (s.is(Stmt::Kind::label)) labels_[s.text] = live;
  if (s.is(Stmt::Kind::jump)) live = labels_.at(s.target);
  for (const Variable* variable : s.variables) {
    live.erase(variable);
    if (variable->initial) add(mentioned_in(*variable->initial));
  }
  if (s.is(Stmt::Kind::expression)) {
    const Expr& e = *s.expressions[0];
    const bool sets_whole = e.is(Expr::Kind::assign) && e[0].is(Expr::Kind::variable);
    if (sets_whole) live.erase(e[0].variable);
    add(mentioned_in(sets_whole ? e[1] : e));
  }
  if (!s.is(Stmt::Kind::block) && !s.is(Stmt::Kind::branch) && !s.is(Stmt::Kind::loop)) return;
  after_[&s] = live;
  if (s.is(Stmt::Kind::block)) {
    for (auto child = s.children.rbegin(); child != s.children.rend(); ++child) visit(**child, live);
  } else if (s.is(Stmt::Kind::branch)) {
    Variables other = live;
    visit(*s.children[0], live);
    if (s.children.size() == 2) visit(*s.children[1], other);
    add(other);
    add(mentioned_in(*s.test()));
  } else {
    add(before_[&s]);
    add(mentioned_in(*s.test()));
    Variables inside = live;
    visit(s.body(), inside);
    add(inside);
    has_learnt_ = has_learnt_ || live != before_[&s];
  }
  before_[&s] = live;
}

}  // namespace wavecl::detail
