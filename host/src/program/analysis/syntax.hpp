#pragma once

// A program as far as the analyses need it: types, names resolved by scope, and the expressions of each function.
// Of the statements, only this is left: where control may part or meet, and which expressions are in which loop.

#include <deque>
#include <optional>
#include <unordered_map>

#include <wavecl/type.hpp>

#include "program/analysis/outline.hpp"

namespace wavecl::detail {

struct CType;

struct Record {
  std::unordered_map<std::string_view, const CType*> members;
  bool complete = false;
  std::size_t alignment = 1;
};

struct CType {
  /// A `value` has no parts that could be or hold a pointer: a number, a vector, an image.
  enum class Kind : std::uint8_t { unknown, nothing, value, pointer, array, record, function };
  enum class Space : std::uint8_t { unstated, global, constant, local };

  Kind kind = Kind::unknown;
  const CType* inner = nullptr;  ///< What it points to, holds or returns.
  const Record* record = nullptr;
  Space space = Space::unstated;
  std::size_t alignment = 1;  ///< At least what the compiler assumes. A record's own is in `Record`.
  bool is_const = false;
  bool is_volatile = false;
  bool is_index = false;  ///< An integer of 32 bits or more.
  /// Of a number or a vector that is declared as one. The type of an operator's result is not worked out.
  Scalar scalar = Scalar::untyped;
  std::uint8_t width = 1;

  bool is(Kind other) const { return kind == other; }
  /// Itself, or what an array holds in the end.
  const CType& element() const { return is(Kind::array) ? inner->element() : *this; }
  std::size_t needed_alignment() const;
};

struct Variable {
  const CType* type;
  bool lasts;  ///< It is declared outside functions, or `static`.
  std::optional<std::int64_t> constant{};
  bool from_list = false;  ///< It is initialised by a list in braces.

  /// Whether it can carry a value from one launch to the next.
  bool is_state() const {
    return lasts && type->element().space != CType::Space::constant && !type->element().is_const;
  }
};

struct Node {
  enum class Kind : std::uint8_t {
    literal,   ///< A number is spelt in `name`.
    variable,  ///< Number `index` in `Syntax::variables`.
    outside,   ///< A name that the program does not declare.
    call,      ///< Of `name`, with `Body::arguments` from `index` on, `count` of them.
    object,    ///< What the pointer `a` points to.
    part,      ///< A member or a lane of `a`.
    address,   ///< Of `a`.
    assign,    ///< `a = b`.
    update,    ///< `a name b`, as in `a += b`, or without `b`, `a++`.
    binary,    ///< `a name b`.
    unary,
    cast,       ///< Of `a`, to `type`.
    choice,     ///< `a` or `b`, as in `?:`.
    second,     ///< `b`, as in `a, b`.
    inspect,    ///< The value of `a` decides something: it is a condition, or the subscript of a vector.
    drop,       ///< `a` is a statement.
    result,     ///< `return a`.
    hand_over,  ///< `a` goes where it is not followed: into an initialiser list, or to inline assembly.
    junction,   ///< Control may part or meet here, as it also may at `inspect` and `choice`.
  };
  static constexpr std::uint32_t none = UINT32_MAX;

  Kind kind;
  const CType* type;
  std::uint32_t a = none;
  std::uint32_t b = none;
  std::uint32_t index = 0;
  std::uint32_t count = 0;
  std::string_view name{};
  std::optional<std::int64_t> constant{};
  std::uint32_t token = none;  ///< Where a variable is mentioned, or the name of a call is.
};

/// A type of a kernel's parameter that has a name of the program's own, such as `real` or `struct cell`.
struct NamedType {
  std::string name;
  bool names_pointer = false;  ///< The name is a typedef of the pointer, not of what it points to.

  auto operator<=>(const NamedType&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Body {
  struct Parameter {
    std::uint32_t variable;
    std::size_t name;  ///< Token position.
    std::optional<NamedType> named_type;
  };

  /// If not empty, what stopped the parser; nothing else here can then be trusted.
  std::string unread;
  bool is_kernel = false;
  bool has_local_memory = false;
  bool has_assembly = false;
  bool has_volatile = false;
  bool has_goto = false;
  const CType* returns = nullptr;
  std::vector<Parameter> parameters;
  std::vector<Node> nodes;  ///< Each after its operands.
  std::vector<std::uint32_t> arguments;
  std::vector<Extent> loops;  ///< Positions in `nodes`. A loop comes before those inside it.
};

struct Syntax {
  std::deque<CType> types;
  std::deque<Record> records;
  std::vector<Variable> variables;
  std::vector<Body> bodies;  ///< As `Outline::functions`.
  /// The declarations of functions that have no body there, by name.
  std::unordered_multimap<std::string_view, Extent> prototypes;
  /// If not empty, a declaration outside functions was not understood, so no name can be trusted.
  std::string unread;
};

/// Takes any tokens. It need not notice errors, since the driver compiles the same tokens.
Syntax parse_program(const Outline& outline);

}  // namespace wavecl::detail
