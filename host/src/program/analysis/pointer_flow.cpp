// Every variable, result and cast is a holder of pointers. A pointer that is copied makes an edge from one holder to
// the next, and each use is noted at its holder. Uses then spread back along the edges to the kernel's parameters.

#include "program/analysis/pointer_flow.hpp"

#include <algorithm>

#include "program/analysis/builtins.hpp"

namespace wavecl::detail {
namespace {

class PointerFlow {
 public:
  PointerFlow(const Outline& outline, const Syntax& syntax)
      : outline_(outline), syntax_(syntax), holders_(syntax.variables.size() + syntax.bodies.size()) {}

  std::vector<PointerUse> run() {
    for (std::size_t i = 0; i < syntax_.bodies.size(); ++i) follow(syntax_.bodies[i], result_holder(i));
    spread();
    std::vector<PointerUse> uses(syntax_.variables.size());
    for (std::size_t i = 0; i < uses.size(); ++i) uses[i] = holders_[i].use;
    return uses;
  }

 private:
  using Id = std::uint32_t;
  static constexpr Id none = Node::none;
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

  Id result_holder(std::size_t body) const { return static_cast<Id>(syntax_.variables.size() + body); }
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

  /// The value of a node goes to a holder of the given type.
  void convert(Id node, Id to, const CType& type) {
    const Id from = meanings_[node].value;
    if (from == none) return;
    if (!type.is(CType::Kind::pointer)) return void(note(from, lost));
    const CType* before = body_->nodes[node].type->inner;
    const std::size_t needed = type.inner->needed_alignment();
    note(from, {.loses_const = !type.inner->element().is_const && type.inner->element().space != CType::Space::constant,
                .alignment =
                    before && !before->is(CType::Kind::unknown) && needed <= before->needed_alignment() ? 1 : needed});
    link(from, to);
  }

  /// An object of an array type is a pointer to itself, and one of an unknown type may be.
  Meaning object(Id place, const CType& type) {
    if (type.is(CType::Kind::unknown)) note(place, lost);
    return {type.is(CType::Kind::array) ? place : none, place};
  }

  Meaning binary(const Node& node) {
    const Id a = meanings_[node.a].value;
    const Id b = meanings_[node.b].value;
    if (node.type->is(CType::Kind::pointer) && (a == none || b == none)) return {std::min(a, b)};
    constexpr std::array comparisons{"==", "!=", "<", ">", "<=", ">=", "&&", "||"};
    if (std::ranges::find(comparisons, node.name) == comparisons.end()) {
      note(a, lost);
      note(b, lost);
    }
    return {};
  }

  Meaning assign(const Node& node) {
    const Meaning target = meanings_[node.a];
    note(target.place, {.written = true});
    if (node.b == none) return {target.value};
    if (target.variable != none && node.kind == Node::Kind::assign) {
      convert(node.b, target.variable, *node.type);
    } else {
      note(meanings_[node.b].value, lost);
    }
    return {target.value};
  }

  Meaning call(const Node& node) {
    const auto arguments = std::span(body_->arguments).subspan(node.index, node.count);
    const auto definitions = outline_.functions(node.name);
    const Id result = definitions.empty() || node.type->is(CType::Kind::value) ? none : fresh_holder();
    bool taken = false;
    for (const Function* definition : definitions) {
      const auto number = static_cast<std::size_t>(definition - outline_.functions().data());
      const Body& callee = syntax_.bodies[number];
      if (callee.unread.empty() && callee.parameters.size() != arguments.size()) continue;
      taken = true;
      // An overload that was declared after the call, or that disagrees with the others, returns to nobody.
      result != none ? link(result_holder(number), result) : void(note(result_holder(number), lost));
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!callee.unread.empty()) {
          note(meanings_[arguments[i]].value, lost);
          continue;
        }
        const Id parameter = callee.parameters[i].variable;
        convert(arguments[i], parameter, *syntax_.variables[parameter].type);
      }
    }
    // A built-in of the same name is one more overload.
    const std::optional<Builtin> builtin = builtin_function(node.name);
    for (std::size_t i = 0; i < arguments.size() && (builtin || !taken); ++i) {
      const bool understood = builtin && (builtin->effect != Effect::collective || builtin->reads_argument >= 0);
      note(meanings_[arguments[i]].value,
           understood
               ? PointerUse{.written = static_cast<int>(i) != builtin->reads_argument, .alignment = builtin->alignment}
               : lost);
    }
    if (node.type->is(CType::Kind::unknown)) note(result, lost);
    return {result};
  }

  Meaning meaning(const Node& node, Id result) {
    const Meaning a = node.a != none ? meanings_[node.a] : Meaning{};
    switch (node.kind) {
      case Node::Kind::variable: {
        // A pointer that is stored anywhere else has escaped, so one that is loaded from there needs no holder.
        const bool holds = node.type->is(CType::Kind::pointer) && !syntax_.variables[node.index].lasts;
        return holds ? Meaning{node.index, none, node.index} : Meaning{};
      }
      case Node::Kind::call: return call(node);
      case Node::Kind::object: return object(a.value, *node.type);
      case Node::Kind::part: return object(a.place, *node.type);
      case Node::Kind::address: note(a.variable, lost); return {a.place};
      case Node::Kind::assign:
      case Node::Kind::update: return assign(node);
      case Node::Kind::binary: return binary(node);
      case Node::Kind::cast:
      case Node::Kind::choice: {
        if (node.type->is(CType::Kind::nothing)) return {};
        if (a.value == none && (node.b == none || meanings_[node.b].value == none)) return {};
        const Id merged = fresh_holder();
        convert(node.a, merged, *node.type);
        if (node.b != none) convert(node.b, merged, *node.type);
        return {merged};
      }
      case Node::Kind::second: return {meanings_[node.b].value};
      case Node::Kind::result: convert(node.a, result, *node.type); return {};
      case Node::Kind::unary:
      case Node::Kind::hand_over:
        if (node.name != "!") note(a.value, lost);
        return {};
      default: return {};
    }
  }

  void follow(const Body& body, Id result) {
    body_ = &body;
    meanings_.clear();
    for (const Node& node : body.nodes) meanings_.push_back(meaning(node, result));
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

  const Outline& outline_;
  const Syntax& syntax_;
  std::vector<Holder> holders_;  ///< The variables, then the functions' results, then those within expressions.
  const Body* body_ = nullptr;
  std::vector<Meaning> meanings_;  ///< Of the nodes of `body_` so far.
};

}  // namespace

std::vector<PointerUse> follow_pointers(const Outline& outline, const Syntax& syntax) {
  return PointerFlow(outline, syntax).run();
}

}  // namespace wavecl::detail
