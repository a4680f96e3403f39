#include "compiler/ir/maker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/preprocess/condition.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using ExprKind = Expr::Kind;
using TypeKind = CType::Kind;

/// The tree is walked by recursion.
constexpr std::uint16_t deepest_expression = 1000;

bool is_known_number(const CType& type) { return type.is(TypeKind::number) && type.scalar != Scalar::untyped; }
bool is_shift(std::string_view mark) { return mark == "<<" || mark == ">>"; }

std::optional<std::int64_t> folded(std::string_view mark, const Expr& left, const Expr& right) {
  if (!left.constant || !right.constant) return std::nullopt;
  const std::int64_t a = *left.constant;
  const std::int64_t b = *right.constant;
  const CType& type = *left.type;
  if (mark == "&&" || mark == "||") return mark == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
  if (type.scalar == Scalar::u64 && (a < 0 || b < 0)) return std::nullopt;
  // OpenCL C takes a shift's count modulo the width.
  const auto bits = static_cast<std::int64_t>(8 * scalar_size(type.scalar));
  const std::optional<std::int64_t> exact = calculate(mark, a, is_shift(mark) ? b & (bits - 1) : b);
  if (!exact || (type.is_signed() && wrapped(*exact, type.scalar) != *exact)) return std::nullopt;
  return wrapped(*exact, type.scalar);
}

/// By C's rules, in which a `long` has 64 bits.
void type_integer(Expr& literal, const std::string& text) {
  const bool is_hexadecimal = text.starts_with("0x");
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), end, value,
                                             is_hexadecimal   ? 16
                                             : text[0] == '0' ? 8
                                                              : 10);
  const std::string_view suffix(rest, end);
  const bool is_unsigned = contains(suffix, "u");
  if (error != std::errc{} || suffix.find_first_not_of("ul") != std::string_view::npos || contains(suffix, "ll"))
    return;
  for (const Scalar scalar : {Scalar::i32, Scalar::u32, Scalar::i64, Scalar::u64}) {
    const bool is_signed = Type{scalar}.is_signed_integer();
    const bool is_allowed =
        (is_signed ? !is_unsigned : is_unsigned || text[0] == '0') && (scalar >= Scalar::i64 || !contains(suffix, "l"));
    if (!is_allowed || value > UINT64_MAX >> (64 - 8 * scalar_size(scalar) + (is_signed ? 1 : 0))) continue;
    literal.type = number_type(scalar);
    literal.constant = static_cast<std::int64_t>(value);
    return;
  }
}

std::size_t lanes_named(std::string_view name, std::size_t width) {
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") return (width + 1) / 2;
  return name.size() - (name[0] == 's' || name[0] == 'S' ? 1 : 0);
}

/// Without what makes no code: a plus sign, or a cast to the type that it has.
const Expr& bare(const Expr& operand) {
  const bool is_idle = (operand.is(ExprKind::unary) && operand.text == "+") ||
                       (operand.is(ExprKind::convert) && operand.type->is_same_number(*operand[0].type));
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live in the tree.
  return is_idle ? bare(operand[0]) : operand;
}

void note_write(const Expr& target) {
  if (Variable* variable = target.root()) ++variable->writes;
}

}  // namespace

const CType* common_type(const CType& a, const CType& b) {
  if (!is_known_number(a) || !is_known_number(b)) return number_type(Scalar::untyped);
  const CType& wider = a.is_vector() ? a : b;
  return wider.is_vector() ? number_type(wider.scalar, wider.width) : number_type(common_scalar(a.scalar, b.scalar));
}

const CType* truth_type(const CType& compared) {
  if (compared.is(TypeKind::number) && (compared.is_vector() || !is_known_number(compared)))
    return number_type(integer_like(compared.scalar, true), compared.width);
  return number_type(Scalar::i32);
}

bool is_comparison(std::string_view mark) { return mark == "<" || mark == ">" || (mark.size() == 2 && mark[1] == '='); }

const Expr& fused_product(const Expr& sum) { return bare(sum[sum.fused == Expr::Fused::left ? 0 : 1]); }

std::string_view Maker::keep(std::string_view text) {
  char* kept = static_cast<char*>(tree_.arena.allocate(text.size() + 1, 1));
  std::ranges::copy(text, kept);
  return {kept, text.size()};
}

const CType* Maker::type(const CType& like) {
  return new (tree_.arena.allocate(sizeof(CType), alignof(CType))) CType(like);
}

const CType* Maker::qualified(const CType* plain, const Qualifiers& more) {
  if (more == Qualifiers{}) return plain;
  CType result = *plain;
  if (plain->is(TypeKind::array)) result.inner = qualified(plain->inner, more);
  result.qualifiers.add(more);
  result.stated.add(more);
  return type(result);
}

