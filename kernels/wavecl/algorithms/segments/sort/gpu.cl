// See merges.cl and tile.cl.
#include <wavecl/algorithms/segments/sort/merges.cl>
#include <wavecl/algorithms/segments/sort/tile.cl>
#include <wavecl/group.cl>
#include <wavecl/tile/status.cl>

// What sort_tiles leaves for merge_pieces, besides the tiles' bounds. Both are null if no segment can need a merge.
typedef struct {
  uint claimed, done;
  uchar16 merges[];  // For each tile, those of the segment that leaves it.
} Progress;

INLINE ulong strides_of(Cuts cuts) { return (cuts.n + STRIDE - 1) / STRIDE; }
INLINE ulong rows_of_merges(Cuts cuts) { return (strides_of(cuts) + 15) / 16; }

// No segment leaves the last tile, which fills its row up.
INLINE void note_tile(Cuts cuts, ulong tile, Run leaving, local const ulong* bounds, global Progress* progress,
                      global ulong* found_bounds) {
  const bool is_last = tile + 1 == strides_of(cuts);
  if (tile == 0 && tile_item() == 0) progress->claimed = progress->done = 0;
  if (tile_item() < (is_last ? 2 : 1)) found_bounds[tile + tile_item()] = bounds[tile_item()];
  if (tile_item() < (is_last ? 16 - tile % 16 : 1))
    ((global uchar*)progress->merges)[tile + tile_item()] = merges_of(leaving);
}

// Where a tile's keys start, given the segment that lies across the start of its stride.
INLINE ulong edge_of(Cuts cuts, ulong tile, Run across) {
  return across.end != 0 && fits(across) ? across.end : min(tile * STRIDE, cuts.n);
}

// Where in the tile the keys that stay at home start and end. The others go to the spare arrays.
INLINE Run find_home(ulong first, Run entering, Run leaving) {
  return (Run){merges_of(entering) % 2 == 0 ? 0 : tile_valid(first, entering.end),
               merges_of(leaving) % 2 == 0 ? TILE_SIZE : tile_valid(first, leaving.first)};
}

