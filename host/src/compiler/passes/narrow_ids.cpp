#include "compiler/passes/narrow_ids.hpp"

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::string NarrowIds::refusal(const Study&) { return {}; }

void NarrowIds::apply(Rewriting& work) const {
  Maker& make = work.make;
  const KnownRange& range = work.variant.range;
  std::vector<Stmt*> bounds;
  for (std::size_t d = 0; d < 3 && !work.study.info.facts.synchronises; ++d) {
    const std::size_t end = range.origin[d] + range.size[d];
    if (range.size[d] <= 1 || end > INT32_MAX) continue;
    const auto assume = [&](Scalar scalar, std::string_view mark, std::size_t bound) {
      const CType* type = number_type(scalar);
      Expr* fact = make.binary(mark, make.cast(type, work.global_id(d)), make.number(bound, type));
      bounds.push_back(make.evaluate(make.call("__builtin_assume", {fact})));
    };
    for (const Scalar scalar : {Scalar::u64, Scalar::u32, Scalar::i32}) assume(scalar, "<", end);
    assume(Scalar::i32, ">=", range.origin[d]);
  }
  work.prepend(bounds);
}

}  // namespace wavecl::detail
