// Each variable and each buffer is a cell that stands for all that is ever stored in it, in any order. The functions
// that the kernel reaches are gone through until no cell learns anything new.

#include "compiler/analysis/open_behaviour.hpp"

#include <algorithm>
#include <map>

#include "compiler/analysis/effort.hpp"
#include "compiler/analysis/provenance.hpp"
#include "compiler/ir/maker.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

class OpenBehaviourSearch {
 public:
  OpenBehaviourSearch(const Tree& tree, const Function& kernel)
      : tree_(tree), kernel_(kernel), line_(tree.line_of(kernel.source->name)) {}

  /// Throws `Effort::Spent`.
  OpenBehaviour run() {
    for (std::size_t p = 0; p < kernel_.parameters.size(); ++p) add_parameter(p);
    const std::vector<const Function*> functions = tree_.reachable(kernel_);
    while (std::exchange(has_learnt_, false)) {
      for (const Function* function : functions) {
        function_ = function;
        first_mentions_.clear();
        for (const Variable* parameter : function->parameters) first_mentions_[parameter] = 0;
        if (function->body) visit(*function->body);
      }
    }
    for (const auto& [number, cell] : cells_) {
      const bool may_change = cell.is_written || number < tree_.variables.size();
      if (cell.retyped_at != 0 && cell.types.size() > 1 && may_change) found_.punning = cell.retyped_at;
    }
    return std::move(found_);
  }

 private:
  using Value = Provenance;
  using Cells = std::set<std::size_t>;
  /// Equal for types that C lets share memory.
  using AliasClass = std::tuple<const Record*, CType::Kind, int, int>;
  struct Cell {
    Value held;
    int growths = 0;
    bool is_written = false;
    std::set<AliasClass> types{};
    std::uint32_t retyped_at = 0;
  };
  /// Ids, sizes and loop counters are taken to be about this large. What overflows only beyond it depends on no data.
  static constexpr double usual_index = 0x1p16;

  void note(std::uint32_t& place) const { place = place != 0 ? place : line_; }

  // The variables' cells come first. Then there is one for all initialiser lists, and those of buffers and results.
  std::size_t lists_cell() const { return tree_.variables.size(); }
  std::size_t buffer_cell(std::size_t parameter) const { return lists_cell() + 1 + parameter; }
  std::size_t result_cell(const Function& function) const {
    return buffer_cell(kernel_.parameters.size()) + static_cast<std::size_t>(&function - tree_.functions.data());
  }

  void add_parameter(std::size_t p) {
    const std::size_t variable = kernel_.parameters[p]->number;
    const CType& type = *tree_.variables[variable].type;
    cells_[variable].held = {
        .most = most_of(type.scalar), .from_data = !Type{type.scalar}.is_integer(), .may_vary = true};
    if (Type{type.scalar}.is_integer()) arguments_.insert(variable);
    if (!type.is(CType::Kind::pointer)) return;
    cells_[variable].held = {.may_vary = true, .cells = {buffer_cell(p)}};
    cells_[buffer_cell(p)].held = {.most = INFINITY, .from_data = true, .may_vary = true, .sources = {p}};
  }

  // Uses.

  void use_as_data(const Value& value) { found_.computing.insert(value.mentions.begin(), value.mentions.end()); }
  void use_to_steer(const Value& value) { found_.steering.insert(value.sources.begin(), value.sources.end()); }
  /// For an operation whose result depends on more than the low bits of its operands.
  void use_whole(Value& operands) {
    if (operands.overflow == Value::Overflow::exposed) note(found_.overflow);
    if (operands.overflow != Value::Overflow::none || operands.from_data) use_as_data(operands);
    operands.overflow = Value::Overflow::none;
  }

  Value convert(Value value, Scalar to) {
    const Type target{to};
    if (target.is_float() && !value.is_real()) {
      use_whole(value);
      use_as_data(value);
      value.mentions.clear();
      if (value.may_vary && value.scalar != Scalar::u8 && value.scalar != Scalar::u16) value.most = INFINITY;
    } else if (target.is_integer()) {
      // Scalar and vector code have one and the same instruction for `int`, unless the compiler does the work itself.
      const bool is_steady = to == Scalar::i32 && !value.foreseeable;
      const double room = most_of(to) + (target.is_signed_integer() ? 0 : 1);
      if (value.is_real() && value.most >= room && !is_steady) note(found_.conversion);
      value.most = std::min(value.most, most_of(to));
      if (scalar_size(to) < 4) value.overflow = Value::Overflow::none;
    } else if (!target.is_float()) {
      return value;
    }
    value.scalar = to;
    return value;
  }

