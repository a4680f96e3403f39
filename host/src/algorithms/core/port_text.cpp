#include "algorithms/core/port_text.hpp"

#include <fmt/format.h>

#include "algorithms/core/elements.hpp"

namespace wavecl::detail {
namespace {

std::string as_computed(const ElementType& element, const std::string& stored) {
  return is_f16(element) ? fmt::format("wavecl_from_half({})", stored) : stored;
}

std::string as_stored(const ElementType& element, const std::string& value) {
  return is_f16(element) ? fmt::format("wavecl_to_half({})", value) : element.is_bool ? value + " != 0" : value;
}

/// "OUT_KEYS" for "OutKeys".
std::string macro_for(std::string_view name) {
  std::string macro;
  for (const char c : name) {
    if (c <= 'Z' && !macro.empty()) macro += '_';
    macro += static_cast<char>(c <= 'Z' ? c : c - 'a' + 'A');
  }
  return macro;
}

class PortWriter {
 public:
  PortWriter(const Port& port, const FormulaNames& functions, bool takes_offsets)
      : port_(port),
        functions_(functions),
        takes_offsets_(takes_offsets),
        name_(port.name()),
        type_(port.role() == Port::Role::order ? stored_name(port.element()) : computed_name(port.element())) {}

  std::string text() {
    declare(name_, macro_for(name_));
    switch (port_.role()) {
      case Port::Role::output: write_output(); break;
      case Port::Role::operation: write_pair(type_, "combine"); break;
      case Port::Role::order: write_order(); break;
      case Port::Role::moving: write_moving(); break;
      case Port::Role::splitting: write_splitting(); break;
      case Port::Role::updating: write_updating(); break;
      case Port::Role::equality: write_pair("bool", "same"); break;
      default: write_input();
    }
    return std::move(text_);
  }

 private:
  using Kind = Port::Field::Kind;

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(fmt::format(format, std::forward<Args>(args)...)).push_back('\n');
  }

  std::string member(std::size_t index) const {
    const Port::Field& field = port_.fields()[index];
    return field.kind == Kind::value && !field.name.empty() ? std::string(field.name) : fmt::format("field{}", index);
  }

  /// The type, and the macros MACRO(qualifier) and MACRO_PORT.
  void declare(std::string_view type, std::string_view macro) {
    std::vector<std::string> members;
    std::vector<std::string> parameters;
    std::vector<std::string> values;
    for (std::size_t k = 0; k < port_.fields().size(); ++k) {
      const Port::Field& field = port_.fields()[k];
      const std::string element = stored_name(field.element);
      const std::string name = fmt::format("{}_{}", macro, k);
      if (field.kind != Kind::value) {
        const std::string_view space =
            field.kind == Kind::output || field.kind == Kind::updated ? "global" : "global const";
        members.push_back(fmt::format("{} {}*", space, element));
        parameters.push_back(
            fmt::format("{} {} {}", members.back(), field.kind == Kind::table ? "restrict" : "QUALIFIER", name));
        if (takes_offsets_) parameters.push_back(fmt::format("ulong {}_offset", name));
        values.push_back(
            takes_offsets_ ? fmt::format("({})(({} char*){} + {}_offset)", members.back(), space, name, name) : name);
        continue;
      }
      members.push_back(element);
      // A struct travels as words, since OpenCL does not allow every member in a kernel's argument.
      const std::string passed =
          is_struct(field.element) ? stored_name(words_of_size(field.element.type.size)) : element;
      parameters.push_back(fmt::format("{} {}", passed, name));
      values.push_back(passed == element ? name : fmt::format("unpack_{0}({0})", name));
      if (passed == element) continue;
      line(
          "INLINE {0} unpack_{2}({1} words) {{ union {{ {1} words; {0} whole; }} held = {{words}}; return held.whole; "
          "}}",
          element, passed, name);
    }
    if (members.empty()) {
      values = {fmt::format("{}_unused", macro)};
      parameters = {"int " + values[0]};
    }
    line("#define {}(QUALIFIER) {}", macro, fmt::join(parameters, ", "));
    line("#define {}_IS_POINTER {:d}", macro, port_.is_pointer());
    if (port_.is_pointer()) {
      line("typedef {} {};\n#define {}_PORT ({})", members[0], type, macro, values[0]);
      return;
    }
    line("typedef struct {{{}", members.empty() ? " int unused;" : "");
    for (std::size_t k = 0; k < members.size(); ++k) line("  {} {};", members[k], member(k));
    if (port_.role() == Port::Role::operation) {
      line("  uchar has_start;");
      values.emplace_back(port_.has_start() ? "1" : "0");
    }
    line("}} {0};\n#define {1}_PORT (({0}){{{2}}})", type, macro, fmt::join(values, ", "));
  }

