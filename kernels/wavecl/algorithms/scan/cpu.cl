// As gpu.cl. A work-item totals its chunk, learns its prefix, and scans the chunk, which with LOOK_BACK is then still
// in its cache. COMBINE_16 is defined for a built-in operation on numbers, which is commutative and applies to vectors.
#include <wavecl/algorithms/reduce/run.cl>
#include <wavecl/algorithms/scan/state.cl>

// Nothing comes after the last chunk, so any real value will do for its total.
INLINE T chunk_total(Operation operation, Input in, ulong first, ulong n) {
  if (first + ITEMS >= n) return tile_get(in, first);
#ifdef COMBINE_16
  return fold_run(operation, in, first, ITEMS);
#else
  T total = tile_get(in, first);
  for (size_t i = 1; i < ITEMS; ++i) total = combine(operation, total, tile_get(in, first + i));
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

INLINE void scan_run(Operation operation, Input in, Output out, ulong i, ulong end, T carry) {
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
}

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), ulong n, global T* restrict totals) {
  totals[get_group_id(0)] = chunk_total(OPERATION_PORT, INPUT_PORT, get_group_id(0) * ITEMS, n);
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), ulong n, global STATE* state) {
  local Posted posted;
  const Input in = INPUT_PORT;
  const Operation operation = OPERATION_PORT;
  const uint tile = own_tile(state, &posted);
  ulong first = (ulong)tile * ITEMS;
  const ulong end = min(first + ITEMS, n);

  const T total = LOOK_BACK ? chunk_total(operation, in, first, n) : operation.start;
  T prefix = prefix_of(operation, state, tile, total, &posted);
  if (tile == 0 && !operation.has_start) {
    prefix = tile_get(in, first);
    tile_put(OUTPUT_PORT, first++, prefix);
  }
  scan_run(operation, in, OUTPUT_PORT, first, end, prefix);
}
