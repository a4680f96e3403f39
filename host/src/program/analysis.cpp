#include "program/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

KernelClass class_of_word(std::string_view word) {
  // Inline assembly and vendor built-ins could do anything, so they take the stricter class.
  for (std::string_view name : {"barrier", "local", "__local", "wait_group_events", "asm", "__asm", "__asm__",
                                "enqueue_kernel", "address_space", "opencl_local"}) {
    if (word == name) return KernelClass::cooperative;
  }
  for (std::string_view prefix : {"work_group_", "sub_group_", "intel_sub_group_", "async_work_group_",
                                  "__builtin_amdgcn", "__nvvm_", "__ockl_", "__spirv_"}) {
    if (word.starts_with(prefix)) return KernelClass::cooperative;
  }
  for (std::string_view prefix :
       {"get_local_", "get_group_id", "get_num_groups", "get_global_size", "get_global_linear_id", "get_enqueued_",
        "get_sub_group_", "get_num_sub_groups", "get_max_sub_group_size"}) {
    if (word.starts_with(prefix)) return KernelClass::indexed;
  }
  return KernelClass::free;
}

bool is_first_id(const Outline& outline, std::size_t i) {
  return outline.text(i) == "get_global_id" && outline.text(i + 2) == "0";
}

/// Looks for a subscript in which the id of dimension 0 is multiplied, as in `out[x * height + y]`.
/// This only steers the shape of a group, so a wrong guess costs time and nothing else.
void find_strides(const Outline& outline, const Function& kernel, KernelFacts& facts) {
  std::set<std::string_view> ids;
  std::set<std::string_view> strided;
  const auto has_stride = [&](std::size_t begin, std::size_t end) {
    const auto is_large = [&](std::size_t i) { return parse_number<int>(outline.text(i)).value_or(INT32_MAX) > 16; };
    for (std::size_t i = begin; i < end; ++i) {
      if (strided.contains(outline.text(i))) return true;
      if (!ids.contains(outline.text(i)) && !is_first_id(outline, i)) continue;
      const std::size_t after = i + (is_first_id(outline, i) ? 4 : 1);
      if ((outline.text(after) == "*" && is_large(after + 1)) || (outline.text(i - 1) == "*" && is_large(i - 2)))
        return true;
    }
    return false;
  };
  for (std::size_t i = kernel.body.begin; i < kernel.body.end; ++i) {
    if (outline.text(i) == "[" && has_stride(i, outline.partner(i))) {
      (outline.text(outline.partner(i) + 1) == "=" ? facts.strided_writes : facts.strided_reads) = true;
    }
    if (outline.text(i) != "=" || !is_identifier(outline.text(i - 1))) continue;
    std::size_t end = i;
    bool from_id = false;
    bool loads = false;
    for (; end < kernel.body.end && outline.text(end) != ";" && outline.text(end) != ","; ++end) {
      from_id = from_id || is_first_id(outline, end);
      loads = loads || outline.text(end) == "[";
    }
    if (!loads && has_stride(i, end)) strided.insert(outline.text(i - 1));
    if (!loads && from_id) ids.insert(outline.text(i - 1));
  }
}

std::string guard_source(const Outline& outline, const Function& kernel) {
  std::string parameters;
  std::string arguments;
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    const Extent parameter = kernel.parameters[p];
    const std::size_t name = outline.parameter_name(parameter);
    parameters += fmt::format("{}wavecl_{} {}, ", outline.spell({parameter.begin, name}), p,
                              outline.spell({name + 1, parameter.end}));
    arguments += fmt::format("{}wavecl_{}", p ? ", " : "", p);
  }
  const std::string_view name = outline.text(kernel.name);
  return fmt::format("__kernel void {}({}WAVECL_ENDS) {{ if (WAVECL_INSIDE) {}({}); }}\n", guard_name(name), parameters,
                     name, arguments);
}

}  // namespace

// One plain test, though it is slow on a CPU that has no cheap masked stores: with a short cut for groups that lie
// wholly inside, PoCL 7.1 runs work-items past the end.
std::string guard_prelude(std::size_t dimensions, bool narrow) {
  std::string ends;
  std::string inside;
  for (std::size_t d = 0; d < dimensions; ++d) {
    ends += fmt::format("{}ulong wavecl_end{}", d ? ", " : "", d);
    inside +=
        fmt::format("{0}({1})get_global_id({2}) < ({1})wavecl_end{2}", d ? " && " : "", narrow ? "uint" : "ulong", d);
  }
  return fmt::format("#define WAVECL_ENDS {}\n#define WAVECL_INSIDE {}\n", ends, inside);
}

KernelFacts analyse_kernel(const Outline& outline, std::string_view name) {
  KernelFacts facts;
  if (!outline.reliable() || outline.functions(name).size() != 1) return facts;
  const Function& kernel = outline.functions(name)[0];
  facts.flat_line = outline.line(kernel.name);
  facts.kernel_class = KernelClass::free;
  std::string content;
  for (const Function* function : outline.reachable(kernel)) {
    content += outline.spell(function->whole);
    for (std::size_t i = function->name; i < function->whole.end; ++i) {
      const std::string_view word = outline.text(i);
      // A variable may be named like a built-in: `work_group_size` is common.
      const bool is_name = contains(word, "group_") && outline.text(i + 1) != "(";
      if (!is_name) facts.kernel_class = std::max(facts.kernel_class, class_of_word(word));
    }
  }
  facts.content = digest(content + outline.declarations_digest());
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p)
    facts.keeps_const.push_back(keeps_const(outline, kernel, p));
  find_strides(outline, kernel, facts);
  if (facts.kernel_class == KernelClass::free) facts.guard = guard_source(outline, kernel);
  return facts;
}

}  // namespace wavecl::detail
