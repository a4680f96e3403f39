#pragma once

#include <optional>
#include <string_view>

#include <wavecl/type.hpp>

namespace wavecl::detail {

std::size_t scalar_size(Scalar scalar);

/// A vector of three takes the room of four.
Type vector_type(Scalar scalar, std::size_t width = 1);

/// The greatest value of an integer type.
inline std::uint64_t greatest_of(const Type& integer) {
  return UINT64_MAX >> (64 - 8 * integer.size + (integer.is_signed_integer() ? 1 : 0));
}

/// The type that OpenCL C itself gives this name, such as `uint` or `float4`.
std::optional<Type> builtin_type(std::string_view name);

}  // namespace wavecl::detail
