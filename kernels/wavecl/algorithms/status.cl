// Atomic loads and stores of the words through which groups signal each other. They order nothing else.
#ifndef WAVECL_STATUS_CL
#define WAVECL_STATUS_CL

#if defined(WAVECL_WAVE_PTX)

#if WAVECL_SM >= 70
#define STATUS_ORDER "relaxed.gpu"
#else
#define STATUS_ORDER "volatile"
#endif
#define STATUS_ACCESS(BITS, TYPE, REGISTER)                                                              \
  INLINE TYPE load_status##BITS(global TYPE* word) {                                                     \
    TYPE value;                                                                                          \
    __asm__ volatile("ld." STATUS_ORDER ".global.u" #BITS " %0, [%1];" : "=" REGISTER(value) : "l"((ulong)word)); \
    return value;                                                                                        \
  }                                                                                                      \
  INLINE void store_status##BITS(global TYPE* word, TYPE value) {                                        \
    __asm__ volatile("st." STATUS_ORDER ".global.u" #BITS " [%0], %1;" ::"l"((ulong)word), REGISTER(value)); \
  }
STATUS_ACCESS(32, uint, "r")
STATUS_ACCESS(64, ulong, "l")

// After some ten seconds of one tile's waiting, something is broken: fail the launch rather than hang the card.
INLINE void keep_waiting(uint* patience) {
  if (++*patience == 1U << 25) __asm__ volatile("trap;");
}

#else

#if defined(WAVECL_WAVE_AMDGCN)
#define STATUS_LOAD(word, ADD) __atomic_load_n(word, __ATOMIC_RELAXED)
#define STATUS_STORE(word, value, EXCHANGE) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#else
#define STATUS_LOAD(word, ADD) ADD(word, 0)
#define STATUS_STORE(word, value, EXCHANGE) EXCHANGE(word, value)
#endif
INLINE uint load_status32(global uint* word) { return STATUS_LOAD(word, atomic_add); }
INLINE void store_status32(global uint* word, uint value) { STATUS_STORE(word, value, atomic_xchg); }
INLINE ulong load_status64(global ulong* word) { return STATUS_LOAD(word, atom_add); }
INLINE void store_status64(global ulong* word, ulong value) { STATUS_STORE(word, value, atom_xchg); }
INLINE void keep_waiting(uint* patience) {}

#endif
#endif
