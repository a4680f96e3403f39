// What the algorithms share. The host defines T, the element type, and for a GPU strategy GROUP and ITEMS: the
// work-items in a group, and the elements that each takes. A CPU strategy has groups of one work-item, each of which
// takes a chunk of consecutive elements.
#ifndef WAVECL_COMMON_CL
#define WAVECL_COMMON_CL

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
// A caller's expression must give the same value in each kernel that evaluates it.
#pragma OPENCL FP_CONTRACT OFF

#ifndef GROUP
#define GROUP 1
#endif
#define WAVE_GROUP_SIZE GROUP
#define WAVES (GROUP / WAVECL_WAVE_WIDTH)
#define TILE (GROUP * ITEMS)

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

// Unrolling keeps a work-item's arrays in registers on a GPU. Elsewhere it only costs compile time.
#if defined(WAVECL_WAVE_PTX) || defined(WAVECL_WAVE_AMDGCN) || GROUP == 1
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif
#define EACH(i, count) UNROLL for (uint i = 0; i < (count); ++i)

#ifdef T_DECLARATION
typedef T_DECLARATION T;
#endif
#define T4 JOIN(T, 4)
#define T16 JOIN(T, 16)
// Declares Loose16, a vector that may start at any element. PoCL makes poor code of vload16.
#define DECLARE_LOOSE_16 typedef T16 __attribute__((aligned(sizeof(T)))) Loose16;

// Positions are 32-bit where the length allows, which saves registers and keeps atomics native.
#if WIDE
#define INDEX ulong
#define index_add atom_add
#else
#define INDEX uint
#define index_add atomic_add
#endif

#ifdef OPERATION
INLINE T combine(T a, T b) { return (T)(OPERATION); }

// Leaves the commutative fold of `count` values in the first, as a heap: each folds into its parent.
INLINE void fold_pairwise(T* values, const uint count) {
  EACH(i, count - 1) values[(count - 2 - i) / 2] = combine(values[(count - 2 - i) / 2], values[count - 1 - i]);
}
#endif

// The elements of a tile or chunk that lie below n.
INLINE uint clipped(ulong first, ulong n, uint most) { return first < n ? (uint)min(n - first, (ulong)most) : 0; }

// Elements i to i + 3, with `rest` in place of those from `valid` on.
#define LOAD4_OR(TYPE, p, i, valid, rest)                                                                    \
  (JOIN(TYPE, 4))((i) < (valid) ? (p)[i] : (rest), (i) + 1 < (valid) ? (p)[(i) + 1] : (rest), \
                  (i) + 2 < (valid) ? (p)[(i) + 2] : (rest), (i) + 3 < (valid) ? (p)[(i) + 3] : (rest))
#define STORE4_BELOW(p, i, valid, v)            \
  do {                                          \
    if ((i) < (valid)) (p)[i] = (v).x;          \
    if ((i) + 1 < (valid)) (p)[(i) + 1] = (v).y; \
    if ((i) + 2 < (valid)) (p)[(i) + 2] = (v).z; \
    if ((i) + 3 < (valid)) (p)[(i) + 3] = (v).w; \
  } while (0)

#endif
