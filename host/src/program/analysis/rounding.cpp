// The kernel is run once on estimates in place of values, through both arms of every branch and into every call. A
// loop is repeated until nothing new is learnt. Each variable and each buffer is a cell that stands for all that has
// been stored in it so far.

#include "program/analysis/rounding.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "program/analysis/builtins.hpp"
#include "program/analysis/estimate.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using Fold = Estimate::Fold;

class RoundingSearch {
 public:
  RoundingSearch(const Outline& outline, const Syntax& syntax, bool with_constants)
      : outline_(outline), syntax_(syntax), with_constants_(with_constants), changes_(syntax.variables.size()) {}

  Rounding run(const Function& kernel) {
    line_ = std::max<std::uint32_t>(outline_.tokens()[kernel.name].line, 1);
    for (const Function* function : outline_.reachable(kernel)) survey(body_of(*function));
    for (const Body::Parameter& parameter : body_of(kernel).parameters) {
      arguments_.insert(parameter.variable);
      Estimate& value = cells_[parameter.variable];
      value.set_type(*syntax_.variables[parameter.variable].type);
      if (!syntax_.variables[parameter.variable].type->is(CType::Kind::value))
        value.cells = {elsewhere() + 1 + parameter.variable};
    }
    try {
      run(body_of(kernel));
    } catch (const TooLong&) {
      // Code that has no floating-point type cannot round.
      const bool has_reals = std::ranges::any_of(outline_.tokens(), [](const Token& token) {
        const std::string_view word = token.text();
        return contains(word, "float") || contains(word, "double") || contains(word, "half") ||
               contains(word, "image") || (token.kind == Token::Kind::number && contains(word, "."));
      });
      const std::uint32_t line = has_reals ? line_ : 0;
      return {line, line, line, line, line, line, {}};
    }
    return std::move(found_);
  }

 private:
  struct TooLong {};
  struct Changes {
    std::size_t count = 0;
    std::uint64_t updating = 0;   ///< The loops in which it is updated, as by `++`.
    std::uint64_t resetting = 0;  ///< Those in which it is assigned.
  };
  /// One call of a function.
  struct Frame {
    const Body& body;
    std::vector<Estimate> values;
    std::vector<std::set<std::size_t>> places;  ///< The cells that each node may be, or be a part of.
    std::optional<Estimate> result{};
  };

  const Body& body_of(const Function& function) const {
    return syntax_.bodies[static_cast<std::size_t>(&function - outline_.functions().data())];
  }
  /// The cell for memory of unknown origin. Variables come before it, and the parameters' buffers after.
  std::size_t elsewhere() const { return syntax_.variables.size(); }
  void note(std::uint32_t& place) const { place = place != 0 ? place : line_; }
  void pass_junction() {
    ++stretch_;
    recent_.clear();
  }

  /// Past 63, loops share a bit that no value has.
  std::uint64_t bit_of(const Extent& loop) {
    return std::uint64_t{1} << std::min<std::size_t>(loops_.try_emplace(&loop, loops_.size()).first->second, 63);
  }
  static constexpr std::uint64_t nameless_loop = std::uint64_t{1} << 63;

  void survey(const Body& body) {
    for (const Body::Parameter& parameter : body.parameters) changes_[parameter.variable].count = 2;
    std::vector<std::uint64_t> innermost(body.nodes.size());
    std::vector<std::uint64_t> enclosing(body.nodes.size());
    for (const Extent& loop : body.loops) {
      const std::uint64_t bit = bit_of(loop);
      for (std::size_t i = loop.begin; i < loop.end; ++i) enclosing[i] |= innermost[i] = bit;
    }
    for (std::size_t i = 0; i < body.nodes.size(); ++i) {
      const Node& node = body.nodes[i];
      if (node.kind != Node::Kind::assign && node.kind != Node::Kind::update && node.kind != Node::Kind::address)
        continue;
      const Node* target = &body.nodes[node.a];
      const bool is_whole = target->kind == Node::Kind::variable;
      while (target->kind == Node::Kind::part) target = &body.nodes[target->a];
      if (target->kind != Node::Kind::variable) continue;
      changes_[target->index].count += is_whole && node.kind == Node::Kind::assign ? 1 : 2;
      if (!innermost[i]) continue;
      if (node.kind != Node::Kind::update) changes_[target->index].resetting |= enclosing[i];
      if (node.kind == Node::Kind::update && is_whole)
        changes_[target->index].updating |= innermost[i] & ~nameless_loop;
    }
  }

