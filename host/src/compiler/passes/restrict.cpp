#include "compiler/passes/restrict.hpp"

#include <fmt/format.h>

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::uint64_t Restrict::candidates(const Study& study) {
  std::uint64_t found = 0;
  for (std::size_t p = 0; p < study.function.parameters.size(); ++p) {
    const Variable& parameter = *study.function.parameters[p];
    const bool is_global = parameter.type->is_pointer() && parameter.type->inner->space() == Space::global;
    if (is_global && parameter.tokens.end == 0) found |= bit_at(p);
  }
  return found;
}

std::string Restrict::refusal(const Study& study) {
  if (std::string reason = study.against_comparing(); !reason.empty()) return reason;
  const KernelInfo& kernel = study.info;
  if (kernel.facts.exchanges) return "its work-items may talk through memory";
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    if (is_memory(kernel.parameters[p].kind) && kernel.facts.parameters[p].use.escapes)
      return fmt::format("the pointer '{}' goes where WaveCL cannot follow it", kernel.parameters[p].name);
  }
  return study.against_telling(false);
}

void Restrict::apply(Rewriting& work) const {
  const std::uint64_t chosen = pointers & candidates(work.study);
  for (std::size_t p = 0; p < work.kernel.parameters.size(); ++p) {
    const CType*& type = work.kernel.parameters[p]->type;
    if (has_bit(chosen, p)) type = work.make.qualified(type, {.is_restrict = true});
  }
}

}  // namespace wavecl::detail
