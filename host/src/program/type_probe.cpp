#include "program/type_probe.hpp"

#include <fmt/core.h>

#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t types_per_kernel = 64;
/// An array's length is the type's size times this, plus the number of the built-in type that it is, or zero.
constexpr std::size_t probe_kinds = 128;

/// The built-in types, numbered from 1.
std::vector<Type> probe_candidates() {
  std::vector<Type> types;
  for (auto code = static_cast<int>(Scalar::i8); code <= static_cast<int>(Scalar::f64); ++code) {
    for (std::size_t width : {1, 2, 3, 4, 8, 16}) types.push_back(vector_type(static_cast<Scalar>(code), width));
  }
  return types;
}

/// Defines WAVECL_WHICH(T) as the number of the type that T is, or is an array of.
std::string probe_macros(const Profile& profile) {
  const std::vector<Type> candidates = probe_candidates();
  std::map<std::string_view, std::string> tests;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Type& type = candidates[i];
    if (type.scalar == Scalar::f64 && !profile.doubles) continue;
    const auto test = [&](const std::string& name) { return fmt::format("WAVECL_IS(T, {}) ? {} : ", name, i + 1); };
    tests[type.scalar == Scalar::f16 && type.width > 1 ? "halves" : "plain"] += test(type.name());
    if (type == type_of<std::int8_t>()) tests["plain"] += test("signed char");
    if (type == type_of<std::uint8_t>()) tests["plain"] += test("bool");
    if (type.is_number() && type.size == 4) tests["atomics"] += test("atomic_" + type.name());
  }
  return fmt::format(
      "{}#define WAVECL_SAME(A, B) (__builtin_types_compatible_p(A, B) || __builtin_types_compatible_p(A, B[]))\n"
      "#define WAVECL_IS(T, C) (WAVECL_SAME(T, C) || WAVECL_SAME(T, __global C) || WAVECL_SAME(T, __constant C) || "
      "WAVECL_SAME(T, __local C))\n"
      "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define WAVECL_HALVES(T) {}\n"
      "#else\n#define WAVECL_HALVES(T)\n#endif\n"
      "#if defined(ATOMIC_FLAG_INIT) && __OPENCL_C_VERSION__ >= 200\n#define WAVECL_ATOMICS(T) {}\n"
      "#else\n#define WAVECL_ATOMICS(T)\n#endif\n"
      "#define WAVECL_WHICH(T) ({}WAVECL_HALVES(T) WAVECL_ATOMICS(T) 0)\n",
      profile.doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", tests["halves"], tests["atomics"],
      tests["plain"]);
}

/// The product of the lengths in a name such as `float[4][2]*`; zero if one is no number.
std::size_t array_extent(std::string_view name) {
  std::size_t extent = 1;
  for (std::size_t open = 0; (open = name.find('[', open + 1)) != std::string_view::npos;)
    extent *= parse_number<std::size_t>(first_word(name.substr(open + 1))).value_or(0);
  return extent;
}

}  // namespace

std::string type_probe_source(std::span<const NamedType> types, const Profile& profile) {
  if (types.empty()) return {};
  std::string source = probe_macros(profile);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string type = types[i].names_pointer ? fmt::format("__typeof__(*({})0)", types[i].name) : types[i].name;
    source += i % types_per_kernel == 0 ? fmt::format("__kernel void {}{}(", type_probe_prefix, i) : ",\n";
    source += fmt::format("__global char (*wavecl_{0})[sizeof({1}) * {2} + WAVECL_WHICH({1})]", i, type, probe_kinds);
    if ((i + 1) % types_per_kernel == 0 || i + 1 == types.size()) source += ") {}\n";
  }
  return source;
}

KnownTypes read_type_probe(cl_program program, std::span<const NamedType> types) {
  const std::vector<Type> candidates = probe_candidates();
  KnownTypes known;
  KernelHandle kernel;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto index = static_cast<cl_uint>(i % types_per_kernel);
    const std::string name = fmt::format("{}{}", type_probe_prefix, i);
    if (index == 0) kernel = KernelHandle::create("learn the kernel's types", clCreateKernel, program, name.c_str());
    const std::size_t code = array_extent(query_text(clGetKernelArgInfo, kernel.get(), index, CL_KERNEL_ARG_TYPE_NAME));
    const std::size_t size = code / probe_kinds;
    const std::size_t which = code % probe_kinds;
    Type& type = known[types[i]];
    if (size == 0) continue;
    type = which - 1 < candidates.size() ? candidates[which - 1] : Type{Scalar::record, 1, 1, size};
    type.extent = static_cast<std::uint32_t>(size / type.size);
    type.size = size;
  }
  return known;
}

std::optional<NamedType> resolve_type(Parameter& parameter, const KnownTypes& known) {
  if (parameter.kind > ParameterKind::local) return std::nullopt;
  std::string_view declared = parameter.declared;
  for (const std::string_view word : {"global ", "constant ", "local ", "const "}) {
    if (declared.starts_with(word)) declared.remove_prefix(word.size());
  }
  const bool starred = declared.ends_with('*');
  declared.remove_suffix(starred ? 1 : 0);
  NamedType name{std::string(trim(declared.substr(0, declared.find('[')))),
                 parameter.kind != ParameterKind::value && !starred};
  const auto found = known.find(name);
  std::optional<Type> type = found != known.end() ? found->second : builtin_type(name.name);
  if (!type) return name;
  const std::size_t extent = array_extent(declared);
  if (extent == 0 || type->scalar == Scalar::untyped) return std::nullopt;
  if (type->scalar != Scalar::record) type->extent *= static_cast<std::uint32_t>(extent);
  type->size *= extent;
  parameter.type = *type;
  return std::nullopt;
}

}  // namespace wavecl::detail
