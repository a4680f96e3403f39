// Each expression gets a form: the group queries that it is a sum of. A form may pass through casts and through
// variables that are set once, and have other terms added. If anything else happens to it before it has become one of
// the two harmless sums, the result may depend on the group.

#include "compiler/analysis/group_use.hpp"

#include <algorithm>

namespace wavecl::detail {
namespace {

struct Form {
  enum class Term : std::uint8_t {
    none,
    size,           ///< get_local_size(d)
    count,          ///< get_num_groups(d)
    group,          ///< get_group_id(d)
    group_start,    ///< get_group_id(d) * get_local_size(d)
    assumed_start,  ///< get_group_id(d) * `factor`
  };
  Term term = Term::none;
  bool with_item = false;  ///< get_local_id(d) is added.
  std::size_t dimension = 0;
  /// With no term, a constant that it is a multiple of.
  std::int64_t factor = 1;
  bool is_constant = false;

  bool is_plain() const { return term == Term::none && !with_item; }
  bool is(Term other) const { return term == other && !with_item; }
};

class GroupForms {
 public:
  std::array<GroupUse, 3> run(const Function& function) {
    for (const Variable* parameter : function.parameters) variables_[parameter].is_mentioned = true;
    follow(*function.body);
    return uses_;
  }

 private:
  struct Known {
    bool is_mentioned = false;  ///< Before it has a form.
    std::optional<Form> form;
  };

  static Form constant(std::int64_t value) { return {.factor = value, .is_constant = true}; }

  /// The value is used in a way that is not followed.
  Form consume(const Form& form) {
    if (!form.is_plain()) uses_.at(form.dimension).depends = true;
    return {};
  }

  Form query(const Expr& call) {
    for (const Expr* argument : call.operands) consume(form_of(*argument));
    if (!call.builtin || call.builtin->effect != Effect::group_query) return {};
    if (const auto d = call.dimension()) {
      if (call.text == "get_local_id") return {Form::Term::none, true, *d};
      if (call.text == "get_group_id") return {Form::Term::group, false, *d};
      if (call.text == "get_num_groups") return {Form::Term::count, false, *d};
      if (call.text.ends_with("_local_size")) return {Form::Term::size, false, *d};
    }
    for (GroupUse& use : uses_) use.depends = true;
    return {};
  }

  Form product(Form a, Form b) {
    if (a.term < b.term) std::swap(a, b);
    if (a.is_plain() && b.is_plain()) return {.factor = a.is_constant ? a.factor : b.is_constant ? b.factor : 1};
    if (b.is(Form::Term::size) && a.dimension == b.dimension) {
      if (a.is(Form::Term::count)) {
        uses_.at(a.dimension).counts = true;
        return {};
      }
      if (a.is(Form::Term::group)) return {Form::Term::group_start, false, a.dimension};
    }
    if (a.is(Form::Term::group) && b.is_constant && b.factor > 0) {
      consume(a);
      return {Form::Term::assumed_start, false, a.dimension, b.factor};
    }
    consume(a);
    return consume(b);
  }

  Form sum(Form a, Form b) {
    if (a.is_plain() || (a.term < b.term && !b.is_plain())) std::swap(a, b);
    const bool assumes = a.term == Form::Term::assumed_start;
    if (b.is_plain() && (assumes || a.term == Form::Term::none || a.term == Form::Term::group_start)) {
      // As in x[i] and x[i + 256]: a work-item may take several of the `factor` elements of its group.
      if (assumes && b.factor >= 16 && b.factor < a.factor && a.factor % b.factor == 0)
        uses_.at(a.dimension).ambiguous = true;
      return a.is_plain() ? Form{} : a;
    }
    if (b.term == Form::Term::none && b.with_item && !a.with_item && a.dimension == b.dimension) {
      if (a.term == Form::Term::group_start) return {};
      if (assumes) {
        uses_.at(a.dimension).merge({true, static_cast<std::size_t>(a.factor)});
        a.with_item = true;
        return a;
      }
    }
    consume(a);
    return consume(b);
  }

  Form binary(const Expr& e) {
    const Form a = form_of(e[0]);
    const Form b = form_of(e[1]);
    if (e.text == "*") return product(a, b);
    if (e.text == "<<" && b.is_constant && b.factor >= 0 && b.factor < 31) return product(a, constant(1 << b.factor));
    // A sum of floats rounds, so it depends on how its terms are split.
    const bool exact = e.type->is_index() || e.type->is_pointer() || a.term == Form::Term::assumed_start;
    if (exact && (e.text == "+" || (e.text == "-" && b.is_plain()))) return sum(a, b);
    consume(a);
    return consume(b);
  }

  Form assign(const Variable& target, const Expr& source) {
    const Form value = form_of(source);
    Known& known = variables_[&target];
    const bool exact =
        target.writes == 1 && !target.is_exposed && !known.is_mentioned && target.type->is_index() && !target.lasts;
    if (!exact) consume(value);
    if (exact || value.term == Form::Term::assumed_start) known.form = value;
    return exact ? value : Form{};
  }

  Form form_of(const Expr& e) {
    if (e.constant) return constant(*e.constant);
    switch (e.kind) {
      case Expr::Kind::variable: {
        Known& known = variables_[e.variable];
        known.is_mentioned = known.is_mentioned || !known.form;
        return known.form.value_or(Form{});
      }
      case Expr::Kind::call: return query(e);
      case Expr::Kind::binary: return binary(e);
      case Expr::Kind::subscript:
      case Expr::Kind::update: {
        const Form a = form_of(e[0]);
        const Form b = e.operands.size() == 2 ? form_of(e[1]) : Form{};
        if (e.is(Expr::Kind::update)) consume(b);
        const Form total = sum(a, b);
        return consume(total);
      }
      case Expr::Kind::convert: return e.type->is_index() ? form_of(e[0]) : consume(form_of(e[0]));
      case Expr::Kind::statements: follow(*e.body, true); return {};
      case Expr::Kind::assign:
        if (e[0].is(Expr::Kind::variable)) return assign(*e[0].variable, e[1]);
        [[fallthrough]];
      default:
        for (const Expr* operand : e.operands) consume(form_of(*operand));
        return {};
    }
  }

  /// The value of a statement is dropped, unless it `gives_value`.
  void follow(const Stmt& s, bool gives_value = false) {
    if (s.is(Stmt::Kind::loop) && s.start()) follow(*s.start());
    for (const Variable* variable : s.variables) {
      if (variable->initial) assign(*variable, *variable->initial);
    }
    for (const Expr* e : s.expressions) {
      const Form form = e ? form_of(*e) : Form{};
      if (gives_value || !s.is(Stmt::Kind::expression)) consume(form);
    }
    for (const Stmt* child : std::span(s.children).subspan(s.is(Stmt::Kind::loop) ? 1 : 0)) follow(*child, gives_value);
  }

  std::unordered_map<const Variable*, Known> variables_;
  std::array<GroupUse, 3> uses_{};
};

}  // namespace

void GroupUse::merge(const GroupUse& other) {
  depends = depends || other.depends;
  counts = counts || other.counts;
  ambiguous = ambiguous || other.ambiguous || (assumed != 0 && other.assumed != 0 && assumed != other.assumed);
  assumed = std::max(assumed, other.assumed);
}

std::array<GroupUse, 3> find_group_use(const Function& function) { return GroupForms().run(function); }

}  // namespace wavecl::detail
