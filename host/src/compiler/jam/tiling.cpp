#include "compiler/jam/tiling.hpp"

#include <fmt/core.h>

#include "compiler/flat/alignment.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

std::int64_t as_bound(std::size_t count) { return static_cast<std::int64_t>(count); }

}  // namespace

bool Tiling::divides(std::size_t d) const {
  return keeps_groups || tile.at(d) == 1 || (is_known() && size.at(d) % (tile.at(d) * step.at(d)) == 0);
}

Tiling::Corner Tiling::find_corner(Writer& out) const {
  Maker& make = out.make;
  Corner corner{};
  for (std::size_t d = 0; d < 3; ++d) {
    corner.in_range.at(d) = corner.in_group.at(d) = out.number(0);
    if (d >= dimensions) continue;
    const auto times = [&](std::string_view query, std::size_t factor) {
      Expr* answer = out.as(*number_type(Scalar::i32), make.call(query, {out.number(as_bound(d))}));
      return factor == 1 ? answer : make.binary("*", answer, out.number(as_bound(factor)));
    };
    Expr* first = times("get_group_id", group.at(d) * tile.at(d));
    if (group.at(d) > 1) {
      corner.in_group.at(d) =
          out.hold(times("get_local_id", step.at(d) > 1 ? 1 : tile.at(d)), fmt::format("wavecl_in_group{}", d));
      first = make.binary("+", first, corner.in_group.at(d));
    }
    corner.in_range.at(d) = out.hold(first, fmt::format("wavecl_first{}", d));
  }
  return corner;
}

Bundle Tiling::answer(const Expr& query, const Tile& piece, const Corner& corner, const Range& range,
                      Writer& out) const {
  Maker& make = out.make;
  const std::size_t d = query.dimension().value_or(0);
  const std::string_view name = query.text;
  Shape moving;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (axes.at(axis) == d && piece.sides.at(axis) > 1) moving.steps.at(axis) = as_bound(step.at(d));
  }
  const auto result = [&](Expr* value, const Shape& shape = {}) {
    return Bundle{query.type, shape, {out.as(*query.type, value)}};
  };
  const auto as_launched = [&](std::string_view other) { return make.call(other, {out.number(as_bound(d))}); };
  if (name == "get_global_offset") return result(range.origin.at(d));
  if (name == "get_global_id") {
    Expr* first = corner.in_range.at(d);
    return result(range.origin.at(d)->constant == 0 ? first : make.binary("+", range.origin.at(d), first), moving);
  }
  if (name == "get_local_id") return keeps_groups ? result(corner.in_group.at(d), moving) : result(out.number(0));
  if (name == "get_group_id") return keeps_groups ? result(as_launched(name)) : result(corner.in_range.at(d), moving);
  if (name == "get_num_groups" && keeps_groups) return result(as_launched(name));
  if (name.ends_with("local_size")) return result(out.number(keeps_groups ? as_bound(group.at(d) * tile.at(d)) : 1));
  if (!is_known()) return result(range.size.at(d));
  // A size that `KnownRange` has left is one that the compiler must not be told.
  const std::size_t groups = divide_up(size.at(d), group.at(d) * tile.at(d));
  return result(
      make.binary("+", as_launched("get_num_groups"), out.number(as_bound(size.at(d) - groups), Scalar::u64)));
}

std::size_t Tiling::divisor(const Expr& query) const {
  const std::size_t d = query.dimension().value_or(0);
  if (d != axes[0] || step.at(d) != 1) return 1;
  if (query.text == "get_local_id") return power_dividing(tile.at(d));
  return query.text == "get_global_id" && is_known() ? power_dividing(tile.at(d) | origin.at(d)) : 1;
}

Box Tiling::whole_range() const {
  constexpr std::int64_t most = (1 << 30) - 1;
  Box box{};
  for (std::size_t d = 0; d < dimensions; ++d) box.at(d).most = is_known() ? as_bound(size.at(d)) - 1 : most;
  return box;
}

Bounds Tiling::bounds(const Stmt& code, const Box& box) const {
  return {code, [this, box](const Expr& query) -> std::optional<Between> {
            const std::size_t d = query.dimension().value_or(0);
            const Between ids = box.at(d);
            const std::int64_t width = keeps_groups ? as_bound(group.at(d) * tile.at(d)) : 1;
            const std::int64_t start = is_known() ? as_bound(origin.at(d)) : 0;
            if (query.text == "get_global_id") return Between{start + ids.least, start + ids.most};
            if (query.text == "get_local_id") return Between{0, width - 1};
            if (query.text == "get_group_id") return Between{ids.least / width, ids.most / width};
            if (query.text.ends_with("local_size")) return Between{width, width};
            return Between{0, start + whole_range().at(d).most + 1};
          }};
}

Box Tiling::interior(const Stmt& code) const {
  const Box whole = whole_range();
  Box box = whole;
  for (std::size_t d = 0; d < dimensions && is_known(); ++d) {
    if (tile.at(d) == 1 || size.at(d) < 3 * (reach(d) + 1)) continue;
    box.at(d) = {as_bound(size.at(d) / 8), as_bound(size.at(d) - 1 - size.at(d) / 8)};
  }
  if (box == whole) return whole;
  const Bounds middle = bounds(code, box);
  for (std::size_t d = 0; d < dimensions; ++d) {
    for (std::int64_t Between::*end : {&Between::least, &Between::most}) {
      // `good` is known to do, and nothing beyond `far` does.
      std::int64_t good = box.at(d).*end;
      for (std::int64_t far = whole.at(d).*end, next = far; good != far; next = far + (good - far) / 2) {
        box.at(d).*end = next;
        if (bounds(code, box).proves_as_much(middle)) {
          good = next;
        } else {
          far = next + (good > next ? 1 : -1);
        }
      }
      box.at(d).*end = good;
    }
  }
  return box;
}

}  // namespace wavecl::detail
