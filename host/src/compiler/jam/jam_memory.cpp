#include <algorithm>

#include "compiler/jam/jammer.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using Helper = LaneHelpers::Kind;

/// Zero if only the driver knows.
std::int64_t bytes_of(const CType& type) { return static_cast<std::int64_t>(type.layout().value_or(Layout{}).size); }

/// Up to this many elements apart, whole vectors are loaded and their lanes picked.
constexpr std::int64_t longest_picked_stride = 4;

}  // namespace

const Bundle* Jammer::Place::find(const Expr& operand) const {
  const auto found = std::ranges::find(operands, &operand, &std::pair<const Expr*, Bundle>::first);
  return found != operands.end() ? &found->second : nullptr;
}

/// An index keeps its 32 bits if it has no step, since a gather takes twice as many of those.
Bundle Jammer::offset(const Expr& e) {
  if (!e.is(Expr::Kind::convert) || e.is_literal || !e[0].type->is_integer() || e[0].type->scalar >= Scalar::i64)
    return value(e);
  Bundle narrow = value(e[0]);
  if (std::optional<Bundle> wide = widened(e, narrow, true)) return *std::move(wide);
  const Shape shape = narrow.shape.loosened();
  const bool is_vector = bundler_.is_packed(*narrow.type, shape);
  const CType& type = *common_type(*narrow.type, *narrow.type);
  narrow = bundler_.for_use_in(std::move(narrow), shape, is_vector);
  return bundler_.from_parts(type, shape, [&](Spot spot) {
    return is_vector ? bundler_.converted(bundler_.many(narrow, spot), type.scalar)
                     : out_.as(type, bundler_.one(narrow, spot));
  });
}

void Jammer::locate(const Expr& e, Place& place) {
  const auto add = [&](const Expr& operand, Bundle own, std::int64_t bytes) {
    const std::optional<std::int64_t> step = own.shape.steps[0];
    place.step =
        place.step && step && (bytes != 0 || step == 0) ? std::optional(*place.step + *step * bytes) : std::nullopt;
    place.varies = place.varies.joined(own.shape);
    const bool moves = !own.shape.is_same(0);
    const bool is_index = e.is(Expr::Kind::subscript) && &operand == &e[1] && bytes != 0;
    if (moves && is_index) place.indices.emplace_back(&operand, bytes);
    place.has_one_start = place.has_one_start && (!moves || is_index);
    place.operands.emplace_back(&operand, std::move(own));
  };
  if (e.is(Expr::Kind::subscript)) {
    if (is_decay(e[0])) {
      locate(e[0][0], place);
    } else {
      add(e[0], value(e[0]), bytes_of(*e.type));
      place.is_in_memory = true;
    }
    add(e[1], offset(e[1]), bytes_of(*e.type));
  } else if (is_part(e)) {
    locate(e[0], place);
    if (e.operands.size() == 2) add(e[1], value(e[1]), 0);
  } else if (e.is(Expr::Kind::variable) && (e.type->is(CType::Kind::array) || e.type->space() >= Space::global)) {
    const auto slot = slots_.find(e.variable);
    add(e, slot != slots_.end() ? slot->second : Bundler::uniform(make_.mention(e.variable)), 0);
    place.is_in_memory = true;
  } else {
    add(e, value(e), 0);
  }
}

Jammer::Place Jammer::locate(const Expr& e) {
  Place place{e};
  locate(e, place);
  if (place.varies.is_uniform()) return place;
  for (auto& [operand, own] : place.operands) own = bundler_.held(own, own.type->is_index() ? "at" : "t");
  return place;
}

Expr* Jammer::object(const Place& place, const Expr& e, Spot spot, bool at_start) {
  if (const Bundle* own = place.find(e))
    return at_start && !own->shape.is_same(0) ? out_.number(0) : bundler_.one(*own, spot);
  Expr* whole = object(place, is_decay(e[0]) ? e[0][0] : e[0], spot, at_start);
  return e.operands.size() == 1 ? make_.member(whole, e.text)
                                : make_.subscript(whole, object(place, e[1], spot, at_start));
}

Expr* Jammer::address(const Place& place, Spot spot, bool at_start) {
  const Expr& e = place.whole;
  const bool is_lane = e.is(Expr::Kind::lanes);
  if (!place.is_in_memory || (is_lane && (lanes_of(e).size() != 1 || e[0].is(Expr::Kind::lanes)))) return nullptr;
  Expr* whole = make_.unary("&", object(place, is_lane ? e[0] : e, spot, at_start));
  if (is_scalar(*whole->type->inner)) return whole;
  Expr* first = make_.cast(make_.pointer_to(make_.qualified(number_type(e.type->scalar), {e.type->space()})), whole);
  return is_lane ? make_.binary("+", first, out_.number(static_cast<std::int64_t>(lanes_of(e)[0]))) : first;
}

