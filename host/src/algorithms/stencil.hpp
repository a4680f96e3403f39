#pragma once

// The parts of the stencil that its distributed form shares. The functions check arguments, and throw `ArgumentError`.

#include <string>
#include <utility>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

struct StencilMask {
  std::string taps;  ///< As stencil/grid.cl takes them.
  std::size_t radius_x;
  std::size_t radius_y;
};
StencilMask make_mask(const Weights& weights, const ElementType& element);

std::size_t stencil_steps(const Options& options);

/// The grid's cells in the input and in the output.
std::pair<Source, AnyBuffer> stencil_views(const Source& in, const AnyBuffer& out, Shape shape);

/// Launches for one mask on grids of one shape.
class StencilPass {
 public:
  /// It borrows the mask.
  StencilPass(const Context& ctx, const ElementType& element, Shape shape, const StencilMask& mask, Boundary boundary);

  /// The steps that one launch should take. Only a CPU gains from several, and only from a buffer.
  std::size_t most_steps() const { return most_steps_; }
  /// Writes `rows` of the grid that `steps` steps give. It is tracked as touching only the rows that it does, so other
  /// rows can travel meanwhile. `target` starts at row `target_top` of the grid.
  Event run(const Source& source, const AnyBuffer& target, Rows rows, std::size_t steps, const After& order,
            std::size_t target_top = 0) const;

 private:
  std::size_t ring_pitch() const;
  bool has_aligned_rows(const Port& port) const;

  const Context& ctx_;
  Shape shape_;
  const StencilMask& mask_;
  Boundary boundary_;
  std::size_t most_steps_ = 1;
};

}  // namespace wavecl::detail
