#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <wavecl/program.hpp>

#include "program/outline.hpp"

namespace wavecl::detail {

/// What the source says of one kernel. The defaults are the strictest answers, for when it cannot be read.
struct KernelFacts {
  KernelClass kernel_class = KernelClass::cooperative;
  std::size_t flat_line = 0;
  std::vector<bool> keeps_const;  ///< By parameter: no use of it can reach a pointer without `const`.
  bool strided_reads = false;     ///< Neighbours in dimension 0 seem to read rows apart, as in a transpose.
  bool strided_writes = false;
  std::string content;  ///< A digest of the code that the kernel runs; empty if unknown.
  std::string guard;    ///< For a free kernel, the source of `guard_name(kernel)`.
};

KernelFacts analyse_kernel(const Outline& outline, std::string_view name);

/// Whether every use of a parameter is one known to leave what it points to unchanged.
bool keeps_const(const Outline& outline, const Function& function, std::size_t parameter);

/// What guards need in front of them. With `narrow`, global ids are known to fit 32 bits.
std::string guard_prelude(std::size_t dimensions, bool narrow);

/// A kernel that takes the same arguments, then a `ulong` end for each dimension, and calls the original below those.
inline std::string guard_name(std::string_view kernel) { return "wavecl_guarded_" + std::string(kernel); }

}  // namespace wavecl::detail
