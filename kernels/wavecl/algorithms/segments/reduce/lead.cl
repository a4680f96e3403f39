// The lead of a tile is the segment that enters it from the tile before. Each tile leaves the fold of its open end,
// from its last cut on. With LOOK_BACK, the tile in which a lead ends gathers those, back to a tile that has a cut. No
// tile waits for one that itself waits, and the order of the folds depends only on the cuts. Otherwise tiles leave
// records for `join_tiles`.
#include <wavecl/tile/status.cl>

typedef struct {
  TileScan_flagged scan;
  Flagged previous;  // The open end of the tile before.
} SharedLead;

// With null `opens` and `folds`, no segment crosses the end of a tile.
typedef struct {
  uint tile;
  global ulong* opens;
  uint stamp;
  global Folds* folds;
  global Notes* notes;
  local SharedLead* shared;
  bool enters, ends;
} Lead;

#define OPEN_WORDS ((sizeof(Flagged) + 3) / 4)

INLINE bool is_entered(Lead lead, Edges edges) { return (lead.opens || lead.folds) && lead.tile != 0 && edges.opening == 0; }

// `whole` is the fold of the tile, whose first element counts as a cut. end_lead needs a barrier after this.
INLINE void post_open(Lead* lead, Edges edges, Flagged whole) {
  lead->enters = is_entered(*lead, edges);
  lead->ends = lead->enters && (whole.cuts > 1 || edges.closing != 0);
  Flagged open = {whole.value, whole.cuts > 1 || !lead->enters};
#if LOOK_BACK
  if (lead->opens && tile_item() == 0)
    tile_publish_flagged(lead->opens + (ulong)lead->tile * OPEN_WORDS, lead->stamp, TILE_OWN_TOTAL, open);
  if (lead->ends && tile_item() == GROUP - 1) {
    tile_await_flagged(lead->opens + (ulong)(lead->tile - 1) * OPEN_WORDS, lead->stamp, &open);
    lead->shared->previous = open;
  }
#else
  if (!lead->folds || tile_item() != 0) return;
  lead->folds[lead->tile].open = open.value;
  lead->notes[lead->tile].is_cut = open.cuts;
#endif
}

#if LOOK_BACK

#define OPENS_EACH (sizeof(T) <= 8 ? 4 : 1)

// The fold of the open ends of some tiles from `first` on. Tile 0 has a cut, so it can stand in for those before it.
INLINE Flagged gather_opens(Operation operation, Lead lead, int first) {
  Flagged opens[OPENS_EACH];
  uint patience = 0;
  for (bool is_pending = true; is_pending; wavecl_keep_waiting(&patience)) {
    is_pending = false;
    EACH(k, OPENS_EACH) {
      global ulong* words = lead.opens + (ulong)max(first + (int)k, 0) * OPEN_WORDS;
      is_pending |= tile_peek_flagged(words, lead.stamp, opens + k) == TILE_PENDING;
    }
  }
  EACH(k, OPENS_EACH - 1) opens[0] = combine_flagged(operation, opens[0], opens[k + 1]);
  return opens[0];
}

#endif

// `own` is the fold of the lead's elements in this tile. Its `segment` is NO_SEGMENT unless it ends here.
INLINE void end_lead(Operation operation, Output out, Lead lead, ulong segment, local const T* own) {
#if LOOK_BACK
  Flagged earlier = {operation.start, 1};
  if (segment != NO_SEGMENT) earlier = lead.shared->previous;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
  for (int end = lead.tile - 1; earlier.cuts == 0; end -= GROUP * OPENS_EACH) {
    const Flagged some = gather_opens(operation, lead, end - (int)((GROUP - tile_item()) * OPENS_EACH));
    earlier = combine_flagged(operation, tile_reduce_flagged(operation, some, GROUP, &lead.shared->scan), earlier);
  }
  if (segment != NO_SEGMENT && tile_item() == 0)
    tile_put(out, segment, from_start(operation, combine(operation, earlier.value, *own)));
#else
  if (lead.folds && tile_item() == 0) {
    lead.notes[lead.tile].lead_segment = segment;
    if (segment != NO_SEGMENT) lead.folds[lead.tile].lead = *own;
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
}
