#include "tune/idle.hpp"

#include <algorithm>
#include <random>

#include "program/program.hpp"
#include "support/internals.hpp"

namespace wavecl::detail {
namespace {

bool is_same_argument(const Argument& first, const Argument& second) {
  return std::visit(
      []<class A, class B>(const A& a, const B& b) {
        if constexpr (!std::is_same_v<A, B>) {
          return false;
        } else if constexpr (std::is_same_v<A, AnyBuffer>) {
          return a.same_start(b) && a.size_bytes() == b.size_bytes();
        } else if constexpr (std::is_same_v<A, Argument::Bytes>) {
          return a.data == b.data;
        } else if constexpr (std::equality_comparable<A>) {
          return a == b;
        } else {
          return a.handle == b.handle;
        }
      },
      Internals::value(first), Internals::value(second));
}

/// Nothing if only the driver can preprocess it.
std::optional<std::string> listing_with(const Kernel& kernel, const Configuration& configuration) {
  const ProgramState& program = Internals::state(kernel.program());
  const std::size_t device = Internals::device(kernel.program());
  SourceSpec spec = program.spec();
  for (const Define& define : to_defines(configuration)) spec.options.defines.push_back(define);
  const Preprocessed tokens = preprocess({spec, device_defines((*program.owner().devices())[device].profile),
                                          program.build(device).description.assumed, program.files().reader()});
  return tokens.problem ? std::nullopt : std::optional(tokens.listing());
}

}  // namespace

std::vector<std::string> idle_parameters(const Kernel& kernel,
                                         const std::function<Launch(const Configuration&)>& launch_for,
                                         const TuneOptions& options) {
  const auto differ = [&](const Configuration& a, const Configuration& b) {
    try {
      const Launch first = launch_for(a);
      const Launch second = launch_for(b);
      if (first.range != second.range || !std::ranges::equal(first.arguments, second.arguments, is_same_argument))
        return true;
      const auto listing = listing_with(kernel, a);
      return !listing || listing != listing_with(kernel, b);
    } catch (const Error&) {
      return true;
    }
  };
  const auto is_allowed = [&](const Configuration& c) { return !options.constraint || options.constraint(c); };
  std::vector<std::string> idle;
  std::mt19937 engine(1);
  for (const auto& [name, values] : options.parameters) {
    constexpr int most_draws = 64;
    std::set<std::pair<Configuration, Configuration>> compared;
    bool matters = false;
    for (int draw = 0; draw < most_draws && values.size() > 1 && !matters; ++draw) {
      Configuration a;
      for (const auto& [other, choices] : options.parameters) a[other] = choices[engine() % choices.size()];
      Configuration b = a;
      b[name] = values[engine() % values.size()];
      matters = a != b && is_allowed(a) && is_allowed(b) && compared.emplace(std::minmax(a, b)).second && differ(a, b);
    }
    if (!matters && !compared.empty()) idle.push_back(name);
  }
  return idle;
}

}  // namespace wavecl::detail