  Value convert(const Expr& from, Value value, const CType& to) {
    if (to.is_bool) return truth(std::move(value));
    if (to.is(CType::Kind::pointer) && from.type->inner && alias_class(*from.type->inner) != alias_class(*to.inner))
      value.is_retyped = true;
    return convert(std::move(value), to.scalar);
  }

  // Cells.

  void store(const Cells& place, const Value& value) {
    for (const std::size_t number : place) {
      Cell& cell = cells_[number];
      Value joined = cell.held;
      joined.join(value);
      // Of two values that the compiler could know, it may come to know which one it is.
      joined.may_vary = joined.may_vary || (cell.is_written && joined.most != std::min(cell.held.most, value.most));
      if (constexpr int most_growths = 4; joined.most > cell.held.most && ++cell.growths > most_growths)
        joined.most = INFINITY;
      has_learnt_ = has_learnt_ || joined != cell.held;
      cell.held = std::move(joined);
      cell.is_written = true;
    }
  }

  Value load(const Cells& place, Scalar scalar) {
    Value value;
    for (const std::size_t number : place) {
      value.join(cells_[number].held);
      if (number >= lists_cell() || !(tree_.variables[number].from_list || tree_.variables[number].lasts)) continue;
      const CType& type = *tree_.variables[number].type;
      if (type.is(CType::Kind::number) && tree_.variables[number].constant) continue;
      value.join(cells_[lists_cell()].held);
      value.join({.most = INFINITY, .may_vary = type.record || type.inner, .foreseeable = true});
    }
    value.scalar = scalar;
    value.most = std::min(value.most, most_of(scalar));
    return value;
  }

  static AliasClass alias_class(const CType& whole) {
    const CType& type = whole.element();
    const int code = static_cast<int>(type.scalar);
    // Only a private vector needs more alignment than the array that it is laid over may have.
    return {type.record, type.kind, Type{type.scalar}.is_integer() ? code & ~1 : code,
            type.space() <= Space::generic ? type.width : 1};
  }

  void note_access(const Value& pointer, const CType& type) {
    const Scalar scalar = type.element().scalar;
    if (type.element().width == 1 && (scalar == Scalar::i8 || scalar == Scalar::u8)) return;
    for (const std::size_t number : pointer.cells) {
      Cell& cell = cells_[number];
      cell.types.insert(alias_class(type));
      if (!pointer.is_retyped) continue;
      note(cell.retyped_at);
      if (number < lists_cell()) cell.types.insert(alias_class(*tree_.variables[number].type));
    }
  }

  // Expressions.

  Value divide(const Expr& divisor, char mark, const Value& a, const Value& b) {
    if (b.foreseeable && b.may_vary) note(found_.divisor);
    if (b.mentions.size() == 1 && b.mentions.contains(&divisor.as_written())) {
      found_.divisors.insert(&divisor.as_written());
    } else {
      use_as_data(b);
    }
    Value value = arithmetic_provenance(mark, a, b);
    use_whole(value);
    return value;
  }

  Value truth(Value value) {
    use_whole(value);
    value.scalar = Scalar::i32;
    value.most = 1;
    // Bounds on one side can decide it.
    value.foreseeable = value.foreseeable || !value.from_data;
    return value;
  }

  /// Of a `binary` or an `update`, whose first operand is given.
  Value operate(const Expr& e, Value a) {
    Value b = e.operands.size() == 2 ? evaluate(e[1]) : Value{.most = 1, .foreseeable = true};
    const std::string_view name = e.text;
    if (e.type->is_pointer()) {
      if (!e[0].type->is_pointer()) std::swap(a, b);
      use_to_steer(b);
      return a;
    }
    const bool is_logical = name == "&&" || name == "||";
    if (is_logical) use_to_steer(a);
    const Scalar type = common_scalar(a.scalar, name == "<<" || name == ">>" ? a.scalar : b.scalar);
    a = convert(std::move(a), type);
    b = convert(std::move(b), type);
    if (is_logical || is_comparison(name)) return truth(arithmetic_provenance('=', a, b));
    if (!a.is_real() && (name == "/" || name == "%")) return divide(e[1], name[0], a, b);
    Value value = arithmetic_provenance(name[0], a, b);
    if (name == ">>") use_whole(value);
    if (value.from_data && contains("&|^", name)) use_as_data(value);
    return value;
  }

