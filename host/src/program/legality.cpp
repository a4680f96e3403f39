#include "program/legality.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "program/analysis/open_behaviour.hpp"
#include "program/analysis/rounding.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// The option or pragma that lets the compiler rearrange arithmetic as it likes; or nothing.
std::string licence_to_round(const Preprocessed& program, std::string_view options, const Quirks& quirks) {
  if (quirks.flushes_denormals) return "a device that flushes denormals";
  const std::string all_options = std::string(options) + options_from_environment(quirks);
  bool is_value = false;
  for (const std::string_view option : split(all_options, ' ')) {
    if (option.empty() || std::exchange(is_value, option == "-D" || option == "-I")) continue;
    const auto begins = [&](std::string_view start) { return option.starts_with(start); };
    constexpr std::array harmless{"-cl-std=",
                                  "-D",
                                  "-I",
                                  "-w",
                                  "-W",
                                  "-g",
                                  "-cl-kernel-arg-info",
                                  "-cl-nv-verbose",
                                  "-cl-nv-maxrregcount",
                                  "-cl-single-precision-constant",
                                  "-cl-strict-aliasing",
                                  "-cl-fp32-correctly-rounded-divide-sqrt",
                                  "-cl-uniform-work-group-size",
                                  "-cl-mad-enable"};
    if (std::ranges::none_of(harmless, begins)) return std::string(option);
  }
  for (const Preprocessed::Directive& directive : program.directives) {
    const std::string_view line = directive.line.text();
    const bool unpins = contains(line, "FP_CONTRACT") && !trim(line).ends_with(" ON") && quirks.fuses_statements;
    if (unpins || contains(line, "clang fp") || contains(line, "float_control")) return std::string(trim(line));
  }
  return {};
}

std::string against_rewriting(const Rounding& found, const std::string& licence, const Quirks& quirks) {
  const auto at = [](std::uint32_t line, std::string_view what) {
    return fmt::format("{} near line {} could round differently", what, line);
  };
  if (found.arithmetic && !licence.empty())
    return fmt::format("with {} its arithmetic could round differently", licence);
  if (found.folded) return at(found.folded, "a product or a function of constants");
  if (found.folded_quotient && quirks.approximates_division) return at(found.folded_quotient, "a division");
  if (found.fused_afar && quirks.fuses_statements) return at(found.fused_afar, "a sum of a product");
  if (found.library && quirks.vectors_round_apart) return at(found.library, "a function");
  return {};
}

std::string against_rewriting(const OpenBehaviour& found) {
  if (found.conversion)
    return fmt::format("a conversion to an integer near line {} could be out of range", found.conversion);
  if (found.punning) return fmt::format("memory is used as two types near line {}", found.punning);
  if (found.overflow) return fmt::format("a signed integer could have overflowed near line {}", found.overflow);
  if (found.divisor) return fmt::format("a divisor near line {} could be found to be zero", found.divisor);
  return {};
}

Legality nothing_allowed(const std::string& reason) { return {reason, reason, reason, reason}; }

/// Whether a node gives a pointer that may not come from a parameter.
bool forges_pointer(const Body& body, const Node& node) {
  if (node.type->is(CType::Kind::unknown)) return true;
  if (!node.type->is(CType::Kind::pointer)) return false;
  if (node.kind != Node::Kind::cast) return node.kind == Node::Kind::object || node.kind == Node::Kind::part;
  const Node& operand = body.nodes[node.a];
  return operand.type->is(CType::Kind::value) && operand.constant != 0 && operand.name != "NULL";
}

class LegalitySearch {
 public:
  LegalitySearch(const Analysis& analysis, const Function& function, const KernelInfo& kernel,
                 const OpenBehaviour& open)
      : analysis_(analysis), outline_(analysis.outline()), function_(function), kernel_(kernel), open_(open) {}

  /// All but the reasons of rounding and of open behaviour.
  Legality run(const std::set<std::size_t>& converted) {
    found_ = {"", "", "", ""};
    for (const Function* each : outline_.reachable(function_)) survey(*each);
    find_parameters(converted);
    const KernelFacts& facts = kernel_.facts;
    // A variant is compared on copies of the arguments, and these would act outside them.
    if (forges_) return nothing_allowed("it has pointers that are not its arguments");
    if (facts.prints) return nothing_allowed("it prints");
    if (facts.exchanges) found_.against_restrict = "its work-items may talk through memory";
    if (facts.exchanges || facts.sees_range || facts.reads_offset || kernel_.kernel_class != KernelClass::free)
      found_.against_sharing = "its work-items are not independent of their group";
    if (facts.synchronises || std::ranges::any_of(facts.group, &GroupUse::depends))
      found_.against_regrouping = "its result may depend on the group";
    return std::move(found_);
  }

 private:
  void survey(const Function& function) {
    const Body& body = analysis_.body(function);
    found_.tokens += function.whole.end - function.whole.begin;
    for (const Node& node : body.nodes) {
      forges_ = forges_ || forges_pointer(body, node);
      if (node.kind == Node::Kind::variable &&
          analysis_.syntax().variables[node.index].type->space == CType::Space::constant &&
          !analysis_.syntax().variables[node.index].lasts)
        found_.against_sharing = "it declares constant memory";
      if (node.kind == Node::Kind::call && node.name.starts_with("get_"))
        note_query(body, node, &function == &function_);
    }
    std::size_t surveyed = 0;
    for (const Extent& loop : body.loops) {
      for (std::size_t i = std::max(loop.begin, surveyed); i < loop.end; surveyed = ++i) {
        const Node& node = body.nodes[i];
        found_.accumulates =
            found_.accumulates || (node.kind == Node::Kind::update && node.type->space == CType::Space::global &&
                                   body.nodes[node.a].kind == Node::Kind::object);
      }
    }
  }

