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

/// Makes the edits that one variant asks for.
class Rewriter {
 public:
  Rewriter(const Analysis& analysis, const Function& function, const KernelInfo& kernel, const Variant& variant,
           const Legality& legality, Edits& edits)
      : outline_(analysis.outline()),
        function_(function),
        body_(analysis.body(function)),
        kernel_(kernel),
        variant_(variant),
        legality_(legality),
        edits_(edits) {}

  /// Returns the statements for the opening.
  std::string run() {
    std::string opening = rename_parameters();
    opening = mask() + (variant_.share.ids > 1 ? share_ids() : bounds_of_ids()) + opening;
    put_constants();
    if (!added_.empty()) {
      if (kernel_.parameters.empty()) edits_.drop(function_.parameters);
      edits_.before[function_.parameters.end] =
          fmt::format("{}{}", kernel_.parameters.empty() ? "" : ", ", fmt::join(added_, ", "));
    }
    const Size3& group = volume(kernel_.required_group) != 0 ? kernel_.required_group : variant_.group;
    if (volume(group) != 0 &&
        !contains(outline_.spell({function_.whole.begin, function_.body.begin}), "reqd_work_group_size"))
      edits_.before[function_.whole.begin] =
          fmt::format("__attribute__((reqd_work_group_size({})))", fmt::join(group, ", "));
    return opening;
  }

 private:
  const char* id_type() const { return variant_.narrow_ids ? "uint" : "ulong"; }
  void replace(Extent tokens, std::string text) {
    edits_.drop(tokens);
    edits_.before[tokens.begin] = std::move(text);
  }

  /// A parameter that starts elsewhere, or must start afresh for each id, leaves its name to a new variable.
  std::string rename_parameters() {
    std::string variables;
    for (std::size_t p = 0; p < kernel_.parameters.size(); ++p) {
      const ParameterKind kind = kernel_.parameters[p].kind;
      const bool shifts = variant_.offsets && is_memory(kind);
      if (shifts) added_.push_back(fmt::format("ulong wavecl_offset{}", p));
      const std::size_t at = body_.parameters[p].name;
      const std::string_view name = outline_.text(at);
      if (name.empty()) continue;
      const bool renames = shifts || (variant_.share.ids > 1 && legality_.changed.contains(p));
      const std::string own = fmt::format("wavecl_start{}", p);
      if (renames) replace({at, at + 1}, own);
      if (has_bit(variant_.restricted & legality_.pointers, p)) edits_.before[at].insert(0, "__restrict ");
      if (!renames) continue;
      const std::string start = !shifts ? own
                                        : fmt::format("(__typeof__({0}))(({1} char*){0} + wavecl_offset{2})", own,
                                                      kind == ParameterKind::global ? "__global" : "__constant", p);
      variables += fmt::format("__typeof__({}) {} = {}; ", own, name, start);
    }
    return variables;
  }

  // One plain test, though it is slow on a CPU that has no cheap masked stores: with a short cut for groups that lie
  // wholly inside, PoCL 7.1 runs work-items past the end.
  std::string mask() {
    std::vector<std::string> outside;
    for (std::size_t d = 0; d < variant_.masked_dimensions; ++d) {
      std::string end = fmt::format("wavecl_end{}", d);
      if (variant_.size[0] == 0) added_.push_back("ulong " + end);
      if (variant_.size[0] != 0) end = fmt::format("{}UL", (shares(d) ? 0 : variant_.origin[d]) + variant_.items()[d]);
      outside.push_back(fmt::format("({0})get_global_id({1}) >= ({0}){2}", id_type(), d, end));
    }
    return outside.empty() ? "" : fmt::format("if ({}) return; ", fmt::join(outside, " || "));
  }

  bool shares(std::size_t d) const { return variant_.share.ids > 1 && variant_.share.dimension == d; }

  /// Tells the compiler which ids there are, so that it can drop the kernel's own tests of them. It is for GPUs
  /// alone, since it keeps PoCL from vectorising.
  std::string bounds_of_ids() const {
    std::string text;
    for (std::size_t d = 0; d < 3 && variant_.narrow_ids && !kernel_.facts.synchronises; ++d) {
      const std::size_t end = variant_.origin[d] + variant_.size[d];
      if (variant_.size[d] <= 1 || end > INT32_MAX) continue;
      const std::string id = shares(d) ? "wavecl_id" : fmt::format("get_global_id({})", d);
      text += fmt::format(
          "__builtin_assume((size_t){0} < {2}); __builtin_assume((uint){0} < {2}U); "
          "__builtin_assume((int){0} >= {1}); __builtin_assume((int){0} < {2}); ",
          id, variant_.origin[d], end);
    }
    return text;
  }