/// Of a place that `has_one_start`, in elements of its own type. Null if those do not divide its steps.
Expr* Jammer::indices(const Place& place, Spot spot) {
  const std::int64_t size = bytes_of(*place.whole.type);
  const Scalar scalar = request_.has_small_buffers ? Scalar::i32 : Scalar::i64;
  Expr* total = nullptr;
  for (const auto& [index, bytes] : place.indices) {
    if (bytes % size != 0) return nullptr;
    Expr* own = bundler_.converted(bundler_.many(*place.find(*index), spot), scalar);
    if (bytes != size) own = make_.binary("*", own, out_.number(bytes / size, scalar));
    total = total ? make_.binary("+", total, own) : own;
  }
  return total ? total : bundler_.zero(*bundler_.vector_of(scalar));
}

std::size_t Jammer::width_of_access(const Place& place) const {
  const CType& type = *place.whole.type;
  if (!request_.alignment || request_.tile.lanes != 1 || !place.is_in_memory || !is_scalar(type) ||
      place.step != bytes_of(type) || !mask_.shape.is_same(0))
    return 1;
  constexpr std::size_t widest_bytes = 16;
  const std::size_t bytes = std::min(request_.alignment->of_place(place.whole), widest_bytes);
  return std::max<std::size_t>(std::min(bytes / scalar_size(type.scalar), power_dividing(request_.tile.sides[0])), 1);
}

Expr* Jammer::helper(Helper kind, const CType& element, std::initializer_list<Expr*> arguments) {
  const bool has_indices = kind == Helper::gather || kind == Helper::scatter;
  const std::string_view name = helpers_.name(kind, element.scalar, element.space(),
                                              has_indices ? arguments.begin()[1]->type->scalar : Scalar::i32);
  return make_.node(Expr::Kind::call, bundler_.vector_of(element.scalar), arguments, make_.keep(name));
}

/// It reads the elements between those of the ids too, but none beyond the first and the last.
Expr* Jammer::strided_load(const Place& place, Spot spot, std::int64_t stride) {
  const CType& type = *place.whole.type;
  const auto lanes = static_cast<std::int64_t>(request_.tile.lanes);
  const std::int64_t lowest = std::min<std::int64_t>(stride, 0) * (lanes - 1);
  const std::int64_t length = std::abs(stride) * (lanes - 1) + 1;
  Expr* first = out_.hold(address(place, spot), "first");
  std::map<std::int64_t, Expr*> loaded;
  std::vector<Expr*> picked;
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    const std::int64_t at = lane * stride - lowest;
    const std::int64_t start = std::min(at / lanes * lanes, length - lanes);
    Expr*& vector = loaded[start];
    if (!vector)
      vector = out_.hold(helper(Helper::load, type, {make_.binary("+", first, out_.number(lowest + start))}));
    picked.push_back(bundler_.lane(vector, static_cast<std::size_t>(at - start)));
  }
  return make_.vector(bundler_.vector_of(type.scalar), picked);
}

void Jammer::count_access(const Place& place, bool is_load) {
  if (!place.is_in_memory || place.whole.type->space() < Space::global) return;
  const Shape& varies = place.varies;
  if (is_load && varies.is_same(0) != varies.is_same(1))
    (varies.is_same(0) ? tally_.shared_along : tally_.shared_across) += weight_;
  if (varies.is_same(0)) return;
  bool has_data = false;
  for (const auto& [operand, own] : place.operands) {
    if (own.shape.is_same(0)) continue;
    const bool is_index = !operand->type->is_pointer();
    has_data = has_data || std::ranges::any_of(mentioned_in(*operand), [&](const Variable* each) {
                 return from_data_.contains(each) || (is_index && each->type->is_pointer());
               });
  }
  const bool is_near = place.step && std::abs(*place.step) <= longest_picked_stride * bytes_of(*place.whole.type);
  (is_near ? tally_.adjacent : has_data ? tally_.scattered : tally_.strided) += weight_;
  tally_.size += is_near ? 1 : 8;
  if (is_near)
    tally_.widest_access = std::max(tally_.widest_access, static_cast<std::uint64_t>(std::abs(place.step.value_or(0))));
}

