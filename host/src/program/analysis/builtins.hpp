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

struct Builtin {
  Effect effect = Effect::none;
  /// The position of a pointer that it only reads through. It may write through any other.
  int reads_argument = -1;
  /// It takes its pointers to be aligned to this many bytes, if that is more than their type says.
  std::size_t alignment = 1;
};

std::optional<Builtin> builtin_function(std::string_view name);

/// What a built-in function does to floating-point values.
enum class Numerics : std::uint8_t {
  integer,       ///< Its result is an integer, and it rounds nothing.
  exact,         ///< Its result is exact, and never ends in a multiplication.
  passes,        ///< Its result may be one of its arguments.
  multiply_add,  ///< Its first two arguments are factors.
  root,          ///< It is approximate, and neither starts with an addition nor ends in a multiplication.
  approximate,   ///< All else. It may be any sequence of operations.
};
Numerics numerics_of(std::string_view function);

/// Whether the name is a plain value, such as `M_PI` or `CLK_LOCAL_MEM_FENCE`.
bool is_builtin_constant(std::string_view name);

/// Whether the name is a type that has no parts to follow, such as `image2d_t`. See `builtin_type` for the numbers.
bool is_opaque_type(std::string_view name);

/// Whether an attribute is known to change nothing that the analysis relies on.
bool is_harmless_attribute(std::string_view name);

}  // namespace wavecl::detail
