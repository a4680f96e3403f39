// As scan.cl. A work-item totals its chunk, learns its prefix, and scans the chunk, which with LOOK_BACK is then
// still in its cache. VECTOR_OPERATION says that the operation is commutative and also applies to vectors.
#include <wavecl/algorithms/common.cl>
#include <wavecl/algorithms/fold_cpu.cl>

#include <wavecl/algorithms/scan_state.cl>

// Only whole chunks need a total.
INLINE T chunk_total(global const T* in) {
  T total = in[0];
#if VECTOR_OPERATION
  return fold_run(in, ITEMS, total);
#else
  for (uint i = 1; i < ITEMS; ++i) total = combine(total, in[i]);
  return total;
#endif
}

#if VECTOR_OPERATION
DECLARE_LOOSE_16

INLINE T16 combine16(T16 a, T16 b) { return OPERATION; }

INLINE T16 scan16(T16 v) {
  v.odd = combine16(v.s0022446688aaccee, v).odd;
  v.s2367abef = combine16(v.s111155559999dddd, v).s2367abef;
  v.s4567cdef = combine16(v.s33333333bbbbbbbb, v).s4567cdef;
  v.hi = combine16((T16)v.s7, v).hi;
  return v;
}
#endif

#if !LOOK_BACK
KERNEL total_tiles(global const T* in, ulong n, global T* out) {
  const ulong first = get_group_id(0) * ITEMS;
  out[get_group_id(0)] = first + ITEMS < n ? chunk_total(in + first) : in[first];
}
#endif

KERNEL scan(global const T* in, ulong n, T init, global STATE* state, global T* out) {
#if LOOK_BACK
  const ulong tile = claim_tile(state);
  const T earlier = look_back(state, tile, (tile + 1) * ITEMS < n ? chunk_total(in + tile * ITEMS) : init);
#else
  const ulong tile = get_group_id(0);
  const T earlier = tile == 0 ? init : state[tile - 1];
#endif
  const size_t valid = clipped(tile * ITEMS, n, ITEMS);
  in += tile * ITEMS;
  out += tile * ITEMS;
  size_t i = 0;
  T carry = tile == 0 ? init : EXCLUSIVE ? combine(init, earlier) : earlier;
  if (tile == 0 && !EXCLUSIVE) out[i++] = carry = in[0];
#if VECTOR_OPERATION
  T16 carries = carry;
  for (; i + 16 <= valid; i += 16) {
    const T16 own = scan16(*(global const Loose16*)(in + i));
    T16 v = combine16(carries, own);
    if (EXCLUSIVE) v = (T16)(carries.s0, v.s01234567, v.s89ab, v.scd, v.se);
    *(global Loose16*)(out + i) = v;
    carries = combine16(carries, (T16)own.sf);
  }
  carry = carries.s0;
#endif
  for (; i < valid; ++i) {
    const T through = combine(carry, in[i]);
    out[i] = EXCLUSIVE ? carry : through;
    carry = through;
  }
}
