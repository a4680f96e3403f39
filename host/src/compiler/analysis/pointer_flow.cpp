// Every variable, result and choice is a holder of pointers. A pointer that is copied makes an edge from one holder to
// the next, and each use is noted at its holder. Uses then spread back along the edges to the kernel's parameters.

#include "compiler/analysis/pointer_flow.hpp"

#include <algorithm>

#include "compiler/ir/maker.hpp"

namespace wavecl::detail {
namespace {

class PointerFlow {
 public:
  explicit PointerFlow(const Tree& tree) : tree_(tree), holders_(tree.variables.size() + tree.functions.size()) {}

  std::vector<PointerUse> run() {
    for (const Function& function : tree_.functions) {
      function_ = &function;
      if (function.body) follow(*function.body);
    }
    spread();
    std::vector<PointerUse> uses(tree_.variables.size());
    for (std::size_t i = 0; i < uses.size(); ++i) uses[i] = holders_[i].use;
    return uses;
  }

 private:
  using Id = std::uint32_t;
  static constexpr Id none = UINT32_MAX;
  static constexpr PointerUse lost = unknown_pointer_use;

  struct Holder {
    PointerUse use;
    std::vector<Id> sources;
  };
  /// What an expression has to do with the holders.
  struct Meaning {
    Id value = none;     ///< It is a pointer that comes from this holder.
    Id place = none;     ///< It is an object that is reached through a pointer from this holder.
    Id variable = none;  ///< It is this holder itself.
  };

  Id result_holder(const Function& function) const {
    return static_cast<Id>(tree_.variables.size() + static_cast<std::size_t>(&function - tree_.functions.data()));
  }
  Id fresh_holder() {
    holders_.emplace_back();
    return static_cast<Id>(holders_.size() - 1);
  }

  /// Returns whether that is news.
  bool note(Id holder, const PointerUse& use) {
    if (holder == none) return false;
    PointerUse& known = holders_[holder].use;
    const PointerUse merged{known.written || use.written, known.escapes || use.escapes,
                            known.loses_const || use.loses_const, std::max(known.alignment, use.alignment)};
    return std::exchange(known, merged) != merged;
  }

  void link(Id from, Id to) {
    if (from != none) holders_[to].sources.push_back(from);
  }

  /// A pointer that is stored anywhere else has escaped, so one that is loaded from there needs no holder.
  static Id holder_of(const Variable& variable) {
    return variable.type->is_pointer() && !variable.lasts ? static_cast<Id>(variable.number) : none;
  }

  /// A value of one type is taken as another. Returns its holder, if it is still a pointer.
  Id convert(Id value, const CType& from, const CType& to) {
    if (value == none || to.is(CType::Kind::nothing)) return none;
    if (!to.is_pointer()) {
      note(value, lost);
      return none;
    }
    const std::size_t needed = to.inner->most_alignment();
    note(value, {.loses_const = !to.inner->is_read_only(),
                 .alignment = from.inner && needed <= from.inner->most_alignment() ? 1 : needed});
    return value;
  }

  void pass(Id value, const CType& from, Id holder, const CType& to) {
    if (holder == none) {
      note(value, lost);
    } else {
      link(convert(value, from, to), holder);
    }
  }
  void pass(const Expr& value, Id holder, const CType& to) { pass(meaning(value).value, *value.type, holder, to); }

  Meaning binary(const Expr& e) {
    const Id a = meaning(e[0]).value;
    const Id b = meaning(e[1]).value;
    if (e.type->is_pointer()) return {std::min(a, b)};
    if (!is_comparison(e.text) && e.text != "&&" && e.text != "||") {
      note(a, lost);
      note(b, lost);
    }
    return {};
  }

  Meaning assign(const Expr& e) {
    const Meaning target = meaning(e[0]);
    note(target.place, {.written = true});
    if (e.operands.size() == 2) pass(e[1], e.is(Expr::Kind::assign) ? target.variable : none, *e.type);
    return {target.value};
  }

