// The functions that the kernel reaches are gone through until nothing new is learnt. A variable varies with what it is
// given, and with each condition between its declaration and an assignment, since only some work-items pass that.

#include "compiler/analysis/uniformity.hpp"

#include "compiler/analysis/effort.hpp"

namespace wavecl::detail {

class Uniformity::Search {
 public:
  Search(const Tree& tree, Uniformity& found, bool exchanges) : tree_(tree), found_(found), exchanges_(exchanges) {}

  void run(const Function& kernel) {
    const std::vector<const Function*> functions = tree_.reachable(kernel);
    while (std::exchange(has_learnt_, false)) {
      for (const Function* function : functions) {
        function_ = function;
        if (!function->body) continue;
        for (const Variable* parameter : function->parameters) declare(*parameter);
        within(function, 0, [&] { visit(*function->body); });
      }
    }
  }

 private:
  /// Code that only some work-items may reach. `owner` keeps what is learnt of it from one pass to the next.
  struct Region {
    const void* owner;
    Dimensions condition;
    const Stmt* statement;
  };

  void raise(Dimensions& known, Dimensions more) {
    has_learnt_ = has_learnt_ || (more & ~known) != 0;
    known |= more;
  }

  template <class Work>
  void within(const void* owner, Dimensions condition, const Work& work, const Stmt* statement = nullptr) {
    regions_.push_back({owner, condition, statement});
    work();
    regions_.pop_back();
  }

  /// In which dimensions the work-items that have entered this many regions may differ on getting here.
  Dimensions control_since(std::size_t depth) {
    Dimensions control = function_->has_goto ? all_dimensions : 0;
    effort_.spend(regions_.size());
    for (std::size_t i = depth; i < regions_.size(); ++i) control |= regions_[i].condition | exits_[regions_[i].owner];
    return control;
  }

  void declare(const Variable& variable) {
    // One of a `switch` is shared by its cases.
    std::size_t depth = regions_.size();
    if (depth != 0 && regions_.back().statement && regions_.back().statement->is(Stmt::Kind::selection)) --depth;
    // Those that have returned see no variable again.
    depths_[&variable] = std::max<std::size_t>(depth, 1);
    raise(found_.variables_[&variable],
          variable.is_exposed || variable.type->space() == Space::local ? all_dimensions : 0);
  }

  void assign(const Variable& variable, Dimensions value) {
    const auto depth = depths_.find(&variable);
    if (depth != depths_.end()) raise(found_.variables_[&variable], value | control_since(depth->second));
  }

  Dimensions call(const Expr& e) {
    Dimensions all = 0;
    Dimensions results = 0;
    const std::vector<const Function*> callees = tree_.callees(e);
    for (std::size_t i = 0; i < e.operands.size(); ++i) {
      const Dimensions argument = evaluate(e[i]);
      all |= e[i].type->is_pointer() ? argument | contents(*e[i].type->inner) : argument;
      if (exchanges_ && e[i].type->is(CType::Kind::opaque)) all = all_dimensions;
      for (const Function* callee : callees) {
        if (callee->body) raise(found_.variables_[callee->parameters[i]], argument);
      }
    }
    for (const Function* callee : callees) results |= results_[callee];
    if (!e.builtin) return callees.empty() ? all_dimensions : results;
    if (e.text == "get_global_id" || e.text == "get_local_id" || e.text == "get_group_id")
      return e.dimension() ? 1 << *e.dimension() : all_dimensions;
    const bool is_own =
        e.builtin->effect >= Effect::exchange || e.text.ends_with("_id") || e.text.starts_with("get_sub_group");
    return is_own ? all_dimensions : all | results;
  }

  /// How what lies at one address may vary.
  Dimensions contents(const CType& object) const {
    return object.space() == Space::constant || (object.space() == Space::global && !exchanges_) ? 0 : all_dimensions;
  }