  // Cells.

  /// An integer that no compiler can foresee may still be told from a comparison with a constant.
  Estimate unforeseen(Estimate value) const {
    if (value.is_integer() && with_constants_) value.fold = Fold::any;
    return value;
  }

  void store(const std::set<std::size_t>& place, Estimate value) {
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

  Estimate load(const std::set<std::size_t>& place) const {
    Estimate value{.varies = UINT64_MAX};
    for (const std::size_t cell : place) {
      const auto known = cells_.find(cell);
      value.join(known != cells_.end() ? known->second : Estimate{});
      if (cell < elsewhere() && (syntax_.variables[cell].lasts || syntax_.variables[cell].from_list)) {
        value.join(listed_);
        value.cells.insert(cell);
      }
    }
    return value;
  }

  Estimate read_variable(const Node& node) {
    const Variable& variable = syntax_.variables[node.index];
    const auto recent = recent_.find(node.index);
    const auto settled = settled_.find(node.index);
    Estimate value = variable.type->is(CType::Kind::array) ? Estimate{.cells = {node.index}}
                     : recent != recent_.end()             ? recent->second
                     : settled != settled_.end()           ? settled->second
                                                           : load({node.index});
    value.set_type(*node.type);
    value.literal = value.literal || (variable.lasts && variable.type->is(CType::Kind::value) && !variable.is_state());
    // A variable that is set anew in each round may well end up the same.
    if (!variable.from_list) value.varies |= changes_[node.index].updating & ~changes_[node.index].resetting;
    if (value.is_integer() && node.type->is(CType::Kind::value) && arguments_.contains(node.index))
      value.mentions.insert(node.token);
    return value;
  }

  void write_variable(std::size_t variable, const Estimate& value) {
    store({variable}, value);
    recent_[variable] = value;
    if (changes_[variable].count == 1 && value.literal && !syntax_.variables[variable].from_list)
      settled_[variable] = value;
  }

  /// Of the object that a pointer of this estimate points to.
  Estimate read_object(const Estimate& pointer, std::set<std::size_t>& place, const CType& type) const {
    place = pointer.cells.empty() ? std::set{elsewhere()} : pointer.cells;
    Estimate value = type.is(CType::Kind::array) ? Estimate{.cells = place} : load(place);
    value.set_type(type);
    value.varies = pointer.varies;
    return unforeseen(std::move(value));
  }

  // Arithmetic.

  Estimate convert(Estimate value, Scalar scalar, std::uint8_t width) {
    if (scalar != Scalar::i32) {
      found_.converted.merge(value.mentions);
      value.mentions.clear();
    }
    const bool was_integer = value.is_integer();
    value.scalar = scalar;
    value.width = width;
    if (was_integer || !value.is_integer()) return value;
    value.plain = false;
    if (value.fold == Fold::zero) value.fold = Fold::any;
    return value.literal ? value : unforeseen(std::move(value));
  }
  Estimate convert(Estimate value, const CType& type) {
    Estimate wanted;
    wanted.set_type(type);
    return convert(std::move(value), wanted.scalar, wanted.width);
  }

  static Estimate combined(const Estimate& a, const Estimate& b) {
    Estimate value = a;
    value.join(b);
    value.literal = a.literal && b.literal;
    value.varies = a.varies | b.varies;
    return value;
  }

  /// A sum that the compiler is free to fuse with an operand that is a product.
  void note_free_sum(const Estimate& a, const Estimate& b) {
    if (a.product == 0 && b.product == 0) return;
    const Estimate& product = a.product != 0 ? a : b;
    // What does not change from round to round may be taken out of the loop.
    const bool stays = product.product == stretch_ && (open_loops_ & ~product.varies) == 0;
    note(stays && (a.product == 0 || b.product == 0) ? found_.fused_nearby : found_.fused_afar);
  }

  /// A product that is written into a sum is always fused with it, unless a factor vanishes.
  void note_fused_sum(const Estimate& left, const Estimate& right, const Estimate& addend) {
    if (left.fold == Fold::any && !left.plain) note_free_sum(right, addend);
    if (right.fold == Fold::any && !right.plain) note_free_sum(left, addend);
  }

  Estimate multiply(const Estimate& a, const Estimate& b) {
    Estimate value = combined(a, b);
    value.fold = std::min(a.fold, b.fold);
    if (value.fold == Fold::any && !value.literal) note(found_.folded);
    note_fused_sum(a, b, {});
    value.product = value.literal ? 0 : stretch_;
    return value;
  }

  Estimate divide(const Estimate& a, const Estimate& b) {
    Estimate value = combined(a, b);
    value.fold = std::min(a.fold, b.fold) == Fold::none ? Fold::none : a.fold;
    if (b.is_unsteady() || (a.is_unsteady() && a.fold == Fold::any)) note(found_.folded_quotient);
    value.product = value.literal ? 0 : stretch_;
    return value;
  }

  Estimate add(const Frame& frame, const Node& node, const Estimate& a, const Estimate& b) {
    Estimate value = combined(a, b);
    if (std::min(a.fold, b.fold) == Fold::none) value.fold = Fold::none;
    value.product = 0;
    for (const std::uint32_t id : {node.a, node.b}) {
      const Node* term = id != Node::none ? &frame.body.nodes[id] : nullptr;
      if (!term || term->kind != Node::Kind::binary || term->name != "*") continue;
      const Estimate& own = frame.values[id];
      if (own.literal || own.scalar == Scalar::untyped || own.scalar != value.scalar || own.width != value.width)
        continue;
      note_fused_sum(frame.values[term->a], frame.values[term->b], id == node.a ? b : a);
      return value;
    }
    note_free_sum(a, b);
    return value;
  }

  Estimate operate(Frame& frame, const Node& node) {
    Estimate a = frame.values[node.a];
    Estimate b = node.b != Node::none ? frame.values[node.b] : Estimate{Scalar::i32, 1, Fold::any, true};
    const bool compares =
        node.kind == Node::Kind::binary && !contains("+ - * / % << >> & | ^ ", std::string(node.name) + " ");
    if (a.is_integer() && b.is_integer()) {
      // Where two are equal, the compiler may take either for the other.
      if ((node.name == "==" || node.name == "!=") && (a.is_unsteady() || b.is_unsteady())) {
        for (const std::uint32_t id : {node.a, node.b}) store(frame.places[id], {Scalar::i32, 1, Fold::any});
      }
      Estimate value = combined(a, b);
      value.fold = value.literal || a.is_unsteady() || b.is_unsteady() ? Fold::any : Fold::none;
      return value;
    }
    Estimate type = a;
    type.widen(b);
    a = convert(std::move(a), type.scalar, type.width);
    b = convert(std::move(b), type.scalar, type.width);
    note(found_.arithmetic);
    const char mark = node.name.front();
    if (mark == '*') return multiply(a, b);
    if (mark == '/') return divide(a, b);
    if (mark == '+' || mark == '-') return add(frame, node, a, b);
    Estimate value = combined(a, b);
    if (!compares) return value;
    value.product = 0;
    return convert(std::move(value), Scalar::i32, type.width);
  }

  // Calls.

  /// Sets the type that a built-in function gives, where that is not the widest of its arguments'.
  void give_result_type(std::string_view name, Estimate& value) {
    if (name.starts_with("convert_") || name.starts_with("as_")) {
      const Type type = builtin_type(split(name, '_')[1]).value_or(Type{});
      value = convert(std::move(value), type.is_integer() ? Scalar::i32 : type.scalar, type.width);
    } else if (name.starts_with("vload") || name.starts_with("read_image")) {
      const auto width = parse_number<std::uint8_t>(name.substr(name.find_last_not_of("0123456789") + 1));
      if (contains(name, "_half") || name == "read_imagef") value.scalar = Scalar::f32;
      value.width = name.starts_with("read_image") ? 4 : width.value_or(1);
    } else if (name == "dot" || name.ends_with("length") || name.ends_with("distance")) {
      value.width = 1;
    } else if (name.starts_with("shuffle") && !value.is_integer()) {
      value.scalar = Scalar::untyped;
    }
  }

  void note_function(std::string_view name, std::span<const Estimate> operands, Estimate& value) {
    const Numerics numerics = numerics_of(name);
    note(found_.arithmetic);
    if (numerics == Numerics::multiply_add && operands.size() == 3) {
      value.fold =
          std::min(multiply(operands[0], operands[1]).fold, operands[2].fold) == Fold::none ? Fold::none : Fold::any;
      note_fused_sum(operands[0], operands[1], operands[2]);
    } else if (numerics >= Numerics::multiply_add) {
      note(found_.library);
      // These give an exact result for zero, wherever it is computed.
      const bool takes_zero = numerics == Numerics::root || name == "exp" || name == "tanh" || name == "log";
      for (const Estimate& operand : operands) {
        if (operand.is_unsteady() && !(takes_zero && operand.fold == Fold::zero)) note(found_.folded);
        if (numerics == Numerics::approximate) note_free_sum(operand, {});
      }
      if (std::ranges::count(operands, Fold::none, &Estimate::fold) != 0) value.fold = Fold::none;
    }
    if (value.fold == Fold::zero && !name.ends_with("sqrt")) value.fold = Fold::any;
    if (numerics != Numerics::passes) value.product = numerics == Numerics::approximate ? stretch_ : 0;
  }

  Estimate call_builtin(Frame& frame, const Node& node, std::span<const std::uint32_t> arguments) {
    std::vector<Estimate> operands;
    std::set<std::size_t> pointees;
    std::uint64_t varies = 0;
    // Coordinates and offsets only say where to look.
    const bool looks_up = node.name.starts_with("vload") || node.name.starts_with("read_image");
    for (const std::uint32_t id : arguments) {
      const CType& type = *frame.body.nodes[id].type;
      varies |= frame.values[id].varies;
      if (type.is(CType::Kind::pointer) || type.is(CType::Kind::array)) {
        std::set<std::size_t> place;
        Estimate held = read_object(frame.values[id], place, *type.inner);
        if (numerics_of(node.name) == Numerics::passes) operands.push_back(std::move(held));
        pointees.merge(place);
      } else if (!looks_up) {
        operands.push_back(frame.values[id]);
      }
    }
    Estimate value = operands.empty() ? Estimate{} : operands[0];
    for (const Estimate& operand : operands) value = combined(value, operand);
    value.varies = varies;
    value.literal = value.literal && pointees.empty() && !node.name.starts_with("get_");
    if (node.name == "__builtin_constant_p") throw TooLong{};
    if (numerics_of(node.name) == Numerics::integer) {
      value.product = 0;
      value.fold = value.literal || std::ranges::any_of(operands, &Estimate::is_unsteady) ? Fold::any : Fold::none;
      value.scalar = Scalar::i32;
      value = value.literal ? value : unforeseen(std::move(value));
    } else if (!value.is_integer()) {
      value = convert(value, value.scalar, value.width);
      note_function(node.name, operands, value);
    } else if (numerics_of(node.name) >= Numerics::multiply_add && node.name != "min" && node.name != "max") {
      // A function of reals may have been given integers.
      value = convert(value, Scalar::untyped, value.width);
      if (!node.name.starts_with("__builtin") && !contains(node.name, "group_"))
        note_function(node.name, operands, value);
    } else if (!value.literal) {
      value.fold = std::ranges::any_of(operands, &Estimate::is_unsteady) ? Fold::any : Fold::none;
    }
    give_result_type(node.name, value);
    if (!looks_up) store(pointees, value);
    return value;
  }

  Estimate call(Frame& frame, const Node& node) {
    const auto arguments = std::span(frame.body.arguments).subspan(node.index, node.count);
    std::optional<Estimate> result;
    if (builtin_function(node.name)) result = call_builtin(frame, node, arguments);
    for (const Function* definition : outline_.functions(node.name)) {
      const Body& callee = body_of(*definition);
      if (callee.parameters.size() != arguments.size()) continue;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::uint32_t parameter = callee.parameters[i].variable;
        write_variable(parameter, convert(frame.values[arguments[i]], *syntax_.variables[parameter].type));
        recent_[parameter].literal = recent_[parameter].plain = false;
      }
      const Estimate returned = run(callee);
      result ? result->join(returned) : void(result = returned);
    }
    return result.value_or(Estimate{});
  }

