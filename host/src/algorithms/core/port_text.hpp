#pragma once

#include <map>
#include <string>

#include "algorithms/core/port.hpp"

namespace wavecl::detail {

/// The function that a program has for each shape of formula, by its key.
using FormulaNames = std::map<Fingerprint, std::string>;

/// A port in OpenCL C: its type, the macros by which a kernel takes it, and its functions.
std::string port_text(const Port& port, const FormulaNames& functions, bool takes_offsets);

}  // namespace wavecl::detail
