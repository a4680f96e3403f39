// The kernel is run once on symbolic values, through every arm and into every call. What a loop changes is forgotten
// before it, but for a counter that only its step changes.

#include "compiler/analysis/addresses.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/analysis/effort.hpp"
#include "compiler/analysis/symbolic.hpp"
#include "compiler/ir/maker.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

class AddressSearch {
 public:
  explicit AddressSearch(const Tree& tree) : tree_(tree) {}

  Addresses run(const Function& kernel) {
    for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
      const Variable& parameter = *kernel.parameters[p];
      const CType& type = *parameter.type;
      if (is_followed(type)) set(parameter, math_.symbol({AffineSymbol::Kind::argument, p, type.scalar}));
      if (type.is_pointer() && type.inner->space() != Space::local) set(parameter, {Sum{}, true, p});
    }
    try {
      if (!kernel.has_goto) run(*kernel.body);
    } catch (const Effort::Spent&) {
      // What has been found still holds.
    }
    return std::move(found_);
  }

 private:
  /// Whether what follows a statement is reached.
  enum class Flow : std::uint8_t { goes_on, may_leave, leaves };
  /// The work-items that get somewhere are those that meet its guards, or if it is not whole some of those.
  using Reach = Condition::Side;
  using Values = std::map<const Variable*, Symbolic>;

  void set(const Variable& variable, Symbolic value) {
    const bool is_kept = value.sum && !variable.is_exposed && !variable.lasts && !variable.type->qualifiers.is_volatile;
    if (is_kept && !is_conditional_) {
      values_[&variable] = std::move(value);
    } else {
      values_.erase(&variable);
    }
  }

  void assume(const Reach& more) {
    constexpr std::size_t most_guards = 16;
    const bool fits = reach_.guards.size() + more.guards.size() <= most_guards;
    if (fits) reach_.guards.insert(reach_.guards.end(), more.guards.begin(), more.guards.end());
    reach_.is_whole = reach_.is_whole && more.is_whole && fits;
  }

  /// What a piece of code may do.
  struct Survey {
    std::set<const Variable*> changed;
    bool returns = false;
    bool breaks = false;
  };
  template <class Node>
  void survey(Node* node, Survey& found) {
    if (!node) return;
    const auto on_statement = [&](const Stmt& s) {
      effort_.spend(1);
      found.returns = found.returns || s.is(Stmt::Kind::result);
      found.breaks = found.breaks || (s.is(Stmt::Kind::jump) && s.text == "break");
    };
    walk(*node, on_statement, [&](const Expr& e) {
      if ((e.is(Expr::Kind::assign) || e.is(Expr::Kind::update)) && e[0].is(Expr::Kind::variable))
        found.changed.insert(e[0].variable);
    });
  }
  void forget(const Survey& code) {
    for (const Variable* variable : code.changed) values_.erase(variable);
  }

  // Accesses.

  void note_access(const Symbolic& place, const std::optional<Layout>& layout, bool is_write, std::uint32_t token) {
    constexpr std::size_t most_accesses = 48;
    if (!place.sum || place.parameter == Symbolic::no_pointer || !layout) return;
    const bool is_sure = reach_.is_whole && !may_have_stopped_;
    Sum offset = *place.sum;
    const std::int64_t constant = offset.take_constant();
    const std::uint32_t line = token != no_token ? tree_.line_of(token) : 0;
    for (Address& known : found_.accesses) {
      if (std::tie(known.parameter, known.is_write, known.is_sure, known.bytes, known.offset, known.guards) !=
          std::tie(place.parameter, is_write, is_sure, layout->size, offset, reach_.guards))
        continue;
      if (constant < known.constants[0]) std::tie(known.constants[0], known.lines[0]) = std::tie(constant, line);
      if (constant > known.constants[1]) std::tie(known.constants[1], known.lines[1]) = std::tie(constant, line);
      return;
    }
    if (found_.accesses.size() == most_accesses) throw Effort::Spent{};
    found_.accesses.push_back({place.parameter,
                               is_write,
                               is_sure,
                               std::move(offset),
                               reach_.guards,
                               layout->size,
                               {constant, constant},
                               {line, line}});
  }

  /// A pointer that has moved by so many objects.
  static Symbolic moved(const Symbolic& pointer, const MaybeSum& count, const CType& object) {
    const std::optional<Layout> layout = object.layout();
    if (!layout || pointer.parameter == Symbolic::no_pointer) return {};
    return {pointer.sum + count * static_cast<std::int64_t>(layout->size), true, pointer.parameter};
  }

  /// Of an expression that names an object.
  Symbolic place_of(const Expr& e) {
    const Effort::Level level(effort_);
    if (e.is(Expr::Kind::dereference)) return evaluate(e[0]);
    if (e.is(Expr::Kind::subscript)) {
      const Symbolic pointer = evaluate(e[0]);
      return moved(pointer, evaluate(e[1]).sum, *e.type);
    }
    if (e.is(Expr::Kind::member)) {
      const Symbolic whole = place_of(e[0]);
      const Record& record = *e[0].type->record;
      if (!record.layout) return {};
      return {whole.sum + static_cast<std::int64_t>(record.members[record.positions.at(e.text)].offset), true,
              whole.parameter};
    }
    if (!e.is(Expr::Kind::variable)) evaluate(e);
    return {};
  }

  /// Lanes count as their whole vector.
  void access(const Expr& e, bool reads, bool writes) {
    if (e.is(Expr::Kind::lanes)) {
      if (e.operands.size() == 2) evaluate(e[1]);
      return access(e[0], reads, writes);
    }
    const Symbolic place = place_of(e);
    if (reads) note_access(place, e.type->layout(), false, e.token);
    if (writes) note_access(place, e.type->layout(), true, e.token);
  }

  // Expressions.

  Symbolic call_builtin(const Expr& e, const std::vector<Symbolic>& arguments) {
    using Kind = AffineSymbol::Kind;
    constexpr std::array queries{"get_global_id",  "get_local_id",   "get_group_id",     "get_global_size",
                                 "get_local_size", "get_num_groups", "get_global_offset"};
    const std::string_view name = e.text;
    if (const auto* query = std::ranges::find(queries, name); query != queries.end() && e.dimension())
      return math_.symbol({static_cast<Kind>(query - queries.begin()), *e.dimension()});
    const auto exact = [&](std::size_t i) { return math_.exact(arguments[i], *e[i].type); };
    if (is_followed(*e.type) && (name == "min" || name == "max") && arguments.size() == 2)
      return math_.symbol({name == "min" ? Kind::least : Kind::greatest}, {exact(0), exact(1)});
    if (is_followed(*e.type) && name == "clamp" && arguments.size() == 3)
      return math_.symbol({Kind::least}, {math_.symbol({Kind::greatest}, {exact(0), exact(1)}).sum, exact(2)});
    if (name == "__builtin_trap" || name == "__builtin_unreachable" || name == "__builtin_assume")
      may_have_stopped_ = true;
    const Takes takes = e.builtin->takes;
    const std::size_t last = arguments.size() - 1;
    if (takes == Takes::pointee && !arguments.empty() && e[0].type->is_pointer())
      note_access(arguments[0], e[0].type->inner->layout(), true, e.token);
    if ((takes == Takes::offset || takes == Takes::value_and_offset) && arguments.size() >= 2 &&
        e[last].type->is_pointer() && !contains(name, "a_half")) {
      const auto lanes = parse_number<std::size_t>(
          first_word(split(name.substr(std::min(name.find_first_of("123456789"), name.size())), '_')[0]));
      const CType row{.kind = CType::Kind::array, .inner = e[last].type->inner, .length = lanes.value_or(1)};
      note_access(moved(arguments[last], arguments[last - 1].sum, row), row.layout(), takes != Takes::offset, e.token);
    }
    return {};
  }

  Symbolic call(const Expr& e) {
    std::vector<Symbolic> arguments;
    arguments.reserve(e.operands.size());
    for (const Expr* operand : e.operands) arguments.push_back(evaluate(*operand));
    const std::vector<const Function*> callees = tree_.callees(e);
    if (callees.empty() && e.builtin) return call_builtin(e, arguments);
    if (callees.size() != 1 || e.builtin || !callees[0]->body || callees[0]->has_goto) return {};
    const Function& callee = *callees[0];
    const Reach outer = reach_;
    const bool was_conditional = std::exchange(is_conditional_, false);
    std::vector<Symbolic> results = std::exchange(results_, {});
    for (std::size_t i = 0; i < arguments.size(); ++i)
      set(*callee.parameters[i], math_.convert(arguments[i], *e[i].type, *callee.parameters[i]->type));
    run(*callee.body);
    results.swap(results_);
    is_conditional_ = was_conditional;
    reach_ = outer;
    // A counter stands for each turn of its loop, and so cannot leave it.
    return results.size() == 1 && !callee.has_loops ? results[0] : Symbolic{};
  }

  /// Of a `binary` or an `update`, in the type that it computes in.
  Symbolic operate(const Expr& e, const Symbolic& a, const Symbolic& b, const CType& type) {
    if (!type.is_pointer()) return math_.operate(e.text, a, b, type);
    const bool is_first = e[0].type->is_pointer();
    return moved(is_first ? a : b, (is_first ? b : a).sum * (e.text[0] == '-' ? -1 : 1), *type.inner);
  }

  Symbolic assign(const Expr& e) {
    const bool is_update = e.is(Expr::Kind::update);
    const Symbolic source = e.operands.size() == 2 ? evaluate(e[1]) : Symbolic{Sum::of_constant(1), true};
    if (!e[0].is(Expr::Kind::variable)) {
      access(e[0], is_update, true);
      return {};
    }
    const Symbolic before = evaluate(e[0]);
    const Symbolic after =
        !is_update ? source
                   : math_.convert(operate(e, math_.convert(before, *e.type, *e.computed_in), source, *e.computed_in),
                                   *e.computed_in, *e.type);
    set(*e[0].variable, after);
    return e.is_postfix ? before : after;
  }

  /// For an operand that is run only on one side of a condition.
  template <class Work>
  void only_if(const Reach& side, const Work& work) {
    const Reach outer = reach_;
    const bool was_conditional = std::exchange(is_conditional_, true);
    assume(side);
    work();
    is_conditional_ = was_conditional;
    reach_ = outer;
  }

  Condition condition(const Expr& e) {
    const Effort::Level level(effort_);
    if (e.is(Expr::Kind::unary) && e.text == "!") {
      Condition inner = condition(e[0]);
      return {std::move(inner.fails), std::move(inner.holds)};
    }
    if (e.is(Expr::Kind::binary) && (e.text == "&&" || e.text == "||")) {
      const auto side = e.text == "&&" ? &Condition::holds : &Condition::fails;
      Condition both;
      Reach& joined = both.*side = condition(e[0]).*side;
      Reach second;
      only_if(e.type->is_vector() ? Reach{} : joined, [&] { second = condition(e[1]).*side; });
      joined.guards.insert(joined.guards.end(), second.guards.begin(), second.guards.end());
      joined.is_whole = joined.is_whole && second.is_whole;
      return e.type->is_vector() ? Condition{} : both;
    }
    if (!e.is(Expr::Kind::binary) || !is_comparison(e.text))
      return math_.compare("!=", evaluate(e), {Sum{}, true}, *e.type);
    const Symbolic left = evaluate(e[0]);
    const Symbolic right = evaluate(e[1]);
    return e[0].type->is_same_number(*e[1].type) ? math_.compare(e.text, left, right, *e[0].type) : Condition{};
  }

  Symbolic evaluate(const Expr& e) {
    const Effort::Level level(effort_);
    if (e.constant && is_followed(*e.type))
      return {Sum::of_constant(*e.constant), e.type->is_signed() || *e.constant >= 0};
    switch (e.kind) {
      case Expr::Kind::variable: return values_.contains(e.variable) ? values_[e.variable] : Symbolic{};
      case Expr::Kind::call: return call(e);
      case Expr::Kind::address: return place_of(e[0]);
      case Expr::Kind::convert:
        return e[0].type->is(CType::Kind::array) ? place_of(e[0]) : math_.convert(evaluate(e[0]), *e[0].type, *e.type);
      case Expr::Kind::dereference:
      case Expr::Kind::subscript:
      case Expr::Kind::member:
      case Expr::Kind::lanes: access(e, true, false); return {};
      case Expr::Kind::assign:
      case Expr::Kind::update: return assign(e);
      case Expr::Kind::binary: {
        if (e.text == "&&" || e.text == "||") {
          condition(e);
          return {};
        }
        const Symbolic left = evaluate(e[0]);
        const Symbolic right = evaluate(e[1]);
        return e.type->is_pointer() || !e[0].type->is_pointer() ? operate(e, left, right, *e.type) : Symbolic{};
      }
      case Expr::Kind::unary: {
        const Symbolic operand = evaluate(e[0]);
        return e.text == "-" ? Symbolic{operand.sum * -1} : Symbolic{};
      }
      case Expr::Kind::choice: {
        const Condition test = condition(e[0]);
        only_if(test.holds, [&] { evaluate(e[1]); });
        only_if(test.fails, [&] { evaluate(e[2]); });
        return {};
      }
      case Expr::Kind::statements:
        only_if({}, [&] { may_have_stopped_ = run(*e.body) != Flow::goes_on || may_have_stopped_; });
        return {};
      default:
        for (const Expr* operand : e.operands) evaluate(*operand);
        return {};
    }
  }

  // Statements.

  Flow run_branch(const Stmt& s) {
    Survey all;
    for (Stmt* arm : s.children) survey(arm, all);
    for (Expr* test : std::span(s.expressions).subspan(1)) survey(test, all);
    const Reach outer = reach_;
    // With how each of the arms that go on has ended.
    std::vector<std::pair<Reach, Values>> ends;
    bool may_leave = false;
    for (std::size_t i = 0; i <= s.expressions.size(); ++i) {
      const Condition test = i < s.expressions.size() ? condition(*s.expressions[i]) : Condition{{{}, true}, {}};
      const Reach before = reach_;
      effort_.spend(values_.size() / 8);
      Values kept = values_;
      assume(test.holds);
      const Flow flow = i < s.children.size() ? run(*s.children[i]) : Flow::goes_on;
      may_leave = may_leave || flow != Flow::goes_on;
      if (flow != Flow::leaves) ends.emplace_back(std::move(reach_), ends.empty() ? std::move(values_) : Values());
      values_ = std::move(kept);
      reach_ = before;
      assume(test.fails);
    }
    if (ends.size() == 1) {
      std::tie(reach_, values_) = std::move(ends[0]);
    } else {
      reach_ = {outer.guards, outer.is_whole && !may_leave};
      forget(all);
    }
    return ends.empty() ? Flow::leaves : may_leave ? Flow::may_leave : Flow::goes_on;
  }

  /// Of `for (...; k < end; k += step)` and its like, if nothing else changes `k`. The rest must have been forgotten.
  Symbolic counter_of(const Stmt& s, const Variable& counter, const Symbolic& start) {
    const Expr& test = *s.test();
    const Expr& step = *s.step();
    if (!test.is(Expr::Kind::binary) || !is_comparison(test.text) || (test.text[0] != '<' && test.text[0] != '>') ||
        (step.text[0] != '+' && step.text[0] != '-') || !test[0].as_written().is(Expr::Kind::variable) ||
        test[0].as_written().variable != &counter || !is_followed(*test[0].type) || !is_followed(*step.computed_in))
      return {};
    Symbolic end;
    Symbolic stride{Sum::of_constant(1), true};
    only_if({}, [&] {
      end = evaluate(test[1]);
      if (step.operands.size() == 2) stride = evaluate(step[1]);
    });
    const bool rises = test.text[0] == '<';
    const std::int64_t beyond = test.text.size() == 1 ? 0 : rises ? 1 : -1;
    return math_.symbol(
        {rises ? AffineSymbol::Kind::rising : AffineSymbol::Kind::falling, ++loops_, counter.type->scalar,
         test[0].type->scalar},
        {math_.exact(start, *counter.type), math_.exact(stride, *step.computed_in) * (step.text[0] == '-' ? -1 : 1),
         math_.exact(end, *test[1].type) + beyond});
  }

  Flow run_loop(const Stmt& s) {
    if (s.start()) run(*s.start());
    Survey code;
    survey(&s.body(), code);
    survey(s.test(), code);
    const bool steps_one =
        s.test() && s.step() && s.step()->is(Expr::Kind::update) && (*s.step())[0].is(Expr::Kind::variable);
    if (steps_one && s.step()->operands.size() == 2) survey(s.step()->operands[1], code);
    const Variable* stepped = steps_one ? (*s.step())[0].variable : nullptr;
    const Symbolic start =
        stepped && !code.changed.contains(stepped) && values_.contains(stepped) ? values_[stepped] : Symbolic{};
    survey(s.step(), code);
    forget(code);
    const Reach outer = reach_;
    if (const Symbolic counter = start.sum ? counter_of(s, *stepped, start) : Symbolic{}; counter.sum) {
      set(*stepped, counter);
      assume({{{Guard::Kind::exists, *counter.sum}}, !code.breaks && !code.returns});
    } else {
      assume({});
      if (s.test() && s.text != "do") assume(condition(*s.test()).holds);
    }
    run(s.body());
    forget(code);
    reach_ = {outer.guards, outer.is_whole && !code.returns};
    return code.returns ? Flow::may_leave : Flow::goes_on;
  }

  Flow run_selection(const Stmt& s) {
    evaluate(*s.expressions[0]);
    Survey code;
    survey(&s.body(), code);
    const Reach outer = reach_;
    if (!s.body().is(Stmt::Kind::block)) throw Effort::Spent{};
    reach_.is_whole = false;
    bool may_continue = false;
    each_statement(s.body(), [&](const Stmt& inner) { may_continue = may_continue || inner.text == "continue"; });
    for (const Stmt* child : s.body().children) {
      for (const Variable* variable : child->variables) code.changed.insert(variable);
      if (!child->is(Stmt::Kind::label)) {
        run(*child);
        continue;
      }
      effort_.spend(code.changed.size());
      forget(code);
      reach_ = {outer.guards, false};
    }
    forget(code);
    reach_ = {outer.guards, outer.is_whole && !code.returns && !may_continue};
    return code.returns || may_continue ? Flow::may_leave : Flow::goes_on;
  }

  Flow run(const Stmt& s) {
    const Effort::Level level(effort_);
    if (s.is(Stmt::Kind::branch)) return run_branch(s);
    if (s.is(Stmt::Kind::loop)) return run_loop(s);
    if (s.is(Stmt::Kind::selection)) return run_selection(s);
    // A case within a deeper block could be reached by any way.
    if (s.is(Stmt::Kind::label)) throw Effort::Spent{};
    if (s.is(Stmt::Kind::assembly)) {
      may_have_stopped_ = true;
      return Flow::goes_on;
    }
    for (const Variable* variable : s.variables)
      set(*variable, variable->initial ? evaluate(*variable->initial) : Symbolic{});
    const Symbolic value = s.expressions.empty() ? Symbolic{} : evaluate(*s.expressions[0]);
    if (s.is(Stmt::Kind::result)) results_.push_back(value);
    Flow flow = s.is(Stmt::Kind::result) || s.is(Stmt::Kind::jump) ? Flow::leaves : Flow::goes_on;
    for (std::size_t i = 0; i < s.children.size() && flow != Flow::leaves; ++i)
      flow = std::max(flow, run(*s.children[i]));
    return flow;
  }

  const Tree& tree_;
  Addresses found_;
  SymbolicArithmetic math_{found_.symbols};
  Effort effort_{20'000};
  Values values_;
  Reach reach_{{}, true};
  bool is_conditional_ = false;    ///< Within an expression, where what is assigned is forgotten.
  bool may_have_stopped_ = false;  ///< By a trap or the like.
  std::vector<Symbolic> results_;  ///< Of the function that is being run.
  std::size_t loops_ = 0;
};