  /// The field of the statements' name with this number.
  std::size_t updated_field(std::size_t name) const {
    return port_.uses(port_.steps()[port_.uses(port_.steps().back())[name]])[0];
  }

  std::string call(const Port::Step& step) const {
    std::vector<std::string> arguments;
    for (std::size_t k = 0; k < port_.uses(step).size(); ++k) {
      const FormulaShape::Name& binding = step.shape->names[k];
      if (binding.kind == Binding::Kind::value || binding.kind == Binding::Kind::table) {
        arguments.push_back("port." + member(port_.uses(step)[k]));
      } else if (binding.kind != Binding::Kind::code) {
        arguments.push_back(step.shape->has_position ? fmt::format("step{}", port_.uses(step)[k])
                                                     : as_computed(binding.element, binding.text));
      }
    }
    if (step.shape->has_position) arguments.push_back(step.shape->is_shifted ? "i + " + arguments.back() : "i");
    for (std::size_t k = 0; k < port_.uses(step).size(); ++k) {
      if (step.shape->names[k].kind == Binding::Kind::update)
        arguments.push_back(fmt::format("&new{}", updated_field(k)));
    }
    return fmt::format("{}({})", functions_.at(step.shape->key), fmt::join(arguments, ", "));
  }

  void write_pair(std::string_view result, std::string_view function) {
    line("INLINE {0} {1}({2} port, {3} a, {3} b) {{ return {4}; }}", result, function, name_, type_,
         call(port_.steps().back()));
  }

  void write_order() {
    if (!port_.is_by_key()) return write_pair("bool", "before");
    const Port::Step& step = port_.steps().back();
    line("INLINE bool before({0} port, {1} first, {1} second) {{", name_, type_);
    line("  const {} a = first.key, b = second.key;", stored_name(step.shape->names.front().element));
    line("  return {};\n}}", call(step));
  }

  /// `format`, with the number and the type of each buffer that is read at a position, or of each that is updated.
  std::string for_buffers(std::string_view format, bool only_updated = false) const {
    std::string text;
    for (std::size_t k = 0; k < port_.fields().size(); ++k) {
      const Port::Field& field = port_.fields()[k];
      if (field.kind == Kind::updated || (field.kind == Kind::elements && !only_updated))
        text += fmt::format(fmt::runtime(format), k, stored_name(field.element));
    }
    return text;
  }

  /// `element` is the format of a buffer's element, with the number of its field.
  void write_steps(std::string_view element) {
    for (std::size_t k = 0; k < port_.steps().size(); ++k) {
      const Port::Step& step = port_.steps()[k];
      const std::size_t field = step.shape ? 0 : port_.uses(step)[0];
      const ElementType& type = step.shape ? step.shape->result : port_.fields()[field].element;
      line("  const {} step{} = {};", computed_name(type), k,
           step.shape ? call(step) : as_computed(type, fmt::format(fmt::runtime(element), field)));
    }
  }

  void write_is_aligned() {
    line("TILE_OVERLOAD bool tile_is_aligned({} port, ulong i) {{ return true{}; }}", name_,
         for_buffers(" && tile_is_aligned(port.field{0}, i)"));
  }

  static constexpr std::string_view load_packs = "  {1} pack{0}[PACK];\n  tile_get_pack(port.field{0}, i, pack{0});\n";

  /// A pack of each buffer is loaded whole, and then the formulas are applied to one element after another.
  void write_input() {
    if (port_.is_pointer()) return;
    const bool marks = port_.role() == Port::Role::marked;
    const std::string result = marks ? "Marked" : type_;
    if (marks) line("typedef struct {{ {} value; uint keep; }} Marked;", type_);
    line("TILE_OVERLOAD {} evaluate({} port, ulong i{}) {{", result, name_, for_buffers(", {1} element{0}"));
    write_steps("element{}");
    const std::string last = fmt::format("step{}", port_.steps().size() - 1);
    line("  return {};\n}}",
         marks ? fmt::format("(Marked){{step{}, {}}}", port_.uses(port_.steps().back())[0], last) : last);
    line("TILE_OVERLOAD {} tile_get({} port, ulong i) {{ return evaluate(port, i{}); }}", result, name_,
         for_buffers(", port.field{0}[i]"));
    write_is_aligned();
    line("TILE_OVERLOAD void tile_get_pack({} port, ulong i, {}* pack) {{\n{}", name_, result, for_buffers(load_packs));
    line("  EACH(k, PACK) pack[k] = evaluate(port, i + k{});\n}}", for_buffers(", pack{0}[k]"));
  }

