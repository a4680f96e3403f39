#include <fmt/core.h>

#include <algorithm>

#include "compiler/jam/jammer.hpp"

namespace wavecl::detail {
namespace {

/// Whether it is short and harmless, so that it may as well run when no id is on.
bool may_run_idle(std::span<Stmt* const> statements) {
  std::size_t cost = 0;
  constexpr std::size_t most = 40;
  for (Stmt* s : statements) {
    walk(
        *s, [&](const Stmt& inner) { cost += inner.is(Stmt::Kind::loop) ? most : 0; },
        [&](const Expr& e) {
          cost += may_fault(e) || e.is(Expr::Kind::subscript) || e.is(Expr::Kind::call) ? most : 1;
        });
    if (acts_outside(*s)) return false;
  }
  return cost < most;
}

}  // namespace

Jammed jam_tile(const JamRequest& request, Maker& make, const Names& names, LaneHelpers& helpers) {
  const Liveness liveness(request.work);
  Jammer::Lessons lessons;
  constexpr int most_attempts = 16;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    LaneHelpers used = helpers;
    const Jammed jammed = Jammer(request, liveness, lessons, make, names, used).run();
    if (std::exchange(lessons.are_new, false)) continue;
    helpers = std::move(used);
    return jammed;
  }
  throw Unread{"variables that depend on each other through this many turns"};
}

Jammer::Jammer(const JamRequest& request, const Liveness& liveness, Lessons& lessons, Maker& make, Names names,
               LaneHelpers& helpers)
    : request_(request),
      liveness_(liveness),
      lessons_(lessons),
      make_(make),
      names_(std::move(names)),
      out_(make, names_),
      bundler_(out_, request.tile),
      helpers_(helpers),
      assigned_(assigned_in(request.work)),
      mask_(bundler_.truth(true)),
      may_fall_back_(!request.fallback.empty()) {}

Jammed Jammer::run() {
  const auto [columns, rows] = request_.tile.sides;
  slots_[request_.own_place] = {request_.own_place->type,
                                {{columns > 1 ? 1 : 0, rows > 1 ? static_cast<std::int64_t>(columns) : 0}},
                                {out_.number(0)}};
  Stmt* code = out_.block([&] { statement(request_.work); });
  return {code, falls_back_, tally_};
}

void Jammer::declare_slot(const void* key, std::string_view name, const CType& type, bool is_truth,
                          const Bundle* start) {
  if (start) {
    Shape& known = lessons_.shapes.try_emplace(key, start->shape).first->second;
    known = known.joined(start->shape);
  }
  const auto known = lessons_.shapes.find(key);
  const Shape shape = known != lessons_.shapes.end() ? known->second : Shape{};
  const bool is_packed = bundler_.is_packed(type, shape);
  const CType& held = is_packed ? *bundler_.vector_of(type.scalar) : type;
  const Bundle first = start ? bundler_.for_use_in(*start, shape, is_packed) : Bundle{};
  Bundle slot = bundler_.from_parts(type, shape, [&](Spot spot) {
    return make_.mention(out_.declare(name, held, start ? bundler_.part(first, spot, is_packed) : bundler_.zero(held)));
  });
  slot.is_truth = is_truth;
  slots_[key] = std::move(slot);
}

const Bundle& Jammer::widen_slot(const void* key, const Shape& shape) {
  const auto [known, is_first] = lessons_.shapes.try_emplace(key, shape);
  if (is_first || known->second.joined(shape) != known->second) {
    known->second = known->second.joined(shape);
    lessons_.are_new = true;
    declare_slot(key, "t", *slots_.at(key).type, slots_.at(key).is_truth);
  }
  return slots_.at(key);
}

void Jammer::set_slot(const void* key, Bundle value) {
  const Bundle& slot = widen_slot(key, value.shape);
  const bool is_packed = bundler_.is_packed(slot);
  value = bundler_.for_use_in(std::move(value), slot.shape, is_packed);
  auto target = slot.parts.begin();
  for (const Spot spot : bundler_.spots(slot.shape, is_packed))
    out_.assign(*target++, bundler_.part(value, spot, is_packed));
}

Bundle Jammer::note_recent(const Variable& variable, Bundle value) {
  recent_.erase(&variable);
  const auto known = lessons_.shapes.find(&variable);
  if (known == lessons_.shapes.end() || known->second.joined(value.shape) == value.shape) return value;
  return recent_[&variable] = bundler_.copied(std::move(value), variable.name);
}

