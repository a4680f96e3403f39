#include "compiler/passes/known_range.hpp"

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::string KnownRange::refusal(const Study& study) { return study.against_telling(true); }

void KnownRange::apply(Rewriting& work) const {
  Size3 group = work.variant.group.size;
  // A jammed kernel is told of the group that its ids had, or else that each id is on its own.
  for (std::size_t d = 0; d < 3 && is_on(work.variant.jam); ++d)
    group[d] = Jam::keeps_groups(work.study.info.facts) ? group[d] * work.variant.jam.shape.tile[d] : 1;
  if (volume(group) == 0) return;
  for (const auto& [query, only_steers] : work.study.survey().queries) {
    if (!only_steers || !query->is(Expr::Kind::call)) continue;
    const std::size_t d = query->dimension().value_or(0);
    const std::size_t groups = divide_up(size[d], group[d]);
    const std::size_t answer = query->calls("get_global_size")  ? groups * group[d]
                               : query->calls("get_local_size") ? group[d]
                               : query->calls("get_num_groups") ? groups
                                                                : 0;
    if (answer != 0) *query = *work.make.number(answer, query->type);
  }
}

}  // namespace wavecl::detail
