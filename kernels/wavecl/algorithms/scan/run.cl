// The fold and the scan of consecutive elements on a CPU. COMBINE_16 is defined for a built-in operation on numbers,
// which is commutative and applies to vectors.
#include <wavecl/algorithms/reduce/run.cl>

// `count` is at least 1.
INLINE T fold_in_order(Operation operation, Input in, ulong first, size_t count) {
#ifdef COMBINE_16
  return fold_run(operation, in, first, count);
#else
  T total = tile_get(in, first);
  for (size_t i = 1; i < count; ++i) total = combine(operation, total, tile_get(in, first + i));
  return total;
#endif
}

#ifdef COMBINE_16
#include <wavecl/algorithms/sixteen.cl>

INLINE T16 combine16(T16 a, T16 b) { return COMBINE_16; }

INLINE T16 scan16(T16 v) {
  v.odd = combine16(v.s0022446688aaccee, v).odd;
  v.s2367abef = combine16(v.s111155559999dddd, v).s2367abef;
  v.s4567cdef = combine16(v.s33333333bbbbbbbb, v).s4567cdef;
  v.hi = combine16((T16)v.s7, v).hi;
  return v;
}
#endif

// Returns the carry for the next element.
INLINE T scan_run(Operation operation, Input in, Output out, ulong i, ulong end, T carry) {
#ifdef COMBINE_16
  T16 carries = carry;
  for (; i + 16 <= end; i += 16) {
    const T16 own = scan16(get_sixteen(in, i));
    const T16 v = combine16(carries, own);
    put_sixteen(out, i, EXCLUSIVE ? (T16)(carries.s0, v.s01234567, v.s89ab, v.scd, v.se) : v);
    carries = combine16(carries, (T16)own.sf);
  }
  carry = carries.s0;
#endif
  for (; i < end; ++i) {
    const T through = combine(operation, carry, tile_get(in, i));
    tile_put(out, i, EXCLUSIVE ? carry : through);
    carry = through;
  }
  return carry;
}
