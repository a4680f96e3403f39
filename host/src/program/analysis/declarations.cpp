#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "program/analysis/builtins.hpp"
#include "program/analysis/parser.hpp"
#include "program/preprocess/condition.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t widest_alignment = 128;

enum class Keyword : std::uint8_t {
  none,
  ignored,
  is_const,
  is_volatile,
  global,
  constant,
  local,
  lasting,
  is_typedef,
  kernel,
  tag,
  type_of,
  sign,
  attribute,
};

Keyword keyword_of(std::string_view word) {
  static const auto& keywords = *[] {
    auto* table = new std::unordered_map<std::string_view, Keyword>;
    const auto enter = [&](Keyword keyword, std::string_view words) {
      for (const std::string_view each : split(words, ' ')) table->emplace(each, keyword);
    };
    enter(Keyword::ignored,
          "restrict __restrict __restrict__ inline __inline __inline__ register auto _Noreturn __extension__ private "
          "__private generic __generic read_only __read_only write_only __write_only read_write __read_write");
    enter(Keyword::is_const, "const __const __const__");
    enter(Keyword::is_volatile, "volatile __volatile __volatile__");
    enter(Keyword::global, "global __global");
    enter(Keyword::constant, "constant __constant");
    enter(Keyword::local, "local __local");
    enter(Keyword::lasting, "static extern");
    enter(Keyword::is_typedef, "typedef");
    enter(Keyword::kernel, "kernel __kernel");
    enter(Keyword::tag, "struct union enum");
    enter(Keyword::type_of, "__typeof __typeof__");
    enter(Keyword::sign, "signed unsigned __signed __signed__");
    enter(Keyword::attribute, "__attribute__ __attribute");
    return table;
  }();
  const auto found = keywords.find(word);
  return found == keywords.end() ? Keyword::none : found->second;
}

/// The words that may be combined, as in `unsigned long int`.
bool is_integer_word(std::string_view word) {
  return word == "char" || word == "short" || word == "int" || word == "long" || keyword_of(word) == Keyword::sign;
}

}  // namespace

std::size_t CType::needed_alignment() const {
  const std::size_t parts = is(Kind::array) ? inner->needed_alignment() : record ? record->alignment : 1;
  return is(Kind::unknown) ? widest_alignment : std::max(alignment, parts);
}

Parser::Nesting::Nesting(Parser& parser) : depth_(parser.depth_) {
  constexpr std::size_t deepest = 600;
  if (depth_ == deepest) throw Unread{"code that nests this deep"};
  ++depth_;
}

Parser::Scope::~Scope() {
  for (; parser_.declared_.size() > mark_; parser_.declared_.pop_back()) parser_.declared_.back()->pop_back();
  --parser_.scope_;
}

bool Parser::at_name() const {
  return position_ < outline_.tokens().size() && outline_.tokens()[position_].kind == Token::Kind::name;
}

bool Parser::accept(std::string_view text) {
  if (peek() != text) return false;
  ++position_;
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) give_up();
}

void Parser::skip_brackets() {
  if (!outline_.opens(position_)) give_up();
  position_ = outline_.partner(position_) + 1;
}

void Parser::give_up() const { throw Unread{fmt::format("`{} {} {}`", peek(SIZE_MAX), peek(), peek(1))}; }

const Parser::Symbol* Parser::find(const Symbols& symbols, std::string_view name) {
  const auto found = symbols.find(name);
  return found == symbols.end() || found->second.empty() ? nullptr : &found->second.back();
}

void Parser::declare(Symbols& symbols, std::string_view name, Symbol symbol) {
  symbol.scope = scope_;
  std::vector<Symbol>& meanings = symbols[name];
  // Overloads share a name, and a call of it has a known type only if they agree.
  if (symbol.kind == Symbol::Kind::function && !meanings.empty() && meanings.back().kind == symbol.kind &&
      !(symbol.type->is(CType::Kind::value) && meanings.back().type->is(CType::Kind::value)) &&
      outline_.functions(name).size() > 1) {
    symbol.type = unknown_;
  }
  meanings.push_back(symbol);
  declared_.push_back(&meanings);
}

Parser::Id Parser::declare_variable(std::string_view name, const CType* type, bool lasts) {
  const auto number = static_cast<Id>(syntax_.variables.size());
  syntax_.variables.push_back({type, lasts});
  body_->has_local_memory = body_->has_local_memory || type->element().space == CType::Space::local;
  declare(names_, name, {Symbol::Kind::variable, type, number});
  return number;
}

