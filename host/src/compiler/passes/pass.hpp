#pragma once

// A pass is a struct of parameters, which does nothing by default. It has these members:
//
//   static constexpr std::string_view name;
//   static auto fields(auto& self);            a tuple of its parameters, for keys and for the builder
//   static std::string refusal(const Study&);  empty, or what speaks against it here, completing "since ..."
//   void apply(Rewriting&) const;
//
// `Variant` lists them.

#include <compare>
#include <string>
#include <tuple>

#include <wavecl/device.hpp>

namespace wavecl::detail {

class Study;
struct Rewriting;

template <class Pass>
bool is_on(const Pass& pass) {
  return pass != Pass{};
}

}  // namespace wavecl::detail
