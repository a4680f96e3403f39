#pragma once

// One value for each id of a tile, and how few expressions can stand for them all.

#include "compiler/flat/writer.hpp"

namespace wavecl::detail {

/// The ids that one piece of jammed code serves. Its axis 0 runs along a row of ids, and axis 1 across the rows.
struct Tile {
  std::array<std::size_t, 2> sides{1, 1};
  std::size_t lanes = 1;  ///< Neighbours in a row that share one vector.
};
/// An id's place in its tile.
using Spot = std::array<std::size_t, 2>;

/// How a value changes from one id to the next, on each axis: by a fixed step, in the wrapping arithmetic of its type,
/// or else in any way. A pointer steps by elements.
struct Shape {
  std::array<std::optional<std::int64_t>, 2> steps{0, 0};

  bool operator==(const Shape&) const = default;
  bool is_same(std::size_t axis) const { return steps.at(axis) == 0; }
  bool is_apart(std::size_t axis) const { return !steps.at(axis); }
  bool is_uniform() const { return *this == Shape{}; }
  bool has_step() const { return steps[0].value_or(0) != 0 || steps[1].value_or(0) != 0; }
  /// One that can hold both.
  Shape joined(const Shape& other) const;
  /// That of any function of such a value.
  Shape loosened() const { return joined({}); }
};

/// It has a part for each row, unless its shape has a step across. Likewise for each id of a row, or for each vector of
/// them if they are plain numbers.
struct Bundle {
  const CType* type = nullptr;
  Shape shape{};
  std::vector<Expr*> parts{};
  /// It is an `int` that says yes or no: by 1 or 0, and in a vector by -1 or 0.
  bool is_truth = false;
  bool is_widened = false;  ///< From 32 bits to 64, so that no step can make it overflow.

  std::optional<std::int64_t> constant() const { return shape.is_uniform() ? parts[0]->constant : std::nullopt; }
};

/// Makes and takes apart the bundles of one tile.
class Bundler {
 public:
  using Part = std::function<Expr*(Spot)>;

  Bundler(Writer& out, const Tile& of_tile) : tile(of_tile), out_(out) {}

  const Tile tile;

  bool is_packed(const CType& type, const Shape& shape) const {
    return tile.lanes > 1 && shape.is_apart(0) && is_scalar(type);
  }
  bool is_packed(const Bundle& value) const { return is_packed(*value.type, value.shape); }
  const CType* vector_of(Scalar scalar) const { return number_type(scalar, tile.lanes); }
  /// Every id on its own.
  Shape apart() const;
  /// The spots at which the parts begin.
  std::vector<Spot> spots(const Shape& shape, bool are_packed) const;

  static Bundle uniform(Expr* value) { return {value->type, {}, {value}}; }
  Bundle from_parts(const CType& type, const Shape& shape, const Part& part) const;
  /// From the value of each id.
  Bundle from_ids(const CType& type, const Shape& shape, const Part& value) const;
  /// The same, in variables, so that it may be used many times.
  Bundle held(Bundle value, std::string_view name = "t") const;
  /// In new variables, whatever it is.
  Bundle copied(Bundle value, std::string_view name) const;
  /// Held, unless each part is used just once for a result of this form.
  Bundle for_use_in(Bundle value, const Shape& shape, bool are_packed) const;

  /// The value of one id, the vector that begins there, or whichever of the two is asked for.
  Expr* one(const Bundle& value, Spot spot) const;
  Expr* many(const Bundle& value, Spot spot) const;
  Expr* part(const Bundle& value, Spot spot, bool is_vector) const {
    return is_vector ? many(value, spot) : one(value, spot);
  }
  Expr* lane(Expr* vector, std::size_t number) const;
  Expr* converted(Expr* vector, Scalar to) const;
  Expr* zero(const CType& type) const;

  // Truths.
  Bundle truth(bool holds) const { return {number_type(Scalar::i32), {}, {out_.number(holds ? 1 : 0)}, true}; }
  Bundle both(Bundle a, Bundle b) const { return combined("&", std::move(a), std::move(b)); }
  Bundle either(Bundle a, Bundle b) const { return combined("|", std::move(a), std::move(b)); }
  Bundle negated(Bundle a) const;
  Bundle chosen(Bundle test, Bundle yes, Bundle no) const;
  /// Whether it holds anywhere along the axes on which the shape is the same.
  Bundle anywhere(Bundle a, const Shape& shape = {}) const;

 private:
  Bundle combined(std::string_view mark, Bundle a, Bundle b) const;
  /// The part that serves a spot, with the steps that lead from its start to there, other than along a vector.
  Expr* stepped(const Bundle& value, Spot spot) const;

  Writer& out_;
};

}  // namespace wavecl::detail
