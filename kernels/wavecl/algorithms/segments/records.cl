// What a tile leaves of the segments that cross its ends, where tiles do not wait for each other. `join_tiles` then
// folds, for each tile, the parts that earlier tiles have of the segment that enters it, always in the same order.
#include <wavecl/algorithms/fold.cl>
#include <wavecl/tile/end.cl>

#define NO_SEGMENT ULONG_MAX

typedef struct {
  T lead;  // The fold of the entering segment's elements: for a reduction in this tile, and for a scan before it.
  T open;  // The fold of the elements from the tile's last cut on, or of all if it has none.
} Folds;

typedef struct {
  ulong lead_segment;  // The number of the entering segment, if it ends in this tile.
  ulong is_cut;        // Whether a cut lies before any element of this tile.
} Notes;

// Not `restrict`, which would let a compiler move one work-item's note past the barrier before another's. A kernel that
// looks back gets null pointers, which cost a launch nothing.
#define RECORDS global Folds* folds, global Notes* notes
#define LOOK_BACK_STATE global ulong* state, uint stamp

// A fold from the last cut on, and the number of cuts, or for a scan whether there are any. Folding these restarts at
// each cut and is associative, so an ordinary scan of them is a scan of each segment.
typedef struct __attribute__((packed, aligned(4))) {
  T value;
  uint cuts;
} Flagged;

INLINE Flagged combine_flagged(Operation operation, Flagged a, Flagged b) {
  return (Flagged){b.cuts ? b.value : combine(operation, a.value, b.value), SCANS ? a.cuts | b.cuts : a.cuts + b.cuts};
}

INLINE void carry_into(Operation operation, Output out, global Folds* folds, global const Notes* notes, ulong tile,
                       T carry) {
  if (SCANS) {
    folds[tile].lead = carry;
  } else if (notes[tile].lead_segment != NO_SEGMENT) {
    tile_put(out, notes[tile].lead_segment, from_start(operation, combine(operation, carry, folds[tile].lead)));
  }
}

#if GROUP > 1

#define TILE_NAME flagged
#define TILE_TYPE Flagged
#define TILE_CONTEXT Operation
#define TILE_COMBINE(a, b) combine_flagged(context, a, b)
#include <wavecl/tile/scan.cl>
#if LOOK_BACK
#define TILE_STAMPED
#define TILE_RESTARTS(total) ((total).cuts != 0)
#include <wavecl/tile/look_back.cl>
#endif
#include <wavecl/tile/end.cl>

#endif

#if GROUP > 1 && !LOOK_BACK

// One group. The last tile's open fold goes nowhere.
KERNEL join_tiles(OPERATION(), OUTPUT(restrict), CUTS, RECORDS) {
  local TileScan_flagged scratch;
  READ_CUTS;
  const ulong tiles = (n + TILE_SIZE - 1) / TILE_SIZE;
  if (COUNTED && tiles < 2) return;
  const Operation operation = OPERATION_PORT;
  Flagged earlier = {folds[0].open, 0};
#pragma nounroll
  for (ulong first = 0; first < tiles - 1; first += TILE_SIZE) {
    Flagged items[ITEMS];
    EACH(k, ITEMS) {
      const ulong tile = min(first + tile_position(k), tiles - 2);
      items[k] = (Flagged){folds[tile].open, tile == 0 || notes[tile].is_cut};
    }
    const Flagged total = tile_scan_begin_flagged(operation, items, false, &scratch);
    tile_scan_end_flagged(operation, items, false, true, earlier, &scratch);
    EACH(k, ITEMS) {
      const ulong next = first + tile_position(k) + 1;
      if (next < tiles) carry_into(operation, OUTPUT_PORT, folds, notes, next, items[k].value);
    }
    earlier = combine_flagged(operation, earlier, total);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#elif GROUP == 1

KERNEL join_tiles(OPERATION(), OUTPUT(restrict), CUTS, RECORDS) {
  READ_CUTS;
  const ulong tiles = (n + TILE_SIZE - 1) / TILE_SIZE;
  if (COUNTED && tiles < 2) return;
  const Operation operation = OPERATION_PORT;
  T carry = folds[0].open;
  for (ulong tile = 1; tile < tiles; ++tile) {
    carry_into(operation, OUTPUT_PORT, folds, notes, tile, carry);
    carry = notes[tile].is_cut ? folds[tile].open : combine(operation, carry, folds[tile].open);
  }
}

#endif
