// argmin and argmax are reductions: each element becomes a key in which its position follows its rank, and the least
// key wins. This gives the rank, an unsigned number that is least for the element sought. Both zeros have the same
// rank, and NaN has the greatest.
#ifndef WAVECL_EXTREMUM_CL
#define WAVECL_EXTREMUM_CL

#define WAVECL_RANK(RANK, TYPE) \
  static inline __attribute__((always_inline, overloadable)) RANK wavecl_rank(TYPE x, bool greatest)

#define WAVECL_INTEGER_RANK(RANK, TYPE, LEAST) \
  WAVECL_RANK(RANK, TYPE) { return ((RANK)x - (RANK)(LEAST)) ^ (greatest ? ~(RANK)0 : 0); }
WAVECL_INTEGER_RANK(uint, char, CHAR_MIN)
WAVECL_INTEGER_RANK(uint, uchar, 0)
WAVECL_INTEGER_RANK(uint, short, SHRT_MIN)
WAVECL_INTEGER_RANK(uint, ushort, 0)
WAVECL_INTEGER_RANK(uint, int, INT_MIN)
WAVECL_INTEGER_RANK(uint, uint, 0)
WAVECL_INTEGER_RANK(ulong, long, LONG_MIN)
WAVECL_INTEGER_RANK(ulong, ulong, 0)

#define WAVECL_FLOAT_RANK(RANK, TYPE)                                                                    \
  WAVECL_RANK(RANK, TYPE) {                                                                              \
    const RANK sign = (RANK)1 << (8 * sizeof x - 1);                                                     \
    const RANK magnitude = as_##RANK(x) & ~sign;                                                         \
    return x != x ? ~(RANK)0 : (as_##RANK(x) >= sign) != greatest ? sign - magnitude : sign + magnitude; \
  }
WAVECL_FLOAT_RANK(uint, float)
#ifdef cl_khr_fp64
WAVECL_FLOAT_RANK(ulong, double)
#endif

#endif
