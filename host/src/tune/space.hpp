#pragma once

// The combinations of a tuning's parameters. Each call throws `ArgumentError` if there are more than `max_space`, or
// the constraint allows none.

#include <functional>
#include <vector>

#include <wavecl/tune.hpp>

namespace wavecl::detail {

inline constexpr std::size_t max_space = 1'000'000;

/// Calls `visit` with each combination that the constraint allows, for as long as it returns true.
void each_combination(const TuneOptions& options, const std::function<bool(const Configuration&)>& visit);
Configuration first_combination(const TuneOptions& options);
/// A candidate for each combination, with no group.
std::vector<Trial> combinations(const TuneOptions& options);

/// Whether `each_combination` would come to this one. Throws nothing itself.
bool is_combination(const TuneOptions& options, const Configuration& configuration);

}  // namespace wavecl::detail
