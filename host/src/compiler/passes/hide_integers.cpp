#include "compiler/passes/rewriting.hpp"

namespace wavecl::detail {

std::string HideIntegers::refusal(const Study&) { return {}; }

void HideIntegers::apply(Rewriting& work) const {
  Maker& make = work.make;
  Writer out(make, work.names);
  Variable* zero = work.zero = work.add_parameter(work.names.take("wavecl_zero"));
  if (work.study.against_telling(true).empty()) return;
  const std::function<Expr*(const Expr&)> hide = [&](const Expr& e) -> Expr* {
    const bool computes = e.is(Expr::Kind::convert) || (e.is(Expr::Kind::call) && !may_fault(e));
    if (!computes || !e.type->is_real() || e.is_literal) return nullptr;
    std::vector<Expr*> operands;
    for (const Expr* operand : e.operands) {
      Expr* copy = copy_of(make, *operand, hide);
      const CType& type = *copy->type;
      const bool stays = !type.is_integer() || copy->is_literal;
      operands.push_back(stays ? copy
                               : out.as(type, make.binary("^", out.as(type, copy), out.as(type, make.mention(zero)))));
    }
    return with_operands(make, e, operands);
  };
  rewrite_expressions(*work_of(work.kernel), [&](const Expr& e) { return copy_of(make, e, hide); });
}

}  // namespace wavecl::detail