  /// `variable` is null unless the place is the whole of one.
  void assign(const Cells& place, const Variable* variable, Value& value) {
    if (!place.empty() && *place.rbegin() >= lists_cell()) {
      use_as_data(value);
      // A compiler may widen the operands instead of their result.
      if (value.scalar == Scalar::i64 || value.scalar == Scalar::u64) use_whole(value);
    }
    Value kept = value;
    if (is_carried(variable)) {
      kept.from_loop = kept.may_vary = true;
      kept.most = std::max(kept.most, value.is_real() ? INFINITY : usual_index);
    }
    store(place, kept);
  }

  Value assign(const Expr& e) {
    Cells place;
    Value before = evaluate(e[0], place);
    Value value = e.is(Expr::Kind::update) ? convert(e[0], operate(e, std::move(before)), *e.type)
                                           : convert(e[1], evaluate(e[1]), *e.type);
    if (&e == doubling_) {
      value.most = usual_index;
      value.overflow = Value::Overflow::none;
    }
    assign(place, e[0].is(Expr::Kind::variable) ? e[0].variable : nullptr, value);
    return value;
  }

  /// The step of a loop such as `for (...; k < n; k *= 2)`, whose counter grows no further than any other; or null.
  static const Expr* doubling_in(const Stmt& loop) {
    const Expr* step = loop.step();
    const Expr* test = loop.test();
    if (!step || !test || !step->is(Expr::Kind::update) || (step->text != "*" && step->text != "<<") ||
        !(*step)[0].is(Expr::Kind::variable) || (*step)[1].constant.value_or(INT64_MAX) > 4 ||
        !test->is(Expr::Kind::binary) || (test->text != "<" && test->text != "<="))
      return nullptr;
    const Expr& tested = (*test)[0].as_written();
    return tested.is(Expr::Kind::variable) && tested.variable == (*step)[0].variable ? step : nullptr;
  }

  /// Whether an assignment here may reach the next round of a loop.
  bool is_carried(const Variable* target) {
    if (function_->has_goto) return true;
    if (!target) return loop_start_ != 0 || function_ != &kernel_;
    return first_mentions_.try_emplace(target, clock_).first->second < loop_start_;
  }

  static Value call_query(const Expr& e) {
    const bool is_size = e.text.ends_with("_size") || e.text == "get_num_groups";
    if (is_size) return {.scalar = Scalar::u64, .most = usual_index, .may_vary = true, .mentions = {&e}};
    return {.scalar = Scalar::u64, .most = usual_index, .from_id = true, .may_vary = true, .foreseeable = true};
  }

