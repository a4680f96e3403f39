#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/parse/parser.hpp"
#include "compiler/preprocess/condition.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

struct KeywordMeaning {
  Keyword keyword;
  Qualifiers qualifiers{};
};

const KeywordMeaning* meaning_of(std::string_view word) {
  static const auto& keywords = *[] {
    auto* table = new std::unordered_map<std::string_view, KeywordMeaning>;
    const auto enter = [&](std::string_view words, KeywordMeaning meaning) {
      for (const std::string_view each : split(words, ' ')) table->emplace(each, meaning);
    };
    enter(
        "inline __inline __inline__ register auto _Noreturn __extension__ read_only __read_only write_only "
        "__write_only read_write __read_write",
        {Keyword::unspelt});
    enter("const __const __const__", {Keyword::qualifier, {.is_const = true}});
    enter("volatile __volatile __volatile__", {Keyword::qualifier, {.is_volatile = true}});
    enter("restrict __restrict __restrict__", {Keyword::qualifier, {.is_restrict = true}});
    enter("private __private", {Keyword::qualifier, {Space::stated_private}});
    enter("generic __generic", {Keyword::qualifier, {Space::generic}});
    enter("global __global", {Keyword::qualifier, {Space::global}});
    enter("constant __constant", {Keyword::qualifier, {Space::constant}});
    enter("local __local", {Keyword::qualifier, {Space::local}});
    enter("static extern", {Keyword::lasting});
    enter("typedef", {Keyword::is_typedef});
    enter("kernel __kernel", {Keyword::kernel});
    enter("struct union enum", {Keyword::tag});
    enter("typeof __typeof __typeof__", {Keyword::type_of});
    enter("signed unsigned __signed __signed__ char short int long", {Keyword::integer});
    enter("__attribute__ __attribute", {Keyword::attribute});
    return table;
  }();
  const auto found = keywords.find(word);
  return found == keywords.end() ? nullptr : &found->second;
}

}  // namespace

Keyword Parser::keyword(std::size_t ahead) const {
  const KeywordMeaning* meaning = at_name(ahead) ? meaning_of(peek(ahead)) : nullptr;
  return meaning ? meaning->keyword : Keyword::none;
}

bool Parser::starts_type(std::size_t ahead) const {
  if (!at_name(ahead)) return false;
  const std::string_view word = peek(ahead);
  if (const Symbol* symbol = find(names_, word)) return symbol->kind == Symbol::Kind::type;
  return meaning_of(word) || builtin_types_.contains(word) || builtin_type(word) || is_opaque_type(word);
}

bool Parser::attributes(Attributes& found, bool are_on_code) {
  const std::size_t start = position_;
  while (is_attribute(peek())) {
    ++position_;
    ++unspelt_;
    expect("(");
    expect("(");
    while (!accept(")")) {
      if (accept(",")) continue;
      const std::string_view name = attribute_name(peek());
      if (!is_harmless_attribute(name, are_on_code)) throw Unread{fmt::format("the attribute '{}'", name)};
      const auto number = static_cast<std::size_t>(peek(3) == ")" ? integer_literal(peek(2)).value_or(0) : 0);
      const bool is_alignment = name == "aligned" && std::has_single_bit(number) && number <= 1 << 20;
      if (is_alignment) found.alignment = std::max(found.alignment, number);
      if (name == "ext_vector_type") found.lanes = number != 0 ? number : SIZE_MAX;
      if (name == "vector_size") found.lanes = SIZE_MAX;
      found.is_unclear = found.is_unclear || (name == "aligned" && !is_alignment);
      found.is_packed = found.is_packed || name == "packed";
      is_overload_ = is_overload_ || name == "overloadable";
      ++position_;
      if (peek() == "(") skip_brackets();
    }
    expect(")");
  }
  return position_ != start;
}