INLINE void move_sorted(local const Runs* runs, T flip, ulong first, uint valid, Arrays home, Arrays spare, Run stays) {
  T keys[ITEMS];
  V values[ITEMS];
  EACH(k, ITEMS) {
    const uint i = min(k * GROUP + tile_item(), valid - 1);
    keys[k] = FLOAT_KEYS ? home.keys[first + runs->origins[i]] : runs->ranks[i] ^ flip;
    if (PAIRS) values[k] = home.values[first + runs->origins[i]];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  EACH(k, ITEMS) {
    const uint i = k * GROUP + tile_item();
    if (i >= valid) continue;
    const Arrays to = i >= (uint)stays.first && i < (uint)stays.end ? home : spare;
    to.keys[first + i] = keys[k];
    if (PAIRS) to.values[first + i] = values[k];
  }
}

typedef union {
  Marks marks;
  Runs runs;
} Shared;

INLINE void sort_tile(Cuts cuts, ulong tile, T flip, Arrays home, Arrays spare, global Progress* progress,
                      global ulong* found_bounds, local Shared* shared) {
  post_bounds(cuts, tile, &shared->marks);
  const Run entering = segment_across(cuts, tile, shared->marks.bounds[0]);
  const Run leaving = segment_across(cuts, tile + 1, shared->marks.bounds[1]);
  if (progress) note_tile(cuts, tile, leaving, shared->marks.bounds, progress, found_bounds);
  const ulong first = edge_of(cuts, tile, entering);
  const uint valid = tile_valid(first, edge_of(cuts, tile + 1, leaving));
  if (valid == 0) return;

  T own[ITEMS];
  TILE_LOAD_STRIPED(own, home.keys, first, valid);
  const uint bits = own_cuts(cuts, first, valid, &shared->marks);
  EACH(k, ITEMS) shared->runs.ranks[tile_striped_position(k)] = ordered(own[k], flip);
  barrier(CLK_LOCAL_MEM_FENCE);
  sort_pieces(bits, valid, &shared->runs);
  move_sorted(&shared->runs, flip, first, valid, home, spare, find_home(first, entering, leaving));
}

KERNEL sort_tiles(SORT_PARAMETERS, global Progress* progress, global ulong* found_bounds) {
  local Shared shared;
  READ_CUTS;
  EACH_JOINT_TASK(tile, strides_of(CUTS_PORT)) {
    sort_tile(CUTS_PORT, tile, flip, HOME, SPARE, progress, found_bounds, &shared);
  }
}

INLINE void merge_piece(Merge merge, T flip, local Stage* stage) {
  if (tile_item() < 2)
    stage->ends[tile_item()] = split_at(merge, flip, tile_item() == 0 ? merge.own.first : merge.own.end);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Part part = part_between(stage->ends[0], stage->ends[1]);
  stage_part(first_of(merge), second_of(merge), part, stage);
  merge_staged(flip, part, stage);
  for (uint k = tile_item(); k < part.first + part.second; k += GROUP) {
    const uint origin = stage->origins[k];
    put_merged(merge, k, stage->keys[origin], origin >= part.first, part.start.first + origin,
               part.start.second + (origin - part.first));
  }
  // PoCL's optimiser miscompiles a branch with barriers that ends in a loop whose length differs among work-items.
  barrier(CLK_LOCAL_MEM_FENCE);
}

// One pass over one of so many `shares` of the tiles, which take turns.
INLINE void merge_share(Cuts cuts, T flip, Arrays home, Arrays spare, uint pass, uint share, uint shares,
                        local Stage* stage) {
#pragma nounroll
  for (ulong task = 2 * share; task / 2 * STRIDE < cuts.n; task += task % 2 == 0 ? 1 : 2 * shares - 1) {
    const Run segment = crossing(cuts, task / 2, task % 2);
    if (pass < merges_of(segment)) merge_piece(merge_of(segment, task / 2, pass, home, spare), flip, stage);
  }
}

#if ONE_LAUNCH

// The most merges that any segment needs.
INLINE uint count_passes(Cuts cuts, global const Progress* progress, local ulong* scratch) {
  uchar16 most = 0;
  for (ulong row = tile_item(); row < rows_of_merges(cuts); row += GROUP) most = max(most, progress->merges[row]);
  const uchar8 eight = max(most.lo, most.hi);
  const uchar4 four = max(eight.lo, eight.hi);
  return group_reduce_max((uint)max(max(four.x, four.y), max(four.z, four.w)), scratch);
}

// The next of all passes' shares, once the pass before it is done. That one's are all with groups that are running.
INLINE uint claim_share(global Progress* progress, uint passes, uint shares, local uint* shared) {
  if (tile_item() == 0) {
    const uint claimed = *shared = atomic_inc(&progress->claimed), pass = claimed / shares;
    uint patience = 0;
    while (pass < passes && wavecl_load_status(&progress->done) < pass * shares)
      wavecl_keep_waiting(&patience);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  tile_fence();
  return *shared;
}

// The host cannot know how many passes are needed, so one launch makes them all.
KERNEL merge_pieces(SORT_PARAMETERS, uint unused, uint shares, global Progress* progress) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Stage stage;
  local uint claimed;
  READ_CUTS;
  const uint passes = count_passes(CUTS_PORT, progress, scratch);
  if (passes == 0) return;
#pragma nounroll
  for (uint task; (task = claim_share(progress, passes, shares, &claimed)) < passes * shares;) {
    merge_share(CUTS_PORT, flip, HOME, SPARE, task / shares, task % shares, shares, &stage);
    tile_fence();
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tile_item() == 0) atomic_inc(&progress->done);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#else

KERNEL merge_pieces(SORT_PARAMETERS, uint pass, uint shares, global Progress* progress) {
  local Stage stage;
  READ_CUTS;
  merge_share(CUTS_PORT, flip, HOME, SPARE, pass, get_group_id(0), shares, &stage);
}

#endif