  /// Puts the body in a loop over the work-item's ids.
  std::string share_ids() {
    const auto [ids, d, spread] = variant_.share;
    for (const Legality::Query& query : legality_.queries) {
      if (query.name == "get_global_id" && query.dimension == d) replace(query.tokens, "((size_t)wavecl_id)");
    }
    for (std::size_t i = function_.body.begin; i < function_.body.end; ++i) {
      if (outline_.text(i) == "return") replace({i, i + 1}, "goto wavecl_next");
    }
    edits_.before[function_.body.end] = "} wavecl_next:; }";
    const std::size_t size = variant_.size[d];
    // Counted from the origin, an id past the end is still far from wrapping around.
    const char* type = variant_.narrow_ids && variant_.origin[d] + size <= INT32_MAX ? "uint" : "ulong";
    return fmt::format(
        "_Pragma(\"unroll\") for (uint wavecl_turn = 0; wavecl_turn < {0}; ++wavecl_turn) {{ "
        "const {1} wavecl_nth = ({1})get_global_id({2}) * {3} + ({1})wavecl_turn * {4}; {5}"
        "const {1} wavecl_id = wavecl_nth + ({1}){6}UL; {7}{{ ",
        ids, type, d, spread ? 1 : ids, spread ? variant_.items()[d] : 1,
        size % ids == 0 ? "" : fmt::format("if (wavecl_nth >= ({}){}UL) return; ", type, size), variant_.origin[d],
        bounds_of_ids());
  }

  void put_constants() {
    for (const auto& [at, p] : legality_.mentions) {
      if (const auto value = variant_.constants.find(p);
          value != variant_.constants.end() && legality_.may_be_constant(p, value->second))
        replace({at, at + 1}, fmt::format("((__typeof__({})){:#x}UL)", outline_.text(at), value->second));
    }
    if (variant_.size[0] == 0 || volume(variant_.group) == 0) return;
    for (const auto& [name, d, tokens, only_steers] : legality_.queries) {
      const std::size_t groups = divide_up(variant_.size[d], variant_.group[d]);
      const std::map<std::string_view, std::size_t> answers{{"get_global_size", groups * variant_.group[d]},
                                                            {"get_local_size", variant_.group[d]},
                                                            {"get_num_groups", groups}};
      if (only_steers && answers.contains(name)) replace(tokens, fmt::format("((size_t){}UL)", answers.at(name)));
    }
  }

  const Outline& outline_;
  const Function& function_;
  const Body& body_;
  const KernelInfo& kernel_;
  const Variant& variant_;
  const Legality& legality_;
  Edits& edits_;
  std::vector<std::string> added_;  ///< Parameters.
};

void require_legality(const Variant& variant, const Legality& legality) {
  for (const auto& [wanted, refusal] :
       {std::pair{variant.restricted != 0, &legality.against_restrict},
        {!variant.constants.empty() || variant.size[0] != 0, &legality.against_constants},
        {variant.share.ids > 1, &legality.against_sharing}}) {
    if (wanted && !refusal->empty()) throw BuildError(fmt::format("The kernel is not rewritten, since {}.", *refusal));
  }
}

}  // namespace

Size3 Variant::items() const {
  Size3 counts = size;
  counts.at(share.dimension) = divide_up(counts.at(share.dimension), share.ids);
  return counts;
}

std::string Variant::key() const {
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", offsets, masked_dimensions, narrow_ids, fmt::join(group, "x"),
                  restricted, fmt::join(size, "x"), fmt::join(origin, "x"), share.ids, share.dimension, share.spread);
  for (const auto& [position, value] : constants) text += fmt::format(" {}={}", position, value);
  return text;
}

std::string variant_source(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                           const Variant& variant, const Legality& legality) {
  require_legality(variant, legality);
  const Function* function = analysis.find(kernel.name);
  if (!function) throw BuildError(fmt::format("The kernel '{}' is no longer in its source.", kernel.name));
  const std::size_t count = program.tokens.size();
  Edits edits{std::vector<bool>(count + 1), {}};
  keep_only(analysis, *function, edits);
  // A directive in front of a function's first token is not inside it.
  std::vector<bool> inside_dropped = edits.dropped;
  for (const Function& each : analysis.outline().functions()) inside_dropped[each.whole.begin] = false;
  for (const Extent declaration : analysis.outline().declarations()) inside_dropped[declaration.begin] = false;
  std::string opening = Rewriter(analysis, *function, kernel, variant, legality, edits).run();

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
