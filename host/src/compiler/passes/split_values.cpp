#include <fmt/core.h>

#include <algorithm>

#include "compiler/passes/rewriting.hpp"

namespace wavecl::detail {
namespace {

/// The plain numbers in a value of this type; zero if it is not to be taken apart.
std::size_t numbers_in(const CType& type) {
  constexpr std::size_t most = 24;
  if (type.is(CType::Kind::number))
    return type.width > 8 || type.is_bool || type.scalar == Scalar::untyped || type.scalar == Scalar::f16 ? 0
                                                                                                          : type.width;
  if (!type.is(CType::Kind::record) || type.record->overlaps) return 0;
  std::size_t count = 0;
  for (const Record::Member& member : type.record->members) {
    if (numbers_in(*member.type) == 0) return 0;
    count += numbers_in(*member.type);
  }
  return count <= most ? count : 0;
}

bool has_numbers(const CType& type) { return !is_scalar(type) && numbers_in(type) != 0; }

class ValueSplitter {
 public:
  using Numbers = std::vector<Expr*>;

  ValueSplitter(Rewriting& work, Stmt& code)
      : make_(work.make), out_(work.make, work.names), kept_whole_(exposed_in(code)) {
    each_expression(code, [&](const Expr& e) {
      if (e.is(Expr::Kind::lanes) && lanes_of(e).empty()) kept_whole_.insert(e.root());
    });
  }

  Stmt* block(const Stmt& s) {
    return out_.block([&] {
      for (Stmt* child : s.children) statement(*child);
    });
  }

 private:
  /// Whether it is memory, or a variable that stays whole, or a part of either.
  bool is_whole_place(const Expr& e) const {
    const Expr& root = whole_of(e);
    return root.is(Expr::Kind::subscript) || (root.is(Expr::Kind::variable) && !split_.contains(root.variable));
  }

  void add_parts(Expr* whole, Numbers& found) {
    const CType& type = *whole->type;
    if (is_scalar(type)) return found.push_back(whole);
    for (std::size_t i = 0; i < (type.record ? type.record->members.size() : type.width); ++i) {
      const std::string_view name =
          type.record ? type.record->members[i].name
                      : make_.keep(type.width <= 4 ? std::string(1, "xyzw"[i]) : fmt::format("s{}", i));
      add_parts(make_.member(copy_of(make_, *whole), name), found);
    }
  }
  Numbers parts_of(Expr* whole) {
    Numbers found;
    add_parts(whole, found);
    return found;
  }

  /// It is no operand of a sum, and must not become one.
  Expr* unfused(Expr* number) { return product_in(*number) ? out_.hold(number) : number; }
  Expr* reusable(Expr* number) { return number->operands.empty() || number->is_literal ? number : out_.hold(number); }

  /// The numbers of an operand, of which a scalar gives all the same.
  Numbers spread(const Expr& e, std::size_t count) {
    if (!is_scalar(*e.type)) return numbers(e);
    Expr* same = reusable(out_.as(*e.type, whole(e)));
    Numbers all;
    while (all.size() < count) all.push_back(copy_of(make_, *same));
    return all;
  }

  Numbers selected(const Expr& e) {
    const Numbers all = numbers(e[0]);
    Numbers found;
    if (e.is(Expr::Kind::lanes)) {
      for (const std::size_t lane : lanes_of(e)) found.push_back(copy_of(make_, *unfused(all[lane])));
      return found;
    }
    const std::vector<Record::Member>& members = e[0].type->record->members;
    auto first = all.begin();
    for (std::size_t i = 0; members[i].name != e.text; ++i)
      first += static_cast<std::ptrdiff_t>(numbers_in(*members[i].type));
    return {first, first + static_cast<std::ptrdiff_t>(numbers_in(*e.type))};
  }

  Expr* lane_result(const Expr& e, Numbers operands) {
    const CType& type = *number_type(e.type->scalar);
    if (e.is(Expr::Kind::call)) return make_.call(make_.keep(name_for_width(e, 1)), operands);
    if (e.is(Expr::Kind::choice)) {
      Expr* test = e[0].type->is_vector() ? make_.binary("<", operands[0], out_.number(0)) : operands[0];
      return out_.as(type, make_.choice(test, operands[1], operands[2]));
    }
    const bool gives_truth = e.text == "!" || e.text == "&&" || e.text == "||" || is_comparison(e.text);
    // The lanes of a vector wrap around, where a scalar must not overflow.
    const bool wraps = type.is_integer() && (e.text == "+" || e.text == "-" || e.text == "*") &&
                       (type.is_signed() || type.scalar < Scalar::i32);
    for (Expr*& operand : operands)
      operand =
          wraps ? out_.as(*number_type(type.scalar == Scalar::i64 ? Scalar::u64 : Scalar::u32), operand) : operand;
    Expr* made = with_operands(make_, e, operands);
    return out_.as(type, gives_truth ? make_.unary("-", made) : made);
  }

  static bool goes_by_lane(const Expr& e) {
    const auto fits = [&](const Expr* operand) {
      return is_scalar(*operand->type) || operand->type->width == e.type->width;
    };
    if (!e.type->is_vector() || !std::ranges::all_of(e.operands, fits)) return false;
    if (e.is(Expr::Kind::call))
      return is_lanewise(e.text) &&
             std::ranges::any_of(e.operands, [](const Expr* operand) { return operand->type->is_vector(); });
    // A scalar is widened before it is shifted, and so takes more bits of the count.
    if (e.text == "<<" || e.text == ">>") return e.type->scalar >= Scalar::i32;
    return e.is(Expr::Kind::unary) || e.is(Expr::Kind::binary) || e.is(Expr::Kind::choice);
  }

