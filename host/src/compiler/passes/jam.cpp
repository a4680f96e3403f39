// A jammed kernel has its code twice. The first serves a whole tile in the interior of the range, and takes most things
// for granted. The second serves the edges, and any tile that the first gives up on.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/jam/jammer.hpp"
#include "compiler/jam/loop_counters.hpp"
#include "compiler/jam/private_memory.hpp"
#include "compiler/jam/tiling.hpp"
#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

class JammedKernel {
 public:
  JammedKernel(Rewriting& work, const Jam& jam, const Size3& group, const KnownRange& known)
      : work_(work), jam_(jam), make_(work.make), names_(work.tree), out_(make_, names_), helpers_(jam.shape.lanes) {
    const JamShape& shape = jam.shape;
    std::size_t across = shape.along == 0 ? 1 : 0;
    for (std::size_t d = 0; d < 3; ++d) across = d != shape.along && shape.tile.at(d) > 1 ? d : across;
    tiling_ = {shape.tile, {shape.along, across}, {shape.spread ? group[0] : 1, 1, 1},
               group,      jam.dimensions,        Jam::keeps_groups(work.study.info.facts),
               known.size, known.origin};
    whole_ = {{shape.tile.at(shape.along), shape.tile.at(across)}, shape.lanes};
    for (const Variable* parameter : work.kernel.parameters) names_.take(parameter->name);
    for (const Stmt* shared : work.kernel.body->children) {
      for (const Variable* variable : shared->variables) names_.take(variable->name);
    }
  }

  /// Returns the tally of the first code.
  JamTally write(Stmt*& code) {
    Writer flat(make_, work_.names);
    separate_counters(*code, flat);
    const std::size_t private_bytes = multiply_private_memory(*code, make_, own_place_, volume(tiling_.tile));
    const bool may_part = !work_.study.info.facts.synchronises;
    const Box interior = may_part ? tiling_.interior(*code) : tiling_.whole_range();
    JamTally tally;
    Stmt* written = out_.block([&] {
      find_range();
      // Behind a test that could differ between work-items, such a driver finds no loop to be uniform.
      if (work_.study.quirks().adds_barriers && work_.zero && (may_part || volume(tiling_.group) == 1))
        out_.add(
            make_.return_if(make_.binary("<", make_.call("get_local_id", {number(0)}), make_.mention(work_.zero))));
      const Tiling::Corner corner = tiling_.find_corner(out_);
      if (Expr* is_outside = outside(corner)) out_.add(make_.return_if(is_outside));
      const std::string_view edges = may_part ? out_.name("wavecl_edges") : "";
      const Jammed inner = jam(*code, *code, whole_, corner, interior, edges);
      tally = inner.tally;
      Expr* is_inside = inside(corner, interior);
      if (!is_inside && !inner.falls_back) return out_.add(inner.code);
      inner.code->children.push_back(make_.statement({Stmt::Kind::result}));
      is_inside ? out_.branch(is_inside, inner.code) : out_.add(inner.code);
      if (inner.falls_back) out_.label(edges);
      write_edges(*code, corner);
    });
    code = written;
    work_.kernel.prelude = helpers_.source();
    tally.private_bytes = private_bytes;
    return tally;
  }

 private:
  Expr* number(std::size_t count) { return out_.number(static_cast<std::int64_t>(count)); }
  Expr* plus(Expr* value, std::size_t count) { return count == 0 ? value : make_.binary("+", value, number(count)); }
  Expr* joined(std::string_view mark, Expr* a, Expr* b) { return a ? make_.binary(mark, a, b) : b; }

  void find_range() {
    for (std::size_t d = 0; d < 3; ++d) {
      const auto given = [&](std::string_view name, std::size_t known) {
        if (tiling_.is_known() || d >= tiling_.dimensions) return number(known);
        return out_.as(*number_type(Scalar::i32),
                       make_.mention(work_.add_parameter(fmt::format("wavecl_{}{}", name, d))));
      };
      range_.origin.at(d) = given("origin", tiling_.origin.at(d));
      range_.size.at(d) = given("size", std::max<std::size_t>(tiling_.size.at(d), 1));
    }
  }

  /// Each of these two is null if it would always give the same.
  Expr* outside(const Tiling::Corner& corner) {
    Expr* test = nullptr;
    for (std::size_t d = 0; d < tiling_.dimensions && !tiling_.keeps_groups; ++d) {
      const bool is_exact = tiling_.is_known() && tiling_.size.at(d) % (tiling_.group.at(d) * tiling_.tile.at(d)) == 0;
      if (!is_exact && tiling_.group.at(d) > 1)
        test = joined("||", test, make_.binary(">=", corner.in_range.at(d), range_.size.at(d)));
    }
    return test;
  }
  Expr* inside(const Tiling::Corner& corner, const Box& interior) {
    Expr* test = nullptr;
    for (std::size_t d = 0; d < tiling_.dimensions; ++d) {
      Expr* first = corner.in_range.at(d);
      Expr* last = plus(first, tiling_.reach(d));
      if (interior.at(d).least != 0)
        test = joined("&&", test, make_.binary(">=", first, out_.number(interior.at(d).least)));
      if (interior.at(d).most != tiling_.whole_range().at(d).most) {
        test = joined("&&", test, make_.binary("<=", last, out_.number(interior.at(d).most)));
      } else if (!tiling_.divides(d)) {
        test = joined("&&", test, make_.binary("<", last, range_.size.at(d)));
      }
    }
    return test;
  }

