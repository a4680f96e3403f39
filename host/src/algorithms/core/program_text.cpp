#include "algorithms/core/program_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "algorithms/core/elements.hpp"
#include "algorithms/core/namespace.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// OpenCL promises 1,024 bytes of arguments, and the algorithms need some for themselves.
constexpr std::size_t most_argument_bytes = 896;

void check_argument_bytes(std::string_view call, std::span<const Port* const> ports) {
  std::size_t bytes = 0;
  for (const Port* port : ports) {
    for (const Port::Field& field : port->fields())
      bytes += field.kind == Port::Field::Kind::value ? (field.element.type.size + 7) / 8 * 8 : 16;
  }
  if (bytes <= most_argument_bytes) return;
  throw ArgumentError(
      fmt::format("{}: its buffers and values take {} bytes of a kernel's arguments, 16 for each buffer, and there is "
                  "room for {}. Bind many values as one buffer, or store part of the input first.",
                  call, grouped(bytes), most_argument_bytes));
}

constexpr std::string_view conversion_prefix = "wavecl_cast_to_";

std::string prefix_of(std::size_t formula) { return fmt::format("wavecl_own_{}_", formula); }

/// A compiler's message, with the names that the caller wrote.
std::string without_prefixes(std::string message, std::size_t formulas) {
  for (std::size_t k = 0; k <= formulas; ++k) {
    const std::string prefix = k == formulas ? "wavecl_struct_" : prefix_of(k);
    for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;) message.erase(at, prefix.size());
  }
  return message;
}

std::string parameter_type(const FormulaShape::Name& binding) {
  const ElementType& element = binding.element;
  if (binding.kind != Binding::Kind::table) return computed_name(element);
  return fmt::format("global const {}*", is_f16(element) ? "half" : stored_name(element));
}

/// "x (float), k (int) and i (ulong)".
std::string names_of(const FormulaShape& formula) {
  std::vector<std::string> names;
  for (const FormulaShape::Name& binding : formula.names) {
    if (binding.kind == Binding::Kind::code || binding.text.starts_with("wavecl_")) continue;
    const std::string type = shown_name(binding.element);
    names.push_back(fmt::format("{} ({})", binding.text, binding.kind == Binding::Kind::table ? type + "*" : type));
  }
  if (formula.has_position) names.emplace_back("i (long)");
  if (names.size() == 1) return names[0];
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

/// Overloads that convert as a cast does. Where a cast of a floating-point value would be left to the device, they give
/// the nearest value of a signed type, its least for NaN, and the greatest of an unsigned one; or -1 for a place.
std::string conversion_functions(std::string_view name, const Type& type, bool is_place, bool with_doubles) {
  const int value_bits = static_cast<int>(8 * type.size) - (type.is_signed_integer() ? 1 : 0);
  const std::string result = is_place ? "long" : type.name();
  const std::string greatest = fmt::format("({}){:#x}UL", result, greatest_of(type));
  const std::string misfit = is_place                   ? "-1L"
                             : type.is_signed_integer() ? fmt::format("(v > 0 ? {0} : ~{0})", greatest)
                                                        : greatest;
  const std::string floor = type.is_signed_integer() ? fmt::format("(-0x1p{}f - 1)", value_bits) : "-1.0f";
  std::string text;
  for (const std::string_view from : {"int", "uint", "long", "ulong", "float", "double"}) {
    if (from == "double" && !with_doubles) continue;
    const std::string cast = fmt::format("({})v", type.name());
    const bool is_real = from == "float" || from == "double";
    text += fmt::format(
        "static inline __attribute__((overloadable, always_inline)) {} {}({} v) {{ return {}; }} ", result, name, from,
        is_real ? fmt::format("(v > {}) & (v < 0x1p{}f) ? {} : {}", floor, value_bits, cast, misfit) : cast);
  }
  return text;
}

/// An expression may call its result's type T, or a test its operand's; and the types of the operands A and B.
std::map<std::string, ElementType> type_letters(const FormulaShape& formula) {
  std::map<std::string, ElementType> letters{{"T", formula.place_type.value_or(formula.result)}};
  for (const FormulaShape::Name& binding : formula.names) {
    if (binding.kind != Binding::Kind::operand) continue;
    letters[binding.text == "b" ? "B" : "A"] = binding.element;
    if (formula.result.is_bool) letters["T"] = letters["A"];
  }
  for (const FormulaShape::Name& binding : formula.names) letters.erase(binding.text);
  return letters;
}

void refuse_work_items(std::string_view call, const FormulaShape& formula, const Namespace& names) {
  for (const char* function : {"get_global_id", "get_local_id", "get_group_id", "get_global_size", "get_local_size",
                               "get_num_groups", "get_global_linear_id", "get_local_linear_id"}) {
    if (!names.mentions(function)) continue;
    throw ArgumentError(fmt::format(
        "{}: `{}` calls {}, which says nothing about an element, since a work-item takes many. Use `i`, the "
        "element's position{}.",
        call, formula.expression, function, formula.has_position ? "" : ", in a lazy input"));
  }
}

}  // namespace

