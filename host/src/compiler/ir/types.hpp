#pragma once

// The types of OpenCL C, and how they are laid out and spelt.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <wavecl/type.hpp>

namespace wavecl::detail {

enum class Space : std::uint8_t { unstated, stated_private, generic, global, constant, local };

struct Qualifiers {
  Space space = Space::unstated;
  bool is_const = false;
  bool is_volatile = false;
  bool is_restrict = false;

  bool operator==(const Qualifiers&) const = default;
  void add(const Qualifiers& other);
};

struct CType;

struct Layout {
  std::size_t size;
  std::size_t alignment;
};

/// A struct or a union.
struct Record {
  struct Member {
    std::string_view name;
    const CType* type;
    std::size_t offset = 0;  ///< If the record has a layout.
  };
  std::vector<Member> members;  ///< With those of its nameless members, in their place.
  std::unordered_map<std::string_view, std::size_t> positions;
  bool is_complete = false;
  bool overlaps = false;  ///< It is a union, or has a nameless one.
  std::optional<Layout> layout;
  std::size_t most_alignment = 1;
};

struct CType {
  /// A `number` is a scalar or a vector. An `opaque` type has no parts to follow, as an image has none.
  enum class Kind : std::uint8_t { nothing, number, opaque, pointer, array, record, function };

  Kind kind = Kind::nothing;
  Scalar scalar = Scalar::untyped;  ///< A number's. It is `untyped` where only the driver's compiler knows.
  std::uint8_t width = 1;
  bool is_bool = false;
  bool has_unknown_layout = false;
  const CType* inner = nullptr;  ///< What it points to, holds or returns.
  const Record* record = nullptr;
  std::size_t length = 0;            ///< An array's; zero if it is not known.
  std::size_t stated_alignment = 0;  ///< By an attribute.
  Qualifiers qualifiers{};
  /// What the source calls it, such as `real` or `struct cell`; empty if it is spelt by its parts. The name implies all
  /// the qualifiers but those that are `stated`.
  std::string_view name{};
  Qualifiers stated{};

  bool is(Kind other) const { return kind == other; }
  bool is_pointer() const { return is(Kind::pointer); }
  bool is_vector() const { return width > 1; }
  bool is_integer() const { return Type{scalar}.is_integer(); }
  bool is_signed() const { return Type{scalar}.is_signed_integer(); }
  bool is_real() const { return Type{scalar}.is_float(); }
  /// One integer of 32 bits or more.
  bool is_index() const { return is_integer() && !is_vector() && scalar >= Scalar::i32; }
  bool is_same_number(const CType& other) const {
    return scalar == other.scalar && width == other.width && is_bool == other.is_bool;
  }
  /// Itself, or what an array holds in the end.
  const CType& element() const { return is(Kind::array) ? inner->element() : *this; }
  Space space() const { return element().qualifiers.space; }
  bool is_read_only() const { return element().qualifiers.is_const || space() == Space::constant; }

  /// Nothing if it differs between devices, or is not known.
  std::optional<Layout> layout() const;
  /// At least what the compiler assumes.
  std::size_t most_alignment() const;
};

inline constexpr std::size_t widest_alignment = 128;

/// With `untyped`, a number that is not known. A width that no vector has gives that too.
const CType* number_type(Scalar scalar, std::size_t width = 1);
const CType* void_type();

/// The type in which C computes with two scalars.
Scalar common_scalar(Scalar a, Scalar b);
/// The integer of the same size.
Scalar integer_like(Scalar scalar, bool is_signed);
/// A value as an integer of this type holds it. A `ulong` keeps its bits.
std::int64_t wrapped(std::int64_t value, Scalar scalar);

/// Sets a record's offsets, its layout and its index, once it has all its members.
void lay_out(Record& record, bool is_union, bool is_packed, std::size_t stated_alignment, bool is_known);

/// A declaration in its two parts, such as `global const float` and `(*rows)[4]`.
struct Spelling {
  std::string specifiers;
  std::string declarator;

  std::string text() const;
};
/// False if it has a part that only the source's own words can spell.
bool can_spell(const CType& type);
/// For a type that can be spelt.
Spelling spell_type(const CType& type, std::string_view name = {});

}  // namespace wavecl::detail
