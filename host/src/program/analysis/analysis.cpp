#include "program/analysis/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "program/analysis/builtins.hpp"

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

void note_effect(KernelFacts& facts, std::string_view function) {
  const Effect effect = builtin_function(function).value_or(Builtin{}).effect;
  facts.reads_offset = facts.reads_offset || effect == Effect::offset_query;
  facts.sees_range = facts.sees_range || effect == Effect::range_query || effect == Effect::group_query;
  facts.sees_size = facts.sees_size || effect == Effect::range_query;
  facts.exchanges = facts.exchanges || effect == Effect::exchange;
  facts.synchronises = facts.synchronises || effect == Effect::collective;
  facts.prints = facts.prints || function == "printf";
}

}  // namespace

KernelFacts facts_from_words(std::span<const Token> tokens) {
  KernelFacts facts;
  facts.synchronises = facts.sees_range = facts.reads_offset = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text();
    if (word == "local" || word == "__local" || word == "asm" || word.starts_with("__asm")) facts.synchronises = true;
    if (tokens[i].kind == Token::Kind::name && tokens[i + 1] == "(") {
      note_effect(facts, word);
      if (builtin_function(word).value_or(Builtin{}).effect == Effect::group_query) facts.group.fill({.depends = true});
    }
    // Macros that were not replaced could spell any query.
    facts.sees_range = facts.sees_range || word == "##";
  }
  return facts;
}

Analysis::Analysis(const Tokens& tokens)
    : outline_(tokens),
      syntax_(parse_program(outline_)),
      pointers_(follow_pointers(outline_, syntax_)),
      has_state_(std::ranges::any_of(syntax_.variables, &Variable::is_state)) {
  summaries_.reserve(outline_.functions().size());
  for (const Function& function : outline_.functions()) summaries_.push_back(summarise(function));
}

const Function* Analysis::find(std::string_view name) const {
  const auto functions = outline_.functions(name);
  return functions.size() == 1 ? functions[0] : nullptr;
}

void Analysis::note_call(const Node& call, Summary& summary) const {
  KernelFacts& facts = summary.facts;
  const auto definitions = outline_.functions(call.name);
  summary.callees.insert(summary.callees.end(), definitions.begin(), definitions.end());
  if (definitions.empty() && !builtin_function(call.name)) facts.unproven = fmt::format("the function '{}'", call.name);
  note_effect(facts, call.name);
}

Analysis::Summary Analysis::summarise(const Function& function) const {
  const Body& code = body(function);
  Summary summary{harmless_facts(), {}};
  KernelFacts& facts = summary.facts;
  if (!code.unread.empty() || !syntax_.unread.empty()) {
    facts = facts_from_words(
        std::span(outline_.tokens()).subspan(function.whole.begin, function.whole.end - function.whole.begin));
    facts.unproven = code.unread.empty() ? syntax_.unread : code.unread;
    summary.callees = function.named;
    return summary;
  }
  facts.synchronises = code.has_local_memory || code.has_assembly;
  facts.exchanges = code.has_volatile;
  facts.has_loops = !code.loops.empty() || code.has_goto;
  std::unordered_set<std::string_view> called;
  for (const Node& node : code.nodes) {
    if (node.kind == Node::Kind::call && called.insert(node.name).second) note_call(node, summary);
    if (node.kind == Node::Kind::outside && !is_builtin_constant(node.name))
      facts.unproven = fmt::format("the name '{}'", node.name);
    // A constant may hold the address of a variable.
    if (node.kind == Node::Kind::variable && syntax_.variables[node.index].lasts) {
      facts.has_state = facts.has_state || syntax_.variables[node.index].is_state() ||
                        (has_state_ && !node.type->element().is(CType::Kind::value));
    }
  }
  if (facts.sees_range) facts.group = find_group_use(syntax_, code);
  return summary;
}

KernelFacts Analysis::facts(const Function& kernel) const {
  KernelFacts facts = harmless_facts();
  std::vector<const Function*> work{&kernel};
  std::unordered_set<const Function*> seen{&kernel};
  while (!work.empty()) {
    const Summary& summary = summaries_[number(*work.back())];
    work.pop_back();
    merge_facts(facts, summary.facts);
    std::ranges::copy_if(summary.callees, std::back_inserter(work),
                         [&](const Function* callee) { return seen.insert(callee).second; });
  }
  const bool proven = facts.unproven.empty();
  facts.exchanges = facts.exchanges || facts.synchronises || !proven;
  facts.has_state = facts.has_state || (!proven && has_state_);
  const Body& code = body(kernel);
  for (std::size_t p = 0; p < code.parameters.size() && code.unread.empty(); ++p) {
    facts.parameters.push_back({std::string(outline_.text(code.parameters[p].name)),
                                proven ? pointers_[code.parameters[p].variable] : unknown_pointer_use});
  }
  find_strides(outline_, kernel, facts);
  return facts;
}

std::vector<NamedType> Analysis::named_types() const {
  std::set<NamedType> types;
  for (const Body& code : syntax_.bodies) {
    for (const Body::Parameter& parameter : code.parameters) {
      if (code.is_kernel && parameter.named_type) types.insert(*parameter.named_type);
    }
  }
  return {types.begin(), types.end()};
}

}  // namespace wavecl::detail
