// AMD's built-ins as sub-group calls, so that WaveCL's AMD back end runs on a CPU with sub-groups of 32 and 64.
// Each keeps the limits of the instruction that it stands for.

#undef kernel
#define __kernel __attribute__((intel_reqd_sub_group_size(WAVE_WIDTH))) __kernel
#define kernel __kernel

// The address counts bytes, and wraps around the wave, or on RDNA 1 to 3 around the lane's own 32. A lane that is not
// there gives zero.
WAVE_FUNCTION int stand_in_bpermute(int address, int value) {
  const uint reach = WAVECL_GFX == 10 || WAVECL_GFX == 11 ? 32 : WAVE_WIDTH;
  const uint lane = get_sub_group_local_id() / reach * reach + (uint)address / 4 % reach;
  const int found = sub_group_shuffle(value, lane);
  return lane < get_sub_group_size() ? found : 0;
}
#define __builtin_amdgcn_ds_bpermute stand_in_bpermute
#define __builtin_amdgcn_readlane(value, lane) sub_group_shuffle(value, (uint)(lane))

// A CPU's threads may stand still for any time, so its waits have no bound.
#define __builtin_amdgcn_s_sleep(length) ((void)0)
#define __builtin_trap() ((void)0)

WAVE_FUNCTION ulong stand_in_ballot(bool predicate) {
  const uint4 mask = sub_group_ballot(predicate);
  return upsample(mask.y, mask.x) & (~0UL >> (64 - get_sub_group_size()));
}
#if WAVE_WIDTH == 32
#define __builtin_amdgcn_ballot_w32(predicate) ((uint)stand_in_ballot(predicate))
#else
#define __builtin_amdgcn_ballot_w64 stand_in_ballot
#endif

// Intel's vectoriser loses the result of this built-in where all lanes have one address and the first is switched off.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
WAVE_OVERLOAD uint stand_in_load(__global uint* word) { return atomic_add(word, 0); }
WAVE_OVERLOAD ulong stand_in_load(__global ulong* word) { return atom_add(word, 0); }
#define __atomic_load_n(word, order) stand_in_load(word)

// It cannot vectorise a kernel that has this one, and sub-group calls then go wrong.
#define __atomic_thread_fence(order) mem_fence(CLK_GLOBAL_MEM_FENCE)