ProgramText::ProgramText(std::string_view call, const Profile& profile, std::span<const Port* const> ports,
                         std::span<const TypeName> types, bool takes_offsets)
    : call_(call), profile_(profile) {
  check_argument_bytes(call, ports);
  add("#include <wavecl/algorithms/prelude.cl>");
  std::set<std::string> pointees;
  for (const TypeName& type : types) {
    add_type(type.element);
    pointees.insert(stored_name(type.element));
    back_ += fmt::format("#undef {0}\n#define {0} {1}\n", type.name, stored_name(type.element));
  }
  for (const Port* port : ports) {
    for (const Port::Field& field : port->fields()) {
      add_type(field.element);
      if (field.kind != Port::Field::Kind::value) pointees.insert(stored_name(field.element));
      if (field.kind == Port::Field::Kind::value && is_struct(field.element))
        add_type(words_of_size(field.element.type.size));
    }
    for (const Port::Step& step : port->steps()) {
      if (step.shape) add_type(step.shape->result);
    }
  }
  for (const Port* port : ports) {
    for (const Port::Step& step : port->steps()) {
      if (step.shape && !functions_.contains(step.shape->key)) add_formula(*step.shape);
    }
  }
  for (const auto& [name, layout] : structs_) add("#undef " + name);

  back_ += "#include <wavecl/algorithms/common.cl>\n";
  for (const std::string& type : pointees) back_ += fmt::format("TILE_POINTERS({})\n", type);
  for (const Port* port : ports) back_ += port_text(*port, functions_, takes_offsets);
}

void ProgramText::add(const std::string& text, std::string complaint, std::string remedy, bool quotes_compiler) {
  const std::size_t first = lines_ + 1;
  front_.append(text).push_back('\n');
  lines_ += static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1;
  if (!complaint.empty())
    origins_.push_back({first, lines_ + 1, std::move(complaint), std::move(remedy), quotes_compiler});
}

void ProgramText::add_type(const ElementType& element) {
  if (!profile_.doubles && has_scalar(element, Scalar::f64)) {
    throw DeviceError(
        fmt::format("{}: {} has no double precision. Use float, also for the values of let, or another device.", call_,
                    profile_.name));
  }
  if (element.layout) return add_struct(*element.layout);
  if (is_opaque(element) && types_.insert(stored_name(element)).second)
    add(fmt::format("typedef {} {};", words_type(element.type.size), stored_name(element)));
}

