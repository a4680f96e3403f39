// A stable radix sort, after Onesweep (Adinets and Merrill, 2022). It orders the keys by their lowest 8 bits, a digit,
// then by the next 8 without disturbing keys whose digits are equal, and so on. Each such pass is a launch.
//
// With LOOK_BACK, plan.cl first finds where each digit starts in every pass, and which passes are needed. Otherwise the
// tiles' digits are counted and scanned before each pass.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/tile/rank.cl>
#include <wavecl/tile/search.cl>

#if LOOK_BACK

#include <wavecl/algorithms/sort/plan.cl>

#else

// counts[digit][tile], whose exclusive scan is where each tile's run of each digit goes.
KERNEL count_tiles(global const T* keys, LENGTH(n), T flip, uint pass, global INDEX* counts) {
  local uint own[DIGITS];
  READ_LENGTH(n);
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    for (uint d = tile_item(); d < DIGITS; d += GROUP) own[d] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong first = tile * TILE_SIZE;
    for (uint i = tile_item(); i < tile_valid(first, n); i += GROUP)
      atomic_inc(own + digit_of(keys[first + i], flip, pass));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint d = tile_item(); d < DIGITS; d += GROUP) counts[(ulong)d * tiles_of(n) + tile] = own[d];
  }
}

#endif

#if KEYS_STAY
#include <wavecl/algorithms/sort/bytes.cl>
#endif
#if !KEYS_STAY || PAIRS
#include <wavecl/algorithms/sort/pass.cl>
#endif
