#include "compiler/flat/flattener.hpp"
#include "compiler/passes/rewriting.hpp"

namespace wavecl::detail {

std::string Flatten::refusal(const Study& study) {
  const std::string reason = study.against_telling(false);
  return !reason.empty() ? reason : study.against_repeating();
}

void Flatten::apply(Rewriting& work) const {
  Flattener(work.tree, work.make, work.names, work.dialect).run(work.kernel);
}

}  // namespace wavecl::detail
