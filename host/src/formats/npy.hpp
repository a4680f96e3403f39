#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <wavecl/type.hpp>

namespace wavecl::detail {

/// An array in row-major order and the host's byte order. Complex numbers become a last axis of 2.
struct Array {
  Type type;  ///< A number, or a record.
  std::vector<std::size_t> shape;
  std::string data;
  std::string dtype{};  ///< As the file had it, such as "|b1" or ">c8". It is written back so.
};

/// Reads NumPy's format, versions 1 to 3. Throws `Error` with the cause and the remedy.
Array parse_npy(std::string bytes);
std::string format_npy(const Array& array);

/// NumPy's name for a number type, such as "float32".
std::string numpy_name(const Type& type);

}  // namespace wavecl::detail
