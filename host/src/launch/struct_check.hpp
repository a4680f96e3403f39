#pragma once

#include <atomic>

#include <wavecl/elements.hpp>

#include "compiler/analysis/kernel_info.hpp"

namespace wavecl::detail {

/// Compares the members of declared structs with those of one kernel's parameters. Any thread may use it.
class StructCheck {
 public:
  /// The kernel must outlive it.
  explicit StructCheck(const KernelInfo& kernel) : kernel_(kernel), accepted_(kernel.parameters.size()) {}

  /// Throws `ArgumentError`, naming the first member that differs.
  void check(std::size_t parameter, const StructLayout& given) {
    if (accepted_[parameter].load(std::memory_order_relaxed) != &given) compare(parameter, given);
  }

 private:
  void compare(std::size_t parameter, const StructLayout& given);

  const KernelInfo& kernel_;
  std::vector<std::atomic<const StructLayout*>> accepted_;
};

}  // namespace wavecl::detail
