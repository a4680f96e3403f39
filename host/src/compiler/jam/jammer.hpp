#pragma once

// Turns the flat code of one id into that of a tile, statement by statement.
//
// Where the ids disagree on a condition, the code runs under a mask, and only if some id is on. An id that is off
// loads, stores and divides nothing, and keeps the variables that it will read again.
//
// Until the code has changed anything outside, it may take for granted what holds in most tiles: that the ids agree on
// a test of their position, or that a clamp does nothing. It checks that, and otherwise jumps to code that takes
// nothing for granted and starts the tile again.

#include "compiler/flat/alignment.hpp"
#include "compiler/flat/bounds.hpp"
#include "compiler/flat/liveness.hpp"
#include "compiler/jam/bundle.hpp"
#include "compiler/jam/lane_helpers.hpp"
#include "compiler/jam/tally.hpp"

namespace wavecl::detail {

struct JamRequest {
  const Stmt& work;
  Tile tile;
  const Bounds& bounds;
  /// What a query of an id or a size answers.
  std::function<Bundle(const Expr& call)> answer;
  /// An id's place in its tile, by which it finds its share of private arrays.
  const Variable* own_place;
  std::string_view fallback{};           ///< The label of the code that takes nothing for granted, if there is any.
  std::string_view label_prefix{};       ///< Keeps its labels apart from those of other code.
  const Alignment* alignment = nullptr;  ///< For the first id of a row. Without it, no access is widened.
  bool has_small_buffers = false;        ///< As `Jam::has_small_buffers`.
  bool vectors_divide_alike = false;     ///< They give a quotient of reals the bits that a scalar gets.
  bool keeps_barriers = true;
};

struct Jammed {
  Stmt* code;
  bool falls_back;
  JamTally tally;
};
Jammed jam_tile(const JamRequest& request, Maker& make, const Names& names, LaneHelpers& helpers);

/// One attempt at that. What it writes is of use only if it has learnt nothing new on the way. The methods for
/// statements, for expressions and for memory have a file each.
class Jammer {
 public:
  struct Lessons {
    std::map<const void*, Shape> shapes;  ///< Of variables, and of the masks of loops and of labels.
    std::set<const Stmt*> masked;         ///< The loops that ids leave apart, and the labels that they reach apart.
    bool are_new = false;
  };

  Jammer(const JamRequest& request, const Liveness& liveness, Lessons& lessons, Maker& make, Names names,
         LaneHelpers& helpers);
  Jammed run();

 private:
  /// The operands of an access, and how its address steps in bytes.
  struct Place {
    const Expr& whole;
    std::vector<std::pair<const Expr*, Bundle>> operands{};
    std::vector<std::pair<const Expr*, std::int64_t>> indices{};  ///< With the bytes of an element.
    Shape varies{};
    std::optional<std::int64_t> step = 0;  ///< Along a row.
    bool is_in_memory = false;
    bool has_one_start = true;  ///< Only its indices differ along a row.

    const Bundle* find(const Expr& operand) const;
  };
  struct Label {
    const Stmt* statement;
    std::size_t depth;
    std::string_view name{};  ///< Empty until all the ids jump there at once.
  };

  // Statements.
  void statement(const Stmt& s);
  void sequence(std::span<Stmt* const> statements);
  void block(const Stmt& s);
  /// A block, a branch or a loop.
  void compound(const Stmt& s);
  void declare(const Variable& variable);
  /// Notes a value that the variable is about to get, and returns it.
  Bundle note_recent(const Variable& variable, Bundle value);
  void assign(const Expr& e);
  void branch(const Stmt& s);
  void loop(const Stmt& s);
  void masked_loop(const Stmt& s);
  void jump(const Stmt& s);
  /// Runs `fill` with the ids of a mask, if there are any. The others will read the variables in `waiting`.
  void narrowed(Bundle mask, const Variables& waiting, bool may_run_idle, const std::function<void()>& fill);
  void under(Bundle mask, const Variables& waiting, const std::function<void()>& fill);
  Bundle without(Bundle mask, const std::set<std::string_view>& labels) const;
  Variables read_at(const std::set<std::string_view>& labels) const;
  /// Without a `start`, it is zero.
  void declare_slot(const void* key, std::string_view name, const CType& type, bool is_truth,
                    const Bundle* start = nullptr);
  /// Returns the slot, which can hold this shape from now on.
  const Bundle& widen_slot(const void* key, const Shape& shape);
  void set_slot(const void* key, Bundle value);

