#include "compiler/jam/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecl::detail {

Shape Shape::joined(const Shape& other) const {
  Shape result;
  for (std::size_t axis = 0; axis < 2; ++axis)
    result.steps.at(axis) = steps.at(axis) == other.steps.at(axis) ? steps.at(axis) : std::nullopt;
  return result;
}

Shape Bundler::apart() const {
  Shape shape;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (tile.sides.at(axis) > 1) shape.steps.at(axis).reset();
  }
  return shape;
}

std::vector<Spot> Bundler::spots(const Shape& shape, bool are_packed) const {
  std::vector<Spot> all;
  for (std::size_t v = 0; v < (shape.is_apart(1) ? tile.sides[1] : 1); ++v) {
    for (std::size_t u = 0; u < (shape.is_apart(0) ? tile.sides[0] : 1); u += are_packed ? tile.lanes : 1)
      all.push_back({u, v});
  }
  return all;
}

Bundle Bundler::from_parts(const CType& type, const Shape& shape, const Part& part) const {
  Bundle result{&type, shape};
  for (const Spot spot : spots(shape, is_packed(type, shape))) result.parts.push_back(part(spot));
  return result;
}

Bundle Bundler::from_ids(const CType& type, const Shape& shape, const Part& value) const {
  if (!is_packed(type, shape)) return from_parts(type, shape, value);
  return from_parts(type, shape, [&](Spot first) {
    std::vector<Expr*> lanes;
    lanes.reserve(tile.lanes);
    for (std::size_t i = 0; i < tile.lanes; ++i) lanes.push_back(value({first[0] + i, first[1]}));
    return out_.make.vector(vector_of(type.scalar), lanes);
  });
}

Bundle Bundler::copied(Bundle value, std::string_view name) const {
  const CType& type = is_packed(value) ? *vector_of(value.type->scalar) : *value.type;
  for (Expr*& part : value.parts) {
    Variable* variable = out_.declare(name, type, part);
    variable->constant = variable->initial->constant;
    part = out_.make.mention(variable);
  }
  return value;
}

Bundle Bundler::held(Bundle value, std::string_view name) const {
  const auto is_plain = [](const Expr* part) { return part->is(Expr::Kind::variable) || part->is_literal; };
  const bool stays = value.type->is(CType::Kind::opaque) || std::ranges::all_of(value.parts, is_plain);
  return stays ? value : copied(std::move(value), name);
}

Bundle Bundler::for_use_in(Bundle value, const Shape& shape, bool are_packed) const {
  const bool is_used_once = is_packed(value) == are_packed && value.parts.size() == spots(shape, are_packed).size();
  return is_used_once ? value : held(std::move(value));
}

Expr* Bundler::lane(Expr* vector, std::size_t number) const {
  return out_.make.member(vector, out_.make.keep(fmt::format("s{:x}", number)));
}

Expr* Bundler::converted(Expr* vector, Scalar to) const {
  if (vector->type->scalar == to) return vector;
  // PoCL's `convert_` functions take a long vector apart.
  Expr* type = out_.make.node(Expr::Kind::name, void_type(), Maker::Operands{}, vector_of(to)->name);
  return out_.make.node(Expr::Kind::call, vector_of(to), {vector, type}, "WAVECL_CONVERT");
}

Expr* Bundler::zero(const CType& type) const {
  if (!type.record) return out_.as(type, out_.number(0));
  return out_.make.compound(out_.plain(type), out_.make.node(Expr::Kind::list, void_type(), {out_.number(0)}));
}

Expr* Bundler::stepped(const Bundle& value, Spot spot) const {
  const Shape& shape = value.shape;
  const std::size_t width = is_packed(value) ? tile.lanes : 1;
  const std::size_t columns = shape.is_apart(0) ? tile.sides[0] / width : 1;
  Expr* start = value.parts.at((shape.is_apart(1) ? spot[1] * columns : 0) + (shape.is_apart(0) ? spot[0] / width : 0));
  const std::int64_t offset = shape.steps[0].value_or(0) * static_cast<std::int64_t>(spot[0]) +
                              shape.steps[1].value_or(0) * static_cast<std::int64_t>(spot[1]);
  if (offset == 0) return start;
  const CType& type = *value.type;
  const std::string_view mark = offset > 0 ? "+" : "-";
  if (type.is_pointer() || value.is_widened || is_packed(value))
    return out_.make.binary(mark, start, out_.number(std::abs(offset), type.is_pointer() ? Scalar::i32 : type.scalar));
  // The ids' values may wrap around where the first does not, which a signed sum must not.
  const CType& wrapping = *number_type(integer_like(type.scalar, false));
  return out_.as(type,
                 out_.make.binary(mark, out_.as(wrapping, start), out_.number(std::abs(offset), wrapping.scalar)));
}

