// With a launch's values put in, a sum is a linear form in a few unknowns, each of which lies in an interval. Guards
// narrow the intervals. A witness is a guess at an extreme, which is then checked by plain arithmetic.

#include "compiler/analysis/reach.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/ir/types.hpp"
#include "support/math.hpp"
#include "support/short_list.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using AffineKind = AffineSymbol::Kind;

/// A double holds whole numbers up to this exactly, with room for a sum.
constexpr double largest_exact = 0x1p52;
constexpr double endless = INFINITY;

struct Span {
  double low;
  double high;

  bool lies_in(const Span& outer) const { return outer.low <= low && high <= outer.high; }
};

Span span_of_type(Scalar scalar) {
  const double count = std::ldexp(1, 8 * static_cast<int>(scalar_size(scalar)));
  return Type{scalar}.is_signed_integer() ? Span{-count / 2, count / 2 - 1} : Span{0, count - 1};
}

/// Of a symbol that has no operands and is no id.
double given_value(const AffineSymbol& symbol, const LaunchValues& launch) {
  if (symbol.kind == AffineKind::argument) {
    const std::int64_t value = wrapped(static_cast<std::int64_t>(launch.arguments[symbol.index]), symbol.scalar);
    return symbol.scalar == Scalar::u64 ? static_cast<double>(static_cast<std::uint64_t>(value))
                                        : static_cast<double>(value);
  }
  const std::size_t d = symbol.index;
  return static_cast<double>(symbol.kind == AffineKind::global_size  ? launch.size.at(d)
                             : symbol.kind == AffineKind::local_size ? launch.group.at(d)
                             : symbol.kind == AffineKind::groups     ? divide_up(launch.size.at(d), launch.group.at(d))
                                                                     : launch.origin.at(d));
}

constexpr std::size_t most_unknowns = 16;
using Point = std::array<double, most_unknowns>;

struct Linear {
  double constant = 0;
  Point factors{};

  bool is_constant() const { return factors == Point{}; }
  Linear plus(const Linear& other, double times) const {
    Linear sum = *this;
    sum.constant += times * other.constant;
    for (std::size_t i = 0; i < most_unknowns; ++i) sum.factors[i] += times * other.factors[i];
    return sum;
  }
};

/// The work-items, and the turns of their loops, that make one access.
class Domain {
 public:
  Domain(const Addresses& addresses, const Address& access, const LaunchValues& launch)
      : addresses_(addresses), launch_(launch) {
    for (const Guard& guard : access.guards) {
      const Linear form = linear(guard.sum);
      if (guard.kind == Guard::Kind::not_negative) require(form);
      if (guard.kind != Guard::Kind::not_zero) continue;
      const Span span = span_of(form);
      if (span.low == 0) require(Linear{-1}.plus(form, 1));
      if (span.high == 0) require(Linear{-1}.plus(form, -1));
    }
    offset = linear(access.offset);
    narrow();
  }

  bool is_empty() const { return is_empty_ && !is_lost_; }
  bool is_lost() const { return is_lost_; }

  /// Adding a multiple of what is not negative can only raise a form, and may rid it of unknowns.
  Span span_of(const Linear& form) const {
    Span span = in_box(form);
    for (const Linear& bound : bounds_) {
      for (std::size_t i = 0; i < count_; ++i) {
        if (form.factors[i] == 0 || bound.factors[i] == 0 || std::fmod(form.factors[i], bound.factors[i]) != 0)
          continue;
        const double times = -form.factors[i] / bound.factors[i];
        const Span other = in_box(form.plus(bound, times));
        if (times > 0) span.high = std::min(span.high, other.high);
        if (times < 0) span.low = std::max(span.low, other.low);
      }
    }
    return span;
  }

  /// Fixes one unknown after the other, from the one that moves the offset most. Those that do not move it go up if
  /// `others_rise`.
  Point extreme(bool is_highest, bool others_rise) {
    std::array<std::size_t, most_unknowns> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(std::span(order).first(count_), std::greater(),
                             [&](std::size_t i) { return std::abs(offset.factors[i]); });
    Point point{};
    for (const std::size_t i : std::span(order).first(count_)) {
      const bool rises = offset.factors[i] != 0 ? (offset.factors[i] > 0) == is_highest : others_rise;
      point[i] = rises ? box_[i].high : box_[i].low;
      if (!is_free_[i]) continue;
      box_[i] = {point[i], point[i]};
      narrow();
    }
    return point;
  }