void ProgramText::add_struct(const StructLayout& layout) {
  const auto [known, is_new] = structs_.emplace(layout.name, &layout);
  if (known->second != &layout) {
    throw ArgumentError(
        fmt::format("{}: it uses two different structs that are both called {}. Rename one.", call_, layout.name));
  }
  if (!is_new) return;
  for (const StructLayout::Member& member : layout.members) {
    if (member.layout) add_struct(*member.layout);
  }
  const std::string name = "wavecl_struct_" + layout.name;
  add(fmt::format("typedef {} {};", trim(decode_text(layout.type)), name),
      fmt::format("the type `{}` does not compile", layout.type),
      "Write what OpenCL C knows too: numbers, vectors, earlier structs and arrays, with no initial values");
  // Its members are not known if the caller gave only the text.
  if (!layout.members.empty()) {
    const std::string remedy = "Declare it with no packing or alignment of its own, and pad it with members instead";
    const std::vector<std::string> members = member_names(layout);
    for (std::size_t k = 0; k < members.size(); ++k) {
      const StructLayout::Member& member = layout.members.at(k);
      add(fmt::format("typedef char {0}_{1}_agrees[__builtin_offsetof({0}, {2}) == {3} && sizeof((({0}*)0)->{2}) == "
                      "{4} ? 1 : -1];",
                      name, k, members[k], member.offset, member.size),
          fmt::format("on the host, the member '{}' of {} has {} bytes from byte {}, but not on {}", members[k],
                      layout.name, member.size, member.offset, profile_.name),
          remedy, false);
    }
    add(fmt::format("typedef char {0}_agrees[sizeof({0}) == {1} ? 1 : -1];", name, layout.size),
        fmt::format("on the host, {} has {} bytes, but not on {}", layout.name, layout.size, profile_.name), remedy,
        false);
  }
  add(fmt::format("#define {} {}", layout.name, name));
}

std::pair<std::string, std::string> ProgramText::add_conversion(const FormulaShape& formula) {
  const ElementType& result = formula.place_type ? *formula.place_type : formula.result;
  if (is_struct(result)) return {"(", ")"};
  if (is_f16(result)) return {"wavecl_from_half(wavecl_to_half((float)(", ")))"};
  if (formula.is_own || result.is_bool || !result.type.is_integer() || !result.type.is_number())
    return {fmt::format("({})((", result.is_bool ? "bool" : stored_name(result)), "))"};
  const std::string name =
      fmt::format("{}{}{}", conversion_prefix, formula.place_type ? "place_" : "", result.type.name());
  if (types_.insert(name).second)
    add(conversion_functions(name, result.type, formula.place_type.has_value(), profile_.doubles));
  return {name + "((", "))"};
}