Expr* Bundler::one(const Bundle& value, Spot spot) const {
  Expr* part = stepped(value, spot);
  return is_packed(value) ? lane(part, spot[0] % tile.lanes) : part;
}

Expr* Bundler::many(const Bundle& value, Spot spot) const {
  Maker& make = out_.make;
  Expr* part = stepped(value, spot);
  if (is_packed(value)) return part;
  const CType* type = vector_of(value.type->scalar);
  Expr* same = make.vector(type, {value.is_truth ? make.unary("-", part) : part});
  const std::int64_t step = value.shape.steps[0].value_or(0);
  if (step == 0) return same;
  std::vector<Expr*> offsets;
  offsets.reserve(tile.lanes);
  for (std::size_t i = 0; i < tile.lanes; ++i)
    offsets.push_back(out_.number(std::abs(step) * static_cast<std::int64_t>(i)));
  return make.binary(step > 0 ? "+" : "-", same, make.vector(type, offsets));
}

Bundle Bundler::combined(std::string_view mark, Bundle a, Bundle b) const {
  if (b.constant()) std::swap(a, b);
  if (a.constant()) return (a.constant() != 0) == (mark == "&") ? b : a;
  const Shape shape = a.shape.joined(b.shape);
  const bool are_packed = is_packed(*a.type, shape);
  a = for_use_in(std::move(a), shape, are_packed);
  b = for_use_in(std::move(b), shape, are_packed);
  Bundle result = from_parts(*a.type, shape, [&](Spot spot) {
    return out_.make.binary(mark, part(a, spot, are_packed), part(b, spot, are_packed));
  });
  result.is_truth = true;
  return result;
}

Bundle Bundler::negated(Bundle a) const {
  const std::string_view mark = is_packed(a) ? "~" : "!";
  for (Expr*& part : a.parts) part = out_.make.unary(mark, part);
  return a;
}

Bundle Bundler::chosen(Bundle test, Bundle yes, Bundle no) const {
  if (test.constant()) return test.constant() != 0 ? yes : no;
  Shape shape = yes.shape.joined(no.shape);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (test.shape.is_apart(axis)) shape.steps.at(axis).reset();
  }
  const CType& type = *yes.type;
  const bool are_packed = is_packed(type, shape);
  for (Bundle* each : {&test, &yes, &no}) *each = for_use_in(std::move(*each), shape, are_packed);
  return from_parts(type, shape, [&](Spot spot) {
    Expr* which =
        are_packed && is_packed(test) ? converted(many(test, spot), integer_like(type.scalar, true)) : one(test, spot);
    Expr* made = out_.make.choice(which, part(yes, spot, are_packed), part(no, spot, are_packed));
    return are_packed || !is_scalar(type) ? made : out_.as(type, made);
  });
}

Bundle Bundler::anywhere(Bundle a, const Shape& shape) const {
  Maker& make = out_.make;
  Shape kept = a.shape;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (shape.is_same(axis)) kept.steps.at(axis) = 0;
  }
  const bool are_packed = is_packed(a);
  const std::vector<Spot> all = spots(a.shape, are_packed);
  Bundle result = from_parts(*a.type, kept, [&](Spot own) {
    Expr* any = nullptr;
    for (const Spot spot : all) {
      if ((kept.is_apart(0) && spot[0] != own[0]) || (kept.is_apart(1) && spot[1] != own[1])) continue;
      any = any ? make.binary("|", any, stepped(a, spot)) : stepped(a, spot);
    }
    return are_packed && !kept.is_apart(0) ? make.node(Expr::Kind::call, a.type, {any}, "wavecl_any") : any;
  });
  result.is_truth = true;
  return result;
}

}  // namespace wavecl::detail
