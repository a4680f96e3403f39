#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "compiler/passes/variant.hpp"
#include "launch/kernel_object.hpp"
#include "schedule/scheduler.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

/// A built kernel or variant, with a driver object for each queue.
class Code {
 public:
  Code(ProgramHandle program, const KernelInfo& kernel, const Quirks& quirks)
      : program_(std::move(program)), name_(kernel.name), driver_name_(kernel.driver_name) {
    if (quirks.shapes_collide) turnstile_ = kernel.content;
    if (quirks.shares_arguments) shared_.emplace();
  }

  /// For a kernel of a program that does not link WaveCL, whose launches the layer makes itself.
  using Delegate = std::function<void(const Slot&, std::span<const Bound> arguments, std::size_t dimensions,
                                      std::span<const Piece>)>;
  explicit Code(Delegate delegate) : delegate_(std::move(delegate)) {}

  cl_program program() const { return program_.get(); }
  void enqueue(const Slot& slot, std::span<const Bound> arguments, std::span<const Bound> ends, std::size_t dimensions,
               std::span<const Piece> pieces) const {
    if (delegate_) return delegate_(slot, arguments, dimensions, pieces);
    std::optional<KernelObject>& object = objects_[slot.queue_number];
    if (!object) object.emplace(program_.get(), name_, driver_name_, turnstile_);
    std::unique_lock<std::mutex> lock;
    if (shared_) {
      lock = std::unique_lock(*shared_);
      object->forget();
    }
    object->set(arguments, ends);
    object->enqueue(slot, dimensions, pieces);
  }

 private:
  Delegate delegate_;
  ProgramHandle program_;
  std::string name_;
  std::string driver_name_;
  std::optional<std::string> turnstile_;
  mutable std::optional<std::mutex> shared_;  ///< Where setting one object's arguments disturbs the others'.
  mutable std::array<std::optional<KernelObject>, Scheduler::compute_queues> objects_{};
};

/// One way to run a range: some code, and the launches of it that the driver gets.
struct Route {
  std::shared_ptr<const Code> code;
  std::size_t dimensions = 1;
  std::vector<Piece> pieces;
  std::vector<Bound> ends;  ///< The arguments of a mask, which follow the launch's own.

  void enqueue(const Slot& slot, std::span<const Bound> arguments) const {
    code->enqueue(slot, arguments, ends, dimensions, pieces);
  }
};

/// Some drivers tell the limit of a group only for the kernel as written, and a variant may take a few more registers.
inline bool needs_stated_group(const Variant& variant, const Size3& group, const Quirks& quirks) {
  constexpr std::size_t always_fits = 256;
  return variant != Variant{} && quirks.kernel_limit_is_low && volume(group) > always_fits;
}

/// For a variant that masks this many dimensions of the range.
inline std::vector<Bound> ends_of(const Range& range, std::size_t dimensions) {
  std::vector<Bound> ends;
  ends.reserve(dimensions);
  for (std::size_t d = 0; d < dimensions; ++d) ends.push_back(bound_word(range.origin()[d] + range.size()[d]));
  return ends;
}

}  // namespace wavecl::detail
