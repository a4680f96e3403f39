#include "layer/as_written.hpp"

#include <utility>

#include "layer/hooks.hpp"

namespace wavecl::layer {

AsWritten::AsWritten(const Study& study, const tooling::KernelInfo& kernel)
    : study_(study),
      kernel_(kernel),
      lent_(kernel.name),
      code_(std::make_shared<const tooling::Code>([this](const auto&... launch) { enqueue(launch...); })) {}

void AsWritten::prepare(cl_kernel kernel, const Range& given) {
  lent_.borrow(kernel);
  given_ = {given.origin(), given.size(), given.group()};
  if (!is_own_wanted_ || std::exchange(was_own_tried_, true)) return;
  attempt([this] { own_.emplace(study_.program().code(0, kernel_, {}), kernel_, study_.site->device().quirks); });
  tooling::drain_before_exit();
}

void AsWritten::enqueue(const tooling::Slot& slot, std::span<const tooling::Bound> arguments, std::size_t dimensions,
                        std::span<const tooling::Piece> pieces) {
  if (!study_.site->device().quirks.shapes_collide || (pieces.size() == 1 && pieces[0] == given_))
    return lent_.enqueue(slot, dimensions, pieces);
  if (own_) return own_->enqueue(slot, arguments, {}, dimensions, pieces);
  // The program's group gives the same result, so a kernel that runs only once costs no build.
  is_own_wanted_ = true;
  lent_.enqueue(slot, dimensions, {&given_, 1});
}

}  // namespace wavecl::layer
