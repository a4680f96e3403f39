/// @file
/// The words through which tiles signal each other, for look_back.cl. Their loads and stores are atomic, and order
/// nothing else.
#ifndef WAVECL_TILE_STATUS_CL
#define WAVECL_TILE_STATUS_CL

#include <wavecl/tile/common.cl>
#ifdef WAVECL_WAVE_AMDGCN
#include <wavecl/wave.cl>
#endif

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/// A tile has published nothing yet. This flag and the next two are the top two bits of a word.
#define TILE_PENDING 0
/// It has published the fold of its own elements.
#define TILE_OWN_TOTAL 1
/// It has published the fold of those and all earlier ones.
#define TILE_WHOLE_PREFIX 2

#if defined(WAVECL_WAVE_PTX)

#if WAVECL_SM >= 70
#define WAVECL_STATUS_ORDER "relaxed.gpu"
#else
#define WAVECL_STATUS_ORDER "volatile"
#endif
#define WAVECL_STATUS_ACCESS(BITS, TYPE, REGISTER)                                                                  \
  TILE_OVERLOAD TYPE wavecl_load_status(__global TYPE* word) {                                                      \
    TYPE value;                                                                                                     \
    __asm__ volatile("ld." WAVECL_STATUS_ORDER ".global.u" #BITS " %0, [%1];"                                       \
                     : "=" REGISTER(value) : "l"((ulong)word));                                                     \
    return value;                                                                                                   \
  }                                                                                                                 \
  TILE_OVERLOAD void wavecl_store_status(__global TYPE* word, TYPE value) {                                         \
    __asm__ volatile("st." WAVECL_STATUS_ORDER ".global.u" #BITS " [%0], %1;" ::"l"((ulong)word), REGISTER(value)); \
  }
WAVECL_STATUS_ACCESS(32, uint, "r")
WAVECL_STATUS_ACCESS(64, ulong, "l")

// Two words at a multiple of 16 bytes, in one access. Only each by itself is atomic.
#define WAVECL_HAS_STATUS_PAIRS
TILE_FUNCTION void wavecl_load_status_pair(__global ulong* words, ulong* values) {
  __asm__ volatile("ld." WAVECL_STATUS_ORDER ".global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(values[0]), "=l"(values[1]) : "l"((ulong)words));
}
TILE_FUNCTION void wavecl_store_status_pair(__global ulong* words, const ulong* values) {
  __asm__ volatile("st." WAVECL_STATUS_ORDER ".global.v2.u64 [%0], {%1, %2};" ::"l"((ulong)words), "l"(values[0]),
                   "l"(values[1]));
}

/// Makes this work-item's earlier accesses to global memory visible to other groups before its later ones.
TILE_FUNCTION void tile_fence(void) { __asm__ volatile("membar.gl;" ::: "memory"); }

#define WAVECL_PAUSE() ((void)0)
#define WAVECL_TRAP() __asm__ volatile("trap;")

#else

#if defined(WAVECL_WAVE_AMDGCN)
#define WAVECL_STATUS_LOAD(word, ADD) __atomic_load_n(word, __ATOMIC_RELAXED)
#define WAVECL_STATUS_STORE(word, value, EXCHANGE) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define WAVECL_STATUS_FENCE __atomic_thread_fence(__ATOMIC_SEQ_CST)
// On early gfx908 cards, a wave that never sleeps can keep the one that it waits for from running.
#define WAVECL_PAUSE() __builtin_amdgcn_s_sleep(1)
#define WAVECL_TRAP() __builtin_trap()
#else
#define WAVECL_STATUS_LOAD(word, ADD) ADD(word, 0)
#define WAVECL_STATUS_STORE(word, value, EXCHANGE) EXCHANGE(word, value)
#define WAVECL_STATUS_FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#define WAVECL_PAUSE() ((void)0)
#define WAVECL_TRAP() ((void)0)
#endif
TILE_OVERLOAD uint wavecl_load_status(__global uint* word) { return WAVECL_STATUS_LOAD(word, atomic_add); }
TILE_OVERLOAD ulong wavecl_load_status(__global ulong* word) { return WAVECL_STATUS_LOAD(word, atom_add); }
TILE_OVERLOAD void wavecl_store_status(__global uint* word, uint value) {
  WAVECL_STATUS_STORE(word, value, atomic_xchg);
}
TILE_OVERLOAD void wavecl_store_status(__global ulong* word, ulong value) {
  WAVECL_STATUS_STORE(word, value, atom_xchg);
}
TILE_FUNCTION void tile_fence(void) { WAVECL_STATUS_FENCE; }

#endif

// A group waits only for groups that are running, so the wait ends when their work does, which with a caller's code may
// take any time. The host defines WAVECL_WORK_IS_BRIEF where there is none. Some ten seconds of waiting then mean that
// something is broken, and the launch fails rather than hang the card.
TILE_FUNCTION void wavecl_keep_waiting(uint* patience) {
  WAVECL_PAUSE();
#ifdef WAVECL_WORK_IS_BRIEF
  if (++*patience == 1U << 25) WAVECL_TRAP();
#elif defined(WAVECL_WAVE_PTX)
  // Without a branch here, NVIDIA's compiler merges the wait with a loop inside it, which it then does not unroll.
  if (++*patience == 1U << 25) tile_fence();
#endif
}

// How many of the `groups` have called this before. One work-item of each does, and the last sets the counter back to 0.
TILE_FUNCTION uint wavecl_draw(__global void* counter, uint groups) {
  const uint number = atomic_inc((volatile __global uint*)counter);
  if (number == groups - 1) wavecl_store_status((__global uint*)counter, 0U);
  return number;
}

/// The number of this group's tile, drawn from the first word of `state`. Tiles are numbered in the order in which
/// they start, so one only ever waits for tiles that are already running. With a null `state` it is 0.
TILE_FUNCTION uint tile_claim(__global void* state, __local uint* shared) {
  if (tile_item() == 0) *shared = state ? wavecl_draw(state, get_num_groups(0)) : 0;
  if (TILE_GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE);
  return *shared;
}

#endif
