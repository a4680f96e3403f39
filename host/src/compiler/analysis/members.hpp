#pragma once

// Whether two structs of one size also hold the same things in the same places.

#include <string>

#include "compiler/ir/types.hpp"

namespace wavecl::detail {

/// A line for each number, vector or array of those in a struct. Empty if the type is no struct, has a union, or has a
/// layout that is not known.
std::string describe_members(const CType& type);

/// The same for the type that a source declares last.
std::string describe_last_type(const std::string& declarations);

/// The first difference between two descriptions, as a sentence without its stop; or nothing. Bytes and padding match
/// anything, and neither a name alone nor a sign makes a difference.
std::string first_mismatch(std::string_view given, std::string_view declared);

}  // namespace wavecl::detail
