#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <wavecl/tune.hpp>

#include "tooling/formats.hpp"

namespace wavecl::cli {

using tooling::Array;

/// The contents that a VALUE of the command line gives to elements of type `element`, as its scalars.
/// `names` may appear in counts. Throws `UsageError`, or `Error` for a file.
Array parse_data(std::string_view value, const Type& element, const Configuration& names, std::size_t max_bytes,
                 unsigned seed);

/// A parameter that is passed by value.
Argument parse_value(std::string_view value, const Type& type, const Configuration& names);

/// `local:N`, `local:K/item[+M]` or `local:tile[:HALO[:PAD]]`.
Local parse_local(std::string_view value, const Type& element, const Configuration& names);

/// Elements as an array of their scalars.
Array to_array(std::string data, const Type& element);

/// Each scalar as text that reads back exactly; a struct as hexadecimal bytes.
std::vector<std::string> format_elements(std::string_view data, const Type& element);

}  // namespace wavecl::cli