void Jammer::declare(const Variable& variable) {
  const CType& type = *variable.type;
  if (type.is(CType::Kind::array)) {
    slots_[&variable] = Bundler::uniform(make_.mention(out_.declare(variable.name, type)));
    return;
  }
  const std::uint64_t loads = tally_.adjacent + tally_.strided + tally_.scattered;
  Bundle start = variable.initial ? value(*variable.initial) : Bundle{};
  if (variable.initial) {
    const Variables sources = mentioned_in(*variable.initial);
    const auto comes_from = [&](const Variables& others) {
      return std::ranges::any_of(sources, [&](const Variable* source) { return others.contains(source); });
    };
    if (start.shape.is_uniform() && comes_from(turning_)) turning_.insert(&variable);
    if (loads != tally_.adjacent + tally_.strided + tally_.scattered || comes_from(from_data_))
      from_data_.insert(&variable);
  }
  if (variable.initial && !assigned_.contains(&variable)) {
    slots_[&variable] = bundler_.copied(start, variable.name);
    return;
  }
  if (variable.initial) start = note_recent(variable, std::move(start));
  declare_slot(&variable, variable.name, type, false, variable.initial ? &start : nullptr);
}

void Jammer::assign(const Expr& e) {
  const Expr& target = e[0];
  if (store_interleaved(target, e[1])) return;
  Bundle source = value(e[1]);
  if (!target.is(Expr::Kind::variable) || target.type->space() >= Space::global)
    return store(target, std::move(source));
  const Variable* variable = target.variable;
  source = note_recent(*variable, std::move(source));
  if (waiting_.contains(variable)) {
    // Until it has a shape of its own, it must not seem to be the same for all.
    if (!lessons_.shapes.contains(variable)) widen_slot(variable, source.shape);
    source = bundler_.chosen(mask_, std::move(source), slots_.at(variable));
  }
  set_slot(variable, std::move(source));
}

void Jammer::under(Bundle mask, const Variables& waiting, const std::function<void()>& fill) {
  const Bundle outer_mask = std::exchange(mask_, std::move(mask));
  const Variables outer_waiting = waiting_;
  waiting_.insert(waiting.begin(), waiting.end());
  ++depth_;
  fill();
  --depth_;
  waiting_ = outer_waiting;
  mask_ = outer_mask;
}

void Jammer::narrowed(Bundle mask, const Variables& waiting, bool may_run_idle, const std::function<void()>& fill) {
  mask = bundler_.copied(std::move(mask), "on");
  Stmt* code = out_.block([&] { under(mask, waiting, fill); });
  may_run_idle ? out_.add(code) : out_.branch(bundler_.anywhere(mask).parts[0], code);
}

Bundle Jammer::without(Bundle mask, const std::set<std::string_view>& labels) const {
  for (const std::string_view label : labels)
    mask = bundler_.both(std::move(mask), bundler_.negated(slots_.at(labels_.at(label).statement)));
  return mask;
}

Variables Jammer::read_at(const std::set<std::string_view>& labels) const {
  Variables read;
  for (const std::string_view label : labels) read.insert(liveness_.at(label).begin(), liveness_.at(label).end());
  return read;
}

void Jammer::branch(const Stmt& s) {
  Bundle test = truth(*s.test());
  const Stmt& yes = *s.children[0];
  const Stmt* no = s.children.size() == 2 ? s.children[1] : nullptr;
  if (test.constant()) {
    if (const Stmt* taken = test.constant() != 0 ? &yes : no) statement(*taken);
    return;
  }
  if (test.shape.is_uniform()) {
    const bool could_fall_back = may_fall_back_;
    Stmt* first = out_.block([&] { statement(yes); });
    const bool first_can = std::exchange(may_fall_back_, could_fall_back);
    out_.branch(test.parts[0], first, no ? out_.block([&] { statement(*no); }) : nullptr);
    may_fall_back_ = may_fall_back_ && first_can;
    return;
  }
  if (no) test = bundler_.copied(std::move(test), "holds");
  narrowed(bundler_.both(mask_, test), no ? liveness_.before(*no) : liveness_.after(s), may_run_idle(yes.children),
           [&] { statement(yes); });
  if (!no) return;
  Variables waiting = read_at(exits_of(yes));
  waiting.insert(liveness_.after(s).begin(), liveness_.after(s).end());
  narrowed(bundler_.both(mask_, bundler_.negated(test)), waiting, may_run_idle(no->children), [&] { statement(*no); });
}

void Jammer::masked_loop(const Stmt& s) {
  declare_slot(&s, "looping", *mask_.type, true, &mask_);
  Variables waiting = read_at(exits_of(s));
  waiting.insert(liveness_.after(s).begin(), liveness_.after(s).end());
  const auto keep = [&](Bundle mask) {
    set_slot(&s, std::move(mask));
    mask_ = slots_.at(&s);
    out_.branch(bundler_.negated(bundler_.anywhere(mask_)).parts[0],
                out_.block([&] { out_.add(make_.statement({.kind = Stmt::Kind::jump, .text = "break"})); }));
  };
  out_.loop(nullptr, out_.block([&] {
    under(slots_.at(&s), waiting, [&] {
      is_in_loop_test_ = true;
      const Bundle test = truth(*s.test());
      is_in_loop_test_ = false;
      const bool goes_by_position = std::exchange(compares_positions_, false);
      if (test.constant().value_or(0) == 0) keep(bundler_.both(mask_, test));
      statement(s.body());
      if (!goes_by_position || !left_.empty()) tally_.masked_turns += weight_;
      if (!left_.empty()) keep(without(mask_, left_));
    });
  }));
}

