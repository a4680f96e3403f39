#pragma once

#include "compiler/analysis/reach.hpp"
#include "compiler/analysis/uniformity.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/parse/parse.hpp"
#include "compiler/passes/run.hpp"

namespace testing {

/// Takes a kernel `k` through the parser, the analyses, every pass and the printer. True if a variant came of it.
inline bool compiles(const std::string& text) {
  using namespace wavecl;
  using namespace wavecl::detail;
  const Preprocessed program = preprocess({{"k", {}, text, {}}, {}, {}, [](const std::string&) { return nullptr; }});
  parse_tree(program, {.is_fragment = true});
  const auto tree = parse_tree(program);
  print_tree(*tree, PrintStyle::revealing);
  const Function* function = tree->find("k");
  if (!function) return false;
  KernelInfo kernel;
  kernel.name = "k";
  kernel.facts = Analysis(*tree).facts(*function);
  if (!kernel.has_variants()) return false;
  kernel.kernel_class = kernel.facts.kernel_class();
  Variant adapted{.group = {{4, 1, 1}}, .range = {{100, 3, 1}}};
  for (const Variable* parameter : function->parameters) {
    const bool is_pointer = parameter->type->is(CType::Kind::pointer);
    if (!is_pointer) adapted.constants.values.emplace(kernel.parameters.size(), 4);
    kernel.parameters.push_back({"", "", is_pointer ? ParameterKind::global : ParameterKind::value, type_of<int>()});
  }

  const Uniformity uniformity(*tree, *function, kernel.facts.exchanges);
  const Addresses addresses = decode_addresses(kernel.facts.addresses);
  const std::vector<std::uint64_t> arguments(kernel.parameters.size(), text.size() % 2 == 0 ? 5 : UINT64_MAX);
  for (const Address& access : addresses.accesses) {
    const LaunchValues launch{{3, 0, 0}, {100, 3, 1}, {4, 1, 1}, arguments};
    if (range_of(addresses, access, launch)) find_witness(addresses, access, launch, true);
  }

  const Profile profile;
  const Quirks quirks;
  const KernelSource source{program, kernel, profile, quirks, ""};
  adapted.restricted.pointers = find_legality(source).pointers;
  const auto jammed = [&](const JamShape& shape) {
    return Variant{.group = {{2, 1, 1}},
                   .restricted = adapted.restricted,
                   .range = adapted.range,
                   .flat = {true},
                   .hidden = {true},
                   .sums = {true},
                   .split = {shape.lanes > 1},
                   .ahead = {4, true},
                   .jam = {shape, 3, true, true}};
  };
  bool has_variant = false;
  for (const Variant& variant :
       {Variant{{true}}, Variant{{true}, {2}, {true}}, adapted, jammed({{4, 2, 1}, 0, 4}), jammed({{2, 2, 1}})}) {
    try {
      has_variant = !variant_source(source, variant).empty() || has_variant;
    } catch (const BuildError&) {  // A pass may refuse.
    }
  }
  return has_variant;
}

}  // namespace testing