/// One lane of each id's vector of four. It takes three shuffles, of which the other lanes share two.
Expr* Jammer::transposed(const Bundle& quads, Spot spot, std::size_t lane) {
  const std::size_t lanes = request_.tile.lanes;
  const CType* type = bundler_.vector_of(quads.type->scalar);
  const auto every_fourth = [&](std::size_t first) {
    std::vector<Expr*> parts;
    for (std::size_t i = first; i < lanes; i += 4) parts.push_back(bundler_.one(quads, {spot[0] + i, spot[1]}));
    return parts.size() == 1 ? parts[0] : make_.vector(type, parts);
  };
  const auto shuffled = [&](Expr* a, Expr* b, std::array<std::size_t, 4> picks) {
    std::vector<Expr*> arguments{a, b};
    for (std::size_t i = 0; i < lanes; ++i)
      arguments.push_back(out_.number(static_cast<std::int64_t>(i / 4 * 4 + picks.at(i % 4))));
    return make_.node(Expr::Kind::call, type, arguments, "__builtin_shufflevector");
  };
  const std::size_t pair = lane / 2 * 2;
  const std::array mingled{pair, lanes + pair, pair + 1, lanes + pair + 1};
  const std::size_t half = lane % 2 * 2;
  return shuffled(shuffled(every_fourth(0), every_fourth(1), mingled),
                  shuffled(every_fourth(2), every_fourth(3), mingled),
                  {half, half + 1, lanes + half, lanes + half + 1});
}

Bundle Jammer::load(const Expr& e) {
  const Place place = locate(e);
  count_access(place, true);
  const CType& type = *out_.plain(*e.type);
  const Shape& shape = place.varies;
  const std::int64_t size = bytes_of(type);
  if (bundler_.is_packed(type, shape) && address(place, {})) {
    const std::optional<Bundle> on = guard(shape);
    const std::int64_t stride = place.step && *place.step % size == 0 ? *place.step / size : 0;
    const auto mask = [&](Spot spot) { return bundler_.many(on.value_or(bundler_.truth(true)), spot); };
    if (stride == 1) {
      return bundler_.from_parts(type, shape, [&](Spot spot) {
        return on ? helper(Helper::masked_load, *e.type, {address(place, spot), mask(spot)})
                  : helper(Helper::load, *e.type, {address(place, spot)});
      });
    }
    if (!on && stride != 0 && std::abs(stride) <= longest_picked_stride)
      return bundler_.from_parts(type, shape, [&](Spot spot) { return strided_load(place, spot, stride); });
    if ((on || !place.step) && place.has_one_start && indices(place, {})) {
      return bundler_.from_parts(type, shape, [&](Spot spot) {
        return helper(Helper::gather, *e.type, {address(place, spot, true), indices(place, spot), mask(spot)});
      });
    }
  }
  if (const std::size_t width = width_of_access(place); width > 1) {
    const CType& wide = *number_type(type.scalar, width);
    const CType* pointer = make_.pointer_to(make_.qualified(&wide, {.space = e.type->space(), .is_const = true}));
    const std::optional<Bundle> on = guard(shape);
    Expr* loaded = nullptr;
    return bundler_.from_parts(type, shape, [&](Spot spot) {
      if (spot[0] % width == 0) {
        Expr* all = make_.unary("*", make_.cast(pointer, address(place, spot)));
        loaded = out_.hold(on ? make_.choice(bundler_.one(*on, spot), all, bundler_.zero(wide)) : all);
      }
      return bundler_.lane(loaded, spot[0] % width);
    });
  }
  const Bundle* quads =
      e.is(Expr::Kind::lanes) && e[0].type->width == 4 && lanes_of(e).size() == 1 ? place.find(e[0]) : nullptr;
  if (quads && !place.is_in_memory && bundler_.is_packed(type, shape))
    return bundler_.from_parts(type, shape, [&](Spot spot) { return transposed(*quads, spot, lanes_of(e)[0]); });
  const auto one = [&](Spot spot) { return object(place, e, spot); };
  if (!place.is_in_memory) count_operation(shape, false);
  const bool is_always_there = !place.is_in_memory && place.operands.size() == 1;
  return is_always_there ? bundler_.from_ids(type, shape, one) : guarded(type, shape, one);
}

