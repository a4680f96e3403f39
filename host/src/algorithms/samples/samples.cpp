#include "algorithms/samples/samples.hpp"

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

std::span<const SampledAlgorithm> all_algorithms() {
  static const auto* const all = new std::vector<SampledAlgorithm>{
      {reduce_algorithm(), reduce_samples()},
      {extremum_algorithm(), extremum_samples()},
      {axis_algorithm(), axis_samples()},
      {transform_algorithm(), transform_samples()},
      {reverse_algorithm(), reverse_samples()},
      {scan_algorithm(), scan_samples()},
      {select_algorithm(), select_samples()},
      {partition_algorithm(), partition_samples()},
      {sort_algorithm(), sort_samples()},
      {sort_by_key_algorithm(), sort_by_key_samples()},
      {short_sort_algorithm(), short_sort_samples()},
      {quicksort_algorithm(), quicksort_samples()},
      {sliding_algorithm(), sliding_samples()},
      {stencil_algorithm(), stencil_samples()},
      {unique_algorithm(), unique_samples()},
      {reduce_segments_algorithm(), reduce_segments_samples()},
      {reduce_by_key_algorithm(), reduce_by_key_samples()},
      {scan_segments_algorithm(), scan_segments_samples()},
      {sort_segments_algorithm(), sort_segments_samples()},
      {histogram_algorithm(), histogram_samples()},
      {scatter_algorithm(), scatter_samples()},
      {search_algorithm(), search_samples()},
      {merge_algorithm(), merge_samples()},
      {sets_algorithm(), sets_samples()},
      {top_k_algorithm(), top_k_samples()},
      {for_each_algorithm(), for_each_samples()},
      {find_algorithm(), find_samples()},
      {remove_algorithm(), remove_samples()},
      {merge_sort_algorithm(), {stable_sort_sample()}},
  };
  return *all;
}

}  // namespace wavecl::detail
