// The compiler shows a struct's layout. It is given one whose initialiser is the same fraction over and over, without
// inner braces, which fills every member in turn. The fraction's bits then tell where each kind of float is.

#include "tune/fields.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "program/program.hpp"
#include "support/internals.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

std::vector<std::uint8_t> filled_struct(const Context& ctx, const Kernel& kernel, const Parameter& parameter) {
  std::string_view type = parameter.declared;
  for (const std::string_view word : {"global ", "constant ", "const "}) {
    if (type.starts_with(word)) type.remove_prefix(word.size());
  }
  std::string values;
  for (std::size_t i = 0; i < parameter.type.size; ++i) values += "0x1.555556p0f, ";
  SourceSpec spec = Internals::state(kernel.program()).spec();
  spec.bytes = decode_text(spec.bytes) +
               fmt::format(
                   "\n__constant {} wavecl_filled = {{{}}};\n"
                   "__kernel void wavecl_fields(__global uchar* wavecl_out) {{\n"
                   "  wavecl_out[get_global_id(0)] = ((__constant uchar*)&wavecl_filled)[get_global_id(0)];\n}}\n",
                   type.substr(0, type.find('*')), values);
  spec.options.options += " -w";
  const Kernel reader = programs_of(ctx).get(std::move(spec), Internals::device(ctx)).kernel("wavecl_fields");
  const auto bytes = ctx.buffer<std::uint8_t>(parameter.type.size);
  ctx.launch(reader, Range{bytes.size()}.local(1), bytes);
  return bytes.read();
}

}  // namespace

Reals reals_of(const Context& ctx, const Kernel& kernel, std::size_t parameter) {
  constexpr std::size_t largest_struct = 1 << 14;
  const Parameter& declared = kernel.signature().parameters[parameter];
  if (declared.type.scalar != Scalar::record || declared.type.size > largest_struct) return declared.type.scalar;
  std::vector<std::uint8_t> bytes;
  try {
    bytes = filled_struct(ctx, kernel, declared);
  } catch (const Error&) {
    return Scalar::record;  // It has a pointer, say.
  }
  constexpr std::array<std::pair<Scalar, std::uint64_t>, 3> patterns{
      {{Scalar::f64, 0x3FF5555560000000}, {Scalar::f32, 0x3FAAAAAB}, {Scalar::f16, 0x3D55}}};
  std::vector<Reals::Field> fields;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    for (const auto& [scalar, bits] : patterns) {
      if (at + scalar_size(scalar) <= bytes.size() && std::memcmp(&bytes[at], &bits, scalar_size(scalar)) == 0)
        fields.push_back({at, scalar});
    }
  }
  return {bytes.size(), std::move(fields)};
}

}  // namespace wavecl::detail