const CType* Parser::qualified(const CType* type, const CType& qualifiers) {
  const Nesting nesting(*this);
  if (!qualifiers.is_const && !qualifiers.is_volatile && qualifiers.space == CType::Space::unstated &&
      qualifiers.alignment == 1) {
    return type;
  }
  CType result = *type;
  if (type->is(CType::Kind::array)) result.inner = qualified(type->inner, qualifiers);
  result.is_const = result.is_const || qualifiers.is_const;
  result.is_volatile = result.is_volatile || qualifiers.is_volatile;
  result.space = std::max(result.space, qualifiers.space);
  result.alignment = std::max(result.alignment, qualifiers.alignment);
  // An attribute may have made a vector of it.
  if (qualifiers.alignment != 1 && result.scalar >= Scalar::f16) result.scalar = Scalar::untyped;
  return make(result);
}

bool Parser::starts_type(std::size_t ahead) const {
  const std::string_view word = peek(ahead);
  if (!is_identifier(word)) return false;
  if (const Symbol* symbol = find(names_, word)) return symbol->kind == Symbol::Kind::type;
  return keyword_of(word) != Keyword::none || word == "typeof" || builtin_type(word) || is_opaque_type(word);
}

bool Parser::attributes(CType& qualifiers) {
  const std::size_t start = position_;
  while (keyword_of(peek()) == Keyword::attribute) {
    ++position_;
    expect("(");
    expect("(");
    while (!accept(")")) {
      if (accept(",")) continue;
      const std::string_view name = peek();
      if (!is_harmless_attribute(name)) throw Unread{fmt::format("the attribute '{}'", name)};
      if (contains(name, "aligned") || contains(name, "vector_")) {
        const auto stated = peek(3) == ")" && contains(name, "aligned") ? integer_literal(peek(2)) : std::nullopt;
        qualifiers.alignment = std::max<std::size_t>(qualifiers.alignment, stated.value_or(widest_alignment));
      }
      ++position_;
      if (peek() == "(") skip_brackets();
    }
    expect(")");
  }
  return position_ != start;
}

bool Parser::qualifier(CType& qualifiers) {
  switch (keyword_of(peek())) {
    case Keyword::ignored: break;
    case Keyword::is_const: qualifiers.is_const = true; break;
    case Keyword::is_volatile: body_->has_volatile = qualifiers.is_volatile = true; break;
    case Keyword::global: qualifiers.space = CType::Space::global; break;
    case Keyword::constant: qualifiers.space = CType::Space::constant; break;
    case Keyword::local:
      qualifiers.space = CType::Space::local;
      body_->has_local_memory = true;
      break;
    default: return attributes(qualifiers);
  }
  ++position_;
  return true;
}

Parser::Specifiers Parser::specifiers() {
  const Nesting nesting(*this);
  Specifiers result;
  CType qualifiers;
  while (true) {
    const Keyword keyword = keyword_of(peek());
    if (keyword == Keyword::lasting || keyword == Keyword::is_typedef || keyword == Keyword::kernel) {
      (keyword == Keyword::lasting  ? result.lasts
       : keyword == Keyword::kernel ? result.is_kernel
                                    : result.is_typedef) = true;
      ++position_;
    } else if (!qualifier(qualifiers) && !type_specifier(result)) {
      break;
    }
  }
  if (!result.type) give_up();
  result.type = qualified(result.type, qualifiers);
  return result;
}

bool Parser::type_specifier(Specifiers& result) {
  const std::string_view word = peek();
  if (is_integer_word(word)) {
    const bool alone = word == "int" || keyword_of(word) == Keyword::sign;
    const std::size_t size = !alone        ? builtin_type(word).value_or(Type{}).size
                             : result.type ? result.type->alignment
                                           : 4;
    const bool is_unsigned = word == "unsigned" || (result.type && !Type{result.type->scalar}.is_signed_integer());
    const int code = static_cast<int>(Scalar::i8) + 2 * std::countr_zero(size) + (is_unsigned ? 1 : 0);
    result.type = make(
        {.kind = CType::Kind::value, .alignment = size, .is_index = size >= 4, .scalar = static_cast<Scalar>(code)});
    ++position_;
    return true;
  }
  if (result.type || !starts_type()) return false;
  const Symbol* symbol = find(names_, word);
  if (keyword_of(word) == Keyword::tag) {
    word == "enum" ? enumeration(result) : void(result.type = record(result));
    return true;
  }
  ++position_;
  if (symbol) {
    result.type = symbol->type;
    result.name = word;
  } else if (keyword_of(word) == Keyword::type_of || word == "typeof") {
    expect("(");
    result.type = starts_type() ? type_name() : type_of_node(expression());
    expect(")");
  } else if (const std::optional<Type> number = builtin_type(word)) {
    result.type = make({.kind = word == "void" ? CType::Kind::nothing : CType::Kind::value,
                        .alignment = number->size,
                        .is_index = number->is_integer() && number->width == 1 && number->size >= 4,
                        .scalar = number->scalar,
                        .width = number->width});
  } else {
    // Samplers are constants, whether or not they say so.
    result.type = make({.kind = CType::Kind::value, .is_const = word == "sampler_t"});
  }
  return true;
}

