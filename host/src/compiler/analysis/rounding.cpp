// The kernel is run once on estimates in place of values, through both arms of every branch and into every call. A
// loop is repeated until nothing new is learnt. Each variable and each buffer is a cell that stands for all that has
// been stored in it so far.

#include "compiler/analysis/rounding.hpp"

#include <algorithm>
#include <functional>

#include "compiler/analysis/effort.hpp"
#include "compiler/analysis/loop_changes.hpp"
#include "compiler/analysis/rounding_rules.hpp"
#include "compiler/ir/maker.hpp"

namespace wavecl::detail {
namespace {

using Fold = Estimate::Fold;

class RoundingSearch {
 public:
  RoundingSearch(const Tree& tree, bool with_constants) : tree_(tree), with_constants_(with_constants) {}

  Rounding run(const Function& kernel) {
    rules_.line = tree_.line_of(kernel.source->name);
    const std::vector<const Function*> functions = tree_.reachable(kernel);
    for (const Function* function : functions) {
      if (function->body) loops_.survey(*function->body);
      parameters_.insert(function->parameters.begin(), function->parameters.end());
    }
    for (const Variable* parameter : kernel.parameters) {
      arguments_.insert(parameter);
      if (parameter->type->is_pointer() || parameter->type->record)
        cells_[parameter->number].cells = {elsewhere() + 1 + parameter->number};
    }
    try {
      run_body(kernel);
    } catch (const Effort::Spent&) {
      const std::uint32_t line = std::ranges::any_of(functions, has_reals) ? rules_.line : 0;
      return {line, line, line, line, line, line, line, line};
    }
    return std::move(rules_.found);
  }

 private:
  /// The cells that an expression may be, or be a part of.
  using Place = std::set<std::size_t>;

  static bool has_reals(const Function* function) {
    bool found = false;
    const auto look = [&](const Expr& e) {
      found = found || (e.type->is(CType::Kind::number) && !e.type->is_integer());
    };
    if (function->body) each_expression(*function->body, look);
    return found;
  }

  /// The cell for memory of unknown origin. Variables come before it, and the parameters' buffers after.
  std::size_t elsewhere() const { return tree_.variables.size(); }
  void pass_junction() {
    ++rules_.stretch;
    recent_.clear();
  }

  // Cells.

  /// An integer that no compiler can foresee may still be told from a comparison with a constant.
  Estimate unforeseen(Estimate value, const CType& type) const {
    if (is_exact(type) && with_constants_) value.fold = Fold::any;
    return value;
  }

  void store(const Place& place, Estimate value) {
    if (value.product != 0) value.product = Estimate::afar;
    value.literal = value.plain = false;
    for (const std::size_t cell : place) {
      recent_.erase(cell);
      const auto [known, fresh] = cells_.try_emplace(cell, value);
      Estimate joined = known->second;
      joined.join(value);
      if (fresh || joined != known->second) ++lessons_;
      known->second = std::move(joined);
    }
  }

  Estimate load(const Place& place) const {
    Estimate value{.varies = UINT64_MAX};
    for (const std::size_t cell : place) {
      const auto known = cells_.find(cell);
      value.join(known != cells_.end() ? known->second : Estimate{});
      if (cell < elsewhere() && (tree_.variables[cell].lasts || tree_.variables[cell].from_list)) {
        value.join(listed_);
        value.cells.insert(cell);
      }
    }
    return value;
  }

  Estimate read_variable(const Expr& e) {
    const Variable& variable = *e.variable;
    const auto recent = recent_.find(variable.number);
    const auto settled = settled_.find(variable.number);
    Estimate value = recent != recent_.end()     ? recent->second
                     : settled != settled_.end() ? settled->second
                                                 : load({variable.number});
    value.literal = value.literal || (variable.lasts && variable.type->is(CType::Kind::number) && !variable.is_state());
    value.varies |= loops_.varying(variable);
    if (e.type->is_integer() && arguments_.contains(&variable)) value.mentions.insert(&e);
    return value;
  }

