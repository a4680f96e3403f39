#pragma once

#include <bit>
#include <string>
#include <vector>

#include "launch/binding.hpp"
#include "schedule/command.hpp"

namespace wavecl::detail {

/// A driver kernel object and the arguments that it holds, so that only changed ones are set again.
class KernelObject {
 public:
  KernelObject(cl_program program, const std::string& name)
      : handle_(KernelHandle::create("create a kernel", clCreateKernel, program, name.c_str())),
        action_("launch '" + name + "'") {}

  void set(std::size_t index, const Bound& value) {
    if (index >= current_.size()) current_.resize(index + 1);
    if (current_[index] == value) return;
    current_[index].form = Bound::Form::unset;
    const auto position = static_cast<cl_uint>(index);
    if (value.form == Bound::Form::svm) {
      check(clSetKernelArgSVMPointer(handle_.get(), position, std::bit_cast<void*>(value.word)), action_);
    } else {
      const void* data = value.form == Bound::Form::bytes ? static_cast<const void*>(value.bytes.data()) : &value.word;
      check(clSetKernelArg(handle_.get(), position, value.size, value.form == Bound::Form::local ? nullptr : data),
            action_);
    }
    current_[index] = value;
  }

  void enqueue(const Slot& slot, const Range& range, const Size3& global) const {
    const bool shifted = range.origin() != Size3{0, 0, 0};
    check(clEnqueueNDRangeKernel(slot.queue, handle_.get(), static_cast<cl_uint>(range.dimensions()),
                                 shifted ? range.origin().data() : nullptr, global.data(),
                                 range.group()[0] != 0 ? range.group().data() : nullptr, slot.wait_count, slot.waits,
                                 slot.event),
          action_);
  }

 private:
  KernelHandle handle_;
  std::string action_;
  std::vector<Bound> current_;
};

}  // namespace wavecl::detail