  Meaning call(const Expr& e) {
    const std::vector<const Function*> callees = tree_.callees(e);
    const Id result = !callees.empty() && e.type->is_pointer() ? fresh_holder() : none;
    for (const Function* callee : callees) {
      if (result != none) {
        link(result_holder(*callee), result);
      } else {
        note(result_holder(*callee), lost);
      }
    }
    for (std::size_t i = 0; i < e.operands.size(); ++i) {
      const Id value = meaning(e[i]).value;
      for (const Function* callee : callees) {
        const Variable* parameter = callee->body ? callee->parameters[i] : nullptr;
        pass(value, *e[i].type, parameter ? holder_of(*parameter) : none, parameter ? *parameter->type : *e[i].type);
      }
      // A built-in of the same name is one more overload.
      const Builtin* builtin = e.builtin;
      if (builtin && (builtin->effect != Effect::collective || builtin->reads_argument >= 0)) {
        note(value, {.written = static_cast<int>(i) != builtin->reads_argument, .alignment = builtin->alignment});
      } else if (builtin || callees.empty()) {
        note(value, lost);
      }
    }
    return {result};
  }

  Meaning meaning(const Expr& e) {
    switch (e.kind) {
      case Expr::Kind::variable: return {holder_of(*e.variable), none, holder_of(*e.variable)};
      case Expr::Kind::call: return call(e);
      case Expr::Kind::convert: {
        const Meaning operand = meaning(e[0]);
        return {e[0].type->is(CType::Kind::array) ? operand.place : convert(operand.value, *e[0].type, *e.type)};
      }
      case Expr::Kind::dereference:
      case Expr::Kind::subscript:
      case Expr::Kind::member:
      case Expr::Kind::lanes: {
        const Meaning whole = meaning(e[0]);
        if (e.operands.size() == 2) note(meaning(e[1]).value, lost);
        return {none, e[0].type->is_pointer() ? whole.value : whole.place};
      }
      case Expr::Kind::address: {
        const Meaning object = meaning(e[0]);
        note(object.variable, lost);
        return {object.place};
      }
      case Expr::Kind::assign:
      case Expr::Kind::update: return assign(e);
      case Expr::Kind::binary: return binary(e);
      case Expr::Kind::choice: {
        meaning(e[0]);
        const Id merged = e.type->is_pointer() ? fresh_holder() : none;
        for (const std::size_t arm : {1, 2}) pass(e[arm], merged, *e.type);
        return {merged};
      }
      case Expr::Kind::sequence:
        for (const Expr* operand : e.operands.first(e.operands.size() - 1)) meaning(*operand);
        return {meaning(*e.operands.back()).value};
      case Expr::Kind::statements: {
        const Expr* last = value_of_block(*e.body);
        for (const Stmt* child : std::span(e.body->children).first(e.body->children.size() - (last ? 1 : 0)))
          follow(*child);
        return {last ? meaning(*last).value : none};
      }
      default:
        for (const Expr* operand : e.operands) {
          if (const Id value = meaning(*operand).value; e.text != "!") note(value, lost);
        }
        return {};
    }
  }

  void follow(const Stmt& s) {
    for (const Variable* variable : s.variables) {
      if (variable->initial) pass(*variable->initial, holder_of(*variable), *variable->type);
    }
    std::size_t position = 0;
    for (const Expr* e : s.expressions) {
      if (!e) continue;
      const Meaning found = meaning(*e);
      if (position++ < 2 * s.outputs) note(found.place, {.written = true});
      if (s.is(Stmt::Kind::result)) pass(found.value, *e->type, result_holder(*function_), *function_->returns);
      // An operand may be an output, so its place is given away as well as its value.
      if (s.is(Stmt::Kind::assembly)) note(found.value, lost);
      if (s.is(Stmt::Kind::assembly) && function_->assembly == Function::Assembly::any) note(found.place, lost);
    }
    for (const Stmt* child : s.children) {
      if (child) follow(*child);
    }
  }

  void spread() {
    std::vector<Id> work;
    for (Id holder = 0; holder < holders_.size(); ++holder) {
      if (holders_[holder].use != PointerUse{}) work.push_back(holder);
    }
    while (!work.empty()) {
      const Holder& holder = holders_[work.back()];
      work.pop_back();
      for (const Id source : holder.sources) {
        if (note(source, holder.use)) work.push_back(source);
      }
    }
  }

  const Tree& tree_;
  std::vector<Holder> holders_;  ///< The variables, then the functions' results, then those within expressions.
  const Function* function_ = nullptr;
};

}  // namespace

std::vector<PointerUse> follow_pointers(const Tree& tree) { return PointerFlow(tree).run(); }

}  // namespace wavecl::detail
