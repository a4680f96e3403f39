#pragma once

/// @file
/// Element types at run time.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <wavecl/api.hpp>

namespace wavecl {

/// What an element is made of. A `record` is a struct or union, known by its size alone. `untyped` bytes match
/// every type.
enum class Scalar : std::uint8_t { untyped, record, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

/// An element type at run time: `extent` values, each a vector of `width` scalars.
struct WAVECL_API Type {
  Scalar scalar = Scalar::untyped;  ///< What it is made of.
  std::uint8_t width = 1;           ///< The scalars of a vector, or 1.
  std::uint32_t extent = 1;         ///< The length of an array, or 1.
  std::size_t size = 1;             ///< Bytes of the whole element, padding included.

  /// Whether all four members are the same.
  bool operator==(const Type&) const = default;
  /// Whether its scalars are `half`, `float` or `double`.
  bool is_float() const { return scalar >= Scalar::f16; }
  /// Whether its scalars are integers.
  bool is_integer() const { return scalar >= Scalar::i8 && scalar <= Scalar::u64; }
  /// Whether its scalars are signed integers.
  bool is_signed_integer() const { return is_integer() && static_cast<int>(scalar) % 2 == 0; }
  /// Whether this is one integer or floating-point value.
  bool is_number() const { return scalar >= Scalar::i8 && width == 1 && extent == 1; }
  /// The OpenCL C spelling, such as `float4` or `int[3]`; for a record, `struct of 12 bytes`.
  std::string name() const;
};

/// What device memory can hold.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

class Half;

namespace detail {
template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
inline constexpr bool is_half = std::is_same_v<T, Half>;
#ifdef __FLT16_MAX__
template <>
inline constexpr bool is_half<_Float16> = true;
#endif

template <class T>
concept OpenClVector = std::is_union_v<T> && std::is_array_v<decltype(T::s)>;
}  // namespace detail

/// The run-time description of `T`: a number, an OpenCL vector such as `cl_float4`, an array of those, or a struct.
/// `std::byte` is untyped.
template <class T>
constexpr Type type_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, std::byte>) {
    return {};
  } else if constexpr (std::is_enum_v<U>) {
    return type_of<std::underlying_type_t<U>>();
  } else if constexpr (std::is_integral_v<U>) {
    const int code = static_cast<int>(Scalar::i8) + 2 * std::countr_zero(sizeof(U)) + (std::is_signed_v<U> ? 0 : 1);
    return {static_cast<Scalar>(code), 1, 1, sizeof(U)};
  } else if constexpr (std::is_same_v<U, float> || std::is_same_v<U, double>) {
    return {sizeof(U) == 4 ? Scalar::f32 : Scalar::f64, 1, 1, sizeof(U)};
  } else if constexpr (detail::is_half<U>) {
    return {Scalar::f16, 1, 1, sizeof(U)};
  } else if constexpr (detail::OpenClVector<U>) {
    return {type_of<std::remove_extent_t<decltype(U::s)>>().scalar, std::extent_v<decltype(U::s)>, 1, sizeof(U)};
  } else if constexpr (std::is_array_v<U> || detail::is_std_array<U>) {
    const Type item = type_of<std::remove_reference_t<decltype(std::declval<U&>()[0])>>();
    return {item.scalar, item.width, static_cast<std::uint32_t>(item.extent * (sizeof(U) / item.size)), sizeof(U)};
  } else {
    return {Scalar::record, 1, 1, sizeof(U)};
  }
}

}  // namespace wavecl
