#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/analysis/kernel_info.hpp"
#include "compiler/passes/legality.hpp"
#include "compiler/preprocess/preprocessor.hpp"

namespace wavecl::detail {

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

std::string format_legality(const Legality& legality, const std::string& source, const std::string& device);
std::optional<Legality> parse_legality(std::string_view text);

std::string format_macros(const DriverMacros& macros, const std::string& device);
std::optional<DriverMacros> parse_macros(std::string_view text);

}  // namespace wavecl::detail