  /// The id at a point, counted from the origin.
  double index_at(const Point& point, std::size_t d) const { return ids_.at(d) ? at(point, ids_.at(d)->index) : 0; }
  /// NaN if the counter is not followed.
  double turn_at(const Point& point, std::size_t symbol) const {
    for (const Known& known : known_) {
      if (known.symbol == symbol && known.turn < count_) return point[known.turn];
    }
    return NAN;
  }

  Linear offset;

 private:
  struct Known {
    std::size_t symbol;
    Linear form;
    std::size_t turn;
  };
  struct Id {
    Linear index;
    Linear local;
    Linear group;
  };

  static double at(const Point& point, const Linear& form) {
    double value = form.constant;
    for (std::size_t i = 0; i < most_unknowns; ++i) value += form.factors[i] != 0 ? form.factors[i] * point[i] : 0;
    return value;
  }

  Span in_box(const Linear& form) const {
    Span span{form.constant, form.constant};
    double magnitude = std::abs(form.constant);
    for (std::size_t i = 0; i < count_; ++i) {
      const double factor = form.factors[i];
      if (factor == 0) continue;
      span.low += factor * (factor > 0 ? box_[i].low : box_[i].high);
      span.high += factor * (factor > 0 ? box_[i].high : box_[i].low);
      magnitude += std::abs(factor) * std::max({1.0, -box_[i].low, box_[i].high});
    }
    return magnitude <= largest_exact ? span : Span{-endless, endless};
  }

  Linear unknown(Span span, bool is_free = false) {
    if (span.low == span.high) return {span.low};
    Linear form;
    is_lost_ = is_lost_ || count_ == most_unknowns;
    if (count_ == most_unknowns) return form;
    is_empty_ = is_empty_ || span.low > span.high;
    is_free_[count_] = is_free;
    box_[count_] = span;
    form.factors[count_++] = 1;
    return form;
  }

  void narrow_by(const Linear& bound) {
    const double slack = in_box(bound).high;
    is_empty_ = is_empty_ || slack < 0;
    for (std::size_t i = 0; i < count_ && slack >= 0 && slack != endless; ++i) {
      const double room = bound.factors[i] != 0 ? std::floor(slack / std::abs(bound.factors[i])) : 0;
      if (bound.factors[i] > 0) box_[i].low = std::max(box_[i].low, box_[i].high - room);
      if (bound.factors[i] < 0) box_[i].high = std::min(box_[i].high, box_[i].low + room);
    }
  }
  void narrow() {
    for (const Linear& bound : bounds_) narrow_by(bound);
  }
  void require(const Linear& not_negative) {
    narrow_by(not_negative);
    // The box says all about one of a single unknown.
    if (std::ranges::count(not_negative.factors, 0.0) + 1 < std::ssize(not_negative.factors))
      bounds_.push_back(not_negative);
  }

  const Id& id(std::size_t d) {
    std::optional<Id>& made = ids_.at(d);
    if (made) return *made;
    const auto size = static_cast<double>(launch_.size[d]);
    const auto group = static_cast<double>(launch_.group[d]);
    const auto is_part = [&](const AffineSymbol& symbol) {
      return (symbol.kind == AffineKind::local_id || symbol.kind == AffineKind::group_id) && symbol.index == d;
    };
    if (std::ranges::none_of(addresses_.symbols, is_part))
      return made.emplace(Id{unknown({0, size - 1}, true), {}, {}});
    const Linear local = unknown({0, group - 1}, true);
    const Linear number = unknown({0, std::ceil(size / group) - 1}, true);
    made = {local.plus(number, group), local, number};
    require(Linear{size - 1}.plus(made->index, -1));
    return *made;
  }