  // Expressions.
  Bundle value(const Expr& e);
  Bundle operation(const Expr& e);
  Bundle truth(const Expr& e);
  Bundle as_truth(Bundle number);
  Bundle comparison(const Expr& e);
  Bundle conversion(const Expr& e);
  Bundle arithmetic(const Expr& e);
  Bundle sum(const Expr& e);
  Bundle call(const Expr& e);
  Expr* call_on_vectors(const Expr& e, std::vector<Expr*> arguments);
  void count_operation(const Shape& shape, bool is_vector);
  std::vector<Bundle> values(std::span<Expr* const> operands);
  /// The operation on vectors, where its result has lanes and it `is_lanewise`, or else for each id.
  Bundle apply(const Expr& e, std::vector<Bundle> operands, bool is_lanewise, std::optional<Shape> stepping = {});
  /// Null if every part of a value of this shape serves an id that is on.
  std::optional<Bundle> guard(const Shape& shape);
  Bundle guarded(const CType& type, const Shape& shape, const Bundler::Part& value);
  /// An id for which `effect` gives null has been served with another.
  void guarded(const Shape& shape, const Bundler::Part& effect);

  // Steps, and what is taken for granted to keep them.
  void require(Expr* condition);
  /// Null if that is certain.
  Expr* stays_in_type(const Expr& e, const Bundle& value);
  std::vector<Spot> corners(const Shape& shape) const;
  std::optional<Shape> stepping(const Expr& e, std::span<const Bundle> operands) const;
  std::optional<Bundle> widened(const Expr& e, const Bundle& narrow, bool is_offset);
  /// A value of 64 bits of which only the lower 32 are right.
  Bundle low_half(const Expr& e);
  std::optional<Bundle> agreement(const Expr& e, Bundle& a, Bundle& b);
  std::optional<Bundle> unclamped(const Expr& e, std::vector<Bundle>& operands);
  std::optional<Bundle> within_period(const Expr& e, std::vector<Bundle>& operands);

  // Memory.
  Bundle offset(const Expr& e);
  Place locate(const Expr& e);
  void locate(const Expr& e, Place& place);
  /// With `at_start`, the indices that differ along a row are zero.
  Expr* object(const Place& place, const Expr& e, Spot spot, bool at_start = false);
  /// Null unless the place is a number in memory that has one.
  Expr* address(const Place& place, Spot spot, bool at_start = false);
  Expr* indices(const Place& place, Spot spot);
  /// How many ids of a row one aligned access serves, where there are no lanes.
  std::size_t width_of_access(const Place& place) const;
  Expr* helper(LaneHelpers::Kind kind, const CType& element, std::initializer_list<Expr*> arguments);
  Expr* strided_load(const Place& place, Spot spot, std::int64_t stride);
  Expr* transposed(const Bundle& quads, Spot spot, std::size_t lane);
  Bundle load(const Expr& e);
  Bundle pointer_to(const Expr& e, const CType& type);
  bool store_interleaved(const Expr& target, const Expr& source);
  void store(const Expr& target, Bundle source);
  void count_access(const Place& place, bool is_load);

  const JamRequest& request_;
  const Liveness& liveness_;
  Lessons& lessons_;
  Maker& make_;
  Names names_;
  Writer out_;
  Bundler bundler_;
  LaneHelpers& helpers_;
  const Variables assigned_;

  std::map<const void*, Bundle> slots_;  ///< By the keys of `Lessons::shapes`.
  /// What the ids that are on have in a variable just now, where that has a simpler shape than its slot.
  std::map<const Variable*, Bundle> recent_;
  std::map<std::string_view, Label> labels_;
  Bundle mask_;
  std::size_t depth_ = 0;            ///< How often the mask has been narrowed.
  Variables waiting_;                ///< What the ids that are off will read.
  std::set<std::string_view> left_;  ///< The labels to which only some ids have jumped, in this statement.
  Variables turning_;                ///< The uniform variables that change from turn to turn of the loops around.
  Variables from_data_;              ///< Those whose differences between ids may come from memory.
  bool may_fall_back_;
  bool is_in_loop_test_ = false;
  bool compares_positions_ = false;  ///< The last comparison has.
  bool falls_back_ = false;
  std::uint64_t weight_ = 1;
  JamTally tally_;
};

}  // namespace wavecl::detail
