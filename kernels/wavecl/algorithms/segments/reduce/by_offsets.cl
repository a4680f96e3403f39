// reduce_segments on a GPU. A cut's label is its mark, which tells the number of the segment that ends there.

// The segment that enters the tile, if it ends there.
typedef struct {
  T fold;
  ulong segment;
} Ending;

typedef struct {
  Operation operation;
  Output out;
  local const uint* marks;
  bool enters;
  local Ending* ending;
} Sink;

// The tile's first element counts as cut, but nothing of this tile ends there.
INLINE uint label_at(Sink sink, uint k) { return k == 0 && tile_item() == 0 ? 1 : sink.marks[tile_position(k)]; }

INLINE void end_segment(Sink sink, uint mark, T fold, bool is_first) {
  if (mark < 2) return;
  if (is_first && sink.enters) *sink.ending = (Ending){fold, mark - 2};
  else tile_put(sink.out, mark - 2, from_start(sink.operation, fold));
}

INLINE void take_cut(Sink sink, uint mark, Flagged before) {
  end_segment(sink, mark, before.value, tile_wave() == 0 && before.cuts == 1);
}

#include <wavecl/algorithms/segments/reduce/rows.cl>

// Empty segments get the operation's `start`. They are shared out by number, so there may be more groups than tiles.
INLINE void fill_empty(Operation operation, Output out, Cuts cuts) {
  const Run share = own_share(cuts.count - 1);
  for (ulong j = share.first + tile_item(); j < share.end; j += GROUP) {
    if (offset_at(cuts, j) >= offset_at(cuts, j + 1)) tile_put(out, j, operation.start);
  }
}

typedef struct {
  Marks marks;
  SharedLead lead;
  Ending ending;
  uint number;
} Shared;

// `ending.segment` starts as NO_SEGMENT.
INLINE void reduce_tile(Input in, Operation operation, Output out, Cuts cuts, Lead lead, local Shared* shared) {
  const uint valid = tile_valid((ulong)lead.tile * TILE_SIZE, cuts.n);
  T values[ITEMS];
  TILE_LOAD(values, in, (ulong)lead.tile * TILE_SIZE, valid);
  post_marks(cuts, lead.tile, valid, &shared->marks);
  const Edges edges = {shared->marks.marks[0], shared->marks.marks[valid]};
  const Sink sink = {operation, out, shared->marks.marks, is_entered(lead, edges), &shared->ending};
  const Pieces pieces = fold_pieces(operation, values, sink, &shared->lead.scan);
  post_open(&lead, edges, pieces.whole);
  end_segment(sink, pieces.first.label, pieces.first.fold, pieces.earlier.cuts == 1);
  if (tile_item() == 0 && valid == TILE_SIZE) end_segment(sink, edges.closing, pieces.whole.value, pieces.whole.cuts == 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  end_lead(operation, out, lead, shared->ending.segment, &shared->ending.fold);
}

KERNEL reduce_segments(INPUT(restrict), OPERATION(), OUTPUT(restrict), CUTS, RECORDS, LOOK_BACK_STATE) {
  local Shared shared;
  READ_CUTS;
  Lead lead = {0, state ? state + 1 : 0, stamp, folds, notes, &shared.lead};
#if COUNTED
  fill_empty(OPERATION_PORT, OUTPUT_PORT, CUTS_PORT);
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &shared.number) {
    if (tile_item() == 0) shared.ending.segment = NO_SEGMENT;
    lead.tile = tile;
    reduce_tile(INPUT_PORT, OPERATION_PORT, OUTPUT_PORT, CUTS_PORT, lead, &shared);
  }
#else
  // The claim is on its way while the empty segments are filled.
  if (tile_item() == 0) {
    shared.number = state ? wavecl_draw(state, get_num_groups(0)) : get_group_id(0);
    shared.ending.segment = NO_SEGMENT;
  }
  fill_empty(OPERATION_PORT, OUTPUT_PORT, CUTS_PORT);
  barrier(CLK_LOCAL_MEM_FENCE);
  lead.tile = shared.number;
  if ((ulong)lead.tile * TILE_SIZE >= n) return;
  reduce_tile(INPUT_PORT, OPERATION_PORT, OUTPUT_PORT, CUTS_PORT, lead, &shared);
#endif
}
