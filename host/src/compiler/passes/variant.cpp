#include "compiler/passes/variant.hpp"

#include <fmt/ranges.h>

namespace wavecl::detail {

std::string Variant::key() const {
  std::string text;
  each_field(*this, [&](const auto& field) { text += fmt::format("{} ", field); });
  return text;
}

}  // namespace wavecl::detail
