#include "compiler/analysis/symbolic.hpp"

#include <bit>

#include "support/types.hpp"

namespace wavecl::detail {

using SymbolKind = AffineSymbol::Kind;

Symbolic SymbolicArithmetic::symbol(AffineSymbol wanted, std::initializer_list<MaybeSum> operands) {
  constexpr std::size_t most_symbols = 256;
  constexpr std::size_t deepest = 8;
  std::size_t depth = 0;
  for (const MaybeSum& operand : operands) {
    if (!operand) return {};
    wanted.operands.push_back(*operand);
    for (const Sum::Term& term : operand->terms) {
      for (const std::uint16_t number : term.symbols) depth = std::max(depth, number != 0 ? depths_[number - 1] : 0);
    }
  }
  auto known = numbers_.find(wanted);
  if (known == numbers_.end()) {
    if (symbols_.size() == most_symbols || depth == deepest) return {};
    symbols_.push_back(wanted);
    depths_.push_back(depth + 1);
    known = numbers_.emplace(std::move(wanted), symbols_.size()).first;
  }
  return {Sum::of_symbol(known->second), true};
}

MaybeSum SymbolicArithmetic::exact(const Symbolic& value, const CType& type) {
  if (!value.sum || value.parameter != Symbolic::no_pointer || !is_followed(type)) return std::nullopt;
  if (value.is_exact) return value.sum;
  if (const auto constant = value.sum->constant()) {
    const std::int64_t held = wrapped(*constant, type.scalar);
    return held >= 0 || type.is_signed() ? MaybeSum(Sum::of_constant(held)) : std::nullopt;
  }
  return symbol({.kind = SymbolKind::converted, .scalar = type.scalar}, {value.sum}).sum;
}

Symbolic SymbolicArithmetic::convert(const Symbolic& value, const CType& from, const CType& to) {
  if (from.is_pointer() && to.is_pointer()) return value;
  if (!is_followed(from) || !is_followed(to)) return {};
  if (from.scalar == to.scalar) return value;
  // Sums and products are the same modulo any narrower width.
  if (scalar_size(to.scalar) <= scalar_size(from.scalar)) return {value.sum};
  return {exact(value, from), to.is_signed() || !from.is_signed()};
}

Symbolic SymbolicArithmetic::operate(std::string_view mark, const Symbolic& a, const Symbolic& b, const CType& type) {
  if (!is_followed(type) || !a.sum || !b.sum) return {};
  if (mark == "+" || mark == "++") return {a.sum + b.sum};
  if (mark == "-" || mark == "--") return {a.sum - b.sum};
  if (mark == "*") return {a.sum * b.sum};
  if (mark == "/" || mark == "%")
    return symbol({mark == "/" ? SymbolKind::quotient : SymbolKind::remainder}, {exact(a, type), exact(b, type)});
  const std::int64_t count = b.sum->constant().value_or(-1);
  if (count < 0 || count > INT32_MAX) return {};
  if (mark == "<<" && count < 31) return {a.sum * (std::int64_t{1} << count)};
  if (mark == ">>" && count < 31) return symbol({SymbolKind::quotient}, {exact(a, type), Sum::of_constant(1 << count)});
  if (mark == "&" && std::has_single_bit(static_cast<std::uint64_t>(count) + 1))
    return symbol({SymbolKind::remainder}, {exact(a, type), Sum::of_constant(count + 1)});
  return {};
}

Condition SymbolicArithmetic::compare(std::string_view mark, const Symbolic& a, const Symbolic& b, const CType& type) {
  const MaybeSum above = exact(a, type) - exact(b, type);
  const auto side = [](Guard::Kind kind, std::initializer_list<MaybeSum> sums) {
    Condition::Side found{{}, true};
    for (const MaybeSum& sum : sums) {
      if (!sum) return Condition::Side{};
      found.guards.push_back({kind, *sum});
    }
    return found;
  };
  constexpr Guard::Kind at_least_zero = Guard::Kind::not_negative;
  Condition found;
  if (mark == "==" || mark == "!=") {
    found = {side(at_least_zero, {above, above * -1}), side(Guard::Kind::not_zero, {above})};
  } else {
    const MaybeSum margin = mark == ">=" || mark == "<" ? above : above * -1;
    found = {side(at_least_zero, {margin}), side(at_least_zero, {margin * -1 + -1})};
  }
  if (mark == "!=" || mark == "<" || mark == ">") std::swap(found.holds, found.fails);
  return found;
}

}  // namespace wavecl::detail