  Numbers numbers(const Expr& e) {
    const std::size_t count = numbers_in(*e.type);
    Numbers found;
    if (e.is(Expr::Kind::variable) && split_.contains(e.variable)) {
      for (Variable* part : split_.at(e.variable)) found.push_back(make_.mention(part));
    } else if (is_whole_place(e)) {
      found = parts_of(rebuilt(e));
    } else if (is_part(e) && has_numbers(*e[0].type) && (e.is(Expr::Kind::member) || !lanes_of(e).empty())) {
      found = selected(e);
    } else if ((e.is(Expr::Kind::vector) || e.is(Expr::Kind::convert)) && e.type->is_vector()) {
      for (const Expr* operand : e.operands) {
        const bool is_single = e.operands.size() != 1 && is_scalar(*operand->type);
        for (Expr* number : is_single ? Numbers{whole(*operand)} : spread(*operand, count))
          found.push_back(unfused(out_.as(*number_type(e.type->scalar), number)));
      }
    } else if (goes_by_lane(e)) {
      std::vector<Numbers> operands;
      operands.reserve(e.operands.size());
      for (const Expr* operand : e.operands) operands.push_back(spread(*operand, count));
      for (std::size_t lane = 0; lane < count; ++lane) {
        Numbers own;
        for (const Numbers& operand : operands) own.push_back(operand[lane]);
        found.push_back(lane_result(e, own));
      }
    } else {
      found = parts_of(out_.hold(rebuilt(e)));
    }
    // The compiler must not work out what it could not before.
    for (Expr*& number : found)
      number = number->is_literal && !e.is_literal && number->type->is_real() ? out_.hold(number) : number;
    return found;
  }

  Expr* rebuilt(const Expr& e) {
    Numbers operands;
    for (const Expr* operand : e.operands) operands.push_back(whole(*operand));
    return with_operands(make_, e, operands);
  }

  Expr* whole(const Expr& e) {
    if (is_whole_place(e) || e.is_literal) return rebuilt(e);
    if (is_part(e) && is_scalar(*e.type) && has_numbers(*e[0].type) &&
        (e.is(Expr::Kind::member) || !lanes_of(e).empty()))
      return numbers(e)[0];
    if (!has_numbers(*e.type)) return rebuilt(e);
    const Numbers parts = numbers(e);
    if (e.type->is_vector()) return make_.vector(out_.plain(*e.type), parts);
    Expr* made = make_.mention(out_.declare("t", *e.type));
    set(parts_of(made), parts);
    return made;
  }

  void set(const Numbers& targets, const Numbers& sources) {
    for (std::size_t i = 0; i < targets.size(); ++i) out_.assign(targets[i], sources[i]);
  }

  void declare(Stmt& s) {
    Variable& variable = *s.variables[0];
    if (!has_numbers(*variable.type) || kept_whole_.contains(&variable)) {
      if (variable.initial) variable.initial = whole(*variable.initial);
      return out_.add(&s);
    }
    const Numbers starts = variable.initial ? numbers(*variable.initial) : Numbers{};
    std::vector<Variable*> parts;
    for (const Expr* part : parts_of(make_.mention(&variable)))
      parts.push_back(out_.declare(fmt::format("{}_{}", variable.name, part->text), *part->type,
                                   starts.empty() ? nullptr : starts[parts.size()]));
    split_[&variable] = parts;
  }

  void assign(const Expr& target, const Expr& source) {
    if (!has_numbers(*target.type) || (target.type->is_vector() && is_whole_place(target))) {
      Expr* value = whole(source);
      return out_.assign(whole(target), value);
    }
    Numbers sources = numbers(source);
    if (!target.root() || mentioned_in(source).contains(target.root())) {
      for (Expr*& each : sources) each = out_.hold(each);
    }
    set(numbers(target), sources);
  }

  void loop(const Stmt& s) {
    Expr* test = nullptr;
    Stmt* body = out_.block([&] { test = whole(*s.test()); });
    if (body->children.empty()) {
      out_.loop(test, block(s.body()))->directives = s.directives;
      return;
    }
    const std::string_view after = out_.name("after_loop");
    Stmt* outer = out_.open(body);
    out_.branch(make_.unary("!", test), out_.block([&] { out_.jump(after); }));
    out_.add_all(*block(s.body()));
    out_.open(outer);
    out_.add(out_.block([&] {
      out_.loop(nullptr, body);
      out_.label(after);
    }));
  }

  void statement(Stmt& s) {
    if (const Expr* assignment = assignment_in(s)) return assign((*assignment)[0], (*assignment)[1]);
    switch (s.kind) {
      case Stmt::Kind::declaration: return declare(s);
      case Stmt::Kind::expression: return out_.add(make_.evaluate(rebuilt(*s.expressions[0])));
      case Stmt::Kind::block: return out_.add(block(s));
      case Stmt::Kind::loop: return loop(s);
      case Stmt::Kind::branch: {
        Expr* test = whole(*s.test());
        Stmt* yes = block(*s.children[0]);
        return out_.branch(test, yes, s.children.size() == 2 ? block(*s.children[1]) : nullptr);
      }
      default: return out_.add(&s);
    }
  }

  Maker& make_;
  Writer out_;
  Variables kept_whole_;
  std::map<const Variable*, std::vector<Variable*>> split_;
};

}  // namespace

std::string SplitValues::refusal(const Study&) { return {}; }

void SplitValues::apply(Rewriting& work) const {
  Stmt*& code = work_of(work.kernel);
  code = ValueSplitter(work, *code).block(*code);
}

}  // namespace wavecl::detail
