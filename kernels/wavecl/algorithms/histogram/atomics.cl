// Folds a value into a number of 4 or 8 bytes that others fold into too. ATOMIC names the function that does so, if
// OpenCL has one. Otherwise a work-item swaps its result in, and tries again if another was first.
#include <wavecl/wave.cl>

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define AS_BITS WAVECL_JOIN(as_, BITS)
#define AS_VALUE WAVECL_JOIN(as_, T)

#if VALUE_BYTES == 8
#define SWAP_IF_EQUAL atom_cmpxchg
#else
#define SWAP_IF_EQUAL atomic_cmpxchg
#endif

// A guess at a word in local memory that others change. OpenCL counts a plain read as a race, but these cards do not.
#ifdef WAVE_NATIVE
#define PEEK(word, usual) (*(volatile __typeof__(*(word))*)(word))
#else
#define PEEK(word, usual) (usual)
#endif

#ifdef ATOMIC
#define DEFINE_FOLD(name, SPACE, guess) \
  INLINE void name(Operation operation, SPACE T* target, T value) { ATOMIC(target, value); }
#else
#define DEFINE_FOLD(name, SPACE, guess)                                                 \
  INLINE void name(Operation operation, SPACE T* target, T value) {                     \
    for (BITS expected = guess;;) {                                                     \
      const BITS folded = AS_BITS(combine(operation, AS_VALUE(expected), value));       \
      const BITS found = SWAP_IF_EQUAL((volatile SPACE BITS*)target, expected, folded); \
      if (found == expected) return;                                                    \
      expected = found;                                                                 \
    }                                                                                   \
  }
#endif
DEFINE_FOLD(fold_locally, local, PEEK((local BITS*)target, AS_BITS(operation.start)))
DEFINE_FOLD(fold_portably, global, AS_BITS(operation.start))

INLINE void fold_globally(Operation operation, global T* target, T value) {
#if defined(WAVECL_WAVE_PTX) && WAVECL_SM >= 60 && ADDS_FLOATS && VALUE_BYTES == 8
  __asm__ volatile("red.global.add.f64 [%0], %1;" ::"l"((ulong)target), "d"(value));
#elif defined(WAVECL_WAVE_PTX) && ADDS_FLOATS && VALUE_BYTES == 4
  // This instruction takes subnormal numbers for 0. Beside a value this large, that changes no sum.
  if (fabs(value) >= 0x1p-100f) __asm__ volatile("red.global.add.f32 [%0], %1;" ::"l"((ulong)target), "f"(value));
  else fold_portably(operation, target, value);
#else
  fold_portably(operation, target, value);
#endif
}
