#include "compiler/analysis/affine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace wavecl::detail {
namespace {

MaybeSum normalised(std::vector<Sum::Term> terms) {
  constexpr std::size_t most_terms = 16;
  std::ranges::sort(terms);
  Sum sum;
  for (const Sum::Term& term : terms) {
    if (sum.terms.empty() || sum.terms.back().symbols != term.symbols) {
      sum.terms.push_back(term);
    } else if (__builtin_add_overflow(sum.terms.back().factor, term.factor, &sum.terms.back().factor)) {
      return std::nullopt;
    }
  }
  std::erase_if(sum.terms, [](const Sum::Term& term) { return term.factor == 0; });
  return sum.terms.size() <= most_terms ? MaybeSum(std::move(sum)) : std::nullopt;
}

/// Calls `number` with each number of a value, in a fixed order, and `count` with each list before its items.
template <class Value, class Number, class Count>
void each_number(Value& value, const Number& number, const Count& count) {
  using T = std::remove_const_t<Value>;
  const auto each = [&](auto&... parts) { (each_number(parts, number, count), ...); };
  if constexpr (std::is_same_v<T, Addresses>) {
    each(value.symbols, value.accesses);
  } else if constexpr (std::is_same_v<T, Address>) {
    each(value.parameter, value.is_write, value.is_sure, value.offset, value.guards, value.bytes, value.constants,
         value.lines);
  } else if constexpr (std::is_same_v<T, AffineSymbol>) {
    each(value.kind, value.index, value.scalar, value.compared_as, value.operands);
  } else if constexpr (std::is_same_v<T, Guard>) {
    each(value.kind, value.sum);
  } else if constexpr (std::is_same_v<T, Sum>) {
    each(value.terms);
  } else if constexpr (std::is_same_v<T, Sum::Term>) {
    each(value.symbols, value.factor);
  } else if constexpr (std::is_scalar_v<T>) {
    number(value);
  } else {
    if constexpr (requires { value.capacity(); }) count(value);
    for (auto& item : value) each(item);
  }
}

}  // namespace

Sum Sum::of_constant(std::int64_t value) { return value != 0 ? Sum{{{{}, value}}} : Sum{}; }

std::optional<std::int64_t> Sum::constant() const {
  if (terms.empty()) return 0;
  return terms.size() == 1 && terms[0].symbols[0] == 0 ? std::optional(terms[0].factor) : std::nullopt;
}

std::int64_t Sum::take_constant() {
  if (terms.empty() || terms[0].symbols[0] != 0) return 0;
  const std::int64_t value = terms[0].factor;
  terms.erase(terms.begin());
  return value;
}

MaybeSum operator+(const MaybeSum& a, const MaybeSum& b) {
  if (!a || !b) return std::nullopt;
  std::vector<Sum::Term> terms = a->terms;
  terms.insert(terms.end(), b->terms.begin(), b->terms.end());
  return normalised(std::move(terms));
}

MaybeSum operator*(const MaybeSum& a, const MaybeSum& b) {
  if (!a || !b) return std::nullopt;
  std::vector<Sum::Term> terms;
  for (const Sum::Term& left : a->terms) {
    for (const Sum::Term& right : b->terms) {
      std::array<std::uint16_t, 8> symbols{};
      std::ranges::merge(left.symbols, right.symbols, symbols.begin(), std::greater());
      Sum::Term& term = terms.emplace_back(Sum::Term{{symbols[0], symbols[1], symbols[2], symbols[3]}});
      if (symbols[4] != 0 || __builtin_mul_overflow(left.factor, right.factor, &term.factor)) return std::nullopt;
    }
  }
  return normalised(std::move(terms));
}

std::string encode_addresses(const Addresses& addresses) {
  std::string text;
  const auto number = [&](auto value) {
    text.append(fmt::format_int(static_cast<std::int64_t>(value)).c_str()).push_back(' ');
  };
  if (!addresses.accesses.empty()) each_number(addresses, number, [&](const auto& list) { number(list.size()); });
  return text;
}

Addresses decode_addresses(std::string_view text) {
  const auto number = [&]<class T>(T& value) {
    std::int64_t read = 0;
    const char* const end = std::from_chars(text.data(), text.data() + text.size(), read).ptr;
    text.remove_prefix(std::min(static_cast<std::size_t>(end - text.data()) + 1, text.size()));
    value = static_cast<T>(read);
  };
  Addresses addresses;
  each_number(addresses, number, [&](auto& list) {
    std::size_t count = 0;
    number(count);
    list.resize(std::min(count, text.size()));
  });
  return addresses;
}

std::string describe_sum(const Sum& sum, const Addresses& addresses, const std::vector<std::string_view>& names) {
  constexpr std::array kinds{"get_global_id",
                             "get_local_id",
                             "get_group_id",
                             "get_global_size",
                             "get_local_size",
                             "get_num_groups",
                             "get_global_offset",
                             "",
                             "rising",
                             "falling",
                             "",
                             "min",
                             "max",
                             "quotient",
                             "remainder"};
  const auto name_of = [&](const AffineSymbol& symbol) {
    if (symbol.kind == AffineSymbol::Kind::argument) return std::string(names.at(symbol.index));
    std::vector<std::string> operands;
    operands.reserve(symbol.operands.size());
    for (const Sum& operand : symbol.operands) operands.push_back(describe_sum(operand, addresses, names));
    if (operands.empty()) operands.push_back(std::to_string(symbol.index));
    const bool is_cast = symbol.kind == AffineSymbol::Kind::converted;
    return fmt::format("{}({})", is_cast ? Type{symbol.scalar}.name() : kinds.at(static_cast<std::size_t>(symbol.kind)),
                       fmt::join(operands, ", "));
  };
  // Symbols within symbols may repeat each other many times over.
  constexpr std::size_t longest = 400;
  std::string text;
  for (const Sum::Term& term : sum.terms) {
    if (text.size() > longest) return text.substr(0, longest) + "...";
    std::vector<std::string> factors;
    if (term.factor != 1 || term.symbols[0] == 0) factors.push_back(std::to_string(term.factor));
    for (const std::uint16_t number : term.symbols) {
      if (number != 0) factors.push_back(name_of(addresses.symbol(number)));
    }
    text += fmt::format("{}{}", text.empty() ? "" : " + ", fmt::join(factors, "*"));
  }
  return text.empty() ? "0" : text;
}

}  // namespace wavecl::detail
