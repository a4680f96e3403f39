#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/analysis/analysis.hpp"
#include "program/preprocess/preprocessor.hpp"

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

/// All that is known of a program on one device, but for its code. The cache keeps it.
struct Description {
  std::string log;
  std::vector<KernelInfo> kernels;  ///< In source order.
  Inputs inputs;
  DriverMacros assumed;    ///< With `inputs`, these make preprocessing give the same text again.
  std::string options;     ///< As the driver got them.
  std::string identity;    ///< A digest of that text; empty if the driver got the source as written, or none.
  std::size_t tokens = 0;  ///< Of that text.
};

std::string format_description(const Description& description, const std::string& source, const std::string& device);
/// Nothing if the text is not one of this version.
std::optional<Description> parse_description(std::string_view text);

std::string format_macros(const DriverMacros& macros, const std::string& device);
std::optional<DriverMacros> parse_macros(std::string_view text);

}  // namespace wavecl::detail