  // Nodes.

  Estimate assign(Frame& frame, const Node& node) {
    const Node& target = frame.body.nodes[node.a];
    const Estimate& before = frame.values[node.a];
    Estimate value = convert(node.kind == Node::Kind::update ? operate(frame, node) : frame.values[node.b],
                             before.scalar, before.width);
    target.kind == Node::Kind::variable ? write_variable(target.index, value) : store(frame.places[node.a], value);
    // `a++` gives the old value.
    if (node.b == Node::none) value.join(before);
    return value;
  }

  Estimate part(Frame& frame, const Node& node, std::set<std::size_t>& place) const {
    place = frame.places[node.a];
    Estimate value = frame.values[node.a];
    value.plain = false;
    if (node.type->is(CType::Kind::array)) value.cells.insert(place.begin(), place.end());
    if (frame.body.nodes[node.a].type->record) {
      value.set_type(*node.type);
      return unforeseen(std::move(value));
    }
    const bool one_lane = node.name.size() <= 1 || (node.name.size() == 2 && lower(node.name)[0] == 's');
    if (!one_lane && !value.is_integer()) value.scalar = Scalar::untyped;
    value.width = 1;
    return value;
  }

  Estimate evaluate(Frame& frame, const Node& node, std::set<std::size_t>& place) {
    switch (node.kind) {
      case Node::Kind::literal:
      case Node::Kind::outside: {
        if (!node.name.empty() || node.type->is_index) return literal_estimate(node);
        return convert(listed_, *node.type);
      }
      case Node::Kind::variable: place = {node.index}; return read_variable(node);
      case Node::Kind::call: return call(frame, node);
      case Node::Kind::object: return read_object(frame.values[node.a], place, *node.type);
      case Node::Kind::part: return part(frame, node, place);
      case Node::Kind::address:
        return {.scalar = Scalar::i32, .varies = frame.values[node.a].varies, .cells = frame.places[node.a]};
      case Node::Kind::assign:
      case Node::Kind::update: return assign(frame, node);
      case Node::Kind::binary: return operate(frame, node);
      case Node::Kind::unary: {
        Estimate value = frame.values[node.a];
        if (node.name == "-" || node.name == "+") return value;
        if (value.fold == Fold::zero) value.fold = Fold::any;
        value.plain = false;
        return convert(value, Scalar::i32, value.width);
      }
      case Node::Kind::cast: return convert(frame.values[node.a], *node.type);
      case Node::Kind::choice:
      case Node::Kind::second: {
        // A vector literal is read as a row of commas, so both sides count.
        Estimate value = frame.values[node.a];
        value.join(frame.values[node.b]);
        value.literal = node.kind == Node::Kind::second && frame.values[node.a].literal && frame.values[node.b].literal;
        if (node.kind == Node::Kind::choice) pass_junction();
        return value.is_integer() ? value : convert(value, value.scalar, value.width);
      }
      case Node::Kind::result: {
        const Estimate value = convert(frame.values[node.a], *node.type);
        frame.result ? frame.result->join(value) : void(frame.result = value);
        return {};
      }
      case Node::Kind::hand_over: {
        const Estimate before = listed_;
        listed_.join(convert(frame.values[node.a], Scalar::untyped, 1));
        if (listed_.product != 0) listed_.product = Estimate::afar;
        lessons_ += listed_ != before ? 1 : 0;
        // Assembly may leave anything in its operands.
        if (frame.body.has_assembly) store(frame.values[node.a].cells, {.fold = Fold::any, .product = Estimate::afar});
        return {};
      }
      case Node::Kind::inspect:
      case Node::Kind::junction: pass_junction(); return {};
      default: return {};
    }
  }

