#include <algorithm>

#include "compiler/parse/parser.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

Parser::Declarator Parser::declarator(const Specifiers& common, bool is_of_code) {
  Attributes found = common.attributes;
  attributes(found, is_of_code);
  Declarator result = bare_declarator(common.type);
  attributes(found, is_of_code);
  result.type = with_attributes(result.type, found);
  // Types are walked by recursion, so a chain of typedefs must not make one of any depth.
  std::size_t depth = 0;
  for (const CType* part = result.type; part; part = part->inner) {
    if (++depth == 64) give_up();
  }
  return result;
}

Parser::Declarator Parser::bare_declarator(const CType* type) {
  const Nesting nesting(*this);
  while (accept("*")) {
    Qualifiers own;
    Attributes found;
    while (qualifier(own) || attributes(found)) continue;
    type = with_attributes(make_.qualified(make_.pointer_to(type), own), found);
  }
  if (peek() == "(" && (peek(1) == "*" || peek(1) == "(" || (at_name(1) && !starts_type(1)))) {
    // What follows the parentheses applies first, as in `float (*grid)[4]`.
    const std::size_t inside = position_ + 1;
    skip_brackets();
    type = suffixes(type);
    const std::size_t after = std::exchange(position_, inside);
    const Declarator result = bare_declarator(type);
    expect(")");
    position_ = after;
    return result;
  }
  const std::size_t name = at_name() && keyword() == Keyword::none ? position_++ : SIZE_MAX;
  return {suffixes(type), name};
}

const CType* Parser::suffixes(const CType* type) {
  const Nesting nesting(*this);
  if (peek() == "(") {
    skip_brackets();
    return make_.type({.kind = CType::Kind::function, .inner = suffixes(type)});
  }
  if (!accept("[")) return type;
  Qualifiers ignored;
  while (qualifier(ignored) || accept("static")) ++unspelt_;
  const std::int64_t length = peek() != "]" ? assignment()->constant.value_or(0) : 0;
  expect("]");
  return make_.type({.kind = CType::Kind::array,
                     .inner = suffixes(type),
                     .length = static_cast<std::size_t>(std::max<std::int64_t>(length, 0))});
}

Variable* Parser::declare_variable(const Declarator& named) {
  Variable* variable = make_.variable(outline_.text(named.name), named.type);
  function_->has_local_memory = function_->has_local_memory || named.type->space() == Space::local;
  if (named.name != SIZE_MAX) declare(names_, named.name, {Symbol::Kind::variable, named.type, variable});
  return variable;
}

Expr* Parser::initialiser() {
  const Nesting nesting(*this);
  if (peek() != "{") return assignment();
  const std::size_t start = position_;
  // Tables of numbers can be very long, and tell nothing.
  const auto inside = std::span(outline_.tokens()).subspan(start, outline_.partner(start) - start);
  constexpr std::size_t longest_followed = 64;
  if (inside.size() > longest_followed &&
      std::ranges::none_of(inside, [](const Token& token) { return token.kind == Token::Kind::name; })) {
    skip_brackets();
    return verbatim(start, void_type());
  }
  std::vector<Expr*> values;
  for (++position_; !accept("}");) {
    const std::size_t designator = position_;
    while (peek() == "." || peek() == "[") position_ = peek() == "." ? position_ + 2 : outline_.partner(position_) + 1;
    Expr* place = position_ != designator ? verbatim(designator, void_type()) : nullptr;
    if (place) expect("=");
    Expr* value = initialiser();
    if (!value->is(Expr::Kind::verbatim)) value = make_.value(value);
    values.push_back(place ? make_.node(Expr::Kind::designated, void_type(), {place, value}) : value);
    if (peek() != "}") expect(",");
  }
  return make_.node(Expr::Kind::list, void_type(), values);
}