void ProgramText::add_formula(const FormulaShape& formula) {
  const Namespace names(formula, prefix_of(functions_.size()));
  const std::string function = functions_[formula.key] = fmt::format("wavecl_expression_{}", functions_.size());
  const std::string& expression = formula.expression;
  if (!formula.is_own) expressions_.push_back(expression);
  if (!names.is_closed()) unclosed_ = expression;
  refuse_work_items(call_, formula, names);

  for (const char* name : {"random_bits4", "random_uniform4", "random_normal4", "random_philox"}) {
    if (names.mentions(name) && !names.declares(name) && !names.has_includes()) add("#include <wavecl/random.cl>");
  }

  const auto [before, after] = add_conversion(formula);
  if (has_callers_code(formula)) add("#pragma wavecl begin_scope");

  std::vector<std::pair<std::string, std::string>> parameters;
  for (const FormulaShape::Name& binding : formula.names) {
    if (binding.kind != Binding::Kind::code) {
      // A change to anything else would be lost.
      const bool is_fixed = formula.is_statements() && binding.kind != Binding::Kind::update;
      parameters.emplace_back(parameter_type(binding) + (is_fixed ? " const" : ""), binding.text);
      continue;
    }
    add(names.rewrite(binding.text), fmt::format("the code given for `{}` does not compile", expression),
        "Write OpenCL C. It cannot see the names that let and each bind, so pass those as arguments");
  }
  if (formula.has_position) parameters.emplace_back("long", "i");
  std::string results;
  for (const FormulaShape::Name& binding : formula.names) {
    if (binding.kind != Binding::Kind::update) continue;
    parameters.emplace_back(parameter_type(binding) + "*", "wavecl_new_" + binding.text);
    results += fmt::format("  *wavecl_new_{0} = {0};\n", binding.text);
  }

  add(fmt::format("static inline __attribute__((always_inline)) {} {}(", computed_name(formula.result), function));
  for (const auto& [type, name] : parameters) {
    if (names.declares(name) || structs_.contains(name)) {
      throw ArgumentError(fmt::format(
          "{}: in `{}`, '{}' names a value, and also something that its code or a struct declares. Rename one.", call_,
          expression, name));
    }
    add(fmt::format("    {} {}{}", type, name, name == parameters.back().second ? ") {" : ","),
        fmt::format("the name '{}' cannot be bound for `{}`, since OpenCL C has a macro of that name", name,
                    expression),
        "Choose another name", false);
  }
  for (const auto& [letter, element] : type_letters(formula)) {
    if (names.mentions(letter) && !names.declares(letter) && !structs_.contains(letter) && !names.has_includes())
      add(fmt::format("  typedef {} {};", computed_name(element), letter));
  }
  if (formula.is_statements()) {
    add(fmt::format("  do {{\n{}\n;}} while (0);\n{}  return 0;\n}}", names.rewrite(expression), results),
        fmt::format("the statements `{}`, of {}, do not compile", expression, names_of(formula)),
        "Write OpenCL C, bind what they change with update, and other names with let, each or code");
  } else {
    add(fmt::format("  return {}\n{}\n{};\n}}", before, names.rewrite(expression), after),
        fmt::format("the expression `{}`, of {}, does not compile to {}", expression, names_of(formula),
                    shown_name(formula.place_type.value_or(formula.result))),
        "Write OpenCL C, and bind other names with let, each or code");
  }
  if (has_callers_code(formula)) add("#pragma wavecl end_scope\n#include <wavecl/algorithms/pragmas.cl>");
}

std::string ProgramText::source(std::string_view file, std::span<const Define> defines) const {
  std::string text = front_;
  for (const Define& define : defines)
    text += fmt::format("#undef {}\n#define {} {}\n", first_word(define.name), define.name, define.value);
  return text + back_ + fmt::format("#include <wavecl/algorithms/{}>\n", file);
}

void ProgramText::explain(std::string_view log) const {
  if (!unclosed_.empty()) {
    throw BuildError(fmt::format(
        "{}: the code given for `{}` has a bracket or a comment that is not paired. Correct it.", call_, unclosed_));
  }
  const std::vector<std::string_view> lines = split(log, '\n');
  const auto failure = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error: "); });
  const std::string first = without_prefixes(std::string(failure == lines.end() ? log : *failure), functions_.size());
  const std::vector<std::string_view> place = split(first, ':');
  const std::size_t line =
      place.size() > 1 && place[0] == "<wavecl>" ? parse_number<std::size_t>(place[1]).value_or(0) : 0;
  for (const Origin& origin : origins_) {
    if (line < origin.first_line || line >= origin.end_line) continue;
    const std::string cause = contains(first, conversion_prefix) ? ": its value is not one number"
                              : origin.quotes_compiler           ? ": " + first.substr(first.find("error: ") + 7)
                                                                 : "";
    throw BuildError(fmt::format("{}: {}{}. {}.", call_, origin.complaint, cause, origin.remedy));
  }
  if (expressions_.empty()) return;
  throw BuildError(fmt::format(
      "{}: the program for `{}` does not compile: {}. If that is in a file that its code includes, correct the "
      "file; if a name from such a file clashes with one of WaveCL's, rename it.",
      call_, fmt::join(expressions_, "` and `"), first));
}

}  // namespace wavecl::detail