  void note_query(const Body& body, const Node& call, bool in_kernel) {
    const auto dimension = call.count == 1 ? body.nodes[body.arguments[call.index]].constant : std::nullopt;
    const bool is_clear = dimension >= 0 && dimension < 3 && outline_.text(call.token + 1) == "(" &&
                          outline_.functions(call.name).empty();
    if (is_clear) {
      found_.queries.push_back({std::string(call.name),
                                static_cast<std::size_t>(dimension.value_or(0)),
                                {call.token, outline_.partner(call.token + 1) + 1},
                                !open_.computing.contains(call.token)});
    }
    if (call.name == "get_global_id" && !(is_clear && in_kernel))
      found_.against_sharing = "it asks for its id in a helper, or in a dimension that is computed";
  }

  void find_parameters(const std::set<std::size_t>& converted) {
    const Body& body = analysis_.body(function_);
    std::map<std::uint32_t, std::size_t> positions;
    for (std::size_t p = 0; p < body.parameters.size(); ++p) {
      positions[body.parameters[p].variable] = p;
      const Parameter& parameter = kernel_.parameters[p];
      if (is_memory(parameter.kind) && kernel_.facts.parameters[p].use.escapes)
        found_.against_restrict = fmt::format("the pointer '{}' goes where WaveCL cannot follow it", parameter.name);
      // There is no place for the word in `float a[]`.
      if (parameter.kind == ParameterKind::global && outline_.text(body.parameters[p].name + 1) != "[")
        found_.pointers |= bit_at(p);
      if (!open_.steering.contains(p) && !kernel_.facts.parameters[p].use.escapes) found_.inert |= bit_at(p);
    }
    const auto position_of = [&](const Node& node) {
      return node.kind == Node::Kind::variable ? positions.find(node.index) : positions.end();
    };
    for (const Node& node : body.nodes) {
      // An array in a struct is written through its address, with no sign of that here.
      const bool exposes = node.kind == Node::Kind::part && !node.type->is(CType::Kind::value);
      if (!exposes && node.kind != Node::Kind::assign && node.kind != Node::Kind::update &&
          node.kind != Node::Kind::address)
        continue;
      const Node* target = &body.nodes[node.a];
      while (target->kind == Node::Kind::part) target = &body.nodes[target->a];
      if (const auto known = position_of(*target); known != positions.end()) found_.changed.insert(known->second);
    }
    for (const Node& node : body.nodes) {
      const auto known = position_of(node);
      if (known == positions.end() || found_.changed.contains(known->second) || converted.contains(node.token) ||
          open_.computing.contains(node.token))
        continue;
      const Parameter& parameter = kernel_.parameters[known->second];
      if (parameter.kind != ParameterKind::value || !parameter.type.is_integer() || !parameter.type.is_number() ||
          node.type->is_volatile || bit_at(known->second) == 0)
        continue;
      found_.mentions[node.token] = known->second;
      found_.integers |= bit_at(known->second);
      if (open_.divisors.contains(node.token)) found_.divisors |= bit_at(known->second);
    }
  }

  const Analysis& analysis_;
  const Outline& outline_;
  const Function& function_;
  const KernelInfo& kernel_;
  const OpenBehaviour& open_;
  bool forges_ = false;
  Legality found_;
};

}  // namespace

Legality find_legality(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                       const Quirks& quirks, std::string_view options) {
  const Function* function = analysis.find(kernel.name);
  if (!function || !kernel.has_variants()) return {};
  const std::string licence = licence_to_round(program, options, quirks);
  const Rounding always = find_rounding(analysis.outline(), analysis.syntax(), *function, false);
  const Rounding with_constants = find_rounding(analysis.outline(), analysis.syntax(), *function, true);
  const auto open = find_open_behaviour(analysis.outline(), analysis.syntax(), *function);
  if (!open) return nothing_allowed("it is too long to follow");
  Legality legality = LegalitySearch(analysis, *function, kernel, *open).run(with_constants.converted);
  const auto object = [](std::string& against, const std::string& reason) {
    if (against.empty()) against = reason;
  };
  object(legality.against_restrict, against_rewriting(*open));
  object(legality.against_constants, against_rewriting(*open));
  object(legality.against_restrict, against_rewriting(always, licence, quirks));
  object(legality.against_constants, against_rewriting(with_constants, licence, quirks));
  object(legality.against_sharing, legality.against_constants);
  // Two ids may have a product in common, which is then computed once.
  if (with_constants.fused_nearby && quirks.fuses_statements)
    object(legality.against_sharing,
           fmt::format("a sum near line {} could round differently", with_constants.fused_nearby));
  // Such a driver compiles the kernel again for each group.
  if (!quirks.compiles_for_group) return legality;
  if ((always.arithmetic && !licence.empty()) || (always.library && quirks.vectors_round_apart))
    object(legality.against_regrouping, against_rewriting(always, licence, quirks));
  object(legality.against_regrouping, against_rewriting(*open));
  return legality;
}

}  // namespace wavecl::detail
