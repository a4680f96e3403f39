#pragma once

// Launches of the algorithms' kernels. WaveCL writes both sides of those, so their arguments go straight into the
// kernel's slots. They are placed and issued like any command.

#include <concepts>
#include <cstring>

#include "launch/launcher.hpp"

namespace wavecl::detail {

class OwnLaunch;

/// One of WaveCL's own kernels, which requires its group, prepared for any number of those. Any thread may use it.
class OwnKernel {
 public:
  /// The launcher must outlive its launches.
  OwnKernel(const Launcher& launcher, Kernel kernel, std::size_t device);

  const Signature& signature() const { return *info_; }
  /// Throws `BuildError` unless `launch` has filled every slot.
  Event submit(OwnLaunch& launch, std::size_t groups, const After& events, const OwnOptions& options) const;

 private:
  friend class OwnLaunch;
  struct ArgumentSlot {
    bool is_memory;
    std::size_t size;
    std::uint64_t greatest;  ///< Integers from 0 to this need no conversion.
  };

  [[noreturn]] void refuse_arguments() const;
  /// For a view that starts inside its buffer, and whatever else needs all that a caller's launch does.
  Event submit_as_callers(const OwnLaunch& launch, std::size_t groups, const After& events,
                          const OwnOptions& options) const;

  const Launcher* launcher_;
  Kernel kernel_;
  const KernelInfo* info_;
  std::size_t device_;
  std::shared_ptr<const PreparedLaunch> prepared_;
  std::vector<ArgumentSlot> slots_;
  std::size_t most_groups_ = 0;  ///< That `submit` takes by itself.
};

/// The arguments of one launch of an `OwnKernel`, in order. It borrows memory and bytes until the launch is submitted.
class OwnLaunch {
 public:
  /// With no kernel it ignores its arguments.
  explicit OwnLaunch(const OwnKernel* kernel) : kernel_(kernel) {}

  std::size_t size() const { return dispatch_.bound.size(); }

  /// Throws `ArgumentError` if the parameter cannot hold it.
  template <class T>
  void add_number(T number) {
    const OwnKernel::ArgumentSlot* slot = next_slot(false);
    if (!slot) return;
    if constexpr (std::integral<T>) {
      if (const auto word = static_cast<std::uint64_t>(number); word >> 63 == 0 && word <= slot->greatest) {
        dispatch_.bound.push_back({Bound::Form::word, slot->size, word});
        return;
      }
    }
    dispatch_.bound.push_back(bind_number(kernel_->signature(), size(), number));
  }
  /// A value as the device lays it out.
  void add_value(std::string_view bytes) {
    const OwnKernel::ArgumentSlot* slot = next_slot(false);
    if (!slot) return;
    if (bytes.size() != slot->size) kernel_->refuse_arguments();
    Bound& bound = dispatch_.bound.push_back({Bound::Form::word, bytes.size()});
    if (bytes.size() <= sizeof bound.word) {
      std::memcpy(&bound.word, bytes.data(), bytes.size());
    } else {
      bound = {Bound::Form::bytes, bytes.size(), std::bit_cast<std::uint64_t>(bytes.data())};
    }
  }
  /// The kernel gets a pointer `before` bytes in front of the view, and touches only `touched`, a part of the view. If
  /// that is empty, the pointer is null.
  void add_memory(const AnyBuffer& view, Access access, std::size_t before, const AnyBuffer& touched) {
    if (!next_slot(true)) return;
    if (!touched.empty()) {
      const Interval passed{Internals::offset(view) - before, interval_of(view).end};
      memory_.push_back({size(), Internals::storage(view), passed, interval_of(touched), access});
    }
    dispatch_.bound.push_back(bound_word(0));
  }
  void add_memory(const AnyBuffer& view, Access access) { add_memory(view, access, 0, view); }

 private:
  friend class OwnKernel;
  struct MemoryArgument {
    std::size_t slot;
    Storage* storage;
    Interval passed;
    Interval touched;
    Access access;
  };

  const OwnKernel::ArgumentSlot* next_slot(bool is_memory) const {
    if (!kernel_) return nullptr;
    if (size() == kernel_->slots_.size() || kernel_->slots_[size()].is_memory != is_memory) kernel_->refuse_arguments();
    return &kernel_->slots_[size()];
  }

  const OwnKernel* kernel_;
  Dispatch dispatch_;
  ShortList<MemoryArgument, 8> memory_;
};

}  // namespace wavecl::detail
