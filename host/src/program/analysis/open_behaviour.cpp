// Each variable and each buffer is a cell that stands for all that is ever stored in it, in any order. The functions
// that the kernel reaches are gone through until no cell learns anything new.

#include "program/analysis/open_behaviour.hpp"

#include <algorithm>
#include <map>

#include "program/analysis/builtins.hpp"
#include "program/analysis/provenance.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

class OpenBehaviourSearch {
 public:
  OpenBehaviourSearch(const Outline& outline, const Syntax& syntax, const Function& kernel)
      : outline_(outline), syntax_(syntax), kernel_(body_of(kernel)) {
    for (const Function* function : outline.reachable(kernel)) bodies_.push_back(&body_of(*function));
    line_ = std::max<std::uint32_t>(outline.tokens()[kernel.name].line, 1);
  }

  std::optional<OpenBehaviour> run() {
    for (std::size_t p = 0; p < kernel_.parameters.size(); ++p) add_parameter(p);
    constexpr std::size_t most_steps = 20'000'000;
    while (std::exchange(has_learnt_, false)) {
      for (const Body* body : bodies_) {
        if (!visit(*body, most_steps)) return std::nullopt;
      }
    }
    for (const auto& [number, cell] : cells_) {
      const bool may_change = cell.is_written || number < syntax_.variables.size();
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

  const Body& body_of(const Function& function) const {
    return syntax_.bodies[static_cast<std::size_t>(&function - outline_.functions().data())];
  }
  void note(std::uint32_t& place) const { place = place != 0 ? place : line_; }

  // The variables' cells come first. Then there is one for all initialiser lists, and those of buffers and results.
  std::size_t lists_cell() const { return syntax_.variables.size(); }
  std::size_t buffer_cell(std::size_t parameter) const { return lists_cell() + 1 + parameter; }
  std::size_t result_cell(const Body& body) const {
    return buffer_cell(kernel_.parameters.size()) + static_cast<std::size_t>(&body - syntax_.bodies.data());
  }

  void add_parameter(std::size_t p) {
    const std::size_t variable = kernel_.parameters[p].variable;
    const CType& type = *syntax_.variables[variable].type;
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

  Value convert(const Node& from, Value value, const CType& to) {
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
      if (number >= lists_cell() || !(syntax_.variables[number].from_list || syntax_.variables[number].lasts)) continue;
      const CType& type = *syntax_.variables[number].type;
      if (type.is(CType::Kind::value) && syntax_.variables[number].constant) continue;
      value.join(cells_[lists_cell()].held);
      value.join({.most = INFINITY, .may_vary = !type.is(CType::Kind::value), .foreseeable = true});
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
            type.space == CType::Space::unstated ? type.width : 1};
  }

  void note_access(const Value& pointer, const CType& type) {
    const Scalar scalar = type.element().scalar;
    if (type.element().width == 1 && (scalar == Scalar::i8 || scalar == Scalar::u8)) return;
    for (const std::size_t number : pointer.cells) {
      Cell& cell = cells_[number];
      cell.types.insert(alias_class(type));
      if (!pointer.is_retyped) continue;
      note(cell.retyped_at);
      if (number < lists_cell()) cell.types.insert(alias_class(*syntax_.variables[number].type));
    }
  }

  /// The value of an object in these cells, which for an array is a pointer to them.
  Value read(const Cells& place, const CType& type) {
    return type.is(CType::Kind::array) ? Value{.cells = place} : load(place, type.scalar);
  }

  // Nodes.

  Value divide(const Node& node, char mark, const Value& a, const Value& b) {
    const Node& divisor = body_->nodes[node.b];
    if (b.foreseeable && b.may_vary) note(found_.divisor);
    if (divisor.token != Node::none && b.mentions == Cells{divisor.token}) {
      found_.divisors.insert(divisor.token);
    } else {
      use_as_data(b);
    }
    Value value = arithmetic_provenance(mark, a, b);
    use_whole(value);
    return value;
  }

  Value operate(const Node& node) {
    Value a = values_[node.a];
    Value b = node.b != Node::none ? values_[node.b] : Value{.most = 1, .foreseeable = true};
    const std::string_view name = node.name;
    const bool is_shift = name.starts_with("<<") || name.starts_with(">>");
    const bool compares = node.kind == Node::Kind::binary && !is_shift && (name.size() > 1 || contains("<>", name));
    if (node.type->is(CType::Kind::pointer)) {
      if (!body_->nodes[node.a].type->inner) std::swap(a, b);
      use_to_steer(b);
      return a;
    }
    if (name == "&&" || name == "||") use_to_steer(a);
    const Scalar type = common_scalar(a.scalar, is_shift ? a.scalar : b.scalar);
    a = convert(std::move(a), type);
    b = convert(std::move(b), type);
    if (!a.is_real() && (name[0] == '/' || name[0] == '%')) return divide(node, name[0], a, b);
    Value value = arithmetic_provenance(compares ? '=' : name[0], a, b);
    if (compares || name[0] == '>') use_whole(value);
    if (value.from_data && contains("&|^", name.substr(0, 1)) && !compares) use_as_data(value);
    if (!compares) return value;
    value.scalar = Scalar::i32;
    value.most = 1;
    // Bounds on one side can decide it.
    value.foreseeable = value.foreseeable || !value.from_data;
    return value;
  }

  Value assign(std::size_t index, const Node& node) {
    const Node& target = body_->nodes[node.a];
    Value value = node.kind == Node::Kind::update ? operate(node) : values_[node.b];
    if (node.kind == Node::Kind::assign) value = convert(body_->nodes[node.b], std::move(value), *target.type);
    if (target.type->is(CType::Kind::value)) value = convert(std::move(value), values_[node.a].scalar);
    const Cells& place = places_[node.a];
    if (!place.empty() && *place.rbegin() >= lists_cell()) {
      use_as_data(value);
      // A compiler may widen the operands instead of their result.
      if (value.scalar == Scalar::i64 || value.scalar == Scalar::u64) use_whole(value);
    }
    Value kept = value;
    if (is_carried(index, target)) {
      kept.from_loop = kept.may_vary = true;
      kept.most = std::max(kept.most, value.is_real() ? INFINITY : usual_index);
    }
    store(place, kept);
    return value;
  }

  /// Whether an assignment at this node may reach the next round of a loop.
  bool is_carried(std::size_t index, const Node& target) const {
    if (body_->has_goto) return true;
    if (target.kind != Node::Kind::variable) return loop_starts_[index] != SIZE_MAX || body_ != &kernel_;
    return loop_starts_[index] != SIZE_MAX && first_mentions_.at(target.index) < loop_starts_[index];
  }

  Value call_query(const Node& node) const {
    const bool is_size = node.name.ends_with("_size") || node.name == "get_num_groups";
    if (is_size) return {.scalar = Scalar::u64, .most = usual_index, .may_vary = true, .mentions = {node.token}};
    return {.scalar = Scalar::u64, .most = usual_index, .from_id = true, .may_vary = true, .foreseeable = true};
  }

  /// A built-in function that takes a pointer or an image.
  Value call_on_memory(const Node& node, std::span<const std::uint32_t> arguments) {
    const std::string_view name = node.name;
    Value result{.scalar = Scalar::untyped};
    Value written{.most = INFINITY, .from_loop = true, .may_vary = true};
    Cells place;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      Value operand = values_[arguments[k]];
      const CType& type = *body_->nodes[arguments[k]].type;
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
    // Of those that are left, the mathematical ones give reals.
    written.scalar = numerics_of(name) == Numerics::integer ? Scalar::i32 : Scalar::f32;
    written.from_data = true;
    written.from_loop = false;
    return written;
  }

  Value call_builtin(const Node& node, std::span<const std::uint32_t> arguments) {
    const std::string_view name = node.name;
    if (name.starts_with("get_") && !name.starts_with("get_image")) return call_query(node);
    const auto is_pointer = [&](std::uint32_t id) { return body_->nodes[id].type->inner != nullptr; };
    if (contains(name, "image") || std::ranges::any_of(arguments, is_pointer)) return call_on_memory(node, arguments);
    if (name.starts_with("convert_") && !contains(name, "_sat") && arguments.size() == 1)
      return convert(values_[arguments[0]], named_scalar(name));
    Value value{.scalar = arguments.empty() ? Scalar::i32 : values_[arguments[0]].scalar};
    bool all_foreseeable = true;
    for (const std::uint32_t id : arguments) {
      value.join(values_[id]);
      all_foreseeable = all_foreseeable && values_[id].foreseeable;
      // The last argument of these only picks lanes.
      if (name != "select" && !name.starts_with("shuffle")) value.scalar = std::max(value.scalar, values_[id].scalar);
    }
    value.foreseeable = all_foreseeable || (name == "select" && value.foreseeable);
    use_whole(value);
    if (name.starts_with("convert_") || name.starts_with("as_")) value.scalar = named_scalar(name);
    if (numerics_of(name) == Numerics::integer && value.is_real()) value.scalar = Scalar::i32;
    if (value.is_real()) use_as_data(value);
    const bool is_clamp = name == "clamp" && arguments.size() == 3;
    if (is_clamp && !values_[arguments[1]].may_vary && !values_[arguments[2]].may_vary) {
      value.most = std::max(values_[arguments[1]].most, values_[arguments[2]].most);
    } else if (value.is_real() || (!is_clamp && name != "min" && name != "max" && name != "abs")) {
      value.most = most_of(value.scalar);
    }
    return value;
  }

  /// The type in a name such as `convert_int4_sat`.
  static Scalar named_scalar(std::string_view name) {
    return builtin_type(split(name, '_')[1]).value_or(Type{}).scalar;
  }

  Value call(const Node& node) {
    const auto arguments = std::span(body_->arguments).subspan(node.index, node.count);
    const auto definitions = outline_.functions(node.name);
    Value result = builtin_function(node.name) ? call_builtin(node, arguments) : Value{.scalar = node.type->scalar};
    for (const Function* definition : definitions) {
      const Body& callee = body_of(*definition);
      if (callee.parameters.size() != arguments.size()) continue;
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        const std::size_t parameter = callee.parameters[k].variable;
        store({parameter},
              convert(body_->nodes[arguments[k]], values_[arguments[k]], *syntax_.variables[parameter].type));
      }
      result.join(load({result_cell(callee)}, result.scalar));
    }
    return result;
  }

  Value read_variable(const Node& node) {
    Value value = read({node.index}, *node.type);
    if (node.constant) value.join({.most = std::abs(static_cast<double>(*node.constant)), .foreseeable = true});
    if (arguments_.contains(node.index) && node.token != Node::none) value.mentions.insert(node.token);
    return value;
  }

  Value evaluate(std::size_t index, const Node& node) {
    Cells& place = places_[index];
    Value a = node.a != Node::none ? values_[node.a] : Value{};
    switch (node.kind) {
      case Node::Kind::literal:
      case Node::Kind::outside:
        if (!node.name.empty() || node.type->is_index) return literal_provenance(node);
        return load({lists_cell()}, node.type->scalar);
      case Node::Kind::variable: place = {node.index}; return read_variable(node);
      case Node::Kind::call: return call(node);
      case Node::Kind::object: {
        note_access(a, *node.type);
        Value value = read(place = a.cells, *node.type);
        value.is_retyped = value.is_retyped || (a.is_retyped && node.type->is(CType::Kind::array));
        return value;
      }
      case Node::Kind::part:
        place = places_[node.a];
        if (node.type->is(CType::Kind::array)) return {.cells = place};
        if (body_->nodes[node.a].type->record) a.scalar = node.type->scalar;
        a.most = std::min(a.most, most_of(a.scalar));
        return a;
      case Node::Kind::address: return {.cells = places_[node.a]};
      case Node::Kind::assign:
      case Node::Kind::update: return assign(index, node);
      case Node::Kind::binary: return operate(node);
      case Node::Kind::unary:
        if (node.name == "!") use_whole(a);
        a.scalar = node.name == "!" ? Scalar::i32 : common_scalar(a.scalar, a.scalar);
        if (node.name == "~" || (node.name == "-" && a.is_real())) a.most = most_of(a.scalar);
        return a;
      case Node::Kind::cast: return convert(body_->nodes[node.a], std::move(a), *node.type);
      case Node::Kind::choice:
      case Node::Kind::second: {
        // A vector literal is read as a row of commas, so both sides count.
        const Scalar type = std::max(a.scalar, values_[node.b].scalar);
        a = convert(std::move(a), type);
        a.join(convert(values_[node.b], type));
        a.may_vary = a.may_vary || node.kind == Node::Kind::choice;
        return a;
      }
      case Node::Kind::inspect:
        use_to_steer(a);
        if (body_->nodes[node.a].kind != Node::Kind::update && body_->nodes[node.a].kind != Node::Kind::second)
          use_whole(a);
        return {};
      case Node::Kind::result:
        store({result_cell(*body_)}, convert(body_->nodes[node.a], std::move(a), *node.type));
        return {};
      case Node::Kind::hand_over:
        use_as_data(a);
        if (body_->has_assembly) use_to_steer(a);
        store({lists_cell()}, a);
        return {};
      default: return {};
    }
  }

  /// False once all the visits together have taken more than so many steps.
  bool visit(const Body& body, std::size_t most_steps) {
    body_ = &body;
    values_.assign(body.nodes.size(), {});
    places_.assign(body.nodes.size(), {});
    loop_starts_.assign(body.nodes.size(), SIZE_MAX);
    for (const Extent& loop : body.loops) {
      std::fill(loop_starts_.data() + loop.begin, loop_starts_.data() + loop.end, loop.begin + 1);
      steps_ += loop.end - loop.begin;
    }
    first_mentions_.clear();
    for (const Body::Parameter& parameter : body.parameters) first_mentions_[parameter.variable] = 0;
    for (std::size_t i = 0; i < body.nodes.size() && steps_ <= most_steps; ++i) {
      const Node& node = body.nodes[i];
      if (node.kind == Node::Kind::variable) first_mentions_.try_emplace(node.index, i);
      if (node.token != Node::none) line_ = std::max<std::uint32_t>(outline_.tokens()[node.token].line, 1);
      const Value& value = values_[i] = evaluate(i, node);
      steps_ += 4 + value.mentions.size() + value.cells.size() + value.sources.size();
    }
    return steps_ <= most_steps;
  }

  const Outline& outline_;
  const Syntax& syntax_;
  const Body& kernel_;
  std::vector<const Body*> bodies_;
  std::set<std::size_t> arguments_;  ///< The variables of the kernel's integer parameters.
  std::map<std::size_t, Cell> cells_;
  bool has_learnt_ = true;
  std::size_t steps_ = 0;
  std::uint32_t line_ = 0;
  OpenBehaviour found_;
  // Of the body that is being visited, by node.
  const Body* body_ = nullptr;
  std::vector<Value> values_;
  std::vector<Cells> places_;                          ///< The cells that each may be, or be a part of.
  std::vector<std::size_t> loop_starts_;               ///< Just inside the innermost loop around each.
  std::map<std::size_t, std::size_t> first_mentions_;  ///< By variable.
};

}  // namespace

std::optional<OpenBehaviour> find_open_behaviour(const Outline& outline, const Syntax& syntax, const Function& kernel) {
  return OpenBehaviourSearch(outline, syntax, kernel).run();
}

}  // namespace wavecl::detail
