#include "compiler/ir/builtins.hpp"

#include <algorithm>
#include <unordered_map>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Each row has names that are separated by spaces. One that ends in `*` stands for all that begin that way, and of
/// those the first that fits counts.
template <class Meaning>
class NameTable {
 public:
  using Rows = std::initializer_list<std::pair<std::string_view, Meaning>>;

  /// Never destroyed, since a program may be built while the process exits.
  static const NameTable& of(Rows rows) { return *new NameTable(rows); }

  const Meaning* find(std::string_view name) const {
    if (const auto found = names_.find(name); found != names_.end()) return &found->second;
    const auto found = std::ranges::find_if(prefixes_, [&](const auto& row) { return name.starts_with(row.first); });
    return found != prefixes_.end() ? &found->second : nullptr;
  }

 private:
  explicit NameTable(Rows rows) {
    for (const auto& [names, meaning] : rows) {
      for (const std::string_view name : split(names, ' ')) {
        if (name.ends_with('*')) {
          prefixes_.emplace_back(name.substr(0, name.size() - 1), meaning);
        } else {
          names_.emplace(name, meaning);
        }
      }
    }
  }

  std::unordered_map<std::string_view, Meaning> names_;
  std::vector<std::pair<std::string_view, Meaning>> prefixes_;
};

using NameList = NameTable<bool>;

