// Each expression gets a form: the group queries that it is a sum of. A form may pass through casts and through
// variables that are set once, and have other terms added. If anything else happens to it before it has become one of
// the two harmless sums, the result may depend on the group.

#include "program/analysis/group_use.hpp"

#include <algorithm>

#include "program/analysis/builtins.hpp"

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
  GroupForms(const Syntax& syntax, const Body& body) : syntax_(syntax), body_(body) {}

  std::array<GroupUse, 3> run() {
    for (const Body::Parameter& parameter : body_.parameters) variables_[parameter.variable].changes = 2;
    for (const Node& node : body_.nodes) {
      const bool changes =
          node.kind == Node::Kind::assign || node.kind == Node::Kind::update || node.kind == Node::Kind::address;
      if (const Node* target = changes ? &body_.nodes[node.a] : nullptr; target && target->kind == Node::Kind::variable)
        variables_[target->index].changes += node.kind == Node::Kind::assign ? 1 : 2;
    }
    for (const Node& node : body_.nodes) forms_.push_back(node.constant ? constant(*node.constant) : form_of(node));
    return uses_;
  }

 private:
  struct Known {
    std::size_t changes = 0;
    std::size_t early_mentions = 0;
    std::optional<Form> form;
  };

  static Form constant(std::int64_t value) { return {.factor = value, .is_constant = true}; }

  /// The value is used in a way that is not followed.
  Form consume(const Form& form) {
    if (!form.is_plain()) uses_.at(form.dimension).depends = true;
    return {};
  }

  Form query(const Node& node) {
    for (std::uint32_t i = 0; i < node.count; ++i) consume(forms_[body_.arguments[node.index + i]]);
    const auto builtin = builtin_function(node.name);
    if (!builtin || builtin->effect != Effect::group_query) return {};
    const auto dimension = node.count == 1 ? body_.nodes[body_.arguments[node.index]].constant : std::nullopt;
    if (dimension >= 0 && dimension < 3) {
      const auto d = static_cast<std::size_t>(dimension.value_or(0));
      if (node.name == "get_local_id") return {Form::Term::none, true, d};
      if (node.name == "get_group_id") return {Form::Term::group, false, d};
      if (node.name == "get_num_groups") return {Form::Term::count, false, d};
      if (node.name.ends_with("_local_size")) return {Form::Term::size, false, d};
    }
    for (GroupUse& use : uses_) use.depends = true;
    return {};
  }

  Form product(Form a, Form b) {
    if (a.term < b.term) std::swap(a, b);
    if (a.is_plain() && b.is_plain()) return {.factor = a.is_constant ? a.factor : b.is_constant ? b.factor : 1};
    if (b.is(Form::Term::size) && a.dimension == b.dimension) {
      if (a.is(Form::Term::count)) return {};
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

  Form binary(const Node& node) {
    const Form& a = forms_[node.a];
    const Form& b = forms_[node.b];
    if (node.name == "*") return product(a, b);
    if (node.name == "<<" && b.is_constant && b.factor >= 0 && b.factor < 31)
      return product(a, constant(1 << b.factor));
    // A sum of floats rounds, so it depends on how its terms are split.
    const bool exact =
        node.type->is_index || node.type->is(CType::Kind::pointer) || a.term == Form::Term::assumed_start;
    if (exact && (node.name == "+" || (node.name == "-" && b.is_plain()))) return sum(a, b);
    consume(a);
    return consume(b);
  }

  Form assign(const Node& node) {
    const Node& target = body_.nodes[node.a];
    const Form value = forms_[node.b];
    if (target.kind != Node::Kind::variable) return consume(value);
    Known& known = variables_[target.index];
    // Its one mention so far is as the target.
    const bool exact = known.changes == 1 && known.early_mentions == 1 && target.type->is_index &&
                       !syntax_.variables[target.index].lasts;
    if (!exact) consume(value);
    if (exact || value.term == Form::Term::assumed_start) known.form = value;
    return exact ? value : Form{};
  }

  Form form_of(const Node& node) {
    switch (node.kind) {
      case Node::Kind::variable: {
        Known& known = variables_[node.index];
        known.early_mentions += known.form ? 0 : 1;
        return known.form.value_or(Form{});
      }
      case Node::Kind::call: return query(node);
      case Node::Kind::binary: return binary(node);
      case Node::Kind::assign: return assign(node);
      case Node::Kind::update:
        if (node.b != Node::none) consume(forms_[node.b]);
        return consume(sum(forms_[node.a], node.b != Node::none ? forms_[node.b] : Form{}));
      case Node::Kind::cast: return node.type->is_index ? forms_[node.a] : consume(forms_[node.a]);
      case Node::Kind::drop: return {};
      default:
        for (const std::uint32_t operand : {node.a, node.b}) {
          if (operand != Node::none) consume(forms_[operand]);
        }
        return {};
    }
  }

  const Syntax& syntax_;
  const Body& body_;
  std::unordered_map<std::uint32_t, Known> variables_;
  std::vector<Form> forms_;
  std::array<GroupUse, 3> uses_{};
};

}  // namespace

void GroupUse::merge(const GroupUse& other) {
  depends = depends || other.depends;
  ambiguous = ambiguous || other.ambiguous || (assumed != 0 && other.assumed != 0 && assumed != other.assumed);
  assumed = std::max(assumed, other.assumed);
}

std::array<GroupUse, 3> find_group_use(const Syntax& syntax, const Body& body) {
  return GroupForms(syntax, body).run();
}

}  // namespace wavecl::detail