  void write_variable(const Variable& variable, const Estimate& value) {
    store({variable.number}, value);
    recent_[variable.number] = value;
    if (variable.writes == 1 && !variable.is_exposed && !parameters_.contains(&variable) && value.literal &&
        !variable.from_list)
      settled_[variable.number] = value;
  }

  Estimate read_object(const Estimate& pointer, Place& place, const CType& type) const {
    place = pointer.cells.empty() ? Place{elsewhere()} : pointer.cells;
    Estimate value = load(place);
    value.varies = pointer.varies;
    return unforeseen(std::move(value), type);
  }

  /// A value goes where it is not followed.
  void hand_over(Estimate value) {
    const Estimate before = listed_;
    note_converted(value);
    listed_.join(value);
    if (listed_.product != 0) listed_.product = Estimate::afar;
    lessons_ += listed_ != before ? 1 : 0;
  }

  // Arithmetic.

  void note_converted(Estimate& value) {
    rules_.found.converted.merge(value.mentions);
    value.mentions.clear();
  }

  Estimate convert(Estimate value, const CType& from, const CType& to) {
    if (!is_exact(to)) note_converted(value);
    if (is_exact(from) || !is_exact(to)) return value;
    value.plain = false;
    if (value.fold == Fold::zero) value.fold = Fold::any;
    return value.literal ? value : unforeseen(std::move(value), to);
  }

  static Estimate integer_result(const Estimate& a, const Estimate& b) {
    Estimate value = a.with(b);
    value.fold = value.literal || a.is_unsteady() || b.is_unsteady() ? Fold::any : Fold::none;
    return value;
  }

  /// Comparisons with numbers may leave an integer just one value: by an equality, by two bounds, or by one and the end
  /// of a narrow type.
  void note_compared(const Place& place, std::string_view mark, std::optional<std::int64_t> number) {
    if (!number) return;
    const auto is_near = [&](std::int64_t other) {
      return static_cast<std::uint64_t>(other) - static_cast<std::uint64_t>(*number) + 2 <= 4;
    };
    constexpr std::array<std::int64_t, 6> ends{INT8_MIN, INT8_MAX, UINT8_MAX, INT16_MIN, INT16_MAX, UINT16_MAX};
    const bool is_equality = mark == "==" || mark == "!=";
    for (const std::size_t cell : place) {
      std::set<std::int64_t>& bounds = bounds_[cell];
      bounds.insert(*number);
      if (is_equality || std::ranges::any_of(ends, is_near) || std::ranges::count_if(bounds, is_near) > 1)
        store({cell}, {*number == 0 || (*number == 1 && !is_equality) ? Fold::zero : Fold::any});
    }
  }

  /// Of a `binary` or an `update`, in the type that it computes in. `places` get those of its operands.
  Estimate operate(const Expr& e, std::array<Place, 2>& places) {
    if (e.fused != Expr::Fused::none) {
      const Expr& product = fused_product(e);
      const std::size_t other = e.fused == Expr::Fused::left ? 1 : 0;
      Estimate addend = other == 0 ? evaluate(e[0], places[0]) : Estimate{};
      const Estimate left = evaluate(product[0]);
      const Estimate right = evaluate(product[1]);
      if (other == 1) addend = evaluate(e[1]);
      note_converted(addend);
      return rules_.multiply_add(left, right, addend);
    }
    const bool may_skip = e.text == "&&" || e.text == "||";
    Estimate a = evaluate(e[0], places[0]);
    if (may_skip) pass_junction();
    Estimate b = e.operands.size() == 2 ? evaluate(e[1], places[1]) : Estimate{Fold::any, true};
    if (may_skip) pass_junction();
    if (std::ranges::all_of(e.operands, [](const Expr* operand) { return is_exact(*operand->type); })) {
      // Where two are equal, the compiler may take either for the other.
      if ((e.text == "==" || e.text == "!=") && (a.is_unsteady() || b.is_unsteady())) {
        for (const Place& place : places) store(place, {Fold::any});
      }
      if (e.is(Expr::Kind::binary) && is_comparison(e.text)) {
        for (std::size_t side = 0; side < 2; ++side) note_compared(places.at(side), e.text, e[1 - side].constant);
      }
      return integer_result(a, b);
    }
    note_converted(a);
    note_converted(b);
    const char mark = e.text.front();
    if (mark == '*') return rules_.multiply(a, b);
    if (mark == '/') return rules_.divide(a, b);
    if (mark == '+' || mark == '-') return rules_.add(a, b);
    return convert(rules_.compare(a, b), *number_type(Scalar::f32), *e.type);
  }

