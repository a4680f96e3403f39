#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

std::span<const Descriptor* const> descriptors() {
  static const std::array all{&reduce_algorithm(),        &axis_algorithm(),          &transform_algorithm(),
                              &reverse_algorithm(),       &scan_algorithm(),          &select_algorithm(),
                              &partition_algorithm(),     &sort_algorithm(),          &sort_by_key_algorithm(),
                              &short_sort_algorithm(),    &quicksort_algorithm(),     &sliding_algorithm(),
                              &stencil_algorithm(),       &unique_algorithm(),        &reduce_segments_algorithm(),
                              &reduce_by_key_algorithm(), &scan_segments_algorithm(), &sort_segments_algorithm(),
                              &histogram_algorithm(),     &scatter_algorithm(),       &search_algorithm(),
                              &merge_algorithm(),         &sets_algorithm(),          &top_k_algorithm()};
  return all;
}

}  // namespace wavecl::detail
