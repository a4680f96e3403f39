#include "compiler/passes/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Those that leave every floating-point result as it is, or that the analyses follow.
bool is_harmless_option(std::string_view option) {
  constexpr std::array harmless{"-cl-std=",
                                "-D",
                                "-I",
                                "-w",
                                "-W",
                                "-g",
                                "-O1",
                                "-O2",
                                "-O3",
                                "-Os",
                                "-cl-kernel-arg-info",
                                "-cl-nv-verbose",
                                "-cl-nv-maxrregcount",
                                "-cl-single-precision-constant",
                                "-cl-strict-aliasing",
                                "-cl-fp32-correctly-rounded-divide-sqrt",
                                "-cl-uniform-work-group-size",
                                "-cl-mad-enable"};
  return std::ranges::any_of(harmless, [&](std::string_view start) { return option.starts_with(start); });
}

bool forges_pointer(const Expr& e) {
  if (!e.type->is_pointer()) return false;
  if (e.is(Expr::Kind::convert))
    return e[0].type->is(CType::Kind::number) && e[0].as_written().constant != 0 && e[0].text != "NULL";
  return e.is(Expr::Kind::dereference) || e.is(Expr::Kind::subscript) || e.is(Expr::Kind::member);
}

bool is_about_infinity(const Expr& e) {
  constexpr std::array names{"isnan", "isinf", "isfinite", "isnormal", "isordered", "isunordered",
                             "nan",   "NAN",   "INFINITY", "HUGE_VAL", "HUGE_VALF"};
  return (e.is(Expr::Kind::call) || e.is(Expr::Kind::name)) && std::ranges::count(names, e.text) != 0;
}

void survey_function(const Tree& tree, const Function& function, const OpenBehaviour& open, KernelSurvey& found) {
  found.tokens += function.source->whole.end - function.source->whole.begin;
  found.has_real_assembly = found.has_real_assembly || function.assembly == Function::Assembly::real_arithmetic;
  if (!function.body) return;
  std::uint32_t surveyed = 0;
  const auto on_statement = [&](Stmt& s) {
    if (!s.is(Stmt::Kind::loop) || s.token < surveyed) return;
    each_expression(s, [&](const Expr& e) {
      if (e.token != no_token) surveyed = std::max(surveyed, e.token);
      found.accumulates = found.accumulates || (e.is(Expr::Kind::update) && e.type->space() == Space::global);
    });
  };
  walk(*function.body, on_statement, [&](Expr& e) {
    found.forges_pointer = found.forges_pointer || forges_pointer(e);
    found.tests_for_infinity = found.tests_for_infinity || is_about_infinity(e);
    if (!e.is(Expr::Kind::call) || !e.text.starts_with("get_")) return;
    if (e.dimension() && tree.outline.functions(e.text).empty()) found.queries[&e] = !open.computing.contains(&e);
  });
}

void survey_parameters(const Function& kernel, const KernelFacts& facts, const OpenBehaviour& open,
                       const Rounding& rounding, KernelSurvey& found) {
  std::map<const Variable*, std::size_t> integers;
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    const Variable& parameter = *kernel.parameters[p];
    const CType& type = *parameter.type;
    if (!open.steering.contains(p) && !facts.parameters[p].use.escapes) found.inert |= bit_at(p);
    if (parameter.writes != 0 || parameter.is_exposed) {
      found.changed.insert(p);
    } else if (type.is_integer() && !type.is_vector() && !type.qualifiers.is_volatile && bit_at(p) != 0) {
      integers[&parameter] = p;
    }
  }
  each_expression(*kernel.body, [&](Expr& e) {
    const auto known = e.is(Expr::Kind::variable) ? integers.find(e.variable) : integers.end();
    if (known == integers.end() || rounding.converted.contains(&e) || open.computing.contains(&e)) return;
    found.mentions[&e] = known->second;
    if (open.divisors.contains(&e)) found.divisors |= bit_at(known->second);
  });
}

}  // namespace

const Study::Deep& Study::deep() const {
  if (deep_) return *deep_;
  Deep& found = deep_.emplace(Deep{find_rounding(tree_, function, false),
                                   find_rounding(tree_, function, true),
                                   find_open_behaviour(tree_, function),
                                   {}});
  if (!found.open) return found;
  for (const Function* each : tree_.reachable(function)) survey_function(tree_, *each, *found.open, found.survey);
  survey_parameters(function, info.facts, *found.open, found.with_constants, found.survey);
  return found;
}