  // Calls.

  Estimate call_builtin(const Expr& e, std::span<const Estimate> arguments) {
    if (e.text == "__builtin_constant_p") throw Effort::Spent{};
    const Numerics numerics = e.builtin->numerics;
    // Coordinates and offsets only say where to look.
    const bool looks_up = e.builtin->gives == Gives::loaded || e.builtin->gives == Gives::pixel;
    std::vector<Estimate> operands;
    Place pointees;
    std::uint64_t varies = 0;
    bool has_real = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const CType& type = *e[i].type;
      varies |= arguments[i].varies;
      Place place;
      if (type.is_pointer() ? numerics == Numerics::passes : !looks_up)
        has_real = has_real || !is_exact(type.is_pointer() ? *type.inner : type);
      if (!type.is_pointer() && !looks_up) operands.push_back(arguments[i]);
      if (!type.is_pointer()) continue;
      Estimate held = read_object(arguments[i], place, *type.inner);
      if (numerics == Numerics::passes) operands.push_back(std::move(held));
      pointees.merge(place);
    }
    has_real = has_real || operands.empty();
    Estimate value = operands.empty() ? Estimate{} : operands[0];
    for (const Estimate& operand : operands) value = value.with(operand);
    value.varies = varies;
    value.literal = value.literal && pointees.empty() && !e.text.starts_with("get_");
    const Fold integer_fold =
        value.literal || std::ranges::any_of(operands, &Estimate::is_unsteady) ? Fold::any : Fold::none;
    const CType& integer = *number_type(Scalar::i32);
    if (numerics == Numerics::integer) {
      value.product = 0;
      value.fold = integer_fold;
      if (!value.literal) value = unforeseen(std::move(value), integer);
    } else if (has_real || numerics >= Numerics::multiply_add) {
      // A function of reals may have been given integers.
      note_converted(value);
      if (has_real || (!e.text.starts_with("__builtin") && e.builtin->effect != Effect::collective))
        rules_.call(e.text, numerics, operands, value);
      value = convert(std::move(value), *number_type(Scalar::f32), *e.type);
    } else {
      if (!value.literal) value.fold = integer_fold;
      if (!e.type->is(CType::Kind::nothing)) value = convert(std::move(value), integer, *e.type);
    }
    if (!looks_up) store(pointees, value);
    return value;
  }

