#pragma once

#include "layer/study.hpp"

namespace wavecl::layer {

/// Launches a program's kernel as it was written, in any groups. That is the program's own object, with the arguments
/// that it holds.
///
/// A driver with `Quirks::shapes_collide` aborts if that object runs in WaveCL's groups beside a launch that passes
/// through. There, other groups get the study's build of the kernel, which the driver takes for another.
class AsWritten {
 public:
  /// The study and the kernel must outlive it, and it must outlive the launches of its `code`.
  AsWritten(const Study& study, const tooling::KernelInfo& kernel);
  AsWritten(const AsWritten&) = delete;
  AsWritten& operator=(const AsWritten&) = delete;

  /// Comes before each launch. It may compile, so no other thread should be waiting for it.
  void prepare(cl_kernel kernel, const Range& given);
  const std::shared_ptr<const tooling::Code>& code() const { return code_; }
  /// The prepared launch, as the program gave it.
  const tooling::Piece& given() const { return given_; }

 private:
  void enqueue(const tooling::Slot& slot, std::span<const tooling::Bound> arguments, std::size_t dimensions,
               std::span<const tooling::Piece> pieces);

  const Study& study_;
  const tooling::KernelInfo& kernel_;
  tooling::KernelObject lent_;
  tooling::Piece given_{};
  std::shared_ptr<const tooling::Code> code_;
  std::optional<tooling::Code> own_;
  bool is_own_wanted_ = false;
  bool was_own_tried_ = false;
};

}  // namespace wavecl::layer
