#pragma once

#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// Launches a program's kernel as it was written. That is the program's own object, with the arguments that it holds.
class AsWritten {
 public:
  /// It must outlive the launches of its `code`.
  explicit AsWritten(std::string name);
  AsWritten(const AsWritten&) = delete;
  AsWritten& operator=(const AsWritten&) = delete;

  /// Comes before each launch.
  void lend(cl_kernel kernel) { lent_.borrow(handle_ = kernel); }
  const std::shared_ptr<const tooling::Code>& code() const { return code_; }

 private:
  void enqueue(const tooling::Slot& slot, std::span<const tooling::Bound> arguments, std::size_t dimensions,
               std::span<const tooling::Piece> pieces) const;

  const std::string name_;
  cl_kernel handle_ = nullptr;
  tooling::KernelObject lent_;
  std::shared_ptr<const tooling::Code> code_;
};

}  // namespace wavecl::layer