/// By how much a sum moves from one id of dimension 0 to the next. It is infinite if an argument has a say.
double stride_of(const Sum& sum, const std::vector<double>& of_symbols) {
  double stride = 0;
  for (const Sum::Term& term : sum.terms) {
    for (const std::uint16_t number : term.symbols) {
      if (number != 0 && of_symbols[number - 1] != 0)
        stride = std::max(stride, term.symbols[1] != 0
                                      ? INFINITY
                                      : of_symbols[number - 1] * std::abs(static_cast<double>(term.factor)));
    }
  }
  return stride;
}

}  // namespace

Addresses find_addresses(const Tree& tree, const Function& kernel) { return AddressSearch(tree).run(kernel); }

bool is_strided(const Addresses& addresses, const Address& access) {
  std::vector<double> strides;
  for (const AffineSymbol& symbol : addresses.symbols) {
    const bool is_id = symbol.kind == AffineSymbol::Kind::global_id && symbol.index == 0;
    const bool follows_operand = !symbol.operands.empty() && symbol.kind < AffineSymbol::Kind::quotient;
    strides.push_back(is_id ? 1 : follows_operand ? stride_of(symbol.operands[0], strides) : 0);
  }
  constexpr std::size_t widest_neighbourhood = 16;
  return stride_of(access.offset, strides) > static_cast<double>(widest_neighbourhood * access.bytes);
}

}  // namespace wavecl::detail
