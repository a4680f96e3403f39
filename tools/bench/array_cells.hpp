#pragma once

#include "bench/measure_cell.hpp"

namespace wavecl::bench {

inline constexpr std::array<std::string_view, 8> array_algorithms{"copy_if_zip", "remove_if",   "gather",   "sort_zip",
                                                                  "argsort",     "stable_sort", "for_each", "find_if"};

/// WaveCL's side of a cell with one of these algorithms.
Contender our_arrays(const Bench& bench, const Cell& cell, const AnyBuffer& input);

}  // namespace wavecl::bench