Variable* Maker::variable(std::string_view name, const CType* type, Expr* initial) {
  Variable& made = tree_.variables.emplace_back(Variable{name, type, tree_.variables.size()});
  if (initial) initialise(made, initial);
  return &made;
}

/// Only lists that have one value for each part are followed, and not those with designators or missing braces.
void Maker::type_list(Expr& list, const CType* type) {
  list.type = type;
  for (std::size_t i = 0; i < list.operands.size(); ++i) {
    Expr*& operand = list.operands[i];
    const CType* part = type->is(TypeKind::array) ? type->inner
                        : type->record && i < type->record->members.size() && !type->record->overlaps
                            ? type->record->members[i].type
                            : nullptr;
    if (!part || operand->is(ExprKind::designated) || operand->is(ExprKind::verbatim)) return;
    if (operand->is(ExprKind::list)) {
      type_list(*operand, part);
    } else if (part->is(TypeKind::number) && part->width == operand->type->width) {
      operand = converted(operand, part);
    } else if (!part->is_pointer()) {
      return;
    }
  }
}

void Maker::initialise(Variable& variable, Expr* value) {
  ++variable.writes;
  variable.from_list = value->is(ExprKind::list) || (value->is(ExprKind::verbatim) && value->text == "{");
  if (value->is(ExprKind::list)) type_list(*value, variable.type);
  variable.initial = variable.from_list || variable.type->is(TypeKind::array) ? value : converted(value, variable.type);
  if (variable.from_list || !variable.type->is_read_only() || variable.type->qualifiers.is_volatile) return;
  variable.is_literal = variable.initial->is_literal;
  variable.constant = variable.initial->constant;
}

Expr* Maker::node(Expr::Kind kind, const CType* type, Operands operands, std::string_view text) {
  auto* const made = new (tree_.arena.allocate(sizeof(Expr), alignof(Expr))) Expr{};
  made->kind = kind;
  made->type = type;
  made->text = text;
  if (operands.empty()) return made;
  made->operands = {static_cast<Expr**>(tree_.arena.allocate(operands.size_bytes(), alignof(Expr*))), operands.size()};
  std::ranges::copy(operands, made->operands.begin());
  for (const Expr* operand : operands) made->depth = std::max<std::uint16_t>(made->depth, operand->depth + 1);
  if (made->depth > deepest_expression) throw Unread{"code that nests this deep"};
  made->token = operands[0]->token;
  made->is_literal = (kind == ExprKind::convert || kind == ExprKind::unary || kind == ExprKind::binary ||
                      kind == ExprKind::choice || kind == ExprKind::vector) &&
                     std::ranges::all_of(operands, [](const Expr* operand) { return operand->is_literal; });
  return made;
}

Expr* Maker::literal(std::string_view text, bool has_single_constants) {
  Expr* made = node(ExprKind::literal, number_type(Scalar::untyped), {}, text);
  made->is_literal = true;
  const std::string word = lower(text);
  if (word.ends_with('\'')) {
    made->type = number_type(Scalar::i32);
    if (text.size() == 3 && text[1] >= ' ' && text[1] <= '~') made->constant = text[1];
  } else if (word.find_first_of(word.starts_with("0x") ? ".p" : ".e") == std::string::npos) {
    type_integer(*made, word);
  } else if (!word.ends_with('l')) {
    const bool is_single = word.ends_with('f') || has_single_constants;
    made->type = number_type(word.ends_with('h') ? Scalar::f16 : is_single ? Scalar::f32 : Scalar::f64);
  }
  return made;
}

Expr* Maker::number(std::uint64_t bits, const CType* type) {
  const std::int64_t value = wrapped(static_cast<std::int64_t>(bits), type->scalar);
  const bool is_negative = type->is_signed() && value < 0;
  const std::uint64_t magnitude = is_negative ? -static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
  const char* suffix = type->scalar == Scalar::u64 || value == INT64_MIN ? "UL"
                       : type->scalar == Scalar::i64                     ? "L"
                       : type->scalar == Scalar::u32                     ? "U"
                                                                         : "";
  Expr* made = literal(keep(fmt::format("{}{}", magnitude, suffix)));
  if (is_negative) made = unary("-", made);
  return made->type->is_same_number(*type) ? made : cast(number_type(type->scalar), made);
}

Expr* Maker::mention(Variable* variable) {
  Expr* made = node(ExprKind::variable, variable->type);
  made->variable = variable;
  made->constant = variable->constant;
  made->is_literal = variable->is_literal;
  return made;
}

