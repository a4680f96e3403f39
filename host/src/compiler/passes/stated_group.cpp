#include "compiler/passes/stated_group.hpp"

#include <fmt/format.h>

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

std::string StatedGroup::refusal(const Study&) { return {}; }

void StatedGroup::apply(Rewriting& work) const {
  // An adapted variant's binary is taken while it runs. Such a driver compiles for the launch's group anyway.
  if (work.study.quirks().shapes_collide && work.variant.adapts()) {
    work.kernel.drops_required_group = true;
    return;
  }
  const Definition& source = *work.kernel.source;
  if (work.kernel.drops_required_group ||
      !contains(work.tree.outline.spell({source.whole.begin, source.body.begin}), "reqd_work_group_size"))
    work.kernel.added_attributes += fmt::format("__attribute__((reqd_work_group_size({}))) ", fmt::join(size, ", "));
}

}  // namespace wavecl::detail
