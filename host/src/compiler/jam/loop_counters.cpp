#include "compiler/jam/loop_counters.hpp"

#include <algorithm>

#include "compiler/flat/bounds.hpp"
#include "compiler/flat/liveness.hpp"

namespace wavecl::detail {

void separate_counters(Stmt& code, Writer& out) {
  Maker& make = out.make;
  const Liveness liveness(code);
  const Variables exposed = exposed_in(code);
  std::vector<Stmt*> loops;
  each_statement(code, [&](Stmt& s) {
    if (!s.is(Stmt::Kind::loop) || s.body().children.empty() || !step_of(*s.body().children.back())) return;
    const Variable* count = (*assignment_in(*s.body().children.back()))[0].variable;
    const auto changes = [&](const Stmt* child) { return assigned_in(*child).contains(count); };
    const auto is_read_at = [&](std::string_view label) { return liveness.at(label).contains(count); };
    if (!exposed.contains(count) && count->type->space() < Space::global &&
        std::ranges::count_if(s.body().children, changes) == 1 &&
        (liveness.after(s).contains(count) || std::ranges::any_of(exits_of(s), is_read_at)))
      loops.push_back(&s);
  });
  // The inner ones come first, while their steps are still last in them.
  std::ranges::reverse(loops);
  for (Stmt* s : loops) {
    Stmt* loop = make.statement(*s);
    Variable* count = (*assignment_in(*loop->body().children.back()))[0].variable;
    *s = *out.block([&] {
      Variable* counter = out.declare(count->name, *count->type, make.mention(count));
      rewrite_expressions(*loop, [&](const Expr& whole) {
        return copy_of(make, whole, [&](const Expr& e) {
          return e.is(Expr::Kind::variable) && e.variable == count ? make.mention(counter) : nullptr;
        });
      });
      // The step stays last, where the bounds of a counter are looked for.
      std::vector<Stmt*>& body = loop->body().children;
      body.insert(body.end() - 1,
                  make.evaluate(make.assign(make.mention(count), copy_of(make, (*assignment_in(*body.back()))[1]))));
      out.add(loop);
    });
  }
}

}  // namespace wavecl::detail
