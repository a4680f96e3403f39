#include "program/variant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "program/preprocess/listing.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Changes to a program's tokens, by position.
struct Edits {
  std::vector<bool> dropped;
  std::map<std::size_t, std::string> before;

  void drop(Extent extent) {
    for (std::size_t i = extent.begin; i < extent.end; ++i) dropped[i] = true;
  }
};

/// Whether a directive holds for the rest of the file even if it stands inside a function.
bool outlasts_function(std::string_view line) {
  return !line.starts_with("#pragma") || line.starts_with("#pragma OPENCL EXTENSION") ||
         line.starts_with("#pragma pack") || line.starts_with("#pragma clang diagnostic") ||
         line.starts_with("#pragma GCC diagnostic");
}

/// Whether a directive must come before all the statements of its block. Others belong to the one that follows.
bool opens_block(std::string_view line) {
  return line.starts_with("#pragma OPENCL") || line.starts_with("#pragma STDC") ||
         line.starts_with("#pragma clang fp") || line.starts_with("#pragma float_control");
}

void keep_only(const Analysis& analysis, const Function& kernel, Edits& edits) {
  const Outline& outline = analysis.outline();
  std::vector<const Function*> needed = outline.reachable(kernel);
  std::ranges::sort(needed);
  for (const Function& function : outline.functions()) {
    if (!std::ranges::binary_search(needed, &function)) edits.drop(function.whole);
  }
  // They would contradict the new header.
  const auto [first, last] = analysis.syntax().prototypes.equal_range(outline.text(kernel.name));
  for (auto prototype = first; prototype != last; ++prototype) {
    if (prototype->second.begin < kernel.whole.begin || prototype->second.begin >= kernel.whole.end)
      edits.drop(prototype->second);
  }
}

/// Rewrites the header, and returns the statements for the opening.
std::string rewrite_header(const Analysis& analysis, const Function& function, const KernelInfo& kernel,
                           const Variant& variant, Edits& edits) {
  std::vector<std::string> added;
  std::string shifts;
  for (std::size_t p = 0; p < kernel.parameters.size() && variant.offsets; ++p) {
    if (!is_memory(kernel.parameters[p].kind)) continue;
    added.push_back(fmt::format("ulong wavecl_offset{}", p));
    // The parameter may be `const`, so its name goes to a new variable.
    const std::size_t name = analysis.body(function).parameters[p].name;
    if (analysis.outline().text(name).empty()) continue;
    edits.drop({name, name + 1});
    edits.before[name] = fmt::format("wavecl_start{}", p);
    shifts += fmt::format(
        "__typeof__(wavecl_start{0}) {1} = (__typeof__(wavecl_start{0}))(({2} char*)wavecl_start{0} + "
        "wavecl_offset{0}); ",
        p, analysis.outline().text(name),
        kernel.parameters[p].kind == ParameterKind::global ? "__global" : "__constant");
  }
  std::vector<std::string> outside;
  for (std::size_t d = 0; d < variant.masked_dimensions; ++d) {
    added.push_back(fmt::format("ulong wavecl_end{}", d));
    outside.push_back(
        fmt::format("({0})get_global_id({1}) >= ({0})wavecl_end{1}", variant.narrow_ids ? "uint" : "ulong", d));
  }
  if (!added.empty()) {
    if (kernel.parameters.empty()) edits.drop(function.parameters);
    edits.before[function.parameters.end] =
        fmt::format("{}{}", kernel.parameters.empty() ? "" : ", ", fmt::join(added, ", "));
  }
  const Size3& group = volume(kernel.required_group) != 0 ? kernel.required_group : variant.group;
  if (volume(group) != 0 &&
      !contains(analysis.outline().spell({function.whole.begin, function.body.begin}), "reqd_work_group_size"))
    edits.before[function.whole.begin] =
        fmt::format("__attribute__((reqd_work_group_size({})))", fmt::join(group, ", "));
  // One plain test, though it is slow on a CPU that has no cheap masked stores: with a short cut for groups that lie
  // wholly inside, PoCL 7.1 runs work-items past the end.
  return (outside.empty() ? "" : fmt::format("if ({}) return; ", fmt::join(outside, " || "))) + shifts;
}

}  // namespace

std::string Variant::key() const {
  return fmt::format("{} {} {} {}", offsets, masked_dimensions, narrow_ids, fmt::join(group, "x"));
}

std::string variant_source(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                           const Variant& variant) {
  const Function* function = analysis.find(kernel.name);
  if (!function) throw BuildError(fmt::format("The kernel '{}' is no longer in its source.", kernel.name));
  const std::size_t count = program.tokens.size();
  Edits edits{std::vector<bool>(count + 1), {}};
  keep_only(analysis, *function, edits);
  // A directive in front of a function's first token is not inside it.
  std::vector<bool> inside_dropped = edits.dropped;
  for (const Function& each : analysis.outline().functions()) inside_dropped[each.whole.begin] = false;
  for (const Extent declaration : analysis.outline().declarations()) inside_dropped[declaration.begin] = false;
  std::string opening = rewrite_header(analysis, *function, kernel, variant, edits);

  Listing text(program.texts->names);
  auto directive = program.directives.begin();
  for (std::size_t i = 0; i <= count; ++i) {
    const auto open = [&] {
      if (i == function->body.begin) text.insert(std::exchange(opening, {}));
    };
    for (; directive != program.directives.end() && directive->position == i; ++directive) {
      if (!opens_block(directive->line.text())) open();
      if (!inside_dropped[i] || outlasts_function(directive->line.text())) text.add(directive->line);
    }
    open();
    if (const auto edit = edits.before.find(i); edit != edits.before.end()) text.insert(edit->second);
    if (i < count && !edits.dropped[i]) text.add(program.tokens[i]);
  }
  return text.finish();
}

}  // namespace wavecl::detail
