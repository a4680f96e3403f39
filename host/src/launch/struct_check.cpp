#include "launch/struct_check.hpp"

#include <fmt/core.h>

#include "compiler/analysis/members.hpp"
#include "launch/planner.hpp"

namespace wavecl::detail {

void StructCheck::compare(std::size_t parameter, const StructLayout& given) {
  const std::string& declared = kernel_.facts.parameters[parameter].members;
  // An array of structs may be passed for one struct, whose members then do not line up with theirs.
  const bool is_comparable = !declared.empty() && given.size == kernel_.parameters[parameter].type.size;
  const std::string mismatch = is_comparable ? first_mismatch(describe_last_type(declare_struct(given)), declared) : "";
  if (!mismatch.empty()) {
    throw ArgumentError(fmt::format(
        "{}: a {} was passed, but {}. Give both the same members, as wavecl::declaration_of<{}>() does for a source.",
        subject(kernel_, parameter), given.name, mismatch, given.name));
  }
  accepted_[parameter].store(&given, std::memory_order_relaxed);
}

}  // namespace wavecl::detail