/// A first look, for the attributes in front: the first parenthesis that belongs to none of them follows a name.
bool Parser::declares_function(std::size_t start) const {
  for (std::size_t at = start; at < outline_.tokens().size(); ++at) {
    const std::string_view word = outline_.text(at);
    if (word == "typedef" || word == ";" || word == "=" || word == "{" || word == "[" || word == ",") return false;
    if (word != "(") continue;
    if (!is_attribute(outline_.text(at - 1)))
      return is_identifier(outline_.text(at - 1)) && !contains(outline_.text(at - 1), "typeof") &&
             outline_.text(at + 1) != "*";
    at = outline_.partner(at);
  }
  return false;
}

Stmt* Parser::declaration() {
  const std::size_t start = position_;
  Stmt* made = make_.statement({Stmt::Kind::verbatim});
  if (accept("_Static_assert")) skip_brackets();
  const std::size_t unspelt = unspelt_;
  const bool is_of_code = scope_ == 0 && declares_function(start);
  const Specifiers common = peek() != ";" ? specifiers(is_of_code) : Specifiers{};
  const Extent words{start, position_};
  bool has_others = false;
  for (bool more = peek() != ";"; more; more = accept(",")) {
    const std::size_t first = position_;
    const Declarator declared = declarator(common, is_of_code);
    const std::string_view name = outline_.text(declared.name);
    if (name.empty()) give_up();
    if (common.is_typedef) {
      declare(names_, declared.name, {Symbol::Kind::type, named(*declared.type, name)});
    } else if (declared.type->is(CType::Kind::function)) {
      declare(names_, declared.name, {Symbol::Kind::function, declared.type->inner});
      tree_.prototypes.emplace(name, Extent{start, position_ + 1});
      has_others = true;
    } else {
      Variable* variable = made->variables.emplace_back(declare_variable(declared));
      variable->lasts = common.lasts || scope_ == 0;
      variable->tokens = {first, position_};
      if (accept("=")) make_.initialise(*variable, initialiser());
    }
  }
  expect(";");
  made->words = {start, position_};
  if (made->variables.empty()) return made;
  if (has_others) give_up();
  made->kind = Stmt::Kind::declaration;
  const auto is_spelt = [](const Variable* variable) { return can_spell(*variable->type); };
  made->words = unspelt_ == unspelt && std::ranges::all_of(made->variables, is_spelt) ? Extent{} : words;
  if (made->words.end == 0) {
    for (Variable* variable : made->variables) variable->tokens = {};
  }
  return made;
}

void Parser::parameters(Function& function) {
  const Extent tokens = function.source->parameters;
  position_ = tokens.begin;
  if (peek() == "void" && peek(1) == ")") return;
  while (position_ < tokens.end) {
    const std::size_t start = position_;
    const std::size_t unspelt = unspelt_;
    const Specifiers common = specifiers();
    Declarator declared = declarator(common);
    if (declared.type->is(CType::Kind::array)) declared.type = make_.pointer_to(declared.type->inner);
    const CType& type = *declared.type;
    Variable* parameter = function.parameters.emplace_back(declare_variable(declared));
    if (unspelt_ != unspelt || !can_spell(type)) parameter->tokens = {start, position_};
    const bool names_pointer = common.type->is_pointer() && type.inner == common.type->inner;
    const CType& sized = (names_pointer ? type.inner : common.type)->element();
    if (common.has_own_name &&
        (sized.is(CType::Kind::number) || sized.is(CType::Kind::opaque) || (sized.record && sized.record->is_complete)))
      function.named_types.push_back({std::string(common.type->name), names_pointer});
    if (position_ != tokens.end) expect(",");
  }
}

void Parser::function(Function& function) {
  const Specifiers common = specifiers(true);
  const Declarator declared = declarator(common, true);
  if (declared.name != function.source->name || !declared.type->is(CType::Kind::function)) give_up();
  function.is_kernel = common.is_kernel;
  function.returns = declared.type->inner;
  declare(names_, declared.name, {Symbol::Kind::function, function.returns});
  const Scope scope(*this);
  parameters(function);
  position_ = function.source->body.begin - 1;
  // Those within the header are printed in front of it.
  while (next_directive_ < tree_.source.directives.size() &&
         tree_.source.directives[next_directive_].position <= position_)
    ++next_directive_;
  function.body = block();
}

}  // namespace wavecl::detail