  void repeat(std::uint64_t loop, const std::function<void()>& round) {
    const std::uint64_t outer = std::exchange(open_loops_, open_loops_ | loop);
    for (std::size_t known = SIZE_MAX; std::exchange(known, lessons_) != lessons_; pass_junction()) round();
    open_loops_ = outer;
  }

  /// `inner` is the first loop of the body that may be inside the nodes.
  void run(Frame& frame, Extent nodes, std::size_t inner) {
    const std::vector<Extent>& loops = frame.body.loops;
    constexpr std::size_t deepest = 64;
    if (++depth_ > deepest) throw TooLong{};
    for (std::size_t i = nodes.begin; i < nodes.end;) {
      while (inner < loops.size() && loops[inner].begin < i) ++inner;
      if (inner < loops.size() && loops[inner].begin == i) {
        repeat(bit_of(loops[inner]), [&] { run(frame, loops[inner], inner + 1); });
        i = loops[inner].end;
        continue;
      }
      const Node& node = frame.body.nodes[i];
      if (node.token != Node::none) line_ = std::max<std::uint32_t>(outline_.tokens()[node.token].line, 1);
      const Estimate& value = frame.values[i] = evaluate(frame, node, frame.places[i]);
      constexpr std::size_t most_steps = 2'000'000;
      if ((steps_ += 1 + value.mentions.size() + value.cells.size()) > most_steps) throw TooLong{};
      ++i;
    }
    --depth_;
  }