  Linear counter(const AffineSymbol& symbol, std::size_t& turn) {
    const double sign = symbol.kind == AffineKind::rising ? 1 : -1;
    const Linear start = linear(symbol.operands.at(0));
    const Linear step = linear(symbol.operands.at(1));
    const Linear end = linear(symbol.operands.at(2));
    const Span first = span_of(start);
    const Span last = span_of(end);
    // It must pass its end without wrapping around.
    const Span values = sign > 0 ? Span{first.low, std::max(first.high, last.high - 1 + step.constant)}
                                 : Span{std::min(first.low, last.low + 1 + step.constant), first.high};
    if (!step.is_constant() || sign * step.constant <= 0 || !values.lies_in(span_of_type(symbol.scalar)) ||
        !values.lies_in(span_of_type(symbol.compared_as)) || !values.lies_in({-largest_exact, largest_exact}))
      return unknown(span_of_type(symbol.scalar));
    turn = count_;
    const Linear value = start.plus(
        unknown({0, std::ceil((values.high - values.low + 1) / std::abs(step.constant))}, true), step.constant);
    require(Linear{-1}.plus(end.plus(value, -1), sign));
    return value;
  }

  Linear derived(const AffineSymbol& symbol) {
    const Linear a = linear(symbol.operands.at(0));
    const Span x = span_of(a);
    if (symbol.kind == AffineKind::converted) {
      const Span type = span_of_type(symbol.scalar);
      return x.lies_in(type) ? a : unknown(type);
    }
    const Linear b = linear(symbol.operands.at(1));
    const Span y = span_of(b);
    if (symbol.kind == AffineKind::least)
      return x.high <= y.low ? a : y.high <= x.low ? b : unknown({std::min(x.low, y.low), std::min(x.high, y.high)});
    if (symbol.kind == AffineKind::greatest)
      return x.low >= y.high ? a : y.low >= x.high ? b : unknown({std::max(x.low, y.low), std::max(x.high, y.high)});
    if (x.low < 0 || y.low < 1) return unknown({-endless, endless});
    if (symbol.kind == AffineKind::quotient) return unknown({std::floor(x.low / y.high), std::floor(x.high / y.low)});
    if (a.is_constant() && b.is_constant()) return {std::fmod(a.constant, b.constant)};
    return x.high < y.low ? a : unknown({0, std::min(x.high, y.high - 1)});
  }

  Linear linear(std::size_t number) {
    for (const Known& known : known_) {
      if (known.symbol == number) return known.form;
    }
    const AffineSymbol& symbol = addresses_.symbol(number);
    if (symbol.kind == AffineKind::global_id)
      return Linear{static_cast<double>(launch_.origin.at(symbol.index))}.plus(id(symbol.index).index, 1);
    if (symbol.kind <= AffineKind::group_id)
      return symbol.kind == AffineKind::local_id ? id(symbol.index).local : id(symbol.index).group;
    if (symbol.kind <= AffineKind::argument) return {given_value(symbol, launch_)};
    std::size_t turn = SIZE_MAX;
    const Linear form = symbol.kind <= AffineKind::falling ? counter(symbol, turn) : derived(symbol);
    known_.push_back({number, form, turn});
    return form;
  }

  Linear product(const Linear& a, const Linear& b) {
    if (a.is_constant() || b.is_constant())
      return a.is_constant() ? Linear{}.plus(b, a.constant) : Linear{}.plus(a, b.constant);
    const Span x = span_of(a);
    const Span y = span_of(b);
    if (x.low == -endless || y.low == -endless) return unknown({-endless, endless});
    const auto [low, high] = std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
    return unknown({low, high});
  }

  Linear linear(const Sum& sum) {
    Linear total;
    for (const Sum::Term& term : sum.terms) {
      Linear form{static_cast<double>(term.factor)};
      for (const std::uint16_t number : term.symbols) {
        if (number != 0) form = product(form, linear(number));
      }
      // Terms that are too large to be exact must not cancel.
      total = total.plus(in_box(form).high != endless ? form : unknown({-endless, endless}), 1);
    }
    return total;
  }

  const Addresses& addresses_;
  const LaunchValues& launch_;
  std::array<Span, most_unknowns> box_{};
  std::array<bool, most_unknowns> is_free_{};  ///< It is an id or a turn, and no function of those.
  std::size_t count_ = 0;
  ShortList<Linear, 4> bounds_;  ///< Each is not negative.
  ShortList<Known, 8> known_;
  std::array<std::optional<Id>, 3> ids_{};
  bool is_empty_ = false;
  bool is_lost_ = false;  ///< It has more unknowns than can be kept.
};

