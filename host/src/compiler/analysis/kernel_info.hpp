#pragma once

#include "compiler/analysis/analysis.hpp"

namespace wavecl::detail {

inline bool is_memory(ParameterKind kind) { return kind == ParameterKind::global || kind == ParameterKind::constant; }

/// A signature, and what else was learnt of the kernel when it was compiled.
struct KernelInfo : Signature {
  std::string driver_name;          ///< What the driver calls it.
  std::size_t safe_group_size = 1;  ///< Known to launch. Up to `max_group_size`, the driver has the last word.
  std::string content;              ///< Identifies the code across files and comments, for stored tunings.
  KernelFacts facts;

  /// Whether a variant does what the kernel does. In a program of its own, it would have its own variables.
  bool has_variants() const { return facts.unproven.empty() && !facts.has_state; }
};

}  // namespace wavecl::detail
