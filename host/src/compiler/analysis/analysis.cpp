#include "compiler/analysis/analysis.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "compiler/analysis/addresses.hpp"
#include "compiler/analysis/members.hpp"

namespace wavecl::detail {
namespace {

KernelFacts harmless_facts() {
  KernelFacts facts;
  facts.unproven.clear();
  facts.synchronises = facts.exchanges = facts.sees_range = facts.sees_size = facts.reads_offset = facts.has_state =
      facts.has_loops = facts.prints = false;
  return facts;
}

void merge_facts(KernelFacts& facts, const KernelFacts& other) {
  if (facts.unproven.empty()) facts.unproven = other.unproven;
  facts.synchronises = facts.synchronises || other.synchronises;
  facts.exchanges = facts.exchanges || other.exchanges;
  facts.sees_range = facts.sees_range || other.sees_range;
  facts.sees_size = facts.sees_size || other.sees_size;
  facts.reads_offset = facts.reads_offset || other.reads_offset;
  facts.has_state = facts.has_state || other.has_state;
  facts.has_loops = facts.has_loops || other.has_loops;
  facts.prints = facts.prints || other.prints;
  for (std::size_t d = 0; d < 3; ++d) facts.group[d].merge(other.group[d]);
}

void note_effect(KernelFacts& facts, Effect effect) {
  facts.reads_offset = facts.reads_offset || effect == Effect::offset_query;
  facts.sees_range = facts.sees_range || effect == Effect::range_query || effect == Effect::group_query;
  facts.sees_size = facts.sees_size || effect == Effect::range_query;
  facts.exchanges = facts.exchanges || effect == Effect::exchange;
  facts.synchronises = facts.synchronises || effect == Effect::collective;
  facts.prints = facts.prints || effect == Effect::outside;
}

bool can_loop(const Function& kernel, const std::unordered_set<const Function*>& reached) {
  bool can = std::ranges::all_of(kernel.parameters, [](const Variable* parameter) {
    return (parameter->writes == 0 && !parameter->is_exposed) || can_spell(*parameter->type);
  });
  for (const Function* function : reached) {
    if (!function->body) return false;
    walk(
        std::as_const(*function->body),
        [&](const Stmt& s) {
          can = can && (function != &kernel || std::ranges::none_of(s.variables, [](const Variable* v) {
                          return v->type->space() == Space::constant;
                        }));
        },
        [&](const Expr& e) {
          if (e.calls("get_global_id") || e.calls("get_group_id")) can = can && function == &kernel && e.dimension();
        });
  }
  return can;
}

}  // namespace

KernelFacts facts_from_words(std::span<const Token> tokens) {
  KernelFacts facts;
  facts.synchronises = facts.sees_range = facts.reads_offset = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text();
    if (word == "local" || word == "__local" || word == "asm" || word.starts_with("__asm")) facts.synchronises = true;
    if (const Builtin* builtin = tokens[i + 1] == "(" ? builtin_function(word) : nullptr) {
      note_effect(facts, builtin->effect);
      if (builtin->effect == Effect::group_query) facts.group.fill({.depends = true});
    }
    // Macros that were not replaced could spell any query.
    facts.sees_range = facts.sees_range || word == "##";
  }
  return facts;
}

Analysis::Analysis(const Tree& tree)
    : tree_(tree),
      pointers_(follow_pointers(tree)),
      has_state_(tree.has_unread_declaration || std::ranges::any_of(tree.variables, &Variable::is_state)) {
  summaries_.reserve(tree.functions.size());
  for (const Function& function : tree.functions) summaries_.push_back(summarise(function));
}

Analysis::Summary Analysis::summarise(const Function& function) const {
  Summary summary{harmless_facts(), {}};
  KernelFacts& facts = summary.facts;
  if (!function.body) {
    const Extent whole = function.source->whole;
    facts = facts_from_words(std::span(tree_.source.tokens).subspan(whole.begin, whole.end - whole.begin));
    facts.unproven = function.unknown;
    for (const Definition* named : function.source->named) summary.callees.push_back(&tree_.function(*named));
    return summary;
  }
  facts.unproven = function.unknown;
  facts.synchronises = function.has_local_memory || function.assembly == Function::Assembly::any;
  facts.exchanges = function.has_volatile;
  facts.has_loops = function.has_loops || function.has_goto;
  each_expression(*function.body, [&](const Expr& e) {
    facts.exchanges = facts.exchanges || e.type->qualifiers.is_volatile;
    if (e.is(Expr::Kind::call)) {
      if (e.builtin) note_effect(facts, e.builtin->effect);
      for (const Definition* callee : tree_.outline.functions(e.text))
        summary.callees.push_back(&tree_.function(*callee));
    }
    // A constant may hold the address of a variable.
    if (e.is(Expr::Kind::variable) && e.variable->lasts) {
      const CType& held = e.type->element();
      facts.has_state = facts.has_state || e.variable->is_state() || (has_state_ && (held.is_pointer() || held.record));
    }
  });
  if (facts.sees_range) facts.group = find_group_use(function);
  return summary;
}

KernelFacts Analysis::facts(const Function& kernel) const {
  KernelFacts facts = harmless_facts();
  std::vector<const Function*> work{&kernel};
  std::unordered_set<const Function*> seen{&kernel};
  while (!work.empty()) {
    const Summary& summary = summaries_[static_cast<std::size_t>(work.back() - tree_.functions.data())];
    work.pop_back();
    merge_facts(facts, summary.facts);
    std::ranges::copy_if(summary.callees, std::back_inserter(work),
                         [&](const Function* callee) { return seen.insert(callee).second; });
  }
  const bool proven = facts.unproven.empty();
  facts.exchanges = facts.exchanges || facts.synchronises || !proven;
  facts.has_state = facts.has_state || (!proven && has_state_);
  // One that only puts its global id together from its group's cannot tell the group. That id lacks the offset, though.
  const auto shows = [](const GroupUse& use) { return use.depends || use.counts; };
  if (proven && facts.sees_range && !facts.sees_size && !facts.synchronises &&
      std::ranges::none_of(facts.group, shows)) {
    facts.sees_range = false;
    facts.reads_offset = true;
  }
  for (std::size_t p = 0; p < kernel.parameters.size() && kernel.body; ++p) {
    const Variable& parameter = *kernel.parameters[p];
    facts.parameters.push_back(
        {std::string(parameter.name), proven ? pointers_[parameter.number] : unknown_pointer_use,
         describe_members(parameter.type->is_pointer() ? *parameter.type->inner : *parameter.type)});
  }
  if (!kernel.body) return facts;
  const Addresses addresses = find_addresses(tree_, kernel);
  for (const Address& access : addresses.accesses) {
    if (is_strided(addresses, access)) (access.is_write ? facts.strided_writes : facts.strided_reads) = true;
  }
  if (proven) facts.addresses = encode_addresses(addresses);
  facts.can_loop = facts.kernel_class() == KernelClass::free && can_loop(kernel, seen);
  return facts;
}

std::vector<NamedType> Analysis::named_types() const {
  std::set<NamedType> types;
  for (const Function& function : tree_.functions) {
    if (function.is_kernel) types.insert(function.named_types.begin(), function.named_types.end());
  }
  return {types.begin(), types.end()};
}

}  // namespace wavecl::detail
