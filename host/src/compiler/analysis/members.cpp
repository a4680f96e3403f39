#include "compiler/analysis/members.hpp"

#include <fmt/core.h>

#include "compiler/parse/parse.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

struct Leaf {
  std::string_view name;
  std::size_t offset;
  std::size_t bytes;
  Scalar scalar;

  std::string text() const { return fmt::format("the {} '{}' at byte {}", vector_type(scalar).name(), name, offset); }
};

/// Of an array of structs, only the first counts.
bool add_leaves(const Record& record, const std::string& path, std::size_t offset, std::string& text) {
  constexpr std::size_t longest = 1 << 14;
  if (!record.layout || record.overlaps || path.size() > 200) return false;
  for (const Record::Member& member : record.members) {
    const CType& element = member.type->element();
    const std::string name = path + std::string(member.name);
    if (element.record && !add_leaves(*element.record, name + ".", offset + member.offset, text)) return false;
    if (element.scalar != Scalar::untyped)
      text += fmt::format("{} {} {} {}\n", name, offset + member.offset, member.type->layout()->size,
                          static_cast<int>(element.scalar));
    if (text.size() > longest) return false;
  }
  return true;
}

std::vector<Leaf> leaves_in(std::string_view description) {
  std::vector<Leaf> leaves;
  for (const std::string_view line : split(description, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    const auto number = [&](std::size_t i) { return parse_number<std::size_t>(words[i]).value_or(0); };
    if (words.size() == 4) leaves.push_back({words[0], number(1), number(2), static_cast<Scalar>(number(3))});
  }
  return leaves;
}

bool are_alike(Scalar a, Scalar b) {
  if (scalar_size(a) == 1 || scalar_size(b) == 1) return true;
  // The host holds a half as a 16-bit integer.
  return scalar_size(a) == scalar_size(b) && (scalar_size(a) == 2 || Type{a}.is_float() == Type{b}.is_float());
}

bool is_padding(const Leaf& leaf) { return contains(lower(leaf.name), "pad") || contains(lower(leaf.name), "unused"); }

}  // namespace

std::string describe_members(const CType& type) {
  std::string text;
  return type.element().record && add_leaves(*type.element().record, "", 0, text) ? text : "";
}

std::string describe_last_type(const std::string& declarations) {
  const Preprocessed program = preprocess({{"", {}, declarations, {}}});
  const auto tree = parse_tree(program);
  return tree->records.empty() ? "" : describe_members({.kind = CType::Kind::record, .record = &tree->records.back()});
}

std::string first_mismatch(std::string_view given, std::string_view declared) {
  const std::vector<Leaf> expected = leaves_in(declared);
  for (const Leaf& own : leaves_in(given)) {
    for (const Leaf& other : expected) {
      const bool overlaps = own.offset < other.offset + other.bytes && other.offset < own.offset + own.bytes;
      const bool has_moved = own.name == other.name && own.offset != other.offset;
      if ((has_moved || (overlaps && !are_alike(own.scalar, other.scalar))) && !is_padding(own) && !is_padding(other))
        return fmt::format("the host's struct has {}, and the kernel's has {}", own.text(), other.text());
    }
  }
  return {};
}

}  // namespace wavecl::detail
