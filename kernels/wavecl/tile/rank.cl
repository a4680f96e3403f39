/// @file
/// Gives each element of a striped tile its place in the tile once that is ordered by class, of which there are 256.
///
/// Each wave counts its elements of each class. A scan of the counts, by class and then by wave, turns each into a
/// cursor, and the wave's elements take their places from it. tile_rank does all of that; a kernel that has work to do
/// between the phases calls them itself. Every work-item of the group must reach each call that takes `scratch`, which
/// is as WAVE_SCRATCH_SMALL declares it.
#ifndef WAVECL_TILE_RANK_CL
#define WAVECL_TILE_RANK_CL

#include <wavecl/group.cl>
#include <wavecl/tile/common.cl>

#if TILE_SIZE > 65535
#error A tile that is ranked holds at most 65,535 elements. Lower TILE_ITEMS.
#endif

/// Classes go from 0 to one below this.
#define TILE_CLASSES 256
#define WAVECL_WAVE_PAIRS ((TILE_WAVES + 1) / 2)

/// Between the phases a work-item stands for TILE_CLASSES_EACH consecutive classes, as far as there are any.
#define TILE_CLASSES_EACH ((TILE_CLASSES + TILE_GROUP - 1) / TILE_GROUP)
/// The work-item's class number q.
TILE_FUNCTION uint tile_own_class(uint q) { return tile_item() * TILE_CLASSES_EACH + q; }
/// Whether there is such a class.
TILE_FUNCTION bool tile_owns_class(uint q) {
  return TILE_CLASSES % TILE_GROUP == 0 || tile_own_class(q) < TILE_CLASSES;
}

/// Counters of their own let NVIDIA's hardware count a wave's equal classes at once. They are not needed once the
/// cursors are aimed, so they can share local memory with something else.
typedef struct {
  uint counts[2 * WAVECL_WAVE_PAIRS][TILE_CLASSES];  ///< By wave and class.
} TileCounts;

/// Where the next element of each wave and class goes.
typedef struct {
  uint cursors[WAVECL_WAVE_PAIRS][TILE_CLASSES];  ///< Two waves share a word, a half each.
  uint commonest;  ///< If any class has an eighth of the tile: the greatest count, above its class. Otherwise 0.
} TileCursors;

/// Declare one in local memory for tile_rank.
typedef struct {
  TileCounts counts;  ///< For the first phases.
  TileCursors cursors;  ///< For the last.
} TileRanks;

// Adds to the wave's cursor for a class, and returns what it was.
TILE_FUNCTION uint wavecl_advance(__local TileCursors* cursors, uint c, int count) {
  const uint shift = tile_wave() % 2 * 16;
  return atomic_add(&cursors->cursors[tile_wave() / 2][c], (uint)count << shift) >> shift & 0xFFFF;
}

/// The phases, with a barrier after each of clear, count and aim.
TILE_FUNCTION void tile_rank_clear(__local TileCounts* counts, __local TileCursors* cursors) {
  TILE_EACH(k, (2 * WAVECL_WAVE_PAIRS * TILE_CLASSES + TILE_GROUP - 1) / TILE_GROUP) {
    const uint i = k * TILE_GROUP + tile_item();
    if (i < 2 * WAVECL_WAVE_PAIRS * TILE_CLASSES) ((__local uint*)counts)[i] = 0;
  }
  if (tile_item() == 0) cursors->commonest = 0;
}

/// Counts one element of class c.
TILE_FUNCTION void tile_rank_count(__local TileCounts* counts, uint c) { atomic_inc(&counts->counts[tile_wave()][c]); }

/// The tile's counts of this work-item's own classes.
TILE_FUNCTION void tile_rank_totals(__local const TileCounts* counts, __local TileCursors* cursors, uint* totals) {
  TILE_EACH(q, TILE_CLASSES_EACH) {
    totals[q] = 0;
    if (!tile_owns_class(q)) continue;
    TILE_EACH(wave, TILE_WAVES) totals[q] += counts->counts[wave][tile_own_class(q)];
    if (totals[q] > TILE_SIZE / 8) atomic_max(&cursors->commonest, totals[q] * TILE_CLASSES + tile_own_class(q));
  }
}

/// Sets the cursors: at the starts of their runs for tile_rank_by_arrival, or with `at_ends` at their ends for
/// tile_rank_by_matching. Returns the place at which this work-item's first class starts.
TILE_FUNCTION uint tile_rank_aim(__local const TileCounts* counts, __local TileCursors* cursors, const uint* totals,
                                 const bool at_ends, __local ulong* scratch) {
  uint sum = 0;
  TILE_EACH(q, TILE_CLASSES_EACH) sum += totals[q];
  const uint start = group_scan_exclusive_add(sum, 0U, scratch);
  uint next = start;
  TILE_EACH(q, TILE_CLASSES_EACH) {
    if (!tile_owns_class(q)) continue;
    const uint c = tile_own_class(q);
    TILE_EACH(pair, WAVECL_WAVE_PAIRS) {
      const uint middle = next + counts->counts[2 * pair][c], end = middle + counts->counts[2 * pair + 1][c];
      cursors->cursors[pair][c] = at_ends ? end << 16 | middle : middle << 16 | next;
      next = end;
    }
  }
  return start;
}

