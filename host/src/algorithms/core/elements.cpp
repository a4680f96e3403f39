#include "algorithms/core/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "compiler/preprocess/lexer.hpp"
#include "launch/binding.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl {

Half::Half(double value) {
  const std::uint64_t infinity = value < 0 ? 0xFC00 : 0x7C00;
  bits_ = static_cast<std::uint16_t>(detail::convert_number(value, type_of<Half>()).value_or(infinity));
}

Half::operator float() const {
  const int exponent = bits_ >> 10 & 31;
  const int fraction = bits_ & 1023;
  const float magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                          : exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                          : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  return bits_ >> 15 != 0 ? -magnitude : magnitude;
}

namespace detail {
namespace {

std::size_t word_bytes(std::size_t size) { return std::size_t{1} << std::countr_zero(size | 4); }

void declare_once(const StructLayout& layout, std::set<const StructLayout*>& declared, std::string& text) {
  if (!declared.insert(&layout).second) return;
  for (const StructLayout::Member& member : layout.members) {
    if (member.layout) declare_once(*member.layout, declared, text);
  }
  text += fmt::format("typedef {} {};\n", layout.type, layout.name);
}

bool mentions(const StructLayout& layout, Scalar scalar) {
  const auto is_wanted = [=](const Token& token) {
    return builtin_type(token.text()).value_or(Type{}).scalar == scalar;
  };
  return std::ranges::any_of(lex(layout.type), is_wanted) ||
         std::ranges::any_of(layout.members,
                             [=](const auto& member) { return member.layout && mentions(*member.layout, scalar); });
}

/// Equal layouts get the same address.
const StructLayout* intern_layout(StructLayout layout) {
  std::string key = fmt::format("{} {} {}", layout.name, layout.type, layout.size);
  for (const StructLayout::Member& member : layout.members)
    key += fmt::format(" {} {} {}", member.offset, member.size, fmt::ptr(member.layout));
  // They are never destroyed, so that the destructors of other statics can still call algorithms.
  static auto* const mutex = new std::mutex;
  static auto* const layouts = new std::map<std::string, StructLayout>;
  const std::lock_guard lock(*mutex);
  return &layouts->try_emplace(std::move(key), std::move(layout)).first->second;
}

}  // namespace

const StructLayout* make_layout(StructText text, std::size_t size, std::vector<StructLayout::Member> members) {
  StructLayout layout{std::string(text.name), fmt::format("struct {{ {} }}", text.members), size, std::move(members)};
  if (!is_identifier(layout.name))
    throw ArgumentError(fmt::format("The struct '{}' needs an identifier for its name. Rename it.", layout.name));
  const auto lies_outside = [&](const StructLayout::Member& member) {
    return member.size == 0 || member.offset > size || member.size > size - member.offset;
  };
  if (layout.members.empty() || layout.members.size() != member_names(layout).size() ||
      std::ranges::any_of(layout.members, lies_outside)) {
    throw ArgumentError(fmt::format(
        "The layout of {} does not agree with `{}`. Give each member an offset and a size, within the {} bytes.",
        layout.name, layout.type, size));
  }
  return intern_layout(std::move(layout));
}

ElementType padded_struct(std::string_view name, std::string text, std::size_t size,
                          std::vector<StructLayout::Member> members) {
  if (const std::size_t end = members.back().offset + members.back().size; end != size) {
    text += fmt::format(" uchar spare[{}];", size - end);
    members.push_back({end, size - end, nullptr});
  }
  return {words_of_size(size).type, false, make_layout({name, text}, size, std::move(members))};
}

ElementType spelled_struct(std::string_view type, std::size_t size) {
  return {words_of_size(size).type, false, intern_layout({"T", std::string(type), size})};
}

std::string declare_struct(const StructLayout& layout) {
  std::set<const StructLayout*> declared;
  std::string text;
  declare_once(layout, declared, text);
  return text;
}

std::vector<std::string> member_names(const StructLayout& layout) {
  std::vector<std::string> names;
  std::string_view last;
  int depth = 0;
  for (const Token& token : lex(layout.type)) {
    depth += token == "{" || token == "(" || token == "[" ? 1 : token == "}" || token == ")" || token == "]" ? -1 : 0;
    if (depth != 1) continue;
    if (token.kind == Token::Kind::name && token != "__attribute__") last = token.text();
    if (token == "," || token == ";") names.emplace_back(last);
  }
  return names;
}

std::string stored_name(const ElementType& element) {
  if (element.layout) return "wavecl_struct_" + element.layout->name;
  if (is_opaque(element)) return fmt::format("wavecl_bytes_{}", element.type.size);
  return is_f16(element) ? "ushort" : element.type.scalar == Scalar::untyped ? "uchar" : element.type.name();
}

std::string shown_name(const ElementType& element) {
  return element.layout ? element.layout->name : element.is_bool ? "bool" : element.type.name();
}

bool has_scalar(const ElementType& element, Scalar scalar) {
  return element.layout ? mentions(*element.layout, scalar) : !is_opaque(element) && element.type.scalar == scalar;
}

std::size_t alignment_of(const ElementType& element) {
  const std::size_t size = element.type.size;
  return is_opaque(element) ? word_bytes(size) : std::size_t{1} << std::countr_zero(size | 128);
}

Type unsigned_type(std::size_t bytes) {
  return vector_type(std::array{Scalar::u8, Scalar::u16, Scalar::u32, Scalar::u64}.at(
      static_cast<std::size_t>(std::countr_zero(bytes))));
}

ElementType bits_of_size(std::size_t bytes) {
  return bytes <= 8 && std::has_single_bit(bytes) ? ElementType{unsigned_type(bytes)} : words_of_size(bytes);
}

std::string words_type(std::size_t bytes) {
  const std::size_t word = word_bytes(bytes);
  return fmt::format("struct {{ {} words[{}]; }}", unsigned_type(word).name(), bytes / word);
}

HostValue computed(const HostValue& value) {
  if (!is_f16(value.element)) return value;
  Half half{};
  std::memcpy(&half, value.bytes.data(), sizeof half);
  return host_value(static_cast<float>(half));
}

Argument number_in(const HostValue& value) {
  const Type& type = value.element.type;
  if (is_f16(value.element)) return number_in(computed(value));
  std::uint64_t word = 0;
  std::memcpy(&word, value.bytes.data(), type.size);
  if (type.scalar == Scalar::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  if (type.scalar == Scalar::f64) return std::bit_cast<double>(word);
  if (!type.is_signed_integer()) return word;
  const std::size_t spare_bits = 64 - 8 * type.size;
  return static_cast<std::int64_t>(word << spare_bits) >> spare_bits;
}

std::optional<HostValue> broadcast(const Argument& number, const ElementType& element) {
  if (is_struct(element)) return std::nullopt;
  const Type lane = vector_type(element.type.scalar);
  const std::optional<std::uint64_t> word = convert_number(Internals::value(number), lane);
  if (!word || (element.is_bool && *word > 1)) return std::nullopt;
  HostValue value{element, {}};
  while (value.bytes.size() < element.type.size) value.bytes.append(reinterpret_cast<const char*>(&*word), lane.size);
  return value;
}

}  // namespace detail
}  // namespace wavecl
