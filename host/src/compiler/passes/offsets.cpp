#include "compiler/passes/offsets.hpp"

#include <fmt/format.h>

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::string Offsets::refusal(const Study& study) {
  for (std::size_t p = 0; p < study.info.parameters.size(); ++p) {
    const Variable& parameter = *study.function.parameters[p];
    if (is_memory(study.info.parameters[p].kind) && !(parameter.type->is_pointer() && can_spell(*parameter.type)))
      return fmt::format("the type of '{}' cannot be spelt again", parameter.name);
  }
  return {};
}

void Offsets::apply(Rewriting& work) const {
  Maker& make = work.make;
  std::vector<Stmt*> starts;
  for (std::size_t p = 0; p < work.study.info.parameters.size(); ++p) {
    if (!is_memory(work.study.info.parameters[p].kind)) continue;
    Expr* offset = make.mention(work.add_parameter(fmt::format("wavecl_offset{}", p)));
    if (work.kernel.parameters[p]->name.empty()) continue;
    Variable* own = work.displace_parameter(p, "wavecl_start");
    const CType* bytes = make.pointer_to(make.qualified(number_type(Scalar::i8), {own->type->inner->space()}));
    own->initial =
        make.cast(own->type, make.binary("+", make.cast(bytes, make.mention(work.kernel.parameters[p])), offset));
    starts.push_back(make.declare(own));
  }
  work.prepend(starts);
}

}  // namespace wavecl::detail
