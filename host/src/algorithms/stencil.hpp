#pragma once

// The checks of a stencil's arguments, which its distributed form shares. Each throws `ArgumentError`.

#include <string>
#include <utility>

#include <wavecl/algorithms.hpp>

namespace wavecl::detail {

struct Mask {
  std::string taps;  ///< As stencil.cl takes them.
  std::size_t radius_x;
  std::size_t radius_y;
};
Mask make_mask(const Weights& weights, const Type& type);

std::size_t stencil_steps(const Options& options);

/// The grid's cells in the input and in the output.
std::pair<AnyBuffer, AnyBuffer> stencil_views(const AnyBuffer& in, const AnyBuffer& out, Shape shape);

}  // namespace wavecl::detail
