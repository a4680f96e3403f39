// A stable merge sort. `sort_tiles` makes each tile a sorted run, and each pass of `merge_runs` merges the runs in pairs,
// from the caller's keys to the spare ones or back. The tiles start on the side from which the last pass ends at home.
//
// If the comparison is no order, two tiles of a pass may take the same key. The pass then marks itself in `faults`, the
// later ones do nothing, and `bring_home` restores what it began with. So the keys are only ever permuted.
#include <wavecl/algorithms/spans.cl>

typedef global const T* First;
typedef global const T* Second;
#include <wavecl/algorithms/merge/path.cl>

#define SORT_PARAMETERS ORDER(), global T *keys, global T *spare, LENGTH(n), global uint *faults

INLINE uint passes_for(ulong n) { return n == 0 ? 0 : bit_width((n - 1) / TILE_SIZE); }
INLINE bool starts_at_home(ulong n, uint pass) { return (passes_for(n) - pass) % 2 == 0; }

// faults[p] is 0, or 1 more than the number of the pass before p that failed.
INLINE void clear_faults(global uint* faults) {
  for (uint pass = tile_item(); faults && get_group_id(0) == 0 && pass < MOST_PASSES; pass += GROUP) faults[pass] = 0;
}

INLINE bool has_work(ulong n, uint pass, global uint* faults) {
  if (pass >= passes_for(n)) return false;
  if (faults[pass] != 0 && get_global_id(0) == 0) faults[pass + 1] = faults[pass];
  return faults[pass] == 0;
}

// The two runs of which a tile gives a part, and how much of their merge comes before that.
typedef struct {
  First first;
  Second second;
  Split lengths;
  ulong done;
} Pair;

INLINE Pair pair_of(global const T* from, ulong n, uint pass, ulong tile) {
  const ulong run = (ulong)TILE_SIZE << pass, base = (tile >> (pass + 1)) * 2 * run, middle = min(base + run, n);
  return (Pair){from + base, from + middle, {middle - base, min(middle + run, n) - middle}, tile * TILE_SIZE - base};
}

INLINE Split split_of(Order order, Pair pair, ulong done) {
  if (done >= pair.lengths.first + pair.lengths.second) return pair.lengths;
  return tile_merge_split_whole(order, pair.first, pair.second, pair.lengths, done);
}

INLINE bool is_forward(Split start, Split end) { return (start.first <= end.first) & (start.second <= end.second); }

KERNEL bring_home(SORT_PARAMETERS) {
  READ_LENGTH(n);
  const uint fault = faults[passes_for(n)];
  if (fault == 0 || starts_at_home(n, fault - 1)) return;
  for (ulong i = get_global_id(0); i < n; i += get_global_size(0)) keys[i] = spare[i];
}
