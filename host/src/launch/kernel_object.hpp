#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "launch/binding.hpp"
#include "launch/planner.hpp"
#include "launch/turnstile.hpp"

namespace wavecl::detail {

/// A driver kernel object and the arguments that it holds, so that only changed ones are set again.
class KernelObject {
 public:
  /// `program` has the kernel, or a variant of it.
  KernelObject(cl_program program, const KernelInfo& kernel, const Quirks& quirks)
      : handle_(KernelHandle::create("create a kernel", clCreateKernel, program, kernel.driver_name.c_str())),
        name_(kernel.driver_name),
        action_("launch '" + kernel.name + "'") {
    if (quirks.shapes_collide) turnstile_.emplace(name_ + " " + kernel.content);
  }

  void set(const std::vector<Bound>& values) {
    if (values.size() > current_.size()) current_.resize(values.size());
    for (std::size_t i = 0, count = values.size(); i < count; ++i) {
      if (current_[i] != values[i]) change(i, values[i]);
    }
  }

  /// The first piece waits for what the command must, and the last one ends it.
  void enqueue(const Slot& slot, std::size_t dimensions, std::span<const Piece> pieces) const {
    if (pieces.size() == 1) return enqueue(slot, dimensions, pieces[0]);
    enqueue({slot.queue, slot.wait_count, slot.waits, slot.first_event}, dimensions, pieces[0]);
    try {
      for (const Piece& piece : pieces.subspan(1))
        enqueue({slot.queue, 0, nullptr, &piece == &pieces.back() ? slot.event : nullptr}, dimensions, piece);
    } catch (const DriverError& error) {
      // What has been enqueued belongs to no command, so nothing later would wait for it.
      clFinish(slot.queue);
      throw Error(std::string("A launch ran only in part. ") + error.what());
    }
  }

 private:
  void enqueue(const Slot& slot, std::size_t dimensions, const Piece& piece) const {
    const bool shifted = (piece.origin[0] | piece.origin[1] | piece.origin[2]) != 0;
    const auto run = [&](const Slot& at) {
      check(
          clEnqueueNDRangeKernel(at.queue, handle_.get(), static_cast<cl_uint>(dimensions),
                                 shifted ? piece.origin.data() : nullptr, piece.size.data(),
                                 piece.group[0] != 0 ? piece.group.data() : nullptr, at.wait_count, at.waits, at.event),
          action_);
    };
    turnstile_ ? turnstile_->pass(slot, {piece.size, piece.group, shifted}, std::ref(run)) : run(slot);
  }

  void change(std::size_t index, const Bound& value) {
    // NVIDIA's driver fails the launch if an argument goes between SVM and a buffer, so that takes a new object.
    if (current_[index].form != Bound::Form::unset &&
        (current_[index].form == Bound::Form::svm) != (value.form == Bound::Form::svm)) {
      handle_ =
          KernelHandle::create("create a kernel", clCreateKernel,
                               query<cl_program>(clGetKernelInfo, handle_.get(), CL_KERNEL_PROGRAM), name_.c_str());
      const std::vector<Bound> earlier = std::exchange(current_, std::vector<Bound>(current_.size()));
      // Arguments are set in order, so the later ones are still to come.
      for (std::size_t i = 0; i < index; ++i) change(i, earlier[i]);
    }
    current_[index].form = Bound::Form::unset;
    const auto position = static_cast<cl_uint>(index);
    if (value.form == Bound::Form::svm) {
      check(clSetKernelArgSVMPointer(handle_.get(), position, std::bit_cast<void*>(value.word)), action_);
    } else {
      const void* data = value.form == Bound::Form::bytes ? static_cast<const void*>(value.bytes->data()) : &value.word;
      check(clSetKernelArg(handle_.get(), position, value.size, value.form == Bound::Form::local ? nullptr : data),
            action_);
    }
    current_[index] = value;
  }

  KernelHandle handle_;
  std::string name_;
  std::string action_;
  std::vector<Bound> current_;
  std::optional<Turnstile> turnstile_;
};

}  // namespace wavecl::detail
