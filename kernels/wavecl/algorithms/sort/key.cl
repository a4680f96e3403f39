// Keys as unsigned numbers in sort order. T is the unsigned type of the key's size, and `flip` is XORed last: the sign
// bit for signed integers, and all bits to descend. With FLOAT_KEYS, both zeros are equal and NaN is the greatest.

#ifndef WAVECL_SORT_KEY_CL
#define WAVECL_SORT_KEY_CL

#define DIGITS 256
#define PASSES sizeof(T)

#if KEY_BYTES == 8
#define WORD ulong
#else
#define WORD uint
#endif

typedef struct {
  global T* keys;
  global V* values;
} Arrays;

#define KEY_SIGN ((T)((T)1 << (8 * KEY_BYTES - 1)))
#define KEY_INFINITY (KEY_BYTES == 8 ? (T)0x7FF0000000000000UL : KEY_BYTES == 4 ? (T)0x7F800000 : (T)0x7C00)

INLINE WORD ordered(T key, T flip) {
#if FLOAT_KEYS
  const T magnitude = key & ~KEY_SIGN;
  key = magnitude > KEY_INFINITY ? ~(T)0 : key > KEY_SIGN ? KEY_SIGN - magnitude : KEY_SIGN + magnitude;
#endif
  return (T)(key ^ flip);
}

INLINE uint digit_of(T key, T flip, uint pass) { return (uint)(ordered(key, flip) >> (8 * pass)) & (DIGITS - 1); }

#endif
