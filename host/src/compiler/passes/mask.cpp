#include "compiler/passes/mask.hpp"

#include <fmt/format.h>

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::string Mask::refusal(const Study& study) {
  return study.info.facts.synchronises ? "its work-items wait for each other" : "";
}

// One plain test, though it is slow on a CPU that has no cheap masked stores: with a short cut for groups that lie
// wholly inside, PoCL 7.1 runs work-items past the end.
void Mask::apply(Rewriting& work) const {
  Maker& make = work.make;
  const Variant& variant = work.variant;
  const CType* type = number_type(variant.narrow_ids.are_known ? Scalar::u32 : Scalar::u64);
  Expr* is_outside = nullptr;
  for (std::size_t d = 0; d < dimensions; ++d) {
    Expr* end = is_on(variant.range)
                    ? make.number(variant.range.origin.at(d) + variant.range.size.at(d), type)
                    : make.cast(type, make.mention(work.add_parameter(fmt::format("wavecl_end{}", d))));
    Expr* is_past = make.binary(">=", make.cast(type, work.global_id(d)), end);
    is_outside = is_outside ? make.binary("||", is_outside, is_past) : is_past;
  }
  work.prepend({make.return_if(is_outside)});
}

}  // namespace wavecl::detail
