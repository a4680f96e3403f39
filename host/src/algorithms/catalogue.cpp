#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

std::span<const Descriptor* const> descriptors() {
  static const std::array all{&reduce_algorithm(),    &axis_algorithm(),    &transform_algorithm(),
                              &reverse_algorithm(),   &scan_algorithm(),    &select_algorithm(),
                              &partition_algorithm(), &sort_algorithm(),    &sort_by_key_algorithm(),
                              &quicksort_algorithm(), &sliding_algorithm(), &stencil_algorithm()};
  return all;
}

}  // namespace wavecl::detail
