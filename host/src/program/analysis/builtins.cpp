#include "program/analysis/builtins.hpp"

#include <algorithm>
#include <unordered_set>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Names separated by spaces. One that ends in `*` stands for all that begin that way.
class NameList {
 public:
  explicit NameList(std::string_view names) {
    for (const std::string_view name : split(names, ' ')) {
      name.ends_with('*') ? prefixes_.push_back(name.substr(0, name.size() - 1)) : void(names_.insert(name));
    }
  }
  bool has(std::string_view name) const {
    return names_.contains(name) ||
           std::ranges::any_of(prefixes_, [&](std::string_view prefix) { return name.starts_with(prefix); });
  }

 private:
  std::unordered_set<std::string_view> names_;
  std::vector<std::string_view> prefixes_;
};

/// Never destroyed, since a program may be built while the process exits.
const NameList& name_list(std::string_view names) { return *new NameList(names); }

bool is_mathematics(std::string_view name) {
  static const NameList& list = name_list(
      "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi divide "
      "erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r "
      "log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr recip remainder remquo rint rootn "
      "round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc isfinite isinf isnan isnormal signbit");
  for (const std::string_view prefix : {"native_", "half_", "__builtin_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return list.has(name) || (name.ends_with('f') && list.has(name.substr(0, name.size() - 1)));
}

bool is_plain_function(std::string_view name) {
  static const NameList& list = name_list(
      "get_global_id get_work_dim abs abs_diff add_sat hadd rhadd clamp clz ctz mad_hi mad_sat max min mul_hi rotate "
      "sub_sat upsample popcount mad24 mul24 degrees mix radians step smoothstep sign cross dot distance length "
      "normalize fast_distance fast_length fast_normalize isequal isnotequal isgreater isgreaterequal isless "
      "islessequal islessgreater isordered isunordered any all bitselect select shuffle shuffle2 convert_* as_* "
      "vstore* read_image* write_image* get_image_* bitfield_* bit_reverse dot_* ATOMIC_VAR_INIT "
      "amd_bitalign amd_bytealign amd_bfe amd_bfm amd_lerp amd_max3 amd_min3 amd_median3 amd_pack amd_unpack* "
      "amd_sad* amd_msad amd_qsad amd_mqsad arm_dot* __builtin_expect __builtin_assume __builtin_unreachable "
      "__builtin_trap "
      "__builtin_constant_p __builtin_astype __builtin_convertvector __builtin_shufflevector __builtin_abs "
      "__builtin_types_compatible_p __builtin_clz* __builtin_ctz* __builtin_ffs* __builtin_popcount* __builtin_bswap* "
      "__builtin_parity* __builtin_bitreverse* __builtin_rotate* __builtin_inf* __builtin_huge_val* "
      "__builtin_add_overflow __builtin_sub_overflow __builtin_mul_overflow __builtin_nontemporal_store");
  return list.has(name) || is_mathematics(name);
}

}  // namespace

std::optional<Builtin> builtin_function(std::string_view name) {
  static const NameList& range_queries = name_list("get_global_size get_global_linear_id");
  static const NameList& group_queries = name_list(
      "get_local_id get_local_size get_local_linear_id get_group_id get_num_groups get_enqueued_local_size "
      "get_enqueued_num_sub_groups get_sub_group_* get_num_sub_groups get_max_sub_group_size");
  static const NameList& exchanges =
      name_list("atomic_* atom_* mem_fence read_mem_fence write_mem_fence __sync_* __atomic_* __opencl_atomic_*");
  static const NameList& collectives = name_list(
      "barrier wait_group_events work_group_* sub_group_* intel_sub_group_* async_work_group_* enqueue_kernel "
      "__builtin_amdgcn* __nvvm_* __ockl_* __spirv_*");
  if (name.starts_with("vloada_half")) return Builtin{Effect::none, 1, 32};
  if (name.starts_with("vstorea_half")) return Builtin{Effect::none, -1, 32};
  if (name.starts_with("vload")) return Builtin{Effect::none, 1};
  if (name == "prefetch" || name == "__builtin_prefetch" || name == "__builtin_nontemporal_load")
    return Builtin{Effect::none, 0};
  if (name == "async_work_group_copy" || name == "async_work_group_strided_copy") return Builtin{Effect::collective, 1};
  if (is_plain_function(name)) return Builtin{};
  if (name == "get_global_offset") return Builtin{Effect::offset_query};
  if (name == "printf") return Builtin{Effect::outside};
  if (range_queries.has(name)) return Builtin{Effect::range_query};
  if (group_queries.has(name)) return Builtin{Effect::group_query};
  if (exchanges.has(name)) return Builtin{Effect::exchange};
  if (collectives.has(name)) return Builtin{Effect::collective, -1, 128};
  return std::nullopt;
}

Numerics numerics_of(std::string_view function) {
  static const NameList& integer = name_list(
      "get_* is* signbit ilogb any all abs abs_diff add_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi rotate sub_sat "
      "upsample popcount mad24 mul24 read_imagei read_imageui write_image* printf barrier mem_fence read_mem_fence "
      "write_mem_fence prefetch");
  static const NameList& exact = name_list("ceil floor rint round trunc fmax fmin max min clamp step sign read_imagef");
  static const NameList& passes =
      name_list("fabs copysign select bitselect shuffle shuffle2 convert_* as_* vload* vstore* atomic_* atom_*");
  if (integer.has(function)) return Numerics::integer;
  if (exact.has(function)) return Numerics::exact;
  if (passes.has(function)) return Numerics::passes;
  if (function == "mad" || function == "fma") return Numerics::multiply_add;
  return function.ends_with("sqrt") ? Numerics::root : Numerics::approximate;
}

bool is_builtin_constant(std::string_view name) {
  static const NameList& list = name_list(
      "true false NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN "
      "UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX CLK_* CL_* M_* FLT_* "
      "DBL_* HALF_* FP_* ATOMIC_FLAG_INIT memory_order_* memory_scope_* cl_khr_* __opencl_c_* __OPENCL_* __FLT_* "
      "__DBL_* __INT_* __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ __func__ __FUNCTION__ "
      "__PRETTY_FUNCTION__ __DATE__ __TIME__");
  return list.has(name);
}

bool is_opaque_type(std::string_view name) {
  static const NameList& list = name_list(
      "sampler_t event_t queue_t clk_event_t ndrange_t reserve_id_t cl_mem_fence_flags memory_order memory_scope "
      "kernel_enqueue_flags_t clk_profiling_info");
  return list.has(name) || (name.starts_with("image") && name.size() > 7 && is_digit(name[5]) && name.ends_with("_t"));
}

bool is_harmless_attribute(std::string_view name) {
  static const NameList& list = name_list(
      "always_inline noinline flatten overloadable aligned packed unused used deprecated nodebug noduplicate nothrow "
      "noreturn optnone const pure convergent warn_unused_result fallthrough may_alias endian nosvm visibility hot "
      "cold nonnull noescape internal_linkage ext_vector_type vector_size opencl_unroll_hint reqd_work_group_size "
      "work_group_size_hint vec_type_hint intel_reqd_sub_group_size amdgpu_* max_work_group_size num_compute_units "
      "num_simd_work_items xcl_*");
  const bool underlined = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
  return list.has(underlined ? name.substr(2, name.size() - 4) : name);
}

}  // namespace wavecl::detail