const NameTable<Builtin>& builtin_table() {
  using G = Gives;
  using T = Takes;
  using N = Numerics;
  using E = Effect;
  static const auto& table = NameTable<Builtin>::of({
      // The work-item.
      {"get_global_id", {G::size, T::dimension, N::integer}},
      {"get_work_dim", {G::one_uint, T::as_given, N::integer}},
      {"get_global_offset", {G::size, T::dimension, N::integer, E::offset_query}},
      {"get_global_size get_global_linear_id", {G::size, T::dimension, N::integer, E::range_query}},
      {"get_local_id get_local_size get_local_linear_id get_group_id get_num_groups get_enqueued_local_size",
       {G::size, T::dimension, N::integer, E::group_query}},
      {"get_enqueued_num_sub_groups get_sub_group_size get_sub_group_id get_sub_group_local_id get_num_sub_groups "
       "get_max_sub_group_size",
       {G::one_uint, T::as_given, N::integer, E::group_query}},
      {"get_sub_group_*", {G::unknown, T::as_given, N::integer, E::group_query}},
      // Mathematics.
      {"acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cos cosh cospi divide erf erfc exp "
       "exp2 "
       "exp10 expm1 fdim fmod fract frexp hypot lgamma lgamma_r log log2 log10 log1p logb maxmag minmag modf nextafter "
       "pow powr recip remainder remquo sin sincos sinh sinpi tan tanh tanpi tgamma degrees radians cross normalize "
       "fast_normalize",
       {G::same, T::same}},
      {"ldexp pown rootn", {G::same, T::first_and_int}},
      {"mix smoothstep", {G::same, T::same_or_lane}},
      {"dot distance length fast_distance fast_length", {G::lane, T::same}},
      {"sqrt rsqrt", {G::same, T::same, N::root}},
      {"mad fma", {G::same, T::same, N::multiply_add}},
      {"ceil floor rint round trunc sign", {G::same, T::same, N::exact}},
      {"fmax fmin max min clamp step", {G::same, T::same_or_lane, N::exact}},
      {"fabs copysign bitselect", {G::same, T::same, N::passes}},
      {"ilogb", {G::ints, T::same, N::integer}},
      {"isfinite isinf isnan isnormal signbit isequal isnotequal isgreater isgreaterequal isless islessequal "
       "islessgreater isordered isunordered",
       {G::truth, T::same, N::integer}},
      // Integers and lanes.
      {"add_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi rotate sub_sat popcount mad24 mul24",
       {G::same, T::same, N::integer}},
      {"abs abs_diff", {G::unsigned_like, T::same, N::integer}},
      {"upsample", {G::unknown, T::as_given, N::integer}},
      {"any all", {G::one_int, T::as_given, N::integer}},
      {"select", {G::same, T::two_and_mask, N::passes}},
      {"shuffle shuffle2", {G::shuffled, T::as_given, N::passes}},
      {"convert_* as_*", {G::named, T::as_given, N::passes}},
      // Memory.
      {"vloada_half*", {G::loaded, T::offset, N::passes, E::none, 1, 32}},
      {"vstorea_half*", {G::nothing, T::value_and_offset, N::passes, E::none, -1, 32}},
      {"vload*", {G::loaded, T::offset, N::passes, E::none, 1}},
      {"vstore*", {G::nothing, T::value_and_offset, N::passes}},
      {"prefetch __builtin_prefetch", {G::nothing, T::as_given, N::integer, E::none, 0}},
      {"__builtin_nontemporal_load", {G::pointee, T::as_given, N::approximate, E::none, 0}},
      {"read_imagef", {G::pixel, T::as_given, N::exact}},
      {"read_imagei read_imageui", {G::pixel, T::as_given, N::integer}},
      {"read_image*", {G::pixel}},
      {"write_image*", {G::nothing, T::as_given, N::integer}},
      {"get_image_width get_image_height get_image_depth", {G::one_int, T::as_given, N::integer}},
      {"get_image_*", {G::unknown, T::as_given, N::integer}},
      {"printf", {G::one_int, T::as_given, N::integer, E::outside}},
      // Other work-items.
      {"atomic_add atomic_sub atomic_xchg atomic_inc atomic_dec atomic_cmpxchg atomic_min atomic_max atomic_and "
       "atomic_or atomic_xor atom_*",
       {G::pointee, T::pointee, N::passes, E::exchange}},
      {"atomic_load* atomic_fetch_* atomic_exchange*", {G::pointee, T::as_given, N::passes, E::exchange}},
      {"atomic_*", {G::unknown, T::as_given, N::passes, E::exchange}},
      {"mem_fence read_mem_fence write_mem_fence", {G::nothing, T::as_given, N::integer, E::exchange}},
      {"__sync_* __atomic_* __opencl_atomic_*", {G::unknown, T::as_given, N::approximate, E::exchange}},
      {"barrier", {G::nothing, T::as_given, N::integer, E::collective, -1, 128}},
      {"async_work_group_copy async_work_group_strided_copy",
       {G::unknown, T::as_given, N::approximate, E::collective, 1}},
      {"wait_group_events work_group_* sub_group_* intel_sub_group_* async_work_group_* enqueue_kernel "
       "__builtin_amdgcn* __nvvm_* __ockl_* __spirv_*",
       {G::unknown, T::as_given, N::approximate, E::collective, -1, 128}},
      // Extensions, and the compilers' own.
      {"amd_bitalign amd_bytealign amd_bfe amd_bfm", {G::unknown, T::as_given, N::integer}},
      {"__builtin_assume __builtin_unreachable __builtin_trap", {G::nothing}},
      {"nan bitfield_* bit_reverse dot_* ATOMIC_VAR_INIT amd_lerp amd_max3 amd_min3 amd_median3 amd_pack amd_unpack* "
       "amd_sad* amd_msad amd_qsad amd_mqsad arm_dot* __builtin_expect __builtin_constant_p __builtin_astype "
       "__builtin_convertvector __builtin_shufflevector __builtin_abs __builtin_types_compatible_p __builtin_clz* "
       "__builtin_ctz* __builtin_ffs* __builtin_popcount* __builtin_bswap* __builtin_parity* __builtin_bitreverse* "
       "__builtin_rotate* __builtin_inf* __builtin_huge_val* __builtin_add_overflow __builtin_sub_overflow "
       "__builtin_mul_overflow __builtin_nontemporal_store",
       {}},
  });
  return table;
}

/// One statement, without the predicate that it may have.
bool is_arithmetic_instruction(std::string_view text) {
  static const auto& operations = NameList::of(
      {{"add addc sub subc mul mad madc mul24 mad24 sad div rem abs neg min max popc clz bfind brev bfe bfi dp2a dp4a "
        "and or xor not cnot lop3 shf shl shr prmt mov selp set setp slct cvt fma rcp sqrt rsqrt sin cos lg2 ex2 tanh "
        "copysign vadd vsub vabsdiff vmin vmax vshl vshr vmad",
        true}});
  if (text.starts_with('@')) text = trim(text.substr(std::min(text.find_first_of(" \t"), text.size())));
  return text.starts_with(".reg") || operations.find(first_word(text));
}

}  // namespace