void Jammer::loop(const Stmt& s) {
  may_fall_back_ = may_fall_back_ && !acts_outside(s);
  const Variables outer_turning = turning_;
  std::uint64_t carried = 0;
  for (const Variable* variable : assigned_in(s)) {
    turning_.insert(variable);
    const auto slot = slots_.find(variable);
    if (slot != slots_.end() && slot->second.shape.is_apart(0))
      carried += variable->type->layout().value_or(Layout{8, 8}).size;
  }
  tally_.carried_bytes = std::max(tally_.carried_bytes, carried);
  constexpr std::uint64_t heaviest = std::uint64_t{1} << 24;
  const std::uint64_t outer_weight = std::exchange(weight_, std::min(weight_ * JamTally::turns, heaviest));
  if (lessons_.masked.contains(&s)) {
    masked_loop(s);
  } else {
    Bundle test;
    is_in_loop_test_ = true;
    Stmt* body = out_.block([&] { test = truth(*s.test()); });
    is_in_loop_test_ = false;
    const bool is_bare = body->children.empty();
    Stmt* outer = out_.open(body);
    if (!is_bare) {
      out_.branch(make_.unary("!", test.parts[0]),
                  out_.block([&] { out_.add(make_.statement({.kind = Stmt::Kind::jump, .text = "break"})); }));
    }
    statement(s.body());
    out_.open(outer);
    Stmt* made = out_.loop(is_bare ? test.parts[0] : nullptr, body);
    if (request_.tile.lanes == 1) made->directives = s.directives;
    if (!test.shape.is_uniform() || !left_.empty()) {
      lessons_.masked.insert(&s);
      lessons_.are_new = true;
    }
  }
  weight_ = outer_weight;
  turning_ = outer_turning;
}

void Jammer::jump(const Stmt& s) {
  Label& label = labels_.at(s.target);
  if (label.depth == depth_) {
    if (label.name.empty()) label.name = out_.name(fmt::format("{}{}", request_.label_prefix, s.target));
    return out_.jump(label.name);
  }
  if (lessons_.masked.insert(label.statement).second) {
    lessons_.are_new = true;
    declare_slot(label.statement, "t", *mask_.type, true);
  }
  set_slot(label.statement, bundler_.either(slots_.at(label.statement), mask_));
  left_.insert(s.target);
}

void Jammer::sequence(std::span<Stmt* const> statements) {
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const std::set<std::string_view> earlier = std::exchange(left_, {});
    statement(*statements[i]);
    const std::set<std::string_view> taken = left_;
    left_.insert(earlier.begin(), earlier.end());
    const std::span rest = statements.subspan(i + 1);
    if (statements[i]->is(Stmt::Kind::jump) || rest.empty()) return;
    if (!taken.empty())
      return narrowed(without(mask_, taken), read_at(taken), may_run_idle(rest), [&] { sequence(rest); });
  }
}

void Jammer::block(const Stmt& s) {
  const Stmt* end = !s.children.empty() && s.children.back()->is(Stmt::Kind::label) ? s.children.back() : nullptr;
  if (!end) return sequence(s.children);
  labels_.insert_or_assign(end->text, Label{end, depth_});
  if (lessons_.masked.contains(end)) declare_slot(end, fmt::format("at_{}", end->text), *mask_.type, true);
  sequence(std::span(s.children).first(s.children.size() - 1));
  left_.erase(end->text);
  if (const std::string_view name = labels_.at(end->text).name; !name.empty()) out_.label(name);
}

void Jammer::compound(const Stmt& s) {
  std::map<const Variable*, Bundle> lasting = recent_;
  if (!lasting.empty()) {
    for (const Variable* changed : assigned_in(s)) lasting.erase(changed);
  }
  if (s.is(Stmt::Kind::loop)) recent_ = lasting;
  s.is(Stmt::Kind::loop) ? loop(s) : s.is(Stmt::Kind::branch) ? branch(s) : block(s);
  recent_ = std::move(lasting);
}

void Jammer::statement(const Stmt& s) {
  if (s.is(Stmt::Kind::jump)) return jump(s);
  if (!s.is(Stmt::Kind::declaration) && !s.is(Stmt::Kind::expression)) return compound(s);
  if (s.is(Stmt::Kind::declaration)) {
    declare(*s.variables[0]);
  } else if (const Expr* assignment = assignment_in(s)) {
    assign(*assignment);
  } else if (!s.expressions[0]->calls("barrier") || request_.keeps_barriers) {
    call(*s.expressions[0]);
  }
  may_fall_back_ = may_fall_back_ && !acts_outside(s);
}

}  // namespace wavecl::detail
