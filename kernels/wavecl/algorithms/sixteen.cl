// Sixteen consecutive numbers of a port as one vector, for the CPU strategies.
#ifndef WAVECL_SIXTEEN_CL
#define WAVECL_SIXTEEN_CL

#define T16 WAVECL_JOIN(T, 16)
// A vector that may start at any element. PoCL makes poor code of vload16.
typedef T16 __attribute__((aligned(sizeof(T)))) Loose16;

INLINE T16 get_sixteen(Input in, ulong i) {
#if INPUT_IS_POINTER
  return *(global const Loose16*)(in + i);
#else
  T16 v;
  EACH(k, 16) v[k] = tile_get(in, i + k);
  return v;
#endif
}

INLINE void put_sixteen(Output out, ulong i, T16 v) {
#if OUTPUT_IS_POINTER
  *(global Loose16*)(out + i) = v;
#else
  EACH(k, 16) tile_put(out, i + k, v[k]);
#endif
}

#endif
