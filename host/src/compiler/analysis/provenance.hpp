#pragma once

#include <cmath>
#include <set>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// What a value may be made of, for open_behaviour.cpp. Every member but `scalar` only ever grows.
struct Provenance {
  enum class Overflow : std::uint8_t {
    none,
    hidden,   ///< It may have overflowed, which the compiler cannot reason about while its arguments stay arguments.
    exposed,  ///< It may have overflowed, by ids or in a loop, of which any variant tells the compiler more.
  };

  Scalar scalar = Scalar::i32;
  /// A bound on an integer's magnitude. For a floating-point value it is finite only if that is not negative either.
  double most = 0;
  bool from_data = false;
  bool from_id = false;
  bool from_loop = false;    ///< It is carried from one round of a loop to the next.
  bool may_vary = false;     ///< It is more than literals.
  bool foreseeable = false;  ///< The compiler may come to know it, though the arguments that it is made of are hidden.
  bool is_retyped = false;   ///< A pointer that has been cast to another type.
  Overflow overflow = Overflow::none;
  std::set<const Expr*> mentions{};  ///< Those of the parameters and size queries that it comes from.
  std::set<std::size_t> cells{};     ///< The memory that it points into.
  std::set<std::size_t> sources{};   ///< The pointer parameters through which it was loaded.

  bool operator==(const Provenance&) const = default;
  bool is_real() const { return Type{scalar}.is_float(); }
  bool is_uniform() const { return !from_data && !from_id && !from_loop; }
  /// Makes it stand for the other value too.
  void join(const Provenance& other);
};

/// The bound on any value of this type.
double most_of(Scalar scalar);
/// Of a literal, a name or a `sizeof`.
Provenance literal_provenance(const Expr& literal);
/// Of `a mark b`, for two values of one type, where the mark is the first character of an arithmetic operator.
Provenance arithmetic_provenance(char mark, const Provenance& a, const Provenance& b);

}  // namespace wavecl::detail
