#include "compiler/passes/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "compiler/ir/printer.hpp"
#include "compiler/parse/parse.hpp"
#include "compiler/passes/dump.hpp"
#include "compiler/passes/rewriting.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

Function& kernel_in(Tree& tree, const std::string& name) {
  const Function* found = tree.find(name);
  if (!found || !found->body) throw BuildError(fmt::format("The kernel '{}' is no longer in its source.", name));
  return tree.functions[static_cast<std::size_t>(found - tree.functions.data())];
}

void keep_only(Tree& tree, const Function& kernel) {
  std::vector<const Function*> needed = tree.reachable(kernel);
  std::ranges::sort(needed);
  for (Function& function : tree.functions) function.is_dropped = !std::ranges::binary_search(needed, &function);
  // They would contradict the new header.
  const auto [first, last] = tree.prototypes.equal_range(kernel.name);
  for (auto prototype = first; prototype != last; ++prototype) tree.dropped.push_back(prototype->second);
}

/// Only an attempt shows whether a kernel can be made flat, and what jamming it comes to.
void try_jamming(const KernelSource& source, const Study& study, Legality& found) try {
  const Dialect dialect = dialect_of(source.profile, source.options);
  Variant variant{.restricted = {found.against<Restrict>().empty() ? found.pointers : 0}};
  variant.prepare_for_jamming(true);
  for (std::size_t along = 0; along < found.tallies.size(); ++along) {
    const auto tree = parse_tree(source.program, dialect);
    Rewriting work{*tree, kernel_in(*tree, source.kernel.name), study, variant, dialect};
    Variant::each_pass(variant, [&]<class Pass>(const Pass& pass) {
      if (is_on(pass)) pass.apply(work);
      // The rest are only for lanes, which a card has none of.
      if (std::is_same_v<Pass, KeepSums>) found.can_run_ahead = RunAhead::finds_work(*work_of(work.kernel));
    });
    found.tallies.at(along) = Jam::tally(work, along);
  }
} catch (const Unread& unread) {
  found.refusals[std::string(Flatten::name)] = "it has " + unread.what;
}

}  // namespace

Dialect dialect_of(const Profile& profile, std::string_view options) {
  return {.has_single_constants = !profile.doubles || contains(options, "-cl-single-precision-constant")};
}

Legality find_legality(const KernelSource& source) {
  if (!source.kernel.has_variants()) return {};
  const auto tree = parse_tree(source.program, dialect_of(source.profile, source.options));
  const Study study(*tree, kernel_in(*tree, source.kernel.name), source.kernel, source.quirks, source.options);
  const KernelSurvey& survey = study.survey();
  Legality found{{},
                 study.against_regrouping(),
                 Restrict::candidates(study),
                 0,
                 survey.divisors,
                 survey.inert,
                 survey.accumulates,
                 survey.tokens};
  for (const auto& [mention, p] : survey.mentions) found.integers |= bit_at(p);
  const Variant none;
  Variant::each_pass(none,
                     [&]<class Pass>(const Pass&) { found.refusals[std::string(Pass::name)] = Pass::refusal(study); });
  if (found.against<Flatten>().empty()) try_jamming(source, study, found);
  return found;
}

std::string variant_source(const KernelSource& source, const Variant& variant) try {
  const auto tree = parse_tree(source.program, dialect_of(source.profile, source.options));
  Function& kernel = kernel_in(*tree, source.kernel.name);
  const Study study(*tree, kernel, source.kernel, source.quirks, source.options);
  Variant::each_pass(variant, [&]<class Pass>(const Pass& pass) {
    // What is hidden cannot round differently for being a constant.
    constexpr bool tells_numbers = std::is_same_v<Pass, Constants> || std::is_same_v<Pass, KnownRange>;
    const bool is_asked = is_on(pass) && !(tells_numbers && is_on(variant.hidden));
    if (const std::string reason = is_asked ? Pass::refusal(study) : ""; !reason.empty())
      throw BuildError(fmt::format("The kernel is not rewritten, since {}.", reason));
  });
  keep_only(*tree, kernel);
  Rewriting work{*tree, kernel, study, variant, dialect_of(source.profile, source.options)};
  // The requirement may have stood on a prototype.
  const StatedGroup required{source.kernel.required_group};
  Dump dump(*tree, kernel, source.kernel.facts, source.kernel.content + variant.key());
  Variant::each_pass(variant, [&]<class Pass>(const Pass& pass) {
    if (!is_on(pass)) return;
    pass.apply(work);
    dump.write(Pass::name);
  });
  if (is_on(required) && !is_on(variant.group)) required.apply(work);
  return print_tree(*tree);
} catch (const Unread& unread) {
  throw BuildError(fmt::format("The kernel is not rewritten, since WaveCL cannot follow {}.", unread.what));
}

}  // namespace wavecl::detail
