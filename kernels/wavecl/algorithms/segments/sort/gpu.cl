// See merges.cl and tile.cl.
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/segments/sort/merges.cl>
#include <wavecl/algorithms/segments/sort/tile.cl>
#include <wavecl/tile/status.cl>

// It starts as zeros, and is null if no segment crosses the end of a tile.
typedef struct {
  uint passes;  // The most merges that any segment needs.
  uint claimed, done;
} Progress;

// Where in the tile the keys that stay at home start and end. The others go to the spare arrays.
INLINE Run find_home(Cuts cuts, ulong tile, global Progress* progress) {
  if (!progress) return (Run){0, TILE_SIZE};
  const Run entering = crossing(cuts, tile, 0), leaving = crossing(cuts, tile, 1);
  if (leaving.end != 0 && tile_item() == 0) atomic_max(&progress->passes, merges_of(leaving));
  return (Run){merges_of(entering) % 2 == 0 ? 0 : tile_valid(tile * TILE_SIZE, entering.end),
               merges_of(leaving) % 2 == 0 ? TILE_SIZE : tile_valid(tile * TILE_SIZE, leaving.first)};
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

KERNEL sort_tiles(SORT_PARAMETERS, global Progress* progress) {
  local union {
    Marks marks;
    Runs runs;
  } shared;
  const ulong tile = get_group_id(0);
  const uint valid = tile_valid(tile * TILE_SIZE, n);
  T own[ITEMS];
  TILE_LOAD_STRIPED(own, keys, tile * TILE_SIZE, valid);
  const Run stays = find_home(CUTS_PORT, tile, progress);
  const uint cuts = own_cuts(CUTS_PORT, tile, valid, &shared.marks);
  EACH(k, ITEMS) shared.runs.ranks[tile_striped_position(k)] = ordered(own[k], flip);
  barrier(CLK_LOCAL_MEM_FENCE);
  sort_pieces(cuts, &shared.runs);
  move_sorted(&shared.runs, flip, tile * TILE_SIZE, valid, HOME, SPARE, stays);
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
  for (ulong task = 2 * share; task / 2 * TILE_SIZE < cuts.n; task += task % 2 == 0 ? 1 : 2 * shares - 1) {
    const Run segment = crossing(cuts, task / 2, task % 2);
    if (pass < merges_of(segment)) merge_piece(merge_of(segment, task / 2, pass, home, spare), flip, stage);
  }
}

#if ONE_LAUNCH

// The next of all passes' shares, once the pass before it is done. That one's are all with groups that are running.
INLINE uint claim_share(global Progress* progress, uint shares, local uint* shared) {
  if (tile_item() == 0) {
    const uint claimed = *shared = atomic_inc(&progress->claimed), pass = claimed / shares;
    uint patience = 0;
    while (pass < progress->passes && wavecl_load_status(&progress->done) < pass * shares)
      wavecl_keep_waiting(&patience);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  tile_fence();
  return *shared;
}

// The host cannot know how many passes are needed, so one launch makes them all.
KERNEL merge_pieces(SORT_PARAMETERS, uint unused, uint shares, global Progress* progress) {
  local Stage stage;
  local uint claimed;
  if (progress->passes == 0) return;
#pragma nounroll
  for (uint task; (task = claim_share(progress, shares, &claimed)) < progress->passes * shares;) {
    merge_share(CUTS_PORT, flip, HOME, SPARE, task / shares, task % shares, shares, &stage);
    tile_fence();
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tile_item() == 0) atomic_inc(&progress->done);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#else

KERNEL merge_pieces(SORT_PARAMETERS, uint pass, uint shares, global const Progress* progress) {
  local Stage stage;
  if (pass < progress->passes) merge_share(CUTS_PORT, flip, HOME, SPARE, pass, get_group_id(0), shares, &stage);
}

#endif
