// Folds the pieces into which the cuts divide a tile. A wave goes through its share row by row, which is one pack for
// each lane, and hands on each fold as it comes to the cut that ends it. Only its first cut has to wait for the earlier
// waves. A row with no cut, which is the usual one among long segments, takes a plain fold.

#ifdef WAVE_NATIVE
#define TILE_NAME fold
#define TILE_TYPE T
#define TILE_CONTEXT Operation
#define TILE_COMBINE(a, b) combine(context, a, b)
#include <wavecl/tile/scan.cl>
#include <wavecl/tile/end.cl>
#endif

// The first cut in a wave's share, for the work-item that has it.
typedef struct {
  uint label;  // 0 for the others.
  bool has_fold;
  T fold;  // Of the wave's elements before it.
} FirstCut;

// The includer gives a Sink, and two functions. label_at(sink, k) is 0 unless a cut lies before item k. For each cut but
// a wave's first, take_cut(sink, label, before) gets the fold that it ends, with the number of the wave's earlier cuts.
INLINE Flagged fold_row(Operation operation, const T* values, uint row, Flagged carry, Sink sink, FirstCut* first,
                        local TileScan_flagged* scratch) {
  Flagged items[PACK];
  uint labels[PACK], any = 0;
  EACH(j, PACK) any |= labels[j] = label_at(sink, row * PACK + j);
#ifdef WAVE_NATIVE
  if (!wave_any(any != 0, 0)) {
    T own = values[0], total;
    EACH(j, PACK - 1) own = combine(operation, own, values[j + 1]);
    wavecl_lower_lanes_fold(operation, own, &total, 0);
    return row == 0 ? (Flagged){total, 0} : (Flagged){combine(operation, carry.value, total), carry.cuts};
  }
#endif
  EACH(j, PACK) items[j] = (Flagged){values[j], labels[j] != 0};
  Flagged own = items[0], total;
  EACH(j, PACK - 1) own = combine_flagged(operation, own, items[j + 1]);
  Flagged before = wavecl_lower_lanes_flagged(operation, own, &total, scratch);
  if (tile_lane() == 0) before = carry;
  else if (row != 0) before = combine_flagged(operation, carry, before);
  EACH(j, PACK) {
    const bool has_fold = row != 0 || j != 0 || tile_lane() != 0;
    if (labels[j] != 0 && before.cuts == 0) *first = (FirstCut){labels[j], has_fold, before.value};
    if (labels[j] != 0 && before.cuts != 0) take_cut(sink, labels[j], before);
    before = has_fold ? combine_flagged(operation, before, items[j]) : items[j];
  }
#ifndef WAVE_NATIVE
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return row == 0 ? total : combine_flagged(operation, carry, total);
}

typedef struct {
  Flagged whole;    // The tile's first element must have a cut before it.
  Flagged earlier;  // The fold of the earlier waves' shares. The first wave's has no cuts, and means nothing.
  uint own_cuts;    // In this wave's share.
  FirstCut first;   // Its fold is now the whole of the one that it ends.
} Pieces;

INLINE Pieces fold_pieces(Operation operation, const T* values, Sink sink, local TileScan_flagged* scratch) {
  Flagged carry = {values[0], 0}, earlier = carry;
  FirstCut first = {0, false, values[0]};
  WAVE_UNROLL
  for (uint row = 0; row < TILE_PACKS; ++row)
    carry = fold_row(operation, values + row * PACK, row, carry, sink, &first, scratch);
  if (tile_lane() == 0) scratch->totals[tile_wave()] = carry;
  barrier(CLK_LOCAL_MEM_FENCE);
  Flagged whole = scratch->totals[0];
  EACH(wave, TILE_WAVES - 1) {
    if (wave + 1 == tile_wave()) earlier = whole;
    whole = combine_flagged(operation, whole, scratch->totals[wave + 1]);
  }
  first.fold = first.has_fold ? combine(operation, earlier.value, first.fold) : earlier.value;
  return (Pieces){whole, earlier, carry.cuts, first};
}
