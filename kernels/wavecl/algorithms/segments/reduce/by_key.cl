// reduce_by_key on a GPU. A run's number comes from a count of the cuts before it.
#include <wavecl/algorithms/result_count.cl>

#if !LOOK_BACK
#include <wavecl/group.cl>

KERNEL count_tiles(CUTS, global ulong* restrict counts) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  READ_CUTS;
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    const Run run = tile_run(CUTS_PORT, tile);
    uint count = 0;
    for (ulong i = run.first + tile_item(); i < run.end; i += GROUP) count += tile_get(RUNS_PORT, i).keep;
    count = group_reduce_add(count, scratch);
    if (tile_item() == 0) counts[tile] = count;
  }
}
#endif

// For each cut in each wave's share, the fold that ends there and its position. They pass through here so that
// neighbouring work-items write neighbouring results.
typedef struct {
  T folds[TILE_PADDED(TILE_SIZE)];
  ushort positions[TILE_PADDED(TILE_SIZE)];
  T lead;
} Stage;

INLINE uint staged_at(uint cut) { return TILE_PADDED(tile_wave() * TILE_SHARE + cut); }

typedef struct {
  const uint* bits;  // One for each item that has a cut before it.
  local Stage* stage;
} Sink;

INLINE uint label_at(Sink sink, uint k) { return sink.bits[k / 32] >> k % 32 & 1 ? tile_position(k) + 1 : 0; }

INLINE void take_cut(Sink sink, uint label, Flagged before) {
  sink.stage->folds[staged_at(before.cuts)] = before.value;
  sink.stage->positions[staged_at(before.cuts)] = label - 1;
}

#include <wavecl/algorithms/segments/reduce/rows.cl>

#define KEYS_AT_ONCE (sizeof(K) <= 8 ? 4 : 1)

INLINE K key_at_cut(Keys keys, uint tile, uint valid, uint cut, local const Stage* stage) {
  return tile_get(keys, (ulong)tile * TILE_SIZE + min((uint)stage->positions[staged_at(cut)], valid - 1));
}

KERNEL reduce_runs(INPUT(restrict), OPERATION(), OUTPUT(restrict), OUT_KEYS(restrict), CUTS, RECORDS, LOOK_BACK_STATE,
                   global ulong* total) {
  local ResultCount result_count;
  local Marks shared_marks;
  local SharedLead shared_lead;
  local Stage stage;
  READ_CUTS;
  const Operation operation = OPERATION_PORT;
  total_of_nothing(n, total);
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &result_count.tile) {
    Lead lead = {tile, LOOK_BACK && state ? state + 1 + tiles_of(n) : 0, stamp, folds, notes, &shared_lead};
    const uint valid = tile_valid((ulong)lead.tile * TILE_SIZE, n);
    T values[ITEMS];
    uint marks[ITEMS], bits[(ITEMS + 31) / 32] = {tile_item() == 0};
    TILE_LOAD(values, INPUT_PORT, (ulong)lead.tile * TILE_SIZE, valid);
    const Edges edges = find_marks(CUTS_PORT, lead.tile, valid, marks, &shared_marks);
    EACH(k, ITEMS) bits[k / 32] |= marks[k] << k % 32;
    WAVECL_FORGET(bits, (ITEMS + 31) / 32);
    const Sink sink = {bits, &stage};
    const Pieces pieces = fold_pieces(operation, values, sink, &shared_lead.scan);
    if (pieces.first.label != 0) take_cut(sink, pieces.first.label, (Flagged){pieces.first.fold, 0});
    barrier(CLK_LOCAL_MEM_FENCE);

    // The first keys are on their way during the look-back.
    K key;
    if (tile_lane() < pieces.own_cuts) key = key_at_cut(KEYS_PORT, lead.tile, valid, tile_lane(), &stage);
    post_open(&lead, edges, pieces.whole);
    const uint runs = pieces.whole.cuts - (valid != TILE_SIZE);
    const ulong first = results_before(state, stamp, lead.tile, runs - lead.enters, &result_count) - lead.enters;
#pragma nounroll
    for (uint lowest = tile_lane(); lowest < pieces.own_cuts; lowest += KEYS_AT_ONCE * TILE_LANES) {
      K keys[KEYS_AT_ONCE];
      EACH(q, KEYS_AT_ONCE) {
        const uint cut = lowest + q * TILE_LANES;
        keys[q] = cut >= TILE_LANES && cut < pieces.own_cuts ? key_at_cut(KEYS_PORT, lead.tile, valid, cut, &stage) : key;
      }
      // Each cut starts a run, and ends the one before.
      EACH(q, KEYS_AT_ONCE) {
        const uint cut = lowest + q * TILE_LANES, run = pieces.earlier.cuts + cut;
        if (cut >= pieces.own_cuts) continue;
        if (run >= lead.enters && run < runs) tile_put(OUT_KEYS_PORT, first + run, keys[q]);
        if (run > lead.enters) tile_put(OUTPUT_PORT, first + run - 1, from_start(operation, stage.folds[staged_at(cut)]));
        else if (run == 1) stage.lead = stage.folds[staged_at(cut)];
      }
    }
    if (tile_item() == 0 && valid == TILE_SIZE && edges.closing) {
      if (runs > lead.enters) tile_put(OUTPUT_PORT, first + runs - 1, from_start(operation, pieces.whole.value));
      else stage.lead = pieces.whole.value;
    }
    if (tile_item() == 0 && lead.tile == tiles_of(n) - 1) *total = first + runs;
    barrier(CLK_LOCAL_MEM_FENCE);
    end_lead(operation, OUTPUT_PORT, lead, lead.ends ? first : NO_SEGMENT, &stage.lead);
  }
}