  /// `code` is `own`, or a branch around it.
  Jammed jam(const Stmt& code, const Stmt& own, const Tile& piece, const Tiling::Corner& corner, const Box& box,
             std::string_view fallback) {
    const Bounds bounds = tiling_.bounds(own, box);
    const Alignment alignment(work_.kernel, {16, [&](const Expr& query) { return tiling_.divisor(query); }});
    return jam_tile({.work = code,
                     .tile = piece,
                     .bounds = bounds,
                     .answer = [&](const Expr& query) { return tiling_.answer(query, piece, corner, range_, out_); },
                     .own_place = own_place_,
                     .fallback = fallback,
                     .label_prefix = fallback.empty() ? "" : "inner_",
                     .alignment = jam_.is_aligned ? &alignment : nullptr,
                     .has_small_buffers = jam_.has_small_buffers,
                     .vectors_divide_alike = !work_.study.quirks().approximates_division,
                     .keeps_barriers = volume(tiling_.group) > 1},
                    make_, names_, helpers_);
  }

  /// With lanes it goes through the tile one vector at a time, which keeps it short. A GPU's work-item that did so
  /// would keep all others waiting.
  void write_edges(Stmt& code, Tiling::Corner corner) {
    const Tile piece = whole_.lanes > 1 ? Tile{{whole_.lanes, 1}, whole_.lanes} : whole_;
    Expr* is_in_range = nullptr;
    std::array<Variable*, 2> counters{};
    std::array<Expr*, 2> tests{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::size_t d = tiling_.axes.at(axis);
      if (piece.sides.at(axis) != whole_.sides.at(axis)) {
        Expr* counter =
            make_.mention(counters.at(axis) = make_.variable(out_.name(axis == 0 ? "wavecl_column" : "wavecl_row"),
                                                             number_type(Scalar::i32), number(0)));
        corner.in_range.at(d) = make_.binary("+", corner.in_range.at(d), counter);
        corner.in_group.at(d) = make_.binary("+", corner.in_group.at(d), counter);
        tests.at(axis) = make_.binary("<", counter, number(whole_.sides.at(axis)));
        if (!tiling_.divides(d))
          tests.at(axis) = joined("&&", tests.at(axis), make_.binary("<", corner.in_range.at(d), range_.size.at(d)));
      }
      const bool fits = tiling_.divides(d) ||
                        (tiling_.is_known() && tiling_.size.at(d) % (piece.sides.at(axis) * tiling_.step.at(d)) == 0);
      if (fits || piece.sides.at(axis) == 1) continue;
      Expr* id = out_.as(*number_type(Scalar::i32), work_.global_id(d));
      is_in_range =
          joined("&&", is_in_range, make_.binary("<", id, make_.binary("+", range_.origin.at(d), range_.size.at(d))));
    }
    const Stmt* guarded =
        is_in_range ? make_.statement({.kind = Stmt::Kind::branch, .expressions = {is_in_range}, .children = {&code}})
                    : &code;
    Stmt* written = jam(*guarded, code, piece, corner, tiling_.whole_range(), {}).code;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (!counters.at(axis)) continue;
      written =
          make_.statement({.kind = Stmt::Kind::loop,
                           .text = "for",
                           .expressions = {tests.at(axis), make_.update("+", make_.mention(counters.at(axis)),
                                                                        number(piece.sides.at(axis)))},
                           .children = {make_.declare(counters.at(axis)), axis == 0 ? written : make_.block({written})},
                           .pragma = "#pragma nounroll"});
    }
    out_.add(written);
  }

  Rewriting& work_;
  const Jam& jam_;
  Maker& make_;
  Names names_;
  Writer out_;
  LaneHelpers helpers_;
  Tiling tiling_{};
  Tile whole_;
  Tiling::Range range_{};
  Variable* const own_place_ = make_.variable("wavecl_place", number_type(Scalar::i32));
};

}  // namespace

bool JamShape::is_valid() const {
  constexpr std::size_t most = 1024;
  const auto is_tiled = [](std::size_t side) { return side > 1; };
  const bool has_lanes = lanes == 4 || lanes == 8 || lanes == 16;
  return along < 3 && std::ranges::min(tile) >= 1 && std::ranges::max(tile) <= most && volume(tile) <= most &&
         std::ranges::count_if(tile, is_tiled) <= (is_tiled(tile.at(along)) ? 2 : 1) &&
         (lanes == 1 || (has_lanes && tile.at(along) % lanes == 0 && !spread));
}

bool Jam::keeps_groups(const KernelFacts& facts) {
  return facts.synchronises || std::ranges::any_of(facts.group, &GroupUse::depends);
}

Size3 Jam::items(const Size3& size, const Size3& group) const {
  Size3 count{};
  for (std::size_t d = 0; d < 3; ++d) count.at(d) = divide_up(size.at(d), group.at(d) * shape.tile.at(d)) * group.at(d);
  return count;
}

std::string Jam::refusal(const Study&) { return {}; }

JamTally Jam::tally(Rewriting& work, std::size_t along) {
  const Jam trial{{{4, 4, 1}, along, 4}, 3, true};
  return JammedKernel(work, trial, {1, 1, 1}, {}).write(work_of(work.kernel));
}

void Jam::apply(Rewriting& work) const {
  JammedKernel(work, *this, work.variant.group.size, work.variant.range).write(work_of(work.kernel));
  work.kernel.drops_required_group = true;
  // This keeps Intel's compiler from putting work-items into lanes as well.
  if (work.study.quirks().compiles_for_group)
    work.kernel.added_attributes += "__attribute__((vec_type_hint(float16))) ";
}

}  // namespace wavecl::detail
