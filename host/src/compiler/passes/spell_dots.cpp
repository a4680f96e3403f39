#include "compiler/passes/rewriting.hpp"

namespace wavecl::detail {
namespace {

bool is_dot_of_vectors(const Expr& e) {
  return e.calls("dot") && e[0].type->is_vector() && e[0].type->width <= 4 && e.type->scalar != Scalar::f16;
}

/// The products get a statement of their own, so that none is fused with its sum.
Expr* spelt_dot(Writer& out, Expr* left, Expr* right) {
  Maker& make = out.make;
  const Expr* products = out.hold(make.binary("*", left, right), "products");
  const auto lane = [&](std::string_view name) { return make.member(copy_of(make, *products), name); };
  Expr* low = make.binary("+", lane("x"), lane("y"));
  if (products->type->width == 2) return low;
  return make.binary("+", low, products->type->width == 3 ? lane("z") : make.binary("+", lane("z"), lane("w")));
}

}  // namespace

std::string SpellDots::refusal(const Study&) { return {}; }

void SpellDots::apply(Rewriting& work) const {
  if (!work.study.knows_dot()) return;
  Writer out(work.make, work.names);
  const std::function<Expr*(const Expr&)> spell = [&](const Expr& e) -> Expr* {
    if (!is_dot_of_vectors(e)) return nullptr;
    Expr* left = copy_of(work.make, e[0], spell);
    return spelt_dot(out, left, copy_of(work.make, e[1], spell));
  };
  rewrite_in_turn(*work_of(work.kernel), out, [&](const Expr& e) { return copy_of(work.make, e, spell); });
}

}  // namespace wavecl::detail
