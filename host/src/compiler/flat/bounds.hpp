#pragma once

// The least and the greatest value of each integer in flat code, for the ids in a box.

#include <unordered_map>

#include "compiler/flat/flat.hpp"

namespace wavecl::detail {

struct Between {
  std::int64_t least;
  std::int64_t most;

  bool operator==(const Between&) const = default;
};

class Bounds {
 public:
  /// What a query of an id or a size may answer, if that is known.
  using Queries = std::function<std::optional<Between>(const Expr& call)>;

  Bounds(const Stmt& work, Queries queries);

  /// For the ids that reach it.
  std::optional<Between> of(const Expr& e) const;
  /// What a comparison always gives.
  std::optional<bool> outcome(const Expr& comparison) const;
  /// The operand that a `clamp`, a `min`, a `max` or a remainder always gives; or null.
  const Expr* idle(const Expr& e) const;
  /// Whether it knows all of those two that the other does.
  bool proves_as_much(const Bounds& other) const;

 private:
  using Known = std::map<const Variable*, Between>;
  /// Nothing where no id gets.
  using State = std::optional<Known>;

  std::optional<Between> evaluate(const Expr& e, const Known& known);
  std::optional<Between> call(const Expr& e, std::span<const std::optional<Between>> operands);
  std::optional<Between> binary(const Expr& e, const Between& a, const Between& b);
  State assuming(const Expr& test, bool holds, State state) const;
  void set(const Variable& variable, const std::optional<Between>& value, Known& known) const;
  void visit_loop(const Stmt& s, State& state);
  void visit(const Stmt& s, State& state);

  const Queries queries_;
  const Variables exposed_;
  std::map<std::string_view, State> labels_;
  std::unordered_map<const Expr*, Between> values_;
  std::unordered_map<const Expr*, bool> outcomes_;
  std::unordered_map<const Expr*, const Expr*> idle_;
};

/// The constant that `k = k + c` or `k = k - c` adds to an integer variable; or nothing.
std::optional<std::int64_t> step_of(const Stmt& s);

}  // namespace wavecl::detail
