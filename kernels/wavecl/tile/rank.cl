// Gives each element of a striped tile its place in the tile once that is ordered by class, of which there are 256.
//
// Each wave counts its elements of each class. A scan of the counts, by class and then by wave, turns each into a
// cursor, and the wave's elements take their places from it. tile_rank does all of that; a kernel that has work to do
// between the phases calls them itself. Every work-item of the group must reach each call that takes `scratch`, which
// is as WAVE_SCRATCH_SMALL declares it.
#ifndef WAVECL_TILE_RANK_CL
#define WAVECL_TILE_RANK_CL

#include <wavecl/group.cl>
#include <wavecl/tile/common.cl>

#if TILE_SIZE > 65535
#error A tile that is ranked holds at most 65,535 elements. Lower TILE_ITEMS.
#endif

#define TILE_CLASSES 256
#define WAVECL_WAVE_PAIRS ((TILE_WAVES + 1) / 2)

// Between the phases a work-item stands for TILE_CLASSES_EACH consecutive classes, as far as there are any.
#define TILE_CLASSES_EACH ((TILE_CLASSES + TILE_GROUP - 1) / TILE_GROUP)
TILE_FUNCTION uint tile_own_class(uint q) { return tile_item() * TILE_CLASSES_EACH + q; }
TILE_FUNCTION bool tile_owns_class(uint q) {
  return TILE_CLASSES % TILE_GROUP == 0 || tile_own_class(q) < TILE_CLASSES;
}

// Declare one in local memory. It holds counts at first, and then cursors. Two waves share a word, a half each.
typedef struct {
  uint cursors[WAVECL_WAVE_PAIRS][TILE_CLASSES];
} TileRanks;

// Adds to the wave's cursor for a class, and returns what it was.
TILE_FUNCTION uint wavecl_advance(__local TileRanks* ranks, uint c, int count) {
  const uint shift = tile_wave() % 2 * 16;
  return atomic_add(&ranks->cursors[tile_wave() / 2][c], (uint)count << shift) >> shift & 0xFFFF;
}

// The phases, with a barrier after each of clear, count and aim.
TILE_FUNCTION void tile_rank_clear(__local TileRanks* ranks) {
  for (uint i = tile_item(); i < WAVECL_WAVE_PAIRS * TILE_CLASSES; i += TILE_GROUP)
    ranks->cursors[i / TILE_CLASSES][i % TILE_CLASSES] = 0;
}

TILE_FUNCTION void tile_rank_count(__local TileRanks* ranks, uint c) { wavecl_advance(ranks, c, 1); }

// The tile's counts of this work-item's own classes.
TILE_FUNCTION void tile_rank_totals(__local const TileRanks* ranks, uint* counts) {
  TILE_EACH(q, TILE_CLASSES_EACH) {
    uint both = 0;
    if (tile_owns_class(q)) {
      TILE_EACH(pair, WAVECL_WAVE_PAIRS) both += ranks->cursors[pair][tile_own_class(q)];
    }
    counts[q] = (both >> 16) + (both & 0xFFFF);
  }
}

// Turns the counts into cursors: at the starts of their runs for tile_rank_by_arrival, or with `at_ends` at their ends
// for tile_rank_by_matching. Returns the place at which this work-item's first class starts.
TILE_FUNCTION uint tile_rank_aim(__local TileRanks* ranks, const uint* counts, const bool at_ends,
                                 __local ulong* scratch) {
  uint sum = 0;
  TILE_EACH(q, TILE_CLASSES_EACH) sum += counts[q];
  const uint start = group_scan_exclusive_add(sum, 0U, scratch);
  uint next = start;
  TILE_EACH(q, TILE_CLASSES_EACH) {
    if (!tile_owns_class(q)) continue;
    TILE_EACH(pair, WAVECL_WAVE_PAIRS) {
      const uint both = ranks->cursors[pair][tile_own_class(q)];
      const uint middle = next + (both & 0xFFFF), end = middle + (both >> 16);
      ranks->cursors[pair][tile_own_class(q)] = at_ends ? end << 16 | middle : middle << 16 | next;
      next = end;
    }
  }
  return start;
}

// A place by one atomic. Call it for items 0, 1 and so on. The order within a class is kept only if the hardware serves
// a wave's lanes in order, which nobody promises. It leaves the cursors at their ends.
TILE_FUNCTION uint tile_rank_by_arrival(__local TileRanks* ranks, uint c) { return wavecl_advance(ranks, c, 1); }

// A place by nine ballots, which always keeps the order. Call it for the last item first.
TILE_FUNCTION uint tile_rank_by_matching(__local TileRanks* ranks, uint c, bool present, __local ulong* scratch) {
  const ulong peers = wave_match_bits(present ? c : TILE_CLASSES, 9, scratch);
  const uint leader = 63 - (uint)clz(peers);
  const uint count = wave_population(peers);
  uint end = 0;
  if (present && tile_lane() == leader) end = wavecl_advance(ranks, c, -(int)count);
  return wave_shuffle(end, leader, scratch) - count + wave_rank(peers);
}

// Replaces each item's class by its place. Elements of one class keep their order.
TILE_FUNCTION void tile_rank(uint* items, uint valid, __local TileRanks* ranks, __local ulong* scratch) {
  tile_rank_clear(ranks);
  barrier(CLK_LOCAL_MEM_FENCE);
  TILE_EACH(k, TILE_ITEMS) {
    if (tile_striped_has(k, valid)) tile_rank_count(ranks, items[k]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint counts[TILE_CLASSES_EACH];
  tile_rank_totals(ranks, counts);
  tile_rank_aim(ranks, counts, true, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  WAVE_UNROLL
  for (int k = TILE_ITEMS - 1; k >= 0; --k)
    items[k] = tile_rank_by_matching(ranks, items[k], tile_striped_has(k, valid), scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Two classes need no counters. Called for items 0, 1 and so on, this returns how many of the wave's elements before
// this one are kept, and adds to `kept`, which starts at 0.
TILE_FUNCTION uint tile_rank_kept(bool keep, uint* kept, __local ulong* scratch) {
  const ulong mask = wave_ballot(keep, scratch);
  const uint before = *kept + wave_rank(mask);
  *kept += wave_population(mask);
  return before;
}

#endif
