#pragma once

// A driver reports a parameter's type by its name, such as `real*`. To learn what the name stands for, WaveCL appends a
// kernel whose parameters point to arrays. The length of each array encodes the size and the kind of one type, and
// comes back as part of that parameter's type name. So nothing has to run.

#include <map>
#include <span>

#include "device/discovery.hpp"
#include "program/description.hpp"

namespace wavecl::detail {

inline constexpr std::string_view type_probe_prefix = "wavecl_types_";

using KnownTypes = std::map<NamedType, Type>;

std::string type_probe_source(std::span<const NamedType> types, const Profile& profile);
KnownTypes read_type_probe(cl_program program, std::span<const NamedType> types);

/// Sets the parameter's type from its `declared` one. Returns the name that it still needs to know, if any.
std::optional<NamedType> resolve_type(Parameter& parameter, const KnownTypes& known);

}  // namespace wavecl::detail
