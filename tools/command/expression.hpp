#pragma once

#include <cstdint>
#include <string_view>

#include <wavecl/tune.hpp>

namespace wavecl::cli {

/// The value of an integer expression in C's syntax, as after `#if`.
/// Throws `UsageError` if it is malformed, divides by zero or overflows.
std::int64_t evaluate(std::string_view expression, const Configuration& names);

/// As `evaluate`, for something that cannot be negative.
std::size_t evaluate_size(std::string_view expression, const Configuration& names);

}  // namespace wavecl::cli
