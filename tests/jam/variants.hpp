#pragma once

// Jammed variants that are made without a device.

#include "adapt/adaptation.hpp"
#include "compiler/passes/run.hpp"
#include "compiler/sources.hpp"

namespace testing {

/// One kernel of a source, as a device with this profile and these quirks would have it.
struct StudiedKernel {
  StudiedKernel(const std::string& source, const std::string& name, const Profile& profile,
                const detail::Quirks& quirks = {})
      : parsed(source) {
    device.profile = profile;
    device.quirks = quirks;
    const detail::Function& function = *parsed.tree->find(name);
    info.name = name;
    info.facts = detail::Analysis(*parsed.tree).facts(function);
    info.kernel_class = info.facts.kernel_class();
    info.safe_group_size = 256;
    for (const detail::Variable* parameter : function.parameters) {
      const ParameterKind kind = parameter->type->is_pointer() ? ParameterKind::global : ParameterKind::value;
      info.parameters.push_back({std::string(parameter->name), "", kind, type_of<int>()});
    }
    legality = detail::find_legality(source_of_kernel());
  }

  /// What is tried first, for launches on these ids whose integers all have this value, and that take so long.
  detail::Variant first_variant(const detail::Ids& ids, std::uint64_t integers, double seconds = 0) const {
    detail::Assumptions assumed{std::vector(info.parameters.size(), integers),
                                ids,
                                detail::written_pointers(info),
                                UINT64_MAX,
                                UINT64_MAX,
                                true,
                                true,
                                true};
    detail::narrow(assumed, legality);
    const detail::LaunchKind kind{};
    const detail::Subject subject{device, info, assumed, kind, seconds};
    return variant_for(first_adaptation({true, true}, subject, legality), subject);
  }
  std::string text_of(const detail::Variant& variant) const {
    return detail::variant_source(source_of_kernel(), variant);
  }
  detail::KernelSource source_of_kernel() const { return {parsed.program, info, device.profile, device.quirks, ""}; }

  Parsed parsed;
  detail::OpenDevice device;
  detail::KernelInfo info;
  detail::Legality legality;
};

/// By their names, the first variants that a card gets of some of the benchmark's kernels. All are jammed.
inline std::map<std::string, std::string> jammed_for(Profile card) {
  card.compute_units = 100;
  const std::string source = slurp(environment("WAVECL_SOURCE") + "/tools/bench/kernels/ordinary.cl");
  const detail::Ids plane{2, {}, {2047, 2048, 1}, {32, 8, 1}};
  const detail::Ids line{1, {}, {4096, 1, 1}, {256, 1, 1}};
  std::map<std::string, std::string> variants;
  for (const auto& [name, ids] :
       {std::pair("matrix_product", plane), {"rank_update", plane}, {"matrix_vector", line}, {"find_edges", plane}}) {
    const StudiedKernel kernel(source, name, card);
    const detail::Variant variant = kernel.first_variant(ids, 2048);
    const std::string shown = name;
    REQUIRE_MESSAGE(is_on(variant.jam), shown);
    variants[name] = kernel.text_of(variant);
  }
  return variants;
}

}  // namespace testing
