#include "support/types.hpp"

#include <fmt/core.h>

#include <array>

#include "support/text.hpp"

namespace wavecl {
namespace {

struct ScalarFacts {
  std::string_view name;
  std::size_t size;
};

// In the order of `Scalar`.
constexpr std::array<ScalarFacts, 13> scalar_facts{{{"void", 1},
                                                    {"struct", 1},
                                                    {"char", 1},
                                                    {"uchar", 1},
                                                    {"short", 2},
                                                    {"ushort", 2},
                                                    {"int", 4},
                                                    {"uint", 4},
                                                    {"long", 8},
                                                    {"ulong", 8},
                                                    {"half", 2},
                                                    {"float", 4},
                                                    {"double", 8}}};

}  // namespace

std::string Type::name() const {
  if (scalar == Scalar::record) return fmt::format("struct of {} bytes", size);
  std::string text(scalar_facts.at(static_cast<std::size_t>(scalar)).name);
  if (width > 1) text += fmt::format("{}", width);
  if (extent > 1) text += fmt::format("[{}]", extent);
  return text;
}

std::size_t detail::scalar_size(Scalar scalar) { return scalar_facts.at(static_cast<std::size_t>(scalar)).size; }

Type detail::vector_type(Scalar scalar, std::size_t width) {
  return {scalar, static_cast<std::uint8_t>(width), 1, scalar_size(scalar) * (width == 3 ? 4 : width)};
}

std::optional<Type> detail::builtin_type(std::string_view name) {
  if (name == "void") return Type{};
  if (name == "bool" || name == "_Bool") return vector_type(Scalar::u8);
  if (name == "atomic_flag") return vector_type(Scalar::i32);
  if (name.starts_with("atomic_")) name.remove_prefix(7);
  // WaveCL's hosts, and so the devices that it is known to run on, have addresses of 64 bits.
  if (name == "size_t" || name == "uintptr_t") return vector_type(Scalar::u64);
  if (name == "ptrdiff_t" || name == "intptr_t") return vector_type(Scalar::i64);
  if (name.starts_with("unsigned ")) return builtin_type("u" + std::string(name.substr(9)));
  for (std::size_t i = 2; i < scalar_facts.size(); ++i) {
    if (!name.starts_with(scalar_facts[i].name)) continue;
    const std::string_view digits = name.substr(scalar_facts[i].name.size());
    if (digits.empty()) return vector_type(static_cast<Scalar>(i));
    for (std::size_t width : {2, 3, 4, 8, 16}) {
      if (digits == std::to_string(width)) return vector_type(static_cast<Scalar>(i), width);
    }
  }
  return std::nullopt;
}

}  // namespace wavecl
