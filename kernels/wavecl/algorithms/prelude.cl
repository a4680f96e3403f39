// What comes before the caller's expressions in every algorithm's program. Its names all start with wavecl_, so that
// the caller may use any other.

#include <wavecl/algorithms/pragmas.cl>

// A half is stored as its bits and computed with as a float, which needs no extension.
typedef union {
  ushort bits;
  uchar bytes[2];
} wavecl_half;

static inline __attribute__((always_inline)) float wavecl_from_half(ushort bits) {
  wavecl_half held;
  held.bits = bits;
  return vload_half(0, (const half*)&held);
}

static inline __attribute__((always_inline)) ushort wavecl_to_half(float value) {
  wavecl_half held;
  vstore_half_rte(value, 0, (half*)&held);
  return held.bits;
}
