#include "compiler/ir/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/math.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

std::string qualifier_words(const Qualifiers& qualifiers) {
  constexpr std::array spaces{"", "private ", "generic ", "global ", "constant ", "local "};
  std::string words = spaces.at(static_cast<std::size_t>(qualifiers.space));
  if (qualifiers.is_const) words += "const ";
  if (qualifiers.is_volatile) words += "volatile ";
  if (qualifiers.is_restrict) words += "restrict ";
  return words;
}

std::optional<Layout> natural_layout(const CType& type) {
  if (type.is(CType::Kind::record)) return type.record->layout;
  if (type.is(CType::Kind::array)) {
    const std::optional<Layout> each = type.inner->layout();
    constexpr std::size_t largest = std::size_t{1} << 40;
    if (!each || type.length == 0 || saturating_product(each->size, type.length) > largest) return std::nullopt;
    return Layout{each->size * type.length, each->alignment};
  }
  // On AMD, a pointer to private or local memory has only 32 bits.
  if (type.is_pointer() && type.inner->space() == Space::global) return Layout{8, 8};
  if (type.scalar == Scalar::untyped) return std::nullopt;
  const std::size_t size = vector_type(type.scalar, type.width).size;
  return Layout{size, size};
}

}  // namespace

void Qualifiers::add(const Qualifiers& other) {
  space = std::max(space, other.space);
  is_const = is_const || other.is_const;
  is_volatile = is_volatile || other.is_volatile;
  is_restrict = is_restrict || other.is_restrict;
}

std::optional<Layout> CType::layout() const {
  std::optional<Layout> found = has_unknown_layout ? std::nullopt : natural_layout(*this);
  // An attribute may lower the alignment of a typedef, but not that of a member.
  if (found && stated_alignment != 0 && stated_alignment < found->alignment) return std::nullopt;
  if (found) found->alignment = std::max(found->alignment, stated_alignment);
  return found;
}

std::size_t CType::most_alignment() const {
  if (has_unknown_layout) return widest_alignment;
  const std::size_t natural = is(Kind::array)    ? inner->most_alignment()
                              : is(Kind::record) ? record->most_alignment
                              : is_pointer()     ? 8
                              : is(Kind::number) ? natural_layout(*this).value_or(Layout{0, widest_alignment}).alignment
                                                 : 1;
  return std::max(natural, stated_alignment);
}

const CType* number_type(Scalar scalar, std::size_t width) {
  constexpr std::size_t scalars = static_cast<std::size_t>(Scalar::f64) + 1;
  constexpr std::size_t widths = 17;
  struct NumberTypes {
    std::array<std::array<std::string, widths>, scalars> names;
    std::array<std::array<CType, widths>, scalars> types;
  };
  // Never destroyed, since a program may be built while the process exits.
  static const NumberTypes& all = *[] {
    auto* numbers = new NumberTypes;
    for (auto& row : numbers->types) row.fill({CType::Kind::number});
    for (auto s = static_cast<std::size_t>(Scalar::i8); s < scalars; ++s) {
      for (const std::uint8_t w : {1, 2, 3, 4, 8, 16}) {
        numbers->names.at(s).at(w) = vector_type(static_cast<Scalar>(s), w).name();
        numbers->types.at(s).at(w) = {.kind = CType::Kind::number,
                                      .scalar = static_cast<Scalar>(s),
                                      .width = w,
                                      .name = numbers->names.at(s).at(w)};
      }
    }
    return numbers;
  }();
  return &all.types[static_cast<std::size_t>(scalar)][width < widths ? width : 0];
}

const CType* void_type() {
  static constexpr CType type{.name = "void"};
  return &type;
}

Scalar common_scalar(Scalar a, Scalar b) { return std::max({a, b, Scalar::i32}); }

Scalar integer_like(Scalar scalar, bool is_signed) {
  if (scalar < Scalar::i8) return Scalar::untyped;
  return static_cast<Scalar>(static_cast<int>(Scalar::i8) + 2 * std::countr_zero(scalar_size(scalar)) +
                             (is_signed ? 0 : 1));
}

std::int64_t wrapped(std::int64_t value, Scalar scalar) {
  const std::size_t spare = 64 - 8 * scalar_size(scalar);
  const std::uint64_t high = static_cast<std::uint64_t>(value) << spare;
  return Type{scalar}.is_signed_integer() ? static_cast<std::int64_t>(high) >> spare
                                          : static_cast<std::int64_t>(high >> spare);
}

void lay_out(Record& record, bool is_union, bool is_packed, std::size_t stated_alignment, bool is_known) {
  Layout whole{0, std::max<std::size_t>(stated_alignment, 1)};
  record.most_alignment = std::max(record.most_alignment, whole.alignment);
  record.overlaps = is_union;
  for (Record::Member member : std::exchange(record.members, {})) {
    const std::optional<Layout> own = member.type->layout();
    is_known = is_known && own && !(is_packed && member.type->stated_alignment != 0);
    const Layout part{own ? own->size : 0, own && !is_packed ? own->alignment : 1};
    member.offset = is_union ? 0 : round_up(whole.size, part.alignment);
    whole = {std::max(whole.size, member.offset + part.size), std::max(whole.alignment, part.alignment)};
    record.most_alignment = std::max(record.most_alignment, member.type->most_alignment());
    if (!member.name.empty() || !member.type->record) {
      record.members.push_back(member);
      continue;
    }
    record.overlaps = record.overlaps || member.type->record->overlaps;
    for (const Record::Member& inner : member.type->record->members)
      record.members.push_back({inner.name, inner.type, member.offset + inner.offset});
  }
  for (std::size_t i = 0; i < record.members.size(); ++i) record.positions[record.members[i].name] = i;
  if (is_known) record.layout = {round_up(whole.size, whole.alignment), whole.alignment};
  record.is_complete = true;
}

std::string Spelling::text() const {
  // The stars go with the type, as in `global float* restrict a`.
  const std::size_t stars = std::min(declarator.find_first_not_of('*'), declarator.size());
  const std::string_view rest = std::string_view(declarator).substr(stars);
  return specifiers + declarator.substr(0, stars) + (rest.empty() || rest[0] == ' ' ? "" : " ") + std::string(rest);
}

bool can_spell(const CType& type) {
  if (!type.name.empty()) return true;
  const bool has_parts = type.is_pointer() || (type.is(CType::Kind::array) && type.length != 0);
  return has_parts && type.stated_alignment == 0 && !type.has_unknown_layout && can_spell(*type.inner);
}

Spelling spell_type(const CType& type, std::string_view name) {
  std::string declarator(name);
  const CType* part = &type;
  for (; part->name.empty(); part = part->inner) {
    if (part->is_pointer()) {
      const std::string words = qualifier_words(part->stated);
      declarator = fmt::format("*{}{}{}", words.empty() ? "" : " ", words, declarator);
    } else {
      declarator = declarator.starts_with('*') ? fmt::format("({})[{}]", declarator, part->length)
                                               : fmt::format("{}[{}]", declarator, part->length);
    }
  }
  return Spelling{qualifier_words(part->stated).append(part->name), std::move(declarator)};
}

}  // namespace wavecl::detail
