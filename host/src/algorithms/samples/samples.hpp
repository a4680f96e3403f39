#pragma once

// The sample calls of every algorithm. A new one adds its own here and in samples.cpp.

#include "algorithms/core/descriptor.hpp"
#include "algorithms/samples/sample.hpp"

namespace wavecl::detail {

/// All that is known of an algorithm outside its own file. The tuner, the self-test, the benchmark, the race check and
/// the cross-compilation run its samples.
struct SampledAlgorithm : Descriptor {
  std::vector<Sample> samples;  ///< The tuner times the first.
};
std::span<const SampledAlgorithm> all_algorithms();

std::vector<Sample> reduce_samples();
std::vector<Sample> extremum_samples();
std::vector<Sample> axis_samples();
std::vector<Sample> transform_samples();
std::vector<Sample> reverse_samples();
std::vector<Sample> scan_samples();
std::vector<Sample> select_samples();
std::vector<Sample> partition_samples();
std::vector<Sample> sort_samples();
std::vector<Sample> sort_by_key_samples();
std::vector<Sample> short_sort_samples();
std::vector<Sample> quicksort_samples();
std::vector<Sample> sliding_samples();
std::vector<Sample> stencil_samples();
std::vector<Sample> unique_samples();
std::vector<Sample> reduce_segments_samples();
std::vector<Sample> reduce_by_key_samples();
std::vector<Sample> scan_segments_samples();
std::vector<Sample> sort_segments_samples();
std::vector<Sample> histogram_samples();
std::vector<Sample> scatter_samples();
std::vector<Sample> search_samples();
std::vector<Sample> merge_samples();
std::vector<Sample> sets_samples();
std::vector<Sample> top_k_samples();
std::vector<Sample> for_each_samples();
std::vector<Sample> find_samples();
std::vector<Sample> remove_samples();
Sample stable_sort_sample();

// Calls that run on the kernels of another algorithm.
Sample gather_sample();
Sample counted_scan_sample();

}  // namespace wavecl::detail