const CType* Parser::record(Specifiers& result) {
  const std::string_view keyword = outline_.text(position_++);
  CType qualifiers;
  attributes(qualifiers);
  const std::string_view tag = at_name() ? outline_.text(position_++) : "";
  const Symbol* known = tag.empty() ? nullptr : find(tags_, tag);
  const bool declares = peek() == "{" || peek() == ";";
  Record* record = known && (!declares || known->scope == scope_) ? known->record : nullptr;
  if (!record) {
    record = &syntax_.records.emplace_back();
    if (!tag.empty()) declare(tags_, tag, {.kind = Symbol::Kind::tag, .record = record});
  }
  if (!tag.empty()) result.name = fmt::format("{} {}", keyword, tag);
  if (accept("{")) {
    members(*record);
    attributes(qualifiers);
  }
  record->alignment = std::max(record->alignment, qualifiers.alignment);
  return make({CType::Kind::record, nullptr, record});
}

void Parser::members(Record& record) {
  while (!accept("}")) {
    if (accept(";")) continue;
    const CType* base = specifiers().type;
    if (peek() == ";" && base->record && base->record != &record) {
      record.members.insert(base->record->members.begin(), base->record->members.end());
      record.alignment = std::max(record.alignment, base->needed_alignment());
    }
    for (bool more = peek() != ";"; more; more = accept(",")) {
      const Declarator member = declarator(base);
      if (accept(":")) conditional();
      record.members[outline_.text(member.name)] = member.type;
      record.alignment = std::max(record.alignment, member.type->needed_alignment());
    }
  }
  record.complete = true;
}

void Parser::enumeration(Specifiers& result) {
  ++position_;
  CType qualifiers;
  attributes(qualifiers);
  if (at_name()) result.name = fmt::format("enum {}", outline_.text(position_++));
  result.type = make({.kind = CType::Kind::value, .alignment = 4, .scalar = Scalar::i32});
  if (!accept("{")) return;
  for (std::optional<std::int64_t> next = 0; !accept("}"); accept(",")) {
    if (!at_name()) give_up();
    const std::string_view name = outline_.text(position_++);
    if (accept("=")) {
      const Id value = conditional();
      next = body_->nodes[value].constant;
    }
    declare(names_, name, {.kind = Symbol::Kind::enumerator, .constant = next});
    if (next) next = *next < INT32_MAX ? std::optional(*next + 1) : std::nullopt;
  }
}

Parser::Declarator Parser::declarator(const CType* type) {
  const Nesting nesting(*this);
  CType qualifiers;
  attributes(qualifiers);
  while (accept("*")) {
    CType own;
    while (qualifier(own)) continue;
    type = qualified(pointer_to(type), own);
  }
  Declarator result{};
  if (peek() == "(" && (peek(1) == "*" || peek(1) == "(" || (is_identifier(peek(1)) && !starts_type(1)))) {
    // What follows the parentheses applies first, as in `float (*grid)[4]`.
    const std::size_t inside = position_ + 1;
    skip_brackets();
    type = suffixes(type);
    const std::size_t after = std::exchange(position_, inside);
    result = declarator(type);
    expect(")");
    position_ = after;
  } else {
    if (at_name() && keyword_of(peek()) == Keyword::none) result.name = position_++;
    result.type = suffixes(type);
  }
  attributes(qualifiers);
  result.type = qualified(result.type, qualifiers);
  return result;
}

const CType* Parser::suffixes(const CType* type) {
  const Nesting nesting(*this);
  const bool is_array = peek() == "[";
  if (!is_array && peek() != "(") return type;
  skip_brackets();
  const CType* inner = suffixes(type);
  // Types are walked by recursion, so a chain of typedefs must not make one of any depth.
  std::size_t rank = 0;
  for (const CType* part = inner; part->is(CType::Kind::array); part = part->inner) {
    if (++rank == 64) give_up();
  }
  return make({is_array ? CType::Kind::array : CType::Kind::function, inner});
}