  /// A built-in function that takes a pointer or an image.
  Value call_on_memory(const Expr& e, std::span<const Value> arguments) {
    const std::string_view name = e.text;
    Value result{.scalar = Scalar::untyped};
    Value written{.most = INFINITY, .from_loop = true, .may_vary = true};
    Cells place;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      Value operand = arguments[k];
      const CType& type = *e[k].type;
      const bool is_offset = (name.starts_with("vload") && k == 0) || (name.starts_with("vstore") && k == 1);
      if (type.inner) {
        note_access(operand, *type.inner);
        place.insert(operand.cells.begin(), operand.cells.end());
        result = load(operand.cells, contains(name, "_half") ? Scalar::f32 : type.inner->scalar);
        written.join(result);
      } else if (is_offset || contains(name, "async") || (contains(name, "image") && k != 2)) {
        use_to_steer(operand);
      } else {
        use_whole(operand);
        use_as_data(operand);
        if (contains(name, "image")) use_to_steer(operand);
        written.join(operand);
      }
    }
    if (!name.starts_with("vload")) store(place, written);
    if (name.starts_with("vload") || name.starts_with("atom")) return result;
    written.scalar = e.type->scalar != Scalar::untyped ? e.type->scalar : Scalar::f32;
    written.from_data = true;
    written.from_loop = false;
    return written;
  }

  Value call_builtin(const Expr& e, std::span<const Value> arguments) {
    const std::string_view name = e.text;
    if (name.starts_with("get_") && !name.starts_with("get_image")) return call_query(e);
    const auto is_pointer = [](const Expr* operand) { return operand->type->is_pointer(); };
    if (contains(name, "image") || std::ranges::any_of(e.operands, is_pointer)) return call_on_memory(e, arguments);
    if (name.starts_with("convert_") && !contains(name, "_sat") && arguments.size() == 1)
      return convert(arguments[0], e.type->scalar);
    Value value;
    for (const Value& argument : arguments) {
      value.join(argument);
      value.scalar = std::max(value.scalar, argument.scalar);
    }
    value.foreseeable = std::ranges::all_of(arguments, &Value::foreseeable) || (name == "select" && value.foreseeable);
    use_whole(value);
    if (e.type->scalar != Scalar::untyped) value.scalar = e.type->scalar;
    if (value.is_real()) use_as_data(value);
    const bool is_clamp = name == "clamp" && arguments.size() == 3;
    if (is_clamp && !arguments[1].may_vary && !arguments[2].may_vary) {
      value.most = std::max(arguments[1].most, arguments[2].most);
    } else if (value.is_real() || (!is_clamp && name != "min" && name != "max" && name != "abs")) {
      value.most = most_of(value.scalar);
    }
    return value;
  }

  Value call(const Expr& e) {
    std::vector<Value> arguments;
    arguments.reserve(e.operands.size());
    for (const Expr* operand : e.operands) arguments.push_back(evaluate(*operand));
    Value result = e.builtin ? call_builtin(e, arguments) : Value{.scalar = e.type->scalar};
    for (const Function* callee : tree_.callees(e)) {
      for (std::size_t k = 0; k < arguments.size() && callee->body; ++k)
        store({callee->parameters[k]->number}, convert(e[k], arguments[k], *callee->parameters[k]->type));
      result.join(load({result_cell(*callee)}, result.scalar));
    }
    return result;
  }

  Value read_variable(const Expr& e) {
    first_mentions_.try_emplace(e.variable, clock_);
    Value value = load({e.variable->number}, e.type->scalar);
    if (e.constant) value.join({.most = std::abs(static_cast<double>(*e.constant)), .foreseeable = true});
    if (arguments_.contains(e.variable->number)) value.mentions.insert(&e);
    return value;
  }

  Value read_object(const Expr& e, Cells& place) {
    const Value pointer = evaluate(e[0]);
    if (e.operands.size() == 2) use_to_steer(evaluate(e[1]));
    note_access(pointer, *e.type);
    Value value = load(place = pointer.cells, e.type->scalar);
    if (e.type->is(CType::Kind::array)) value.is_retyped = pointer.is_retyped;
    return value;
  }

  /// The value decides something: it is a condition, or the subscript of a vector.
  void inspect(const Expr& e) {
    Value value = evaluate(e);
    use_to_steer(value);
    if (!e.is(Expr::Kind::update) && !e.is(Expr::Kind::sequence)) use_whole(value);
  }

  /// It goes where it is not followed.
  void hand_over(const Value& value) {
    use_as_data(value);
    store({lists_cell()}, value);
  }

  Value evaluate_kind(const Expr& e, Cells& place) {
    switch (e.kind) {
      case Expr::Kind::literal:
      case Expr::Kind::name:
      case Expr::Kind::verbatim: return literal_provenance(e);
      case Expr::Kind::variable: place = {e.variable->number}; return read_variable(e);
      case Expr::Kind::call: return call(e);
      case Expr::Kind::convert:
      case Expr::Kind::address: {
        Cells own;
        Value operand = evaluate(e[0], own);
        if (e.is(Expr::Kind::address)) return {.cells = own};
        if (e[0].type->is(CType::Kind::array)) return {.is_retyped = operand.is_retyped, .cells = own};
        return convert(e[0], std::move(operand), *e.type);
      }
      case Expr::Kind::list:
      case Expr::Kind::designated:
      case Expr::Kind::compound:
        for (const Expr* operand : e.operands) hand_over(evaluate(*operand));
        return load({lists_cell()}, e.type->scalar);
      case Expr::Kind::dereference:
      case Expr::Kind::subscript: return read_object(e, place);
      case Expr::Kind::member:
      case Expr::Kind::lanes: {
        Value value = evaluate(e[0], place);
        if (e.operands.size() == 2) inspect(e[1]);
        if (e.is(Expr::Kind::member)) value.scalar = e.type->scalar;
        value.most = std::min(value.most, most_of(value.scalar));
        return value;
      }
      case Expr::Kind::unary: {
        Value value = evaluate(e[0]);
        if (e.text == "!") use_whole(value);
        value.scalar = e.text == "!" ? Scalar::i32 : common_scalar(value.scalar, value.scalar);
        if (e.text == "~" || (e.text == "-" && value.is_real())) value.most = most_of(value.scalar);
        return value;
      }
      case Expr::Kind::binary: return operate(e, evaluate(e[0]));
      case Expr::Kind::assign:
      case Expr::Kind::update: return assign(e);
      case Expr::Kind::choice:
      case Expr::Kind::vector: {
        const bool is_choice = e.is(Expr::Kind::choice);
        if (is_choice) inspect(e[0]);
        Value value{.scalar = e.type->scalar, .may_vary = is_choice};
        for (const Expr* operand : e.operands.subspan(is_choice ? 1 : 0)) {
          const Value each = evaluate(*operand);
          value.scalar = std::max(value.scalar, each.scalar);
          value.join(convert(each, e.type->scalar));
        }
        return value;
      }
      case Expr::Kind::sequence:
        for (const Expr* operand : e.operands.first(e.operands.size() - 1)) evaluate(*operand);
        return evaluate(*e.operands.back());
      case Expr::Kind::statements: visit(*e.body); return last_value_;
    }
    return {};
  }

  Value evaluate(const Expr& e, Cells& place) {
    const Effort::Level level(effort_);
    if ((e.is(Expr::Kind::variable) || e.is(Expr::Kind::call)) && e.token != no_token) line_ = tree_.line_of(e.token);
    Value value = evaluate_kind(e, place);
    effort_.spend(3 + value.mentions.size() + value.cells.size() + value.sources.size());
    return value;
  }
  Value evaluate(const Expr& e) {
    Cells place;
    return evaluate(e, place);
  }

  // Statements.

  void visit_operand_of_assembly(const Expr& e, bool is_output) {
    Cells place;
    Value value = evaluate(e, place);
    use_to_steer(value);
    hand_over(value);
    Value written{.scalar = e.type->scalar, .most = most_of(e.type->scalar), .from_data = true, .may_vary = true};
    written.join(load({lists_cell()}, written.scalar));
    if (is_output) assign(place, nullptr, written);
  }

  void visit(const Stmt& s) {
    const Effort::Level level(effort_);
    const bool is_loop = s.is(Stmt::Kind::loop);
    if (is_loop && s.start()) visit(*s.start());
    if (is_loop) doubling_ = doubling_in(s);
    const std::size_t outer = std::exchange(loop_start_, is_loop ? ++clock_ : loop_start_);
    for (const Variable* variable : s.variables) {
      if (!variable->initial) continue;
      Value value = convert(*variable->initial, evaluate(*variable->initial), *variable->type);
      if (!variable->from_list) assign({variable->number}, variable, value);
    }
    for (std::size_t i = 0; i < s.expressions.size(); ++i) {
      const Expr* e = s.expressions[i];
      if (s.is(Stmt::Kind::expression)) {
        last_value_ = evaluate(*e);
      } else if (s.is(Stmt::Kind::result)) {
        store({result_cell(*function_)}, evaluate(*e));
      } else if (s.is(Stmt::Kind::assembly)) {
        if (i % 2 == 1) visit_operand_of_assembly(*e, i < 2 * s.outputs);
      } else if (e) {
        inspect(*e);
      }
    }
    for (const Stmt* child : std::span(s.children).subspan(is_loop ? 1 : 0)) visit(*child);
    loop_start_ = outer;
  }

  const Tree& tree_;
  const Function& kernel_;
  std::uint32_t line_;
  Effort effort_{20'000'000};
  std::set<std::size_t> arguments_;  ///< The variables of the kernel's integer parameters.
  std::map<std::size_t, Cell> cells_;
  bool has_learnt_ = true;
  OpenBehaviour found_;
  // Of the function that is being visited.
  const Function* function_ = nullptr;
  Value last_value_;
  const Expr* doubling_ = nullptr;
  std::size_t clock_ = 0;       ///< Counts the loops that have begun.
  std::size_t loop_start_ = 0;  ///< When the innermost did, or zero.
  std::map<const Variable*, std::size_t> first_mentions_;
};

}  // namespace

std::optional<OpenBehaviour> find_open_behaviour(const Tree& tree, const Function& kernel) try {
  return OpenBehaviourSearch(tree, kernel).run();
} catch (const Effort::Spent&) {
  return std::nullopt;
}

}  // namespace wavecl::detail