  Estimate call(const Expr& e) {
    std::vector<Estimate> arguments;
    arguments.reserve(e.operands.size());
    for (const Expr* operand : e.operands) {
      const bool is_mixed =
          operand->is(Expr::Kind::vector) && e.builtin && e.builtin->numerics == Numerics::approximate;
      arguments.push_back(is_mixed ? lanes_together(*operand, true) : evaluate(*operand));
    }
    rules_.line = tree_.line_of(e.token);
    std::optional<Estimate> result;
    if (e.builtin) result = call_builtin(e, arguments);
    for (const Function* callee : tree_.callees(e)) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Variable& parameter = *callee->parameters[i];
        write_variable(parameter, convert(arguments[i], *e[i].type, *parameter.type));
        recent_[parameter.number].literal = recent_[parameter.number].plain = false;
      }
      add_to(result, run_body(*callee));
    }
    return result.value_or(Estimate{});
  }

  static void add_to(std::optional<Estimate>& all, const Estimate& one) {
    if (all) {
      all->join(one);
    } else {
      all = one;
    }
  }

  // Expressions.

  Estimate assign(const Expr& e) {
    std::array<Place, 2> places;
    if (e.is(Expr::Kind::assign)) evaluate(e[0], places[0]);
    Estimate value = e.is(Expr::Kind::assign) ? convert(evaluate(e[1]), *e[1].type, *e.type)
                                              : convert(operate(e, places), *e.computed_in, *e.type);
    if (e[0].is(Expr::Kind::variable)) {
      write_variable(*e[0].variable, value);
    } else {
      store(places[0], value);
    }
    // `a++` gives the old value.
    if (e.operands.size() == 1) value.join(load(places[0]));
    return value;
  }

  Estimate either(const Expr& e) {
    evaluate(e[0]);
    pass_junction();
    Estimate value = evaluate(e[1]);
    pass_junction();
    value.join(evaluate(e[2]));
    pass_junction();
    if (!is_exact(*e.type)) note_converted(value);
    return value;
  }

  /// A vector that a function takes whole has the same literals in every build, so only its other lanes count.
  Estimate lanes_together(const Expr& e, bool is_taken_whole = false) {
    Estimate value = evaluate(e[0]);
    bool is_unsteady = value.is_unsteady();
    for (const Expr* operand : e.operands.subspan(1)) {
      const Estimate next = evaluate(*operand);
      const bool literal = value.literal && next.literal;
      is_unsteady = is_unsteady || next.is_unsteady();
      value.join(next);
      value.literal = literal;
    }
    if (is_taken_whole && !is_unsteady && !value.literal) value.fold = Fold::none;
    if (!is_exact(*e.type)) note_converted(value);
    return value;
  }

  Estimate evaluate_kind(const Expr& e, Place& place) {
    switch (e.kind) {
      case Expr::Kind::literal:
      case Expr::Kind::name:
      case Expr::Kind::verbatim: return literal_estimate(e);
      case Expr::Kind::variable: place = {e.variable->number}; return read_variable(e);
      case Expr::Kind::call: return call(e);
      case Expr::Kind::convert:
      case Expr::Kind::address: {
        Place own;
        const Estimate operand = evaluate(e[0], own);
        if (e.is(Expr::Kind::address) || e[0].type->is(CType::Kind::array))
          return {.varies = operand.varies, .cells = own};
        if (e.is_implicit) place = std::move(own);
        return convert(operand, *e[0].type, *e.type);
      }
      case Expr::Kind::vector: return lanes_together(e);
      case Expr::Kind::list:
      case Expr::Kind::designated:
      case Expr::Kind::compound:
        for (const Expr* operand : e.operands) hand_over(evaluate(*operand));
        return listed_;
      case Expr::Kind::dereference: return read_object(evaluate(e[0]), place, *e.type);
      case Expr::Kind::subscript: {
        const Estimate pointer = evaluate(e[0]);
        return read_object(pointer.with(evaluate(e[1])), place, *e.type);
      }
      case Expr::Kind::member:
      case Expr::Kind::lanes: {
        Estimate value = evaluate(e[0], place);
        if (e.operands.size() == 2) evaluate(e[1]);
        if (e.operands.size() == 2) pass_junction();
        value.plain = false;
        return e.is(Expr::Kind::member) ? unforeseen(std::move(value), *e.type) : value;
      }
      case Expr::Kind::unary: {
        Estimate value = evaluate(e[0]);
        if (e.text == "-" || e.text == "+") return value;
        if (value.fold == Fold::zero) value.fold = Fold::any;
        value.plain = false;
        return convert(value, *e[0].type, *e.type);
      }
      case Expr::Kind::binary: {
        std::array<Place, 2> places;
        return operate(e, places);
      }
      case Expr::Kind::assign:
      case Expr::Kind::update: return assign(e);
      case Expr::Kind::choice: return either(e);
      case Expr::Kind::sequence:
        for (const Expr* operand : e.operands.first(e.operands.size() - 1)) evaluate(*operand);
        return evaluate(*e.operands.back());
      case Expr::Kind::statements: run(*e.body); return last_value_;
    }
    return {};
  }

  Estimate evaluate(const Expr& e, Place& place) {
    const Effort::Level level(effort_);
    if (e.is(Expr::Kind::variable) && e.token != no_token) rules_.line = tree_.line_of(e.token);
    Estimate value = evaluate_kind(e, place);
    effort_.spend(value.mentions.size() + value.cells.size());
    return value;
  }
  Estimate evaluate(const Expr& e) {
    Place place;
    return evaluate(e, place);
  }

  // Statements.

  void repeat(std::uint64_t loop, const std::function<void()>& round) {
    const std::uint64_t outer = std::exchange(rules_.open_loops, rules_.open_loops | loop);
    for (std::size_t known = SIZE_MAX; std::exchange(known, lessons_) != lessons_; pass_junction()) round();
    rules_.open_loops = outer;
  }

  void decide(const Expr* test) {
    if (test) evaluate(*test);
    pass_junction();
  }

  void run_loop(const Stmt& s) {
    if (s.start()) run(*s.start());
    pass_junction();
    repeat(loops_.bit_of(s), [&] {
      decide(s.test());
      run(s.body());
      pass_junction();
      decide(s.step());
    });
  }

  void run(const Stmt& s) {
    const Effort::Level level(effort_);
    if (s.is(Stmt::Kind::loop)) return run_loop(s);
    for (const Variable* variable : s.variables) {
      if (!variable->initial) continue;
      const Estimate value = evaluate(*variable->initial);
      if (!variable->from_list) write_variable(*variable, convert(value, *variable->initial->type, *variable->type));
    }
    const bool parts = s.is(Stmt::Kind::branch) || s.is(Stmt::Kind::selection);
    for (std::size_t i = 0; i < std::max(s.expressions.size(), s.children.size()); ++i) {
      Place place;
      if (i < s.expressions.size()) last_value_ = evaluate(*s.expressions[i], place);
      if (s.is(Stmt::Kind::selection)) store(place, {Fold::any});
      if (s.is(Stmt::Kind::result)) add_to(result_, last_value_);
      if (s.is(Stmt::Kind::assembly) && i % 2 == 1) {
        // It may leave anything in its operands.
        hand_over(last_value_);
        place.insert(last_value_.cells.begin(), last_value_.cells.end());
        store(place, {.fold = Fold::any, .product = Estimate::afar});
      }
      if (parts) pass_junction();
      if (i < s.children.size()) run(*s.children[i]);
      if (parts) pass_junction();
    }
    if (s.is(Stmt::Kind::label)) pass_junction();
  }

  Estimate run_body(const Function& function) {
    std::optional<Estimate> outer = std::exchange(result_, std::nullopt);
    if (function.has_goto) {
      repeat(LoopChanges::nameless, [&] { run(*function.body); });
    } else {
      run(*function.body);
    }
    return std::exchange(result_, std::move(outer)).value_or(Estimate{});
  }

  const Tree& tree_;
  const bool with_constants_;
  Effort effort_{2'000'000};
  RoundingRules rules_;
  LoopChanges loops_;
  std::set<const Variable*> arguments_;   ///< The kernel's parameters.
  std::set<const Variable*> parameters_;  ///< Those of all functions.
  std::map<std::size_t, Estimate> cells_;
  std::map<std::size_t, Estimate> recent_;  ///< What variables were given in this stretch, which is then all they hold.
  std::map<std::size_t, Estimate> settled_;               ///< Variables that are given a literal and nothing else.
  std::map<std::size_t, std::set<std::int64_t>> bounds_;  ///< The numbers that each cell has been compared with.
  Estimate listed_{.fold = Fold::any};                    ///< All that is in any initialiser list.
  Estimate last_value_;                                   ///< Of the latest statement.
  std::optional<Estimate> result_;                        ///< Of the function that is being run.
  std::size_t lessons_ = 0;                               ///< How often a cell has come to stand for more.
};

}  // namespace

Rounding find_rounding(const Tree& tree, const Function& kernel, bool with_constants) {
  return RoundingSearch(tree, with_constants).run(kernel);
}

}  // namespace wavecl::detail
