#include "compiler/passes/share_ids.hpp"

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

Size3 ShareIds::items(Size3 size) const {
  size.at(dimension) = divide_up(size.at(dimension), ids);
  return size;
}

std::string ShareIds::refusal(const Study& study) {
  if (std::string reason = study.against_comparing(); !reason.empty()) return reason;
  const KernelFacts& facts = study.info.facts;
  if (facts.exchanges || facts.sees_range || facts.reads_offset || study.info.kernel_class != KernelClass::free)
    return "its work-items are not independent of their group";
  const KernelSurvey& survey = study.survey();
  if (survey.has_unclear_id) return "it asks for its id in a helper, or in a dimension that is computed";
  if (survey.declares_constant_memory) return "it declares constant memory";
  for (const std::size_t p : survey.changed) {
    if (study.function.parameters[p]->tokens.end != 0) return "it changes a parameter whose type cannot be spelt again";
  }
  const std::string reason = study.against_telling(true);
  return !reason.empty() ? reason : study.against_repeating();
}

void ShareIds::apply(Rewriting& work) const {
  Maker& make = work.make;
  const KnownRange& range = work.variant.range;
  const std::size_t size = range.size.at(dimension);
  // Counted from the origin, an id past the end is still far from wrapping around.
  const CType* type = number_type(
      work.variant.narrow_ids.are_known && range.origin[dimension] + size <= INT32_MAX ? Scalar::u32 : Scalar::u64);
  const CType* fixed = make.qualified(type, {.is_const = true});
  const auto times = [&](Expr* value, std::size_t factor) {
    return make.binary("*", make.cast(type, value), make.number(factor, type));
  };
  Variable* turn = make.variable("wavecl_turn", number_type(Scalar::u32), make.number(0, number_type(Scalar::u32)));
  Variable* nth = make.variable("wavecl_nth", fixed,
                                make.binary("+", times(work.global_id(dimension), spread ? 1 : ids),
                                            times(make.mention(turn), spread ? items(range.size)[dimension] : 1)));
  Variable* id = make.variable("wavecl_id", fixed,
                               make.binary("+", make.mention(nth), make.number(range.origin[dimension], type)));

  // A parameter that changes must start afresh for each id. One that `Offsets` has displaced does already.
  for (const std::size_t p : work.study.survey().changed) {
    if (work.variant.offsets.are_passed && is_memory(work.study.info.parameters[p].kind)) continue;
    Variable* own = work.displace_parameter(p, "wavecl_start");
    own->initial = make.mention(work.kernel.parameters[p]);
    work.prepend({make.declare(own)});
  }
  const auto end_turn = [&](Stmt& s) {
    if (!s.is(Stmt::Kind::result)) return;
    Stmt* next = make.statement({.kind = Stmt::Kind::jump, .token = s.token, .text = "goto", .target = "wavecl_next"});
    Stmt* whole = s.expressions.empty() ? next : make.block({make.evaluate(s.expressions[0]), next});
    whole->directives = s.directives;
    s = *whole;
  };
  walk(*work.kernel.body, end_turn, [&](Expr& e) {
    if (e.calls("get_global_id") && e.dimension() == dimension) e = *make.cast(e.type, make.mention(id));
  });

  std::vector<Stmt*> each{make.declare(nth), make.declare(id), work.kernel.body,
                          make.statement({.kind = Stmt::Kind::label, .text = "wavecl_next"})};
  if (size % ids != 0)
    each.insert(each.begin() + 1, make.return_if(make.binary(">=", make.mention(nth), make.number(size, type))));
  work.kernel.body->token = no_token;
  work.kernel.body =
      make.block({make.statement({.kind = Stmt::Kind::loop,
                                  .text = "for",
                                  .expressions = {make.binary("<", make.mention(turn), make.number(ids, turn->type)),
                                                  make.update("++", make.mention(turn), nullptr)},
                                  .children = {make.declare(turn), make.block(each)},
                                  .pragma = "#pragma unroll"})});
}

}  // namespace wavecl::detail