/// A place by one atomic. Call it for items 0, 1 and so on. The order within a class is kept only if the hardware serves
/// a wave's lanes in order, which nobody promises. It leaves the cursors at their ends.
TILE_FUNCTION uint tile_rank_by_arrival(__local TileCursors* cursors, uint c) { return wavecl_advance(cursors, c, 1); }

/// Atomics on one cursor take turns. So where a class is common, a wave can keep that one's cursor in a register.
typedef struct {
  uint c;  ///< TILE_CLASSES if no class is common.
  uint next;  ///< Its next place.
} TileCommonest;

/// The commonest class, with this wave's cursor for it.
TILE_FUNCTION TileCommonest tile_rank_commonest(__local const TileCursors* cursors) {
  const uint c = cursors->commonest % TILE_CLASSES;
  if (cursors->commonest == 0) return (TileCommonest){TILE_CLASSES, 0};
  return (TileCommonest){c, cursors->cursors[tile_wave() / 2][c] >> tile_wave() % 2 * 16 & 0xFFFF};
}

/// As tile_rank_by_arrival, but the commonest class takes a ballot, and its cursor in local memory stays where it is.
TILE_FUNCTION uint tile_rank_around(__local TileCursors* cursors, TileCommonest* commonest, uint c, bool present,
                                    __local ulong* scratch) {
  const ulong peers = wave_ballot(present && c == commonest->c, scratch);
  uint place = commonest->next + wave_rank(peers);
  commonest->next += wave_population(peers);
  if (present && c != commonest->c) place = wavecl_advance(cursors, c, 1);
  return place;
}

/// Moves that cursor to its end as well. It needs a barrier since tile_rank_commonest.
TILE_FUNCTION void tile_rank_catch_up(__local TileCursors* cursors, TileCommonest commonest) {
  if (tile_lane() != 0 || commonest.c == TILE_CLASSES) return;
  wavecl_advance(cursors, commonest.c, commonest.next - wavecl_advance(cursors, commonest.c, 0));
}

/// A place by nine ballots, which always keeps the order. Call it for the last item first.
TILE_FUNCTION uint tile_rank_by_matching(__local TileCursors* cursors, uint c, bool present, __local ulong* scratch) {
  const ulong peers = wave_match_bits(present ? c : TILE_CLASSES, 9, scratch);
  const uint leader = 63 - (uint)clz(peers);
  const uint count = wave_population(peers);
  uint end = 0;
  if (present && tile_lane() == leader) end = wavecl_advance(cursors, c, -(int)count);
  return wave_shuffle(end, leader, scratch) - count + wave_rank(peers);
}

/// The phases from count to aim, for items that are classes.
TILE_FUNCTION void tile_rank_begin(const uint* items, uint valid, const bool at_ends, __local TileRanks* ranks,
                                   __local ulong* scratch) {
  TILE_EACH(k, TILE_ITEMS) {
    if (tile_striped_has(k, valid)) tile_rank_count(&ranks->counts, items[k]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint totals[TILE_CLASSES_EACH];
  tile_rank_totals(&ranks->counts, &ranks->cursors, totals);
  tile_rank_aim(&ranks->counts, &ranks->cursors, totals, at_ends, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
}

/// Replaces each item's class by its place. Elements of one class keep their order.
TILE_FUNCTION void tile_rank(uint* items, uint valid, __local TileRanks* ranks, __local ulong* scratch) {
  tile_rank_clear(&ranks->counts, &ranks->cursors);
  barrier(CLK_LOCAL_MEM_FENCE);
  tile_rank_begin(items, valid, true, ranks, scratch);
  WAVE_UNROLL
  for (int k = TILE_ITEMS - 1; k >= 0; --k)
    items[k] = tile_rank_by_matching(&ranks->cursors, items[k], tile_striped_has(k, valid), scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
}

/// Two classes need no counters. Called for items 0, 1 and so on, this returns how many of the wave's elements before
/// this one are kept, and adds to `kept`, which starts at 0.
TILE_FUNCTION uint tile_rank_kept(bool keep, uint* kept, __local ulong* scratch) {
  const ulong mask = wave_ballot(keep, scratch);
  const uint before = *kept + wave_rank(mask);
  *kept += wave_population(mask);
  return before;
}

#endif