  /// All the loads come before the first store, so that they wait for memory together.
  void write_moving() {
    std::string members;
    std::string values;
    std::string stores;
    std::size_t field = port_.fields().size() - port_.moved_steps().size();
    for (const std::size_t step : port_.moved_steps()) {
      const ElementType& element = port_.fields()[field].element;
      members += fmt::format(" {} m{};", stored_name(element), field);
      values += as_stored(element, fmt::format("step{}", step)) + ", ";
      stores += fmt::format("  port.field{0}[place] = moved.m{0};\n", field++);
    }
    line("typedef struct {{{} }} Moved;\nINLINE Moved fetch_moved({} port, ulong i) {{", members, name_);
    write_steps("port.field{}[i]");
    line("  return (Moved){{{}}};\n}}", values);
    line("INLINE void put_moved({} port, ulong place, Moved moved) {{\n{}}}", name_, stores);
    line("TILE_OVERLOAD void tile_put({} port, ulong place, {} position) {{", name_, type_);
    line("  if ((ulong)position < port.count) put_moved(port, place, fetch_moved(port, position));\n}}");
  }

  void write_splitting() {
    line("TILE_OVERLOAD void tile_put({} port, ulong i, {} row) {{", name_, type_);
    for (std::size_t k = 0; k < port_.fields().size(); ++k) line("  port.field{0}[i] = row.m{0};", k);
    line("}}");
  }

  void write_updating() {
    line("INLINE void update({} port, ulong i{}) {{", name_, for_buffers(", {1}* element{0}"));
    std::string results;
    for (std::size_t k = 0; k < port_.fields().size(); ++k) {
      const Port::Field& field = port_.fields()[k];
      if (field.kind != Kind::updated) continue;
      line("  {} new{};", computed_name(field.element), k);
      results += fmt::format("  *element{} = {};\n", k, as_stored(field.element, fmt::format("new{}", k)));
    }
    write_steps("*element{}");
    line("{}}}", results);
    line("INLINE void update_one({} port, ulong i) {{\n{}  update(port, i{});\n{}}}", name_,
         for_buffers("  {1} element{0} = port.field{0}[i];\n"), for_buffers(", &element{0}"),
         for_buffers("  port.field{0}[i] = element{0};\n", true));
    write_is_aligned();
    line("INLINE void update_pack({} port, ulong i) {{\n{}  EACH(k, PACK) update(port, i + k{});\n{}}}", name_,
         for_buffers(load_packs), for_buffers(", pack{0} + k"),
         for_buffers("  tile_put_pack(port.field{0}, i, pack{0});\n", true));
  }

  void write_output() {
    if (port_.is_pointer()) return;
    const std::string stored = stored_name(port_.fields()[0].element);
    line("TILE_OVERLOAD {} as_stored({} port, {} x) {{ return {}; }}", stored, name_, type_, port_.conversion());
    line("TILE_OVERLOAD void tile_put({} port, ulong i, {} x) {{ port.field0[i] = as_stored(port, x); }}", name_,
         type_);
    line("TILE_OVERLOAD bool tile_is_aligned({} port, ulong i) {{ return tile_is_aligned(port.field0, i); }}", name_);
    line("TILE_OVERLOAD void tile_put_pack({} port, ulong i, const {}* pack) {{", name_, type_);
    line("  {} stored[PACK];\n  EACH(k, PACK) stored[k] = as_stored(port, pack[k]);", stored);
    line("  tile_put_pack(port.field0, i, stored);\n}}");
  }

  const Port& port_;
  const FormulaNames& functions_;
  bool takes_offsets_;
  std::string_view name_;
  std::string type_;
  std::string text_;
};

}  // namespace

std::string port_text(const Port& port, const FormulaNames& functions, bool takes_offsets) {
  return PortWriter(port, functions, takes_offsets).text();
}

}  // namespace wavecl::detail
