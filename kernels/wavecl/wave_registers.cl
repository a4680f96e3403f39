// The back ends of wave.cl that exchange registers. Each supplies a 32-bit shuffle and a ballot; the rest is shared.

#if defined(WAVECL_WAVE_PTX)

WAVE_FUNCTION uint wavecl_members(void) { return 0xFFFFFFFFU >> (32 - wave_size()); }

WAVE_FUNCTION uint wavecl_shuffle32(uint value, uint lane) {
  uint result;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                   : "=r"(result)
                   : "r"(value), "r"(lane), "r"(wavecl_members()));
  return result;
}

WAVE_FUNCTION ulong wave_ballot(bool predicate, __local ulong* scratch) {
  uint mask;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
               : "=r"(mask)
               : "r"((uint)predicate), "r"(wavecl_members()));
  return mask;
}

#elif defined(WAVECL_WAVE_AMDGCN)

// Where no AMD compiler is at work, WAVECL_KERNEL_PATH may offer its built-ins.
#if __has_include(<wavecl/amdgcn_stand_in.cl>)
#include <wavecl/amdgcn_stand_in.cl>
#endif

// A card of 32 lanes can be set to compile for 64. If WaveCL has missed that, this fails to compile.
WAVE_FUNCTION ulong wave_ballot(bool predicate, __local ulong* scratch) {
#if __clang_major__ >= 16 && WAVE_WIDTH == 32
  return __builtin_amdgcn_ballot_w32(predicate);
#elif __clang_major__ >= 16
  return __builtin_amdgcn_ballot_w64(predicate);
#elif __AMDGCN_WAVEFRONT_SIZE == WAVE_WIDTH
  const int not_equal = 33;
  return __builtin_amdgcn_uicmp((uint)predicate, 0, not_equal);
#else
#error The compiler makes waves of another width than the device reports. Set WAVECL_AVOID=waves.
#endif
}

WAVE_FUNCTION uint wavecl_shuffle32(uint value, uint lane) {
  lane %= WAVE_WIDTH;
  uint result = (uint)__builtin_amdgcn_ds_bpermute((int)(lane * 4), (int)value);
#if WAVE_WIDTH == 64 && (WAVECL_GFX == 10 || WAVECL_GFX == 11)
  // On RDNA 1 to 3 that instruction stays within each half of the wave. So each lane that is wanted from the other
  // half is read by itself.
  for (ulong waiting = wave_ballot((lane ^ wave_lane()) >= 32, 0); waiting != 0;) {
    const uint wanted = (uint)__builtin_amdgcn_readlane((int)lane, 63 - (int)clz(waiting));
    const uint found = (uint)__builtin_amdgcn_readlane((int)value, (int)wanted);
    result = lane == wanted ? found : result;
    waiting &= ~wave_ballot(lane == wanted, 0);
  }
#endif
  return result;
}

#else

// A driver may pick any sub-group size for a kernel, so each kernel after this line requires the wave's.
#undef kernel
#define __kernel __attribute__((intel_reqd_sub_group_size(WAVE_WIDTH))) __kernel
#define kernel __kernel

WAVE_FUNCTION uint wavecl_shuffle32(uint value, uint lane) { return sub_group_shuffle(value, lane % WAVE_WIDTH); }

WAVE_FUNCTION ulong wave_ballot(bool predicate, __local ulong* scratch) {
  const uint4 mask = sub_group_ballot(predicate);
  return upsample(mask.y, mask.x) & (~0UL >> (64 - wave_size()));
}

#endif

WAVE_FUNCTION ulong wavecl_shuffle_bits(ulong bits, bool wide, uint lane, __local ulong* scratch) {
  const uint low = wavecl_shuffle32((uint)bits, lane);
  return wide ? upsample(wavecl_shuffle32((uint)(bits >> 32), lane), low) : low;
}

WAVE_FUNCTION ulong wave_match_bits(uint value, uint bits, __local ulong* scratch) {
  ulong peers = ~0UL >> (64 - wave_size());
  WAVE_UNROLL
  for (uint bit = 0; bit < bits; ++bit) {
    const bool set = (value >> bit) & 1;
    const ulong mask = wave_ballot(set, scratch);
    peers &= set ? mask : ~mask;
  }
  return peers;
}

#define WAVECL_WAVE_FOLDS(SUFFIX, T, OPERATION)                                  \
  WAVE_OVERLOAD T wave_reduce##SUFFIX(T value, __local ulong* scratch) {         \
    WAVE_UNROLL for (uint step = 1; step < WAVE_WIDTH; step *= 2) {              \
      const T right = wave_shuffle(value, wave_lane() + step, scratch);          \
      if (wave_lane() + step < wave_size()) value = OPERATION(value, right);     \
    }                                                                            \
    return wave_shuffle(value, 0, scratch);                                      \
  }                                                                              \
  WAVE_OVERLOAD T wave_scan_inclusive##SUFFIX(T value, __local ulong* scratch) { \
    WAVE_UNROLL for (uint step = 1; step < WAVE_WIDTH; step *= 2) {              \
      const T left = wave_shuffle(value, wave_lane() - step, scratch);           \
      if (wave_lane() >= step) value = OPERATION(left, value);                   \
    }                                                                            \
    return value;                                                                \
  }
