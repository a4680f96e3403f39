#pragma once

#include "compiler/flat/writer.hpp"
#include "compiler/passes/study.hpp"
#include "compiler/passes/variant.hpp"

namespace wavecl::detail {

/// What a pass works on.
struct Rewriting {
  Tree& tree;
  Function& kernel;
  const Study& study;
  const Variant& variant;
  const Dialect dialect;
  Maker make{tree};
  Names names{tree};         ///< Of flat code.
  Variable* zero = nullptr;  ///< The parameter of `HideIntegers`.

  /// Puts statements in front of those of the kernel, and so of those that earlier passes have added.
  void prepend(const std::vector<Stmt*>& statements);
  /// Gives a parameter another name, and returns the variable that takes the old one over. The caller initialises and
  /// declares that.
  Variable* displace_parameter(std::size_t position, std::string_view new_name);
  /// A `ulong`.
  Variable* add_parameter(const std::string& name);
  Expr* global_id(std::size_t dimension);
};

}  // namespace wavecl::detail
