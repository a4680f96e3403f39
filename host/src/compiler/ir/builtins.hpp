#pragma once

// What is known of the names that OpenCL C and its compilers provide. Each function is a list of what is understood;
// a name that is in none makes a kernel unproven.

#include <cstdint>
#include <optional>
#include <string_view>

#include <wavecl/type.hpp>

namespace wavecl::detail {

/// What a built-in function can tell of, or do to, the other work-items.
enum class Effect : std::uint8_t {
  none,
  offset_query,  ///< `get_global_offset`.
  range_query,   ///< Sees the size of the whole range.
  group_query,   ///< Sees the group.
  exchange,      ///< An atomic operation or a fence: work-items may talk through memory.
  collective,    ///< Needs the other work-items of its group or wave.
  outside,       ///< Acts outside the kernel's arguments, as `printf` does.
};

/// What it does to floating-point values.
enum class Numerics : std::uint8_t {
  integer,       ///< Its result is an integer, and it rounds nothing.
  exact,         ///< Its result is exact, and never ends in a multiplication.
  passes,        ///< Its result may be one of its arguments.
  multiply_add,  ///< Its first two arguments are factors.
  root,          ///< It is approximate, and neither starts with an addition nor ends in a multiplication.
  approximate,   ///< All else. It may be any sequence of operations.
};

/// How its overloads take their arguments. `T` is the type that the numbers among them have in common.
enum class Takes : std::uint8_t {
  as_given,
  dimension,         ///< A `uint`.
  same,              ///< Each number as a `T`.
  same_or_lane,      ///< Each as a `T`, or as one lane of it.
  first_and_int,     ///< A `T` and an integer.
  two_and_mask,      ///< Two of `T`, and integers.
  offset,            ///< A `size_t` and a pointer.
  value_and_offset,  ///< A value, a `size_t` and a pointer.
  pointee,           ///< A pointer, and values of what it points to.
};

/// The type of its result.
enum class Gives : std::uint8_t {
  unknown,
  nothing,
  size,
  one_int,
  one_uint,
  same,   ///< `T`.
  lane,   ///< One lane of `T`.
  truth,  ///< As a comparison of two `T`.
  unsigned_like,
  ints,      ///< As many as `T` has lanes.
  shuffled,  ///< The lanes of the first argument, as many as the last has.
  named,     ///< The type in its name.
  loaded,    ///< What the last argument points to, with the lanes in its name.
  pixel,     ///< Four lanes of the type that its name ends in.
  pointee,   ///< What the first argument points to.
};

struct Builtin {
  Gives gives = Gives::unknown;
  Takes takes = Takes::as_given;
  Numerics numerics = Numerics::approximate;
  Effect effect = Effect::none;
  /// The position of a pointer that it only reads through. It may write through any other.
  int reads_argument = -1;
  /// It takes its pointers to be aligned to this many bytes, if that is more than their type says.
  std::size_t alignment = 1;
};

/// Null if it is not known.
const Builtin* builtin_function(std::string_view name);

/// The type of a plain value, such as `M_PI` or `CLK_LOCAL_MEM_FENCE`. It is `untyped` where drivers differ.
std::optional<Scalar> builtin_constant(std::string_view name);

/// Whether the name is a type that has no parts to follow, such as `image2d_t`. See `builtin_type` for the numbers.
bool is_opaque_type(std::string_view name);

/// Whether an attribute changes nothing that the analyses rely on, or only what the parser follows. On a function or a
/// statement, all do but the few that make other code run.
bool is_harmless_attribute(std::string_view name, bool is_on_code);

/// An attribute's name without the underscores that it may have.
std::string_view attribute_name(std::string_view word);

/// Whether the text of inline assembly is PTX that only computes its outputs from its inputs.
bool is_arithmetic_ptx(std::string_view text);

}  // namespace wavecl::detail
