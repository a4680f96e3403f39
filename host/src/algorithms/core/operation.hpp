#pragma once

// Operations, start values and comparisons, from a call's options. These throw `ArgumentError`.

#include "algorithms/core/port.hpp"

namespace wavecl::detail {

inline Operation operation_of(const Options& options) { return options.operation.value_or(sum); }
inline bool descends(const Options& options) { return options.sort_order == descending; }

/// The start value that the caller gave, as an element.
std::optional<HostValue> given_start(std::string_view call, const Options& options, const ElementType& element);
/// As `given_start`, for a reduce: a custom operation needs one, and a sum starts from 0.
std::optional<HostValue> reduce_start(std::string_view call, const Options& options, const ElementType& element);
/// What a reduce of no elements gives.
HostValue fold_of_nothing(std::string_view call, const Options& options, const ElementType& element);

Port operation_port(std::string_view call, const Options& options, const ElementType& element,
                    const std::optional<HostValue>& start, bool folds_start = true);
/// The identity of a built-in operation.
HostValue identity_of(Operation operation, const ElementType& element);

/// The caller's comparison, or else the order in which `sort` puts these elements.
Port order_port(std::string_view call, const Options& options, const ElementType& element);
/// The caller's test of equality, or else `==` in every lane.
Port equality_port(std::string_view call, const Options& options, const ElementType& element);

/// A built-in operation on `a` and `b` of this type. It lasts as long as the process.
const FormulaShape& built_in_shape(Operation operation, const ElementType& element);

}  // namespace wavecl::detail