  Dimensions evaluate_kind(const Expr& e) {
    Dimensions all = 0;
    switch (e.kind) {
      case Expr::Kind::variable:
        return e.variable->lasts ? (e.variable->is_state() ? all_dimensions : 0) : found_.variables_[e.variable];
      case Expr::Kind::call: return call(e);
      case Expr::Kind::statements:
        visit(*e.body);
        return value_of_block(*e.body) ? found_.expressions_[value_of_block(*e.body)] : 0;
      case Expr::Kind::choice:
      case Expr::Kind::binary:
        if (e.is(Expr::Kind::binary) && e.text != "&&" && e.text != "||") break;
        all = evaluate(e[0]);
        within(&e, all, [&] {
          for (const Expr* operand : e.operands.subspan(1)) all |= evaluate(*operand);
        });
        return all;
      default: break;
    }
    for (const Expr* operand : e.operands) all |= evaluate(*operand);
    if ((e.is(Expr::Kind::dereference) || e.is(Expr::Kind::subscript)) && !e.root()) all |= contents(*e.type);
    if ((e.is(Expr::Kind::assign) || e.is(Expr::Kind::update)) && e[0].root()) assign(*e[0].root(), all);
    // Each work-item has its own private memory.
    const bool makes_pointer =
        e.is(Expr::Kind::address) || (e.is(Expr::Kind::convert) && e[0].type->is(CType::Kind::array));
    if (makes_pointer && e[0].type->space() < Space::global && (!e[0].root() || e[0].root()->is_exposed))
      return all_dimensions;
    return all;
  }

  Dimensions evaluate(const Expr& e) {
    const Effort::Level level(effort_);
    const Dimensions varying = evaluate_kind(e);
    return found_.expressions_[&e] |= varying;
  }

  void visit_loop(const Stmt& s) {
    if (s.start()) visit(*s.start());
    within(
        &s, 0,
        [&] {
          // What its first part declares is seen only by those that are still in the loop.
          for (const Variable* counter : s.start() ? s.start()->variables : std::vector<Variable*>())
            depths_[counter] = regions_.size();
          if (s.test()) raise(exits_[&s], evaluate(*s.test()));
          within(&s.children, 0, [&] { visit(s.body()); });
          if (s.step()) evaluate(*s.step());
        },
        &s);
  }

  /// Those that take it miss the rest of a region.
  void visit_jump(const Stmt& s) {
    if (s.text == "goto") return;
    std::size_t depth = regions_.size();
    const auto is_left = [&](const Stmt* around) {
      return around && (around->is(Stmt::Kind::loop) || s.text == "break");
    };
    while (depth != 0 && !is_left(regions_[depth - 1].statement)) --depth;
    if (depth == 0) return;
    const Dimensions control = control_since(depth);
    raise(exits_[regions_[s.text == "break" || depth == regions_.size() ? depth - 1 : depth].owner], control);
  }

  void visit(const Stmt& s) {
    const Effort::Level level(effort_);
    if (s.is(Stmt::Kind::loop)) return visit_loop(s);
    if (s.is(Stmt::Kind::jump)) return visit_jump(s);
    for (const Variable* variable : s.variables) {
      declare(*variable);
      if (variable->initial) assign(*variable, evaluate(*variable->initial));
    }
    Dimensions condition = 0;
    for (std::size_t i = 0; i < std::max(s.expressions.size(), s.children.size()); ++i) {
      if (i < s.expressions.size()) within(&s, condition, [&] { condition |= evaluate(*s.expressions[i]); });
      if (i >= s.children.size()) continue;
      if (s.is(Stmt::Kind::block)) {
        visit(*s.children[i]);
      } else {
        within(
            &s, condition, [&] { visit(*s.children[i]); }, s.is(Stmt::Kind::selection) ? &s : nullptr);
      }
    }
    if (!s.is(Stmt::Kind::result)) return;
    raise(exits_[function_], control_since(0));
    raise(results_[function_], condition | exits_[function_]);
  }

  const Tree& tree_;
  Uniformity& found_;
  const bool exchanges_;
  Effort effort_{20'000'000};
  bool has_learnt_ = true;
  const Function* function_ = nullptr;
  std::vector<Region> regions_;
  std::unordered_map<const void*, Dimensions> exits_;  ///< In which dimensions work-items leave a region apart.
  std::unordered_map<const Function*, Dimensions> results_;
  std::unordered_map<const Variable*, std::size_t> depths_;  ///< The regions around each declaration.
};

Uniformity::Uniformity(const Tree& tree, const Function& kernel, bool exchanges) {
  try {
    Search(tree, *this, exchanges).run(kernel);
  } catch (const Effort::Spent&) {
    expressions_.clear();
    variables_.clear();
  }
}

Dimensions Uniformity::varying(const Expr& expression) const {
  const auto found = expressions_.find(&expression);
  return found != expressions_.end() ? found->second : all_dimensions;
}

Dimensions Uniformity::varying(const Variable& variable) const {
  const auto found = variables_.find(&variable);
  return found != variables_.end() ? found->second : all_dimensions;
}

}  // namespace wavecl::detail