const CType* Parser::with_attributes(const CType* type, const Attributes& found) {
  if (type->is(CType::Kind::function) ||
      (found.alignment == 0 && found.lanes == 0 && !found.is_packed && !found.is_unclear))
    return type;
  if (found.lanes != 0 && !type->is(CType::Kind::number)) give_up();
  CType result = found.lanes != 0 ? *number_type(type->scalar, found.lanes) : *type;
  result.qualifiers = type->qualifiers;
  result.name = {};
  result.stated_alignment = std::max(result.stated_alignment, found.alignment);
  result.has_unknown_layout = result.has_unknown_layout || found.is_packed || found.is_unclear;
  return make_.type(result);
}

const CType* Parser::named(CType type, std::string_view name) {
  type.name = name;
  type.stated = {};
  return make_.type(type);
}

bool Parser::qualifier(Qualifiers& qualifiers) {
  const KeywordMeaning* meaning = at_name() ? meaning_of(peek()) : nullptr;
  if (!meaning || (meaning->keyword != Keyword::qualifier && meaning->keyword != Keyword::unspelt)) return false;
  if (meaning->keyword == Keyword::unspelt) ++unspelt_;
  qualifiers.add(meaning->qualifiers);
  function_->has_volatile = function_->has_volatile || qualifiers.is_volatile;
  function_->has_local_memory = function_->has_local_memory || qualifiers.space == Space::local;
  ++position_;
  return true;
}

Parser::Specifiers Parser::specifiers(bool is_of_code) {
  const Nesting nesting(*this);
  Specifiers result;
  Qualifiers qualifiers;
  while (true) {
    const Keyword next = keyword();
    if (next == Keyword::lasting || next == Keyword::is_typedef || next == Keyword::kernel) {
      (next == Keyword::lasting ? result.lasts : next == Keyword::kernel ? result.is_kernel : result.is_typedef) = true;
      ++position_;
      ++unspelt_;
    } else if (qualifier(qualifiers) || attributes(result.attributes, is_of_code)) {
      continue;
    } else if (!result.type && (starts_type() || (dialect_.is_fragment && at_name()))) {
      result.type = plain_type(result);
    } else {
      break;
    }
  }
  if (!result.type) give_up();
  result.type = make_.qualified(result.type, qualifiers);
  return result;
}

const CType* Parser::integer_type() {
  std::string words;
  Scalar scalar = Scalar::i32;
  bool is_signed = true;
  for (; keyword() == Keyword::integer; ++position_) {
    const std::string_view word = peek();
    words.append(words.empty() ? "" : " ").append(word);
    if (word == "unsigned") is_signed = false;
    if (word == "char" || word == "short") scalar = word == "char" ? Scalar::i8 : Scalar::i16;
    // Compilers differ on the size of `long long`.
    if (word == "long") scalar = scalar == Scalar::i32 ? Scalar::i64 : Scalar::untyped;
  }
  const CType* type = number_type(integer_like(scalar, is_signed));
  return type->name == words ? type : named(*type, make_.keep(words));
}

const CType* Parser::plain_type(Specifiers& result) {
  const std::string_view word = peek();
  if (const Symbol* symbol = find(names_, word); symbol && symbol->kind == Symbol::Kind::type) {
    ++position_;
    result.has_own_name = true;
    return symbol->type;
  }
  if (keyword() == Keyword::integer) return integer_type();
  if (keyword() == Keyword::tag) return word == "enum" ? enumeration(result) : record(result);
  if (keyword() == Keyword::type_of) {
    ++position_;
    ++unspelt_;
    expect("(");
    const CType* type = starts_type() ? type_name() : expression()->type;
    expect(")");
    return type;
  }
  ++position_;
  const CType*& known = builtin_types_[word];
  if (known) return known;
  const std::optional<Type> number = builtin_type(word);
  CType type = word == "void" ? *void_type()
               : number       ? *number_type(number->scalar, number->width)
                              : CType{CType::Kind::opaque};
  type.is_bool = word == "bool" || word == "_Bool";
  // Samplers are constants, whether or not they say so.
  type.qualifiers.is_const = word == "sampler_t";
  return known = named(type, word);
}

