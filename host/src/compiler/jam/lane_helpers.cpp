// OpenCL C has no masked access. But LLVM turns a short loop with a condition into one, if it is told not to unroll it.
// Whole vectors go through a type with a scalar's alignment, since PoCL 3 does `vload16` of bytes one by one.

#include "compiler/jam/lane_helpers.hpp"

#include <fmt/format.h>

namespace wavecl::detail {
namespace {

constexpr std::string_view lane_preamble = R"cl(#define WAVECL_INLINE static inline __attribute__((always_inline))
#define WAVECL_CONVERT __builtin_convertvector
#define WAVECL_EACH_LANE _Pragma("clang loop vectorize(enable) vectorize_width({0}) unroll(disable)") for (int l = 0; l < {0}; ++l)
#define WAVECL_LANES(type, name, value) union {{ type##{0} all; type of[{0}]; }} name = {{value}}
WAVECL_INLINE int wavecl_any(int{0} mask) {{ return {1}; }}
)cl";

std::string_view lane_helper_text(LaneHelpers::Kind kind) {
  switch (kind) {
    case LaneHelpers::Kind::load:
      return R"(WAVECL_INLINE {T}{N} {name}({space}const {T}* p) {{
  typedef {T}{N} __attribute__((aligned(sizeof({T})))) Loose;
  return *({space}const Loose*)p;
}}
)";
    case LaneHelpers::Kind::store:
      return R"(WAVECL_INLINE void {name}({space}{T}* p, {T}{N} values) {{
  typedef {T}{N} __attribute__((aligned(sizeof({T})))) Loose;
  *({space}Loose*)p = values;
}}
)";
    case LaneHelpers::Kind::masked_load:
      return R"(WAVECL_INLINE {T}{N} {name}({space}const {T}* p, int{N} mask) {{
  if (sizeof({T}) < 4 && !wavecl_any(~mask)) return {whole}(p);
  WAVECL_LANES(int, on, mask);
  WAVECL_LANES({T}, result, ({T}{N})(0));
  WAVECL_EACH_LANE result.of[l] = on.of[l] ? p[l] : 0;
  return result.all;
}}
)";
    case LaneHelpers::Kind::masked_store:
      return R"(WAVECL_INLINE void {name}({space}{T}* p, {T}{N} values, int{N} mask) {{
  if (!wavecl_any(~mask)) {{
    {whole}(p, values);
    return;
  }}
  WAVECL_LANES(int, on, mask);
  WAVECL_LANES({T}, value, values);
  WAVECL_EACH_LANE if (on.of[l]) p[l] = value.of[l];
}}
)";
    case LaneHelpers::Kind::gather:
      return R"(WAVECL_INLINE {T}{N} {name}({space}const {T}* p, {I}{N} indices, int{N} mask) {{
  if (!wavecl_any(~mask | WAVECL_CONVERT(indices != indices.s0 + ({I}{N})({row}), int{N}))) return {whole}(p + indices.s0);
  WAVECL_LANES(int, on, mask);
  WAVECL_LANES({I}, index, indices);
  WAVECL_LANES({T}, result, ({T}{N})(0));
  WAVECL_EACH_LANE result.of[l] = on.of[l] ? p[index.of[l]] : 0;
  return result.all;
}}
)";
    default:
      return R"(WAVECL_INLINE void {name}({space}{T}* p, {I}{N} indices, {T}{N} values, int{N} mask) {{
  if (!wavecl_any(~mask | WAVECL_CONVERT(indices != indices.s0 + ({I}{N})({row}), int{N}))) {{
    {whole}(p + indices.s0, values);
    return;
  }}
  WAVECL_LANES(int, on, mask);
  WAVECL_LANES({I}, index, indices);
  WAVECL_LANES({T}, value, values);
  WAVECL_EACH_LANE if (on.of[l]) p[index.of[l]] = value.of[l];
}}
)";
  }
}

}  // namespace

std::string_view LaneHelpers::name(Kind kind, Scalar scalar, Space space, Scalar index) {
  constexpr std::array verbs{"load", "store", "masked_load", "masked_store", "gather", "scatter"};
  // Without a word for its space, a pointer is generic where the language has that, as the caller's is.
  const std::string_view where = space == Space::global     ? "global"
                                 : space == Space::constant ? "constant"
                                 : space == Space::local    ? "local"
                                                            : "private";
  const auto number = static_cast<std::size_t>(kind);
  const std::string name = fmt::format("wavecl_{}_{}_{}{}", verbs.at(number), where, number_type(scalar)->name,
                                       index == Scalar::i64 ? "_far" : "");
  if (!names_.contains(name)) {
    const std::string_view whole = number < 2 ? "" : this->name(static_cast<Kind>(number % 2), scalar, space);
    std::vector<std::size_t> row(lanes_);
    for (std::size_t i = 0; i < lanes_; ++i) row[i] = i;
    source_ +=
        fmt::format(fmt::runtime(lane_helper_text(kind)), fmt::arg("name", name),
                    fmt::arg("space", where == "private" ? "" : std::string(where) + " "),
                    fmt::arg("T", number_type(scalar)->name), fmt::arg("N", lanes_), fmt::arg("whole", whole),
                    fmt::arg("I", number_type(index)->name), fmt::arg("row", fmt::format("{}", fmt::join(row, ", "))));
  }
  return *names_.insert(name).first;
}

std::string LaneHelpers::source() const {
  if (lanes_ == 1) return {};
  const std::string bytes = fmt::format("WAVECL_CONVERT(mask, char{})", lanes_);
  const std::string any = lanes_ == 16 ? fmt::format("(as_ulong2({0}).x | as_ulong2({0}).y) != 0", bytes)
                                       : fmt::format("as_{}({}) != 0", lanes_ == 8 ? "ulong" : "uint", bytes);
  return fmt::format(lane_preamble, lanes_, any) + source_;
}

}  // namespace wavecl::detail