const CType* Parser::type_name() { return declarator(specifiers().type).type; }

void Parser::initialiser_list() {
  const Nesting nesting(*this);
  expect("{");
  for (; !accept("}"); accept(",")) {
    while (peek() == "." || peek() == "[") peek() == "." ? void(position_ += 2) : skip_brackets();
    accept("=");
    // Tables of numbers can be very long, and tell nothing.
    if (!peek().empty() && is_digit(peek()[0]) && peek(1) == ",") {
      ++position_;
    } else if (peek() == "{") {
      initialiser_list();
    } else {
      add({Node::Kind::hand_over, value_, assignment()});
    }
  }
}

void Parser::declaration() {
  const std::size_t start = position_;
  if (accept("_Static_assert")) skip_brackets();
  if (accept(";")) return;
  const Specifiers common = specifiers();
  for (bool more = peek() != ";"; more; more = accept(",")) {
    const Declarator named = declarator(common.type);
    const std::string_view name = outline_.text(named.name);
    if (name.empty()) give_up();
    if (common.is_typedef) {
      declare(names_, name, {Symbol::Kind::type, named.type});
      continue;
    }
    if (named.type->is(CType::Kind::function)) {
      declare(names_, name, {Symbol::Kind::function, named.type->inner});
      syntax_.prototypes.emplace(name, Extent{start, position_ + 1});
      continue;
    }
    const Id variable = declare_variable(name, named.type, common.lasts || scope_ == 0);
    if (!accept("=")) continue;
    if (peek() == "{") {
      syntax_.variables[variable].from_list = true;
      initialiser_list();
      continue;
    }
    const Id value = assignment();
    if (named.type->is_index && (named.type->is_const || named.type->space == CType::Space::constant))
      syntax_.variables[variable].constant = body_->nodes[value].constant;
    add({Node::Kind::assign, named.type, add({.kind = Node::Kind::variable, .type = named.type, .index = variable}),
         value});
  }
  expect(";");
}

void Parser::parameters(const Function& function) {
  position_ = function.parameters.begin;
  if (peek() == "void" && peek(1) == ")") return;
  while (position_ < function.parameters.end) {
    const Specifiers common = specifiers();
    const Declarator named = declarator(common.type);
    const CType* type = named.type->is(CType::Kind::array) ? pointer_to(named.type->inner) : named.type;
    Body::Parameter& parameter = body_->parameters.emplace_back(
        Body::Parameter{declare_variable(outline_.text(named.name), type, false), named.name, {}});
    const bool names_pointer = common.type->is(CType::Kind::pointer) && type->inner == common.type->inner;
    const CType& sized = (names_pointer ? type->inner : common.type)->element();
    if (!common.name.empty() && (sized.is(CType::Kind::value) || (sized.record && sized.record->complete)))
      parameter.named_type = {common.name, names_pointer};
    if (position_ != function.parameters.end) expect(",");
  }
}

void Parser::function(const Function& function) {
  const Specifiers common = specifiers();
  const Declarator named = declarator(common.type);
  if (named.name != function.name || !named.type->is(CType::Kind::function)) give_up();
  body_->is_kernel = common.is_kernel;
  body_->returns = named.type->inner;
  declare(names_, outline_.text(named.name), {Symbol::Kind::function, body_->returns});
  const Scope scope(*this);
  parameters(function);
  position_ = function.body.begin - 1;
  block();
}

Syntax Parser::run() {
  if (!outline_.reliable()) syntax_.unread = "its brackets";
  syntax_.bodies.resize(outline_.functions().size());
  auto declared = outline_.declarations().begin();
  const auto declarations_before = [&](std::size_t end) {
    for (; declared != outline_.declarations().end() && declared->begin < end; ++declared) {
      Body scratch;
      body_ = &scratch;
      position_ = declared->begin;
      try {
        declaration();
      } catch (const Unread& unread) {
        syntax_.unread = unread.what;
      }
      body_ = nullptr;
    }
  };
  for (std::size_t i = 0; i < syntax_.bodies.size(); ++i) {
    const Function& next = outline_.functions()[i];
    declarations_before(next.whole.begin);
    body_ = &syntax_.bodies[i];
    position_ = next.whole.begin;
    try {
      function(next);
    } catch (const Unread& unread) {
      body_->unread = unread.what;
      body_->nodes.clear();
    }
  }
  declarations_before(SIZE_MAX);
  return std::move(syntax_);
}

Syntax parse_program(const Outline& outline) { return Parser(outline).run(); }

}  // namespace wavecl::detail
