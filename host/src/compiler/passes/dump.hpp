#pragma once

#include <filesystem>

#include "compiler/analysis/analysis.hpp"

namespace wavecl::detail {

/// Writes the stages of one variant to the folder that WAVECL_DUMP names, if it names one. Trouble costs a warning.
class Dump {
 public:
  /// Writes the first, with what the analyses have found. `identity` tells the kernel's variants apart.
  Dump(const Tree& tree, const Function& kernel, const KernelFacts& facts, const std::string& identity);

  void write(std::string_view stage, const std::string& notes = {});

 private:
  const Tree& tree_;
  std::filesystem::path stem_;
  std::size_t count_ = 0;
};

}  // namespace wavecl::detail