Expr* Maker::conversion(Expr* operand, const CType* to) {
  Expr* made = node(ExprKind::convert, to, {operand});
  made->is_implicit = true;
  if (operand->constant && to->is_integer() && !to->is_vector())
    made->constant = to->is_bool ? *operand->constant != 0 : wrapped(*operand->constant, to->scalar);
  return made;
}

Expr* Maker::value(Expr* operand) {
  if (!operand->type->is(TypeKind::array)) return operand;
  if (Variable* variable = operand->root()) variable->is_exposed = true;
  return conversion(operand, pointer_to(operand->type->inner));
}

Expr* Maker::converted(Expr* operand, const CType* to) {
  operand = value(operand);
  const CType& from = *operand->type;
  const bool is_same = from.kind == to->kind && (to->is_pointer() ? from.inner == to->inner : from.is_same_number(*to));
  return is_same ? operand : conversion(operand, to);
}

Expr* Maker::cast(const CType* to, Expr* operand) {
  Expr* made = conversion(value(operand), to);
  made->is_implicit = false;
  return made;
}

Expr* Maker::vector(const CType* type, std::vector<Expr*> parts) {
  for (Expr*& part : parts) {
    const bool is_lane = is_known_number(*type) && is_known_number(*part->type) && !part->type->is_vector();
    part = is_lane ? converted(part, number_type(type->scalar)) : value(part);
  }
  return node(ExprKind::vector, type, parts);
}

Expr* Maker::compound(const CType* type, Expr* list) {
  if (list->is(ExprKind::list)) type_list(*list, type);
  return node(ExprKind::compound, type, {list});
}

Expr* Maker::statements(Stmt* body) {
  Expr** last = value_of_block(*body) ? body->children.back()->expressions.data() : nullptr;
  if (last) *last = value(*last);
  Expr* made = node(ExprKind::statements, last ? (*last)->type : void_type());
  made->body = body;
  // They count for much, so that few can lie within each other.
  constexpr std::uint16_t weight = 50;
  each_expression(*body,
                  [&](const Expr& inner) { made->depth = std::max<std::uint16_t>(made->depth, inner.depth + weight); });
  if (made->depth > deepest_expression) throw Unread{"code that nests this deep"};
  return made;
}

Expr* Maker::promoted(Expr* operand) {
  return is_known_number(*operand->type) ? converted(operand, common_type(*operand->type, *operand->type)) : operand;
}

Expr* Maker::balanced(Expr* operand, const CType* common) {
  return converted(common->is_real() && !common->is_vector() ? promoted(value(operand)) : operand, common);
}

Expr* Maker::as_offset(Expr* index) {
  if (!index->type->is_integer() || index->type->scalar >= Scalar::i64) return index;
  return converted(index, number_type(index->type->is_signed() ? Scalar::i64 : Scalar::u64));
}

Expr* Maker::unary(std::string_view mark, Expr* operand) {
  if (mark == "&") {
    if (Variable* variable = operand->root()) variable->is_exposed = true;
    return node(ExprKind::address, pointer_to(operand->type), {operand}, mark);
  }
  operand = value(operand);
  if (mark == "*") {
    if (!operand->type->is_pointer()) throw Unread{"a pointer of a type that is not known"};
    return node(ExprKind::dereference, operand->type->inner, {operand}, mark);
  }
  if (mark != "!") operand = promoted(operand);
  const CType* type = mark == "!" ? truth_type(*operand->type) : common_type(*operand->type, *operand->type);
  Expr* made = node(ExprKind::unary, type, {operand}, mark);
  if (!operand->constant || *operand->constant == INT64_MIN) return made;
  const std::int64_t a = *operand->constant;
  made->constant = wrapped(mark == "!" ? a == 0 : mark == "-" ? -a : mark == "~" ? ~a : a, type->scalar);
  return made;
}

Expr* Maker::pointer_arithmetic(std::string_view mark, Expr* left, Expr* right) {
  const bool is_left = left->type->is_pointer();
  const bool are_both = is_left && right->type->is_pointer();
  if (mark != "+" && mark != "-") return node(ExprKind::binary, number_type(Scalar::i32), {left, right}, mark);
  if (are_both) return node(ExprKind::binary, number_type(Scalar::i64), {left, right}, mark);
  const CType* type = (is_left ? left : right)->type;
  return node(ExprKind::binary, type->qualifiers == Qualifiers{} ? type : pointer_to(type->inner),
              {as_offset(left), as_offset(right)}, mark);
}

/// As clang does it: with the first operand that is a product, unless that is a constant.
void Maker::note_fusion(Expr& sum, const CType& computed_in) const {
  if (!may_fuse || !computed_in.is_real() || (sum.text != "+" && sum.text != "-")) return;
  const auto is_product = [](const Expr& operand) {
    return bare(operand).is(ExprKind::binary) && bare(operand).text == "*" && !operand.is_literal;
  };
  sum.fused = is_product(sum[0]) ? Expr::Fused::left : is_product(sum[1]) ? Expr::Fused::right : Expr::Fused::none;
}

