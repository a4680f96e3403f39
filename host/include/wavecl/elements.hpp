#pragma once

/// @file
/// The types that an algorithm's expressions can compute with. docs/expressions.md is the manual.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/opencl.hpp>
#include <wavecl/type.hpp>

/// Declares a struct for both C++ and the expressions, from one text: `WAVECL_STRUCT(Stats, float n, mean, m2;);`.
/// It has up to 32 members, each a number, an OpenCL vector such as `float4`, an earlier such struct, or an array.
#define WAVECL_STRUCT(Name, ...)                                                                                 \
  struct Name {                                                                                                  \
    WAVECL_OPENCL_TYPES                                                                                          \
    __VA_ARGS__                                                                                                  \
    static constexpr ::wavecl::detail::StructText wavecl_text() { return {#Name, WAVECL_AS_TEXT(__VA_ARGS__)}; } \
  }

#define WAVECL_AS_TEXT(...) #__VA_ARGS__
#define WAVECL_VECTORS_OF(T)                 \
  using T##2 [[maybe_unused]] = ::cl_##T##2; \
  using T##3 [[maybe_unused]] = ::cl_##T##3; \
  using T##4 [[maybe_unused]] = ::cl_##T##4; \
  using T##8 [[maybe_unused]] = ::cl_##T##8; \
  using T##16 [[maybe_unused]] = ::cl_##T##16;
// clang-format off
#define WAVECL_OPENCL_TYPES                                                                                \
  using uchar [[maybe_unused]] = ::std::uint8_t;                                                           \
  using ushort [[maybe_unused]] = ::std::uint16_t;                                                         \
  using uint [[maybe_unused]] = ::std::uint32_t;                                                           \
  using ulong [[maybe_unused]] = ::std::uint64_t;                                                          \
  WAVECL_VECTORS_OF(char) WAVECL_VECTORS_OF(uchar) WAVECL_VECTORS_OF(short) WAVECL_VECTORS_OF(ushort)      \
  WAVECL_VECTORS_OF(int) WAVECL_VECTORS_OF(uint) WAVECL_VECTORS_OF(long) WAVECL_VECTORS_OF(ulong)          \
  WAVECL_VECTORS_OF(float) WAVECL_VECTORS_OF(double)
// clang-format on

namespace wavecl {

/// An IEEE half-precision number. Algorithms store it in 16 bits and compute with it as a `float`, on any device.
class WAVECL_API Half {
 public:
  Half() = default;
  /// Rounds to the nearest, which past 65,504 is infinity.
  Half(double value);
  /// Its exact value.
  operator float() const;

 private:
  std::uint16_t bits_;
};

/// An integer of 8 to 64 bits, `float` or `double`.
template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

/// A type that `sort` and `argmin` can order: a number, a half or `bool`.
template <class T>
concept Ordered = Number<T> || std::is_same_v<T, bool> || detail::is_half<T>;

/// A struct that `WAVECL_STRUCT` has declared.
template <class T>
concept DeclaredStruct = Element<T> && requires {
  T::wavecl_text();
};

/// A type that an expression can look into. One that is not, such as a plain C++ struct, can only be passed along.
template <class T>
concept Expressible = Ordered<T> || detail::OpenClVector<T> || DeclaredStruct<T>;

namespace detail {

struct StructText {
  std::string_view name;
  std::string_view members;

  constexpr std::size_t member_count() const {
    std::size_t count = 0;
    int depth = 0;
    for (const char c : members) {
      depth += c == '{' || c == '(' || c == '[' ? 1 : c == '}' || c == ')' || c == ']' ? -1 : 0;
      count += depth == 0 && (c == ',' || c == ';') ? 1 : 0;
    }
    return count;
  }
};

/// A struct's text, and where the host's compiler has put its members. The library owns one for each different struct,
/// and never destroys it.
struct StructLayout {
  struct Member {
    std::size_t offset;
    std::size_t size;
    const StructLayout* layout;  ///< If it is a declared struct, or an array of them.
  };
  std::string name;
  std::string type;  ///< In OpenCL C.
  std::size_t size = 0;
  std::vector<Member> members{};
};
/// Throws `ArgumentError` unless there is a member for each that the text declares, within the struct's size.
WAVECL_API const StructLayout* make_layout(StructText text, std::size_t size,
                                           std::vector<StructLayout::Member> members);
WAVECL_API std::string declare_struct(const StructLayout& layout);

template <class T, class Visit>
auto visit_members(const T& object, const Visit& visit) {
  constexpr std::size_t count = T::wavecl_text().member_count();
  static_assert(count >= 1 && count <= 32, "A WAVECL_STRUCT has 1 to 32 members. Group them in arrays or structs.");
#define WAVECL_MEMBERS(N, ...)          \
  if constexpr (count == (N)) {         \
    const auto& [__VA_ARGS__] = object; \
    return visit(__VA_ARGS__);          \
  }
  WAVECL_MEMBERS(1, a)
  WAVECL_MEMBERS(2, a, b)
  WAVECL_MEMBERS(3, a, b, c)
  WAVECL_MEMBERS(4, a, b, c, d)
  WAVECL_MEMBERS(5, a, b, c, d, e)
  WAVECL_MEMBERS(6, a, b, c, d, e, f)
  WAVECL_MEMBERS(7, a, b, c, d, e, f, g)
  WAVECL_MEMBERS(8, a, b, c, d, e, f, g, h)
  WAVECL_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  WAVECL_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  WAVECL_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  WAVECL_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WAVECL_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  WAVECL_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  WAVECL_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  WAVECL_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  WAVECL_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  WAVECL_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  WAVECL_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  WAVECL_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  WAVECL_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  WAVECL_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  WAVECL_MEMBERS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  WAVECL_MEMBERS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  WAVECL_MEMBERS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  WAVECL_MEMBERS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
  WAVECL_MEMBERS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A)
  WAVECL_MEMBERS(28, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B)
  WAVECL_MEMBERS(29, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C)
  WAVECL_MEMBERS(30, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D)
  WAVECL_MEMBERS(31, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E)
  WAVECL_MEMBERS(32, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F)
#undef WAVECL_MEMBERS
}

/// Null unless `T` is a declared struct.
template <class T>
const StructLayout* layout_of() {
  static_assert(!std::is_pointer_v<T>, "A WAVECL_STRUCT cannot hold a pointer. Hold a position instead.");
  if constexpr (DeclaredStruct<T>) {
    static const StructLayout* const layout = [] {
      const T object{};
      const auto address = [](const auto& part) { return reinterpret_cast<std::uintptr_t>(&part); };
      return visit_members(object, [&]<class... M>(const M&... members) {
        return make_layout(
            T::wavecl_text(), sizeof(T),
            {{address(members) - address(object), sizeof(M), layout_of<std::remove_all_extents_t<M>>()}...});
      });
    }();
    return layout;
  } else {
    return nullptr;
  }
}

/// An element's type, with what `Type` leaves out.
struct ElementType {
  Type type;
  bool is_bool = false;
  const StructLayout* layout = nullptr;

  bool operator==(const ElementType&) const = default;
};

template <class T>
ElementType element_of() {
  return {type_of<T>(), std::is_same_v<T, bool>, layout_of<T>()};
}

}  // namespace detail

/// The OpenCL C that declares `T` and the structs within it, for a kernel of your own or for `code`.
template <DeclaredStruct T>
std::string declaration_of() {
  return detail::declare_struct(*detail::layout_of<T>());
}

}  // namespace wavecl