Bundle Jammer::pointer_to(const Expr& e, const CType& type) {
  const Place place = locate(e);
  Shape shape = place.varies;
  const std::int64_t size = bytes_of(*type.inner);
  if (place.step && size != 0 && *place.step % size == 0) shape.steps[0] = *place.step / size;
  return bundler_.from_parts(*out_.plain(type), shape, [&](Spot spot) {
    Expr* own = object(place, e, spot);
    return type.inner->is(CType::Kind::array) || !e.type->is(CType::Kind::array) ? make_.unary("&", own)
                                                                                 : make_.cast(out_.plain(type), own);
  });
}

/// Neighbours that store `(float4)(x, y, z, w)` fill whole vectors.
bool Jammer::store_interleaved(const Expr& target, const Expr& source) {
  const std::size_t width = target.type->width;
  const std::size_t lanes = request_.tile.lanes;
  if (lanes == 1 || !target.is(Expr::Kind::subscript) || !source.is(Expr::Kind::vector) ||
      source.operands.size() != width || width == 3 || !mask_.shape.is_uniform())
    return false;
  std::vector<Bundle> parts = values(source.operands);
  Shape shape;
  for (Bundle& part : parts) {
    part = bundler_.held(std::move(part));
    shape = shape.joined(part.shape);
  }
  const Place place = locate(target);
  count_access(place, false);
  shape = shape.joined(place.varies);
  if (place.step != bytes_of(*target.type) || !address(place, {})) {
    guarded(shape, [&](Spot spot) {
      std::vector<Expr*> own;
      own.reserve(width);
      for (const Bundle& part : parts) own.push_back(bundler_.one(part, spot));
      return make_.assign(object(place, target, spot), with_operands(make_, source, own));
    });
    return true;
  }
  for (const Spot spot : bundler_.spots(shape, true)) {
    Expr* first = out_.hold(address(place, spot), "first");
    for (std::size_t start = 0; start < width * lanes; start += lanes) {
      std::vector<Expr*> own;
      own.reserve(lanes);
      for (std::size_t i = start; i < start + lanes; ++i)
        own.push_back(bundler_.one(parts[i % width], {spot[0] + i / width, spot[1]}));
      out_.add(make_.evaluate(helper(Helper::store, *target.type,
                                     {make_.binary("+", first, out_.number(static_cast<std::int64_t>(start))),
                                      make_.vector(bundler_.vector_of(target.type->scalar), own)})));
    }
  }
  return true;
}

void Jammer::store(const Expr& target, Bundle source) {
  // A part of a variable is set in its slot.
  recent_.erase(target.root());
  source = bundler_.held(std::move(source));
  const Place place = locate(target);
  count_access(place, false);
  Shape shape = place.varies.joined(source.shape);
  if (!place.is_in_memory) {
    // It is a part of a variable, which must keep apart whatever differs here.
    const Variable* variable = target.root();
    shape = widen_slot(variable, waiting_.contains(variable) ? shape.joined(mask_.shape) : shape).shape;
    if (lessons_.are_new) return;
  }
  const CType& type = *target.type;
  const bool is_vector = bundler_.is_packed(type, shape) && address(place, {});
  const std::optional<Bundle> on = is_vector ? guard(shape) : std::nullopt;
  const bool is_adjacent = place.step == bytes_of(type);
  if (is_vector && (is_adjacent || ((on || !place.step) && place.has_one_start && indices(place, {})))) {
    for (const Spot spot : bundler_.spots(shape, true)) {
      Expr* all = bundler_.many(source, spot);
      Expr* mask = bundler_.many(on.value_or(bundler_.truth(true)), spot);
      out_.add(make_.evaluate(
          !is_adjacent ? helper(Helper::scatter, type, {address(place, spot, true), indices(place, spot), all, mask})
          : on         ? helper(Helper::masked_store, type, {address(place, spot), all, mask})
                       : helper(Helper::store, type, {address(place, spot), all})));
    }
    return;
  }
  const std::size_t width = width_of_access(place);
  const CType* wide = number_type(type.scalar, width);
  guarded(shape, [&](Spot spot) -> Expr* {
    if (width == 1) return make_.assign(object(place, target, spot), bundler_.one(source, spot));
    if (spot[0] % width != 0) return nullptr;
    std::vector<Expr*> row;
    row.reserve(width);
    for (std::size_t i = 0; i < width; ++i) row.push_back(bundler_.one(source, {spot[0] + i, spot[1]}));
    const CType* pointer = make_.pointer_to(make_.qualified(wide, {type.space()}));
    return make_.assign(make_.unary("*", make_.cast(pointer, address(place, spot))), make_.vector(wide, row));
  });
}

}  // namespace wavecl::detail