Expr* Maker::binary(std::string_view mark, Expr* left, Expr* right) {
  left = value(left);
  right = value(right);
  if (left->type->is_pointer() || right->type->is_pointer()) return pointer_arithmetic(mark, left, right);
  const CType* common = common_type(*left->type, *right->type);
  const bool is_logical = mark == "&&" || mark == "||";
  if (is_shift(mark)) {
    left = promoted(left);
    common = common_type(*left->type, *left->type);
    if (!left->type->is_vector()) right = promoted(right);
  } else if (is_known_number(*common) && (!is_logical || common->is_vector())) {
    left = balanced(left, common);
    right = balanced(right, common);
  }
  Expr* made =
      node(ExprKind::binary, is_logical || is_comparison(mark) ? truth_type(*common) : common, {left, right}, mark);
  if (common->is_integer() && !common->is_vector()) made->constant = folded(mark, *left, *right);
  note_fusion(*made, *common);
  return made;
}

Expr* Maker::assign(Expr* target, Expr* source) {
  note_write(*target);
  return node(ExprKind::assign, target->type, {target, converted(source, target->type)}, "=");
}

Expr* Maker::update(std::string_view mark, Expr* target, Expr* source) {
  note_write(*target);
  const CType& own = *target->type;
  const CType* computed_in =
      own.is_pointer() ? &own : common_type(own, source && !is_shift(mark) ? *source->type : own);
  if (source) {
    source = own.is_pointer()                                   ? as_offset(source)
             : is_known_number(*computed_in) && !is_shift(mark) ? balanced(source, computed_in)
                                                                : value(source);
  }
  Expr* made =
      source ? node(ExprKind::update, &own, {target, source}, mark) : node(ExprKind::update, &own, {target}, mark);
  made->computed_in = computed_in;
  note_fusion(*made, *computed_in);
  return made;
}

Expr* Maker::choice(Expr* test, Expr* yes, Expr* no) {
  yes = value(yes);
  no = value(no);
  const CType* type = common_type(*yes->type, *no->type);
  if (!yes->type->is(TypeKind::number) || !no->type->is(TypeKind::number)) {
    // One arm may be a null pointer, which looks like a number or points to nothing.
    const bool first_tells =
        !yes->type->is(TypeKind::number) && !(yes->type->is_pointer() && yes->type->inner->is(TypeKind::nothing));
    type = first_tells || no->type->is(TypeKind::number) ? yes->type : no->type;
  } else if (!type->is_vector() &&
             (test->type->is_vector() || (test->type->is(TypeKind::number) && !is_known_number(*test->type)))) {
    type = number_type(Scalar::untyped);
  } else if (is_known_number(*type)) {
    yes = balanced(yes, type);
    no = balanced(no, type);
  }
  Expr* made = node(ExprKind::choice, type, {value(test), yes, no});
  if (test->constant && yes->constant && no->constant)
    made->constant = *test->constant != 0 ? yes->constant : no->constant;
  return made;
}

Expr* Maker::subscript(Expr* whole, Expr* index) {
  if (whole->type->is(TypeKind::number) && index->type->is(TypeKind::number)) {
    // A number that is not known could be a pointer.
    if (!whole->type->is_vector()) throw Unread{"a subscript of a type that is not known"};
    return node(ExprKind::lanes, qualified(number_type(whole->type->scalar), whole->type->qualifiers), {whole, index});
  }
  if (whole->type->is(TypeKind::array)) whole = conversion(whole, pointer_to(whole->type->inner));
  if (!whole->type->is_pointer()) throw Unread{"a subscript that stands before its array"};
  return node(ExprKind::subscript, whole->type->inner, {whole, as_offset(index)});
}

Expr* Maker::member(Expr* whole, std::string_view name) {
  const CType& outer = *whole->type;
  if (outer.is(TypeKind::number)) {
    const CType* type = number_type(outer.scalar, lanes_named(name, outer.width));
    return node(ExprKind::lanes, qualified(type, outer.qualifiers), {whole}, name);
  }
  if (!outer.record || !outer.record->positions.contains(name)) throw Unread{fmt::format("the member '{}'", name)};
  const CType* type = outer.record->members[outer.record->positions.at(name)].type;
  return node(ExprKind::member, qualified(type, outer.qualifiers), {whole}, name);
}

Stmt* Maker::return_if(Expr* test) {
  return statement({.kind = Stmt::Kind::branch, .expressions = {test}, .children = {statement({Stmt::Kind::result})}});
}

}  // namespace wavecl::detail
