// What the algorithms share. The host defines T, the type that a kernel computes with, and GROUP, ITEMS and PACK, the
// shape of a tile. A CPU strategy has groups of one work-item, each of which takes a chunk of ITEMS elements.
//
// The caller's data and expressions reach a kernel through ports, which the host writes for each call. A kernel lists
// a port among its parameters, as in INPUT(restrict), and then gets its value from INPUT_PORT:
//
//   Input      is read like an array of T, with tile_get and TILE_LOAD, whether it is a buffer or an expression.
//   Output     is written like one, with tile_put and TILE_STORE.
//   Operation  gives combine(operation, a, b), and a `start` value if it `has_start`.
//   Order      gives before(order, a, b).
//   Equality   gives same(equality, a, b).
//   Statements gives update_one(statements, i), and update_pack for PACK positions where tile_is_aligned.
//
// The Output of a zip takes positions, one at a time, and moves the elements that are there. It also does so in two
// steps, for a position that it has: fetch_moved(output, position) gives a Moved, for put_moved(output, i, moved).
//
// An algorithm with more inputs or outputs gives them names of their own, such as OutKeys with OUT_KEYS(restrict).
#ifndef WAVECL_COMMON_CL
#define WAVECL_COMMON_CL

#define TILE_GROUP GROUP
#define TILE_ITEMS ITEMS
#define TILE_PACK PACK
#define WAVE_GROUP_SIZE GROUP
#ifdef PAUSE
#define WAVECL_FIRST_WAIT PAUSE
#endif
#if COUNTED && !HAS_SPARE_REGISTERS && defined(WAVECL_WAVE_PTX)
// NVIDIA's compiler would move all that follows from the work-item's number out of the loop over the tasks, and keep
// it in up to twice the registers. That suits only an algorithm that HAS_SPARE_REGISTERS.
static inline __attribute__((always_inline)) size_t wavecl_fresh_item(void) {
  uint item;
  __asm__ volatile("mov.u32 %0, %%tid.x;" : "=r"(item));
  __builtin_assume(item < GROUP);
  return item;
}
#define WAVECL_TILE_ITEM wavecl_fresh_item()
#endif
#include <wavecl/tile/load.cl>
#include <wavecl/tile/store.cl>

#define KERNEL TILE_KERNEL
#define INLINE TILE_FUNCTION
#define EACH TILE_EACH

// Positions are 32-bit where the length allows, which saves registers and keeps atomics native.
#if WIDE
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define INDEX ulong
#define index_add atom_add
#else
#define INDEX uint
#define index_add atomic_add
#endif

#include <wavecl/algorithms/tasks.cl>

#endif