const CType* Parser::record(Specifiers& result) {
  const std::string_view kind = outline_.text(position_++);
  Attributes found;
  attributes(found);
  const std::size_t at = position_;
  const std::string_view tag = at_name() ? outline_.text(position_++) : "";
  const Symbol* known = tag.empty() ? nullptr : find(tags_, tag);
  const bool declares = peek() == "{" || peek() == ";";
  if (known && !known->record && !declares) give_up();
  Record* record = known && (!declares || known->scope == scope_) ? known->record : nullptr;
  if (!record) {
    record = &tree_.records.emplace_back();
    if (!tag.empty()) declare(tags_, at, {.kind = Symbol::Kind::tag, .record = record});
    if (!declares && scope_ == 0 && !tag.empty()) tree_.own_names.pop_back();
  } else if (peek() == "{" && scope_ == 0) {
    tree_.own_names.push_back(at);
  }
  result.has_own_name = !tag.empty();
  if (accept("{")) {
    ++unspelt_;
    if (record->is_complete && !dialect_.is_fragment) give_up();
    Record made;
    members(made);
    attributes(found);
    if (found.is_unclear) made.most_alignment = widest_alignment;
    lay_out(made, kind == "union", found.is_packed, found.alignment, !found.is_unclear && !is_packing_);
    *record = std::move(made);
  }
  return named({.kind = CType::Kind::record, .record = record},
               tag.empty() ? "" : make_.keep(fmt::format("{} {}", kind, tag)));
}

void Parser::members(Record& record) {
  // Nameless members multiply those of a record.
  constexpr std::size_t most_members = 1 << 16;
  std::size_t count = 0;
  while (!accept("}")) {
    if (accept(";")) continue;
    const Specifiers common = specifiers();
    if (peek() == ";" && common.type->record && common.type->name.empty()) {
      record.members.push_back({"", common.type});
      count += common.type->record->members.size();
    }
    for (bool more = peek() != ";"; more; more = accept(",")) {
      const Declarator member = declarator(common);
      if (peek() == ":" || ++count > most_members) give_up();
      if (const Record* inner = member.type->element().record; inner && !inner->is_complete && !dialect_.is_fragment)
        give_up();
      record.members.push_back({outline_.text(member.name), member.type});
      tree_.member_names.push_back(member.name);
    }
  }
}

const CType* Parser::enumeration(Specifiers& result) {
  ++position_;
  Attributes found;
  attributes(found);
  const std::size_t at = position_;
  const std::string_view tag = at_name() ? outline_.text(position_++) : "";
  result.has_own_name = !tag.empty();
  if (!accept("{")) {
    const Symbol* known = find(tags_, tag);
    if (!known || !known->type) give_up();
    return known->type;
  }
  ++unspelt_;
  // Its type is unsigned unless a value is negative, though each enumerator is an `int`.
  Scalar scalar = Scalar::u32;
  for (std::optional<std::int64_t> next = 0; !accept("}"); accept(",")) {
    if (!at_name()) give_up();
    const std::size_t name = position_++;
    if (accept("=")) next = conditional()->constant;
    const bool is_int = next && wrapped(*next, Scalar::i32) == *next;
    const bool is_uint = next && wrapped(*next, Scalar::u32) == *next;
    const Scalar own = is_int ? Scalar::i32 : is_uint && scalar == Scalar::u32 ? Scalar::u32 : Scalar::untyped;
    if (own == Scalar::untyped || (*next < 0 && scalar == Scalar::u32)) scalar = own;
    if (own == Scalar::untyped) next = std::nullopt;
    declare(names_, name, {.kind = Symbol::Kind::enumerator, .type = number_type(own), .constant = next});
    if (next) ++*next;
  }
  attributes(found);
  const CType* type = named(*number_type(found.is_packed ? Scalar::untyped : scalar),
                            tag.empty() ? "" : make_.keep(fmt::format("enum {}", tag)));
  if (!tag.empty()) declare(tags_, at, {Symbol::Kind::tag, type});
  return type;
}

}  // namespace wavecl::detail
