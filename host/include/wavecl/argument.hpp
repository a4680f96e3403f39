#pragma once

/// @file
/// The arguments of a launch.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>

#include <wavecl/buffer.hpp>
#include <wavecl/elements.hpp>
#include <wavecl/range.hpp>

namespace wavecl {

namespace detail {
/// A CLHPP buffer or image.
struct NativeMemory {
  cl_mem handle;
};
struct NativeSampler {
  cl_sampler handle;
};
}  // namespace detail

/// One argument of a launch: a number, a vector, a struct, a buffer, a `DevicePtr`, a `Local`, `nullptr`, or a CLHPP
/// buffer, image or sampler, which it borrows. Calls make these implicitly; name the class to build a list at run time.
class Argument {
 public:
  /// A vector or struct whose type is known only at run time, passed by value. `data` has `type.size` bytes.
  struct Bytes {
    Type type;         ///< What the bytes are.
    std::string data;  ///< The value, as the device lays it out.
  };

  /// A value, a buffer, local memory or a CLHPP object.
  template <class T>
  Argument(const T& argument) requires(std::is_pointer_v<T> || !std::input_iterator<T>) : value_(convert(argument)) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) scalar_ = type_of<T>().scalar;
    layout_ = layout_in(&argument);
  }
  /// The whole buffer of a counted array. Give the launch its count with `Range::counted`.
  template <Element T>
  Argument(const Counted<T>& array) : Argument(array.whole()) {}
  /// Untracked memory.
  template <Element T>
  Argument(const DevicePtr<T>& pointer) : value_(pointer.rest_), layout_(layout_in(static_cast<const T*>(nullptr))) {}
  /// Memory with the access that `read`, `write` or `read_write` has declared.
  template <class Memory, Access Mode>
  Argument(const Accessed<Memory, Mode>& accessed) : Argument(accessed.memory) {
    access_ = Mode;
    if (accessed.part) part_ = std::make_shared<const AnyBuffer>(*accessed.part);
  }

 private:
  friend class Context;
  friend struct detail::Internals;
  using Value = std::variant<std::int64_t, std::uint64_t, double, Bytes, AnyBuffer, Local, detail::NativeMemory,
                             detail::NativeSampler>;

  /// For the length of one call, in which the caller keeps a buffer alive. Counting references is a tenth of a launch.
  struct Borrowed {};
  template <class T>
  Argument(Borrowed, const T& argument) : Argument(argument) {}
  template <std::derived_from<AnyBuffer> T>
  Argument(Borrowed, const T& buffer) : value_(buffer.borrowed()), layout_(layout_in(&buffer)) {}

  template <class T>
  static const detail::StructLayout* layout_in(const T*) {
    if constexpr (DeclaredStruct<T>) return detail::layout_of<T>();
    return nullptr;
  }
  template <DeclaredStruct T>
  static const detail::StructLayout* layout_in(const Buffer<T>*) {
    return detail::layout_of<T>();
  }

  template <class T>
  static Value convert(const T& argument) {
    if constexpr (std::is_base_of_v<AnyBuffer, T>) {
      return static_cast<const AnyBuffer&>(argument);
    } else if constexpr (std::is_same_v<T, Local> || std::is_same_v<T, Bytes>) {
      return argument;
    } else if constexpr (std::is_null_pointer_v<T>) {
      return AnyBuffer{};
    } else if constexpr (std::is_enum_v<T>) {
      return convert(static_cast<std::underlying_type_t<T>>(argument));
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(argument);
    } else if constexpr (std::is_integral_v<T>) {
      return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{argument};
    } else if constexpr (requires { detail::NativeMemory{argument.get()}; }) {
      return detail::NativeMemory{argument.get()};
    } else if constexpr (requires { detail::NativeSampler{argument.get()}; }) {
      return detail::NativeSampler{argument.get()};
    } else {
      static_assert(Element<T>, "Host pointers and containers cannot be kernel arguments: pass ctx.buffer(data).");
      return Bytes{type_of<T>(), {reinterpret_cast<const char*>(&argument), sizeof(T)}};
    }
  }

  Value value_;
  std::optional<Access> access_;
  Scalar scalar_ = Scalar::untyped;  ///< A number's own type, for a parameter whose type is not known.
  std::shared_ptr<const AnyBuffer> part_;
  const detail::StructLayout* layout_ = nullptr;  ///< Of a declared struct, or of the elements of a buffer of them.
};

}  // namespace wavecl