const Builtin* builtin_function(std::string_view name) {
  if (const Builtin* found = builtin_table().find(name)) return found;
  // A function of mathematics has quicker forms, and those of C with their own types.
  static constexpr Builtin quick{Gives::same, Takes::same};
  static constexpr Builtin quick_root{Gives::same, Takes::same, Numerics::root};
  static constexpr Builtin of_c{};
  const auto is_mathematics = [](std::string_view rest) {
    const Builtin* plain = builtin_table().find(rest);
    return rest == "nan" || (plain && plain->takes >= Takes::same && plain->takes <= Takes::first_and_int);
  };
  for (const std::string_view prefix : {"native_", "half_"}) {
    if (name.starts_with(prefix) && is_mathematics(name.substr(prefix.size())))
      return name.ends_with("sqrt") ? &quick_root : &quick;
  }
  if (constexpr std::string_view prefix = "__builtin_"; name.starts_with(prefix)) {
    name.remove_prefix(prefix.size());
    if (is_mathematics(name)) return &of_c;
  }
  return name.ends_with('f') && is_mathematics(name.substr(0, name.size() - 1)) ? &of_c : nullptr;
}

std::optional<Scalar> builtin_constant(std::string_view name) {
  static const auto& table = NameTable<Scalar>::of(
      {{"true false CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX "
        "INT_MIN "
        "FLT_DIG FLT_MANT_DIG FLT_MAX_* FLT_MIN_* FLT_RADIX DBL_DIG DBL_MANT_DIG DBL_MAX_* DBL_MIN_* CLK_* CL_* FP_* "
        "memory_order_* memory_scope_* cl_khr_* __opencl_c_* __OPENCL_* __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ "
        "__FAST_RELAXED_MATH__ ATOMIC_FLAG_INIT",
        Scalar::i32},
       {"UINT_MAX", Scalar::u32},
       {"LONG_MAX LONG_MIN", Scalar::i64},
       {"ULONG_MAX", Scalar::u64},
       {"NAN INFINITY MAXFLOAT HUGE_VALF FLT_MAX FLT_MIN FLT_EPSILON", Scalar::f32},
       {"DBL_MAX DBL_MIN DBL_EPSILON", Scalar::f64},
       {"NULL HUGE_VAL M_* FLT_* DBL_* HALF_* __FLT_* __DBL_* __INT_* __func__ __FUNCTION__ __PRETTY_FUNCTION__ "
        "__DATE__ "
        "__TIME__",
        Scalar::untyped}});
  if (name.starts_with("M_") && name.ends_with("_F")) return Scalar::f32;
  const Scalar* found = table.find(name);
  return found ? std::optional(*found) : std::nullopt;
}

bool is_opaque_type(std::string_view name) {
  static const auto& list = NameList::of(
      {{"sampler_t event_t queue_t clk_event_t ndrange_t reserve_id_t cl_mem_fence_flags memory_order memory_scope "
        "kernel_enqueue_flags_t clk_profiling_info",
        true}});
  return list.find(name) || (name.starts_with("image") && name.size() > 7 && is_digit(name[5]) && name.ends_with("_t"));
}

std::string_view attribute_name(std::string_view word) {
  return word.size() > 4 && word.starts_with("__") && word.ends_with("__") ? word.substr(2, word.size() - 4) : word;
}

bool is_harmless_attribute(std::string_view name, bool is_on_code) {
  static const auto& verdicts = NameList::of(
      {{"always_inline noinline flatten overloadable aligned packed unused used deprecated nodebug noduplicate nothrow "
        "noreturn optnone const pure convergent warn_unused_result fallthrough may_alias endian nosvm visibility hot "
        "cold nonnull noescape internal_linkage ext_vector_type vector_size opencl_unroll_hint reqd_work_group_size "
        "work_group_size_hint vec_type_hint intel_reqd_sub_group_size amdgpu_* max_work_group_size num_compute_units "
        "num_simd_work_items xcl_* annotate uninitialized",
        true},
       {"alias ifunc weak weakref naked constructor destructor cleanup enable_if target* cpu_* optimize section "
        "address_space opencl_* mode musttail asm autorun",
        false}});
  const bool* verdict = verdicts.find(name);
  return verdict ? *verdict : is_on_code;
}

bool is_arithmetic_ptx(std::string_view text) {
  // A special register tells of the other work-items. Only operands begin with a `%` otherwise.
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string_view::npos; ++at) {
    if (at + 1 == text.size() || !is_digit(text[at + 1])) return false;
  }
  if (text.find_first_of("[:/") != std::string_view::npos) return false;
  std::size_t count = 0;
  for (std::string_view statement : split(text, ';')) {
    statement.remove_prefix(std::min(statement.find_first_not_of("{} \t\n"), statement.size()));
    if (statement.empty()) continue;
    if (!is_arithmetic_instruction(statement)) return false;
    ++count;
  }
  return count != 0;
}

}  // namespace wavecl::detail
