#pragma once

// Launches of the algorithms' kernels. WaveCL writes both sides of those, so their arguments go straight into the
// kernel's slots. They are placed and issued like any command.

#include <concepts>

#include "launch/launcher.hpp"

namespace wavecl::detail {

class OwnLaunch;

/// Some bytes of a buffer that outlives it. Copying one counts no references.
struct ViewRef {
  ViewRef() = default;
  ViewRef(const AnyBuffer& view) : storage(Internals::storage(view)), bytes(interval_of(view)) {}

  bool empty() const { return bytes.begin == bytes.end; }
  /// Untyped, and borrowed like this.
  AnyBuffer buffer() const {
    return Internals::buffer({std::shared_ptr<void>(), storage}, bytes.begin, bytes.end - bytes.begin);
  }

  Storage* storage = nullptr;
  Interval bytes{};
};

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

  /// Whether the kernel takes an offset after the pointer of each view that a port gives it.
  bool takes_offsets = true;
  /// Whether it takes a count after each length, and so may leave the end of an output as it is.
  bool is_counted = false;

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
  /// A value as the device lays it out. It is in `word` if that is long enough, and otherwise at that address.
  void add_value(std::size_t size, std::uint64_t word) {
    const OwnKernel::ArgumentSlot* slot = next_slot(false);
    if (!slot) return;
    if (size != slot->size) kernel_->refuse_arguments();
    dispatch_.bound.push_back({size <= sizeof word ? Bound::Form::word : Bound::Form::bytes, size, word});
  }
  void add_value(std::string_view bytes) { add_value(bytes.size(), word_for(bytes)); }
  /// What `add_value` takes for these bytes.
  static std::uint64_t word_for(std::string_view bytes) {
    if (bytes.size() > sizeof(std::uint64_t)) return std::bit_cast<std::uint64_t>(bytes.data());
    std::uint64_t word = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) word = word << 8 | static_cast<unsigned char>(bytes[i]);
    return word;
  }
  /// The kernel gets a pointer to the `passed` bytes, and touches only those of `touched`. If there are none, the
  /// pointer is null.
  void add_memory(const ViewRef& touched, Access access, Interval passed) {
    if (!next_slot(true)) return;
    if (!touched.empty()) memory_.push_back({size(), touched, passed, access});
    dispatch_.bound.push_back(bound_word(0));
  }
  void add_memory(const ViewRef& view, Access access) { add_memory(view, access, view.bytes); }

 private:
  friend class OwnKernel;
  struct MemoryArgument {
    std::size_t slot;
    ViewRef touched;
    Interval passed;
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