/// The values that one work-item computes in one turn of each loop. What is not certain is NaN.
class Trace {
 public:
  Trace(const Addresses& addresses, const LaunchValues& launch, const Domain& domain, const Point& point) {
    std::array<double, 3> index{};
    for (std::size_t d = 0; d < 3; ++d) {
      index[d] = domain.index_at(point, d);
      exists_ = exists_ && index[d] >= 0 && index[d] < static_cast<double>(launch.size[d]);
      if (exists_) id[d] = launch.origin[d] + static_cast<std::size_t>(index[d]);
    }
    for (const AffineSymbol& symbol : addresses.symbols) {
      const std::size_t d = symbol.kind <= AffineKind::group_id ? symbol.index : 0;
      const auto group = static_cast<double>(launch.group.at(d));
      values_.push_back(symbol.kind == AffineKind::global_id  ? static_cast<double>(id.at(d))
                        : symbol.kind == AffineKind::local_id ? std::fmod(index.at(d), group)
                        : symbol.kind == AffineKind::group_id ? std::floor(index.at(d) / group)
                        : symbol.kind <= AffineKind::argument
                            ? given_value(symbol, launch)
                            : derived(symbol, domain.turn_at(point, values_.size() + 1)));
    }
  }

  double value(const Sum& sum) const {
    double total = 0;
    for (const Sum::Term& term : sum.terms) {
      auto product = static_cast<double>(term.factor);
      for (const std::uint16_t number : term.symbols) product *= number != 0 ? values_.at(number - 1) : 1;
      total += std::abs(product) <= largest_exact / 16 ? product : NAN;
    }
    return total;
  }

  bool meets(const Guard& guard) const {
    const double found = value(guard.sum);
    return exists_ && !std::isnan(found) &&
           (guard.kind == Guard::Kind::not_negative ? found >= 0 : guard.kind == Guard::Kind::exists || found != 0);
  }
  bool exists() const { return exists_; }

  Size3 id{};

 private:
  double derived(const AffineSymbol& symbol, double turn) const {
    const double a = value(symbol.operands.at(0));
    if (symbol.kind == AffineKind::converted) return Span{a, a}.lies_in(span_of_type(symbol.scalar)) ? a : NAN;
    const double b = value(symbol.operands.at(1));
    if (std::isnan(a) || std::isnan(b)) return NAN;
    if (symbol.kind <= AffineKind::falling) {
      const double counter = a + b * turn;
      const double left = value(symbol.operands.at(2)) - counter;
      return turn >= 0 && (symbol.kind == AffineKind::rising ? left > 0 : left < 0) ? counter : NAN;
    }
    if (symbol.kind <= AffineKind::greatest) return symbol.kind == AffineKind::least ? std::min(a, b) : std::max(a, b);
    if (a < 0 || b < 1) return NAN;
    return symbol.kind == AffineKind::quotient ? std::floor(a / b) : std::fmod(a, b);
  }

  bool exists_ = true;
  std::vector<double> values_;
};

}  // namespace

std::optional<ByteRange> range_of(const Addresses& addresses, const Address& access, const LaunchValues& launch) {
  const Domain domain(addresses, access, launch);
  if (domain.is_empty()) return std::nullopt;
  const Span span = domain.is_lost() ? Span{-endless, endless} : domain.span_of(domain.offset);
  return ByteRange{span.low + static_cast<double>(access.constants[0]),
                   span.high + static_cast<double>(access.constants[1]) + static_cast<double>(access.bytes)};
}

std::optional<Witness> find_witness(const Addresses& addresses, const Address& access, const LaunchValues& launch,
                                    bool is_highest) {
  std::optional<Witness> best;
  for (const bool others_rise : {false, true}) {
    Domain domain(addresses, access, launch);
    if (!access.is_sure || domain.is_empty() || domain.is_lost()) break;
    const Point point = domain.extreme(is_highest, others_rise);
    const Trace trace(addresses, launch, domain, point);
    const std::size_t side = is_highest ? 1 : 0;
    const double begin = trace.value(access.offset) + static_cast<double>(access.constants.at(side));
    if (!trace.exists() || !(std::abs(begin) <= largest_exact) ||
        !std::ranges::all_of(access.guards, [&](const Guard& guard) { return trace.meets(guard); }))
      continue;
    if (!best || (begin > best->bytes.begin) == is_highest)
      best = {trace.id, {begin, begin + static_cast<double>(access.bytes)}, access.lines.at(side)};
  }
  return best;
}

}  // namespace wavecl::detail
