#include "tune/space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

void each_combination(const TuneOptions& options, const std::function<bool(const Configuration&)>& visit) {
  std::size_t total = 1;
  Configuration configuration;
  for (const auto& [name, values] : options.parameters) {
    if (values.empty()) throw ArgumentError(fmt::format("tune: the parameter '{}' has no values. Give it some.", name));
    total = saturating_product(total, values.size());
    configuration[name] = values[0];
  }
  if (total > max_space) {
    throw ArgumentError(fmt::format("tune: the parameters have more than {} combinations. Tune fewer of them at once.",
                                    grouped(max_space)));
  }
  bool any = false;
  for (std::size_t number = 0; number < total; ++number) {
    std::size_t rest = number;
    auto entry = configuration.begin();
    for (const auto& [name, values] : options.parameters)
      entry++->second = values[std::exchange(rest, rest / values.size()) % values.size()];
    if (options.constraint && !options.constraint(configuration)) continue;
    any = true;
    if (!visit(configuration)) return;
  }
  if (!any) throw ArgumentError("tune: the constraints allow no combination of the parameters. Loosen them.");
}

Configuration first_combination(const TuneOptions& options) {
  Configuration first;
  each_combination(options, [&](const Configuration& configuration) {
    first = configuration;
    return false;
  });
  return first;
}

std::vector<Trial> combinations(const TuneOptions& options) {
  std::vector<Trial> all;
  each_combination(options, [&](const Configuration& configuration) {
    all.emplace_back().parameters = configuration;
    return true;
  });
  return all;
}

bool is_combination(const TuneOptions& options, const Configuration& configuration) {
  const auto listed = [](const auto& parameter, const auto& entry) {
    return parameter.first == entry.first && std::ranges::count(parameter.second, entry.second) != 0;
  };
  return std::ranges::equal(options.parameters, configuration, listed) &&
         (!options.constraint || options.constraint(configuration));
}

}  // namespace wavecl::detail