  Estimate run(const Body& body) {
    Frame frame{body, std::vector<Estimate>(body.nodes.size()), std::vector<std::set<std::size_t>>(body.nodes.size())};
    const auto whole = [&] { run(frame, {0, body.nodes.size()}, 0); };
    body.has_goto ? repeat(nameless_loop, whole) : whole();
    return frame.result.value_or(Estimate{});
  }

  const Outline& outline_;
  const Syntax& syntax_;
  const bool with_constants_;
  std::vector<Changes> changes_;     ///< By variable.
  std::set<std::size_t> arguments_;  ///< The kernel's parameters.
  std::map<const Extent*, std::size_t> loops_;
  std::map<std::size_t, Estimate> cells_;
  std::map<std::size_t, Estimate> recent_;  ///< What variables were given in this stretch, which is then all they hold.
  std::map<std::size_t, Estimate> settled_;  ///< Variables that are given a literal and nothing else.
  Estimate listed_{.fold = Fold::any};       ///< All that is in any initialiser list.
  std::uint64_t stretch_ = 1;
  std::uint64_t open_loops_ = 0;
  std::size_t lessons_ = 0;  ///< How often a cell has come to stand for more.
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
  std::uint32_t line_ = 0;
  Rounding found_;
};

}  // namespace

Rounding find_rounding(const Outline& outline, const Syntax& syntax, const Function& kernel, bool with_constants) {
  return RoundingSearch(outline, syntax, with_constants).run(kernel);
}

}  // namespace wavecl::detail
