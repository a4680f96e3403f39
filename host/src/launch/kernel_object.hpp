#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "launch/binding.hpp"
#include "launch/turnstile.hpp"
#include "program/compiler.hpp"

namespace wavecl::detail {

/// A driver kernel object and the arguments that it holds, so that only changed ones are set again.
class KernelObject {
 public:
  /// `name` is that of `kernel`, or of its guard.
  KernelObject(cl_program program, const std::string& name, const KernelInfo& kernel, const Quirks& quirks)
      : handle_(KernelHandle::create("create a kernel", clCreateKernel, program, name.c_str())),
        name_(name),
        action_("launch '" + name + "'") {
    if (quirks.shapes_collide) turnstile_.emplace(name + " " + kernel.content);
  }

  void set(std::size_t index, const Bound& value) {
    if (index >= current_.size()) current_.resize(index + 1);
    if (current_[index] != value) change(index, value);
  }

  void set_all(const std::vector<Bound>& values) {
    if (values.size() > current_.size()) current_.resize(values.size());
    for (std::size_t i = 0, count = values.size(); i < count; ++i) {
      if (current_[i] != values[i]) change(i, values[i]);
    }
  }

  void enqueue(const Slot& slot, const Range& range, const Size3& global) const {
    const bool shifted = (range.origin()[0] | range.origin()[1] | range.origin()[2]) != 0;
    const auto run = [&](const Slot& at) {
      check(clEnqueueNDRangeKernel(at.queue, handle_.get(), static_cast<cl_uint>(range.dimensions()),
                                   shifted ? range.origin().data() : nullptr, global.data(),
                                   range.group()[0] != 0 ? range.group().data() : nullptr, at.wait_count, at.waits,
                                   at.event),
            action_);
    };
    turnstile_ ? turnstile_->pass(slot, {global, range.group(), shifted}, std::ref(run)) : run(slot);
  }

 private:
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
