#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "launch/binding.hpp"
#include "launch/planner.hpp"
#include "launch/turnstile.hpp"

namespace wavecl::detail {

/// A driver kernel object and the arguments that it holds, so that only changed ones are set again. Each queue has its
/// own, so it needs no lock.
class KernelObject {
 public:
  /// With the kernel's `content`, its launches go through a `Turnstile`.
  KernelObject(cl_program program, const std::string& name, const std::string& driver_name,
               const std::optional<std::string>& content)
      : handle_(KernelHandle::create("create a kernel", clCreateKernel, program, driver_name.c_str())),
        name_(driver_name),
        action_("launch '" + name + "'") {
    if (content) turnstile_.emplace(name_ + " " + *content);
  }

  /// One that has no object of its own, and launches those that it is lent, with the arguments that they hold.
  explicit KernelObject(const std::string& name) : action_("launch '" + name + "'") {}
  void borrow(cl_kernel kernel) { borrowed_ = kernel; }

  /// The `last` arguments follow the others, and are words.
  void set(std::span<const Bound> values, std::span<const Bound> last) {
    if (values.size() + last.size() > current_.size()) current_.resize(values.size() + last.size());
    for (std::size_t i = 0, count = values.size(); i < count; ++i) {
      // Bytes are known only by their address.
      if (current_[i] != values[i] || values[i].form == Bound::Form::bytes) change(i, values[i], values);
    }
    for (std::size_t i = 0; i < last.size(); ++i) {
      if (current_[values.size() + i] != last[i]) change(values.size() + i, last[i], values);
    }
  }

  /// The next `set` sets every argument.
  void forget() { std::ranges::fill(current_, Bound{}); }

  /// The first piece waits for what the command must, and the last one ends it.
  void enqueue(const Slot& slot, std::size_t dimensions, std::span<const Piece> pieces) const {
    if (pieces.size() == 1) return enqueue(slot, dimensions, pieces[0]);
    const auto earlier_event = [&] { return slot.earlier ? slot.earlier->emplace_back().out() : nullptr; };
    enqueue({slot.queue, slot.wait_count, slot.waits, earlier_event()}, dimensions, pieces[0]);
    try {
      for (const Piece& piece : pieces.subspan(1))
        enqueue({slot.queue, 0, nullptr, &piece == &pieces.back() ? slot.event : earlier_event()}, dimensions, piece);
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
          clEnqueueNDRangeKernel(at.queue, borrowed_ ? borrowed_ : handle_.get(), static_cast<cl_uint>(dimensions),
                                 shifted ? piece.origin.data() : nullptr, piece.size.data(),
                                 piece.group[0] != 0 ? piece.group.data() : nullptr, at.wait_count, at.waits, at.event),
          action_);
    };
    turnstile_ ? turnstile_->pass(slot, {piece.size, piece.group, shifted}, std::ref(run)) : run(slot);
  }

  void change(std::size_t index, const Bound& value, std::span<const Bound> values) {
    // NVIDIA's driver fails the launch if an argument goes between SVM and a buffer, so that takes a new object.
    if (current_[index].form != Bound::Form::unset &&
        (current_[index].form == Bound::Form::svm) != (value.form == Bound::Form::svm)) {
      handle_ =
          KernelHandle::create("create a kernel", clCreateKernel,
                               query<cl_program>(clGetKernelInfo, handle_.get(), CL_KERNEL_PROGRAM), name_.c_str());
      forget();
      // Arguments are set in order, so the later ones are still to come.
      for (std::size_t i = 0; i < index; ++i) change(i, values[i], values);
    }
    current_[index].form = Bound::Form::unset;
    const auto position = static_cast<cl_uint>(index);
    if (value.form == Bound::Form::svm) {
      check(clSetKernelArgSVMPointer(handle_.get(), position, std::bit_cast<void*>(value.word)), action_);
    } else {
      const void* data = value.form == Bound::Form::bytes ? std::bit_cast<const void*>(value.word) : &value.word;
      check(clSetKernelArg(handle_.get(), position, value.size, value.form == Bound::Form::local ? nullptr : data),
            action_);
    }
    current_[index] = value;
  }

  KernelHandle handle_;
  cl_kernel borrowed_ = nullptr;
  std::string name_;
  std::string action_;
  std::vector<Bound> current_;
  std::optional<Turnstile> turnstile_;
};

}  // namespace wavecl::detail