/// An option or a pragma that lets the compiler change this kernel's arithmetic.
std::string Study::against_licence(const Rounding& found) const {
  const auto with = [](std::string_view licence) {
    return fmt::format("with {} its arithmetic could round differently", licence);
  };
  if (found.arithmetic == 0 && !survey().tests_for_infinity) return {};
  if (quirks_.flushes_denormals) return with("a device that flushes denormals");
  const std::string all_options = options_ + options_from_environment(quirks_);
  bool is_value = false;
  for (const std::string_view option : split(all_options, ' ')) {
    if (option.empty() || std::exchange(is_value, option == "-D" || option == "-I") || is_harmless_option(option))
      continue;
    if (option == "-cl-no-signed-zeros") {
      if (found.signed_zero != 0)
        return fmt::format("with {} a zero near line {} could change its sign", option, found.signed_zero);
    } else if (option == "-cl-finite-math-only") {
      if (survey().tests_for_infinity) return fmt::format("with {} its NaNs and infinities could be dropped", option);
    } else {
      return with(option);
    }
  }
  for (const Preprocessed::Directive& directive : tree_.source.directives) {
    const std::string_view line = trim(directive.line.text());
    const bool unpins = contains(line, "FP_CONTRACT") && !line.ends_with(" ON") && quirks_.fuses_statements;
    if (unpins || contains(line, "clang fp") || contains(line, "float_control")) return with(line);
  }
  return {};
}

bool Study::knows_dot() const {
  // These would reach the kernel's own arithmetic, and not the driver's library.
  const std::string all_options = options_ + options_from_environment(quirks_);
  return quirks_.adds_dots_in_pairs && !contains(all_options, "-cl-no-signed-zeros") &&
         !contains(all_options, "-cl-finite-math-only");
}

/// The line of a function that has another version for vectors, or zero. Where division is exact, so is a root.
std::uint32_t Study::function_with_vectors(const Rounding& found) const {
  return !quirks_.vectors_round_apart ? 0 : quirks_.approximates_division ? found.library : found.beyond_roots;
}

std::string Study::against_rounding(const Rounding& found) const {
  const auto at = [](std::uint32_t line, std::string_view what) {
    return fmt::format("{} near line {} could round differently", what, line);
  };
  if (std::string licence = against_licence(found); !licence.empty()) return licence;
  if (survey().has_real_assembly) return "its assembly could round differently";
  if (found.folded) return at(found.folded, "a product or a function of constants");
  if (found.folded_quotient && quirks_.approximates_division) return at(found.folded_quotient, "a division");
  if (found.fused_afar && quirks_.fuses_statements) return at(found.fused_afar, "a sum of a product");
  if (const std::uint32_t line = function_with_vectors(found)) return at(line, "a function");
  return {};
}

std::string Study::against_open_behaviour() const {
  const OpenBehaviour& found = *deep().open;
  if (found.conversion)
    return fmt::format("a conversion to an integer near line {} could be out of range", found.conversion);
  if (found.punning) return fmt::format("memory is used as two types near line {}", found.punning);
  if (found.overflow) return fmt::format("a signed integer could have overflowed near line {}", found.overflow);
  if (found.divisor) return fmt::format("a divisor near line {} could be found to be zero", found.divisor);
  return {};
}

std::string Study::against_comparing() const {
  if (!deep().open) return "it is too long to follow";
  // These would act outside the copies.
  if (survey().forges_pointer) return "it has pointers that are not its arguments";
  return info.facts.prints ? "it prints" : "";
}

std::string Study::against_telling(bool with_constants) const {
  std::string reason = against_comparing();
  if (reason.empty()) reason = against_open_behaviour();
  return !reason.empty() ? reason : against_rounding(with_constants ? deep().with_constants : deep().always);
}

std::string Study::against_repeating() const {
  const auto& directives = tree_.source.directives;
  const auto contracts = [](const Preprocessed::Directive& each) { return contains(each.line.text(), "FP_CONTRACT"); };
  const auto is_off = [&](const Preprocessed::Directive& each) {
    return contracts(each) && !trim(each.line.text()).ends_with(" ON");
  };
  const auto is_late = [&](const Preprocessed::Directive& each) {
    return contracts(each) && each.position > tree_.functions[0].source->whole.begin;
  };
  if (std::ranges::any_of(directives, is_off) && std::ranges::any_of(directives, is_late))
    return "FP_CONTRACT is not the same for all of its code";
  // Two ids may have a product in common, which is then computed once.
  const std::uint32_t line = deep().always.fused_nearby;
  return line != 0 && quirks_.fuses_statements ? fmt::format("a sum near line {} could round differently", line) : "";
}

std::string Study::against_regrouping() const {
  if (std::string reason = against_comparing(); !reason.empty()) return reason;
  if (info.facts.synchronises || std::ranges::any_of(info.facts.group, &GroupUse::depends))
    return "its result may depend on the group";
  // Such a driver compiles the kernel again for each group.
  if (!quirks_.compiles_for_group) return {};
  const Rounding& found = deep().always;
  const bool may_round = !against_licence(found).empty() || function_with_vectors(found) != 0;
  return may_round ? against_rounding(found) : against_open_behaviour();
}

}  // namespace wavecl::detail
