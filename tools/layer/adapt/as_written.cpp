#include "layer/adapt/as_written.hpp"

namespace wavecl::layer {

AsWritten::AsWritten(std::string name)
    : name_(std::move(name)),
      lent_(name_),
      code_(std::make_shared<const tooling::Code>([this](const auto&... launch) { enqueue(launch...); })) {}

void AsWritten::enqueue(const tooling::Slot& slot, std::span<const tooling::Bound> arguments, std::size_t dimensions,
                        std::span<const tooling::Piece> pieces) const {
  if (!slot.on_copies) return lent_.enqueue(slot, dimensions, pieces);
  // The program's object keeps its arguments, so a comparison takes a second one, of the program's own build.
  tooling::KernelObject second(tooling::query<cl_program>(clGetKernelInfo, handle_, CL_KERNEL_PROGRAM), name_, name_,
                               std::nullopt);
  second.set(arguments, {});
  second.enqueue(slot, dimensions, pieces);
}

}  // namespace wavecl::layer
