// The set operations. The inputs are shared out as for a merge. Each work-item walks its share and notes what it keeps,
// and the tile then packs those results and writes them after those of the earlier tiles.
//
// With a null `total` the kernel only counts, into `state`. Inputs that are not sorted can give more results than there
// is `room` for, and those are dropped.
#include <wavecl/algorithms/sets/rule.cl>
#include <wavecl/algorithms/result_count.cl>
#include <wavecl/group.cl>

#define NO_RESULT 0xFFFF

// Gives the origin of each step's result, and returns how many there are.
INLINE uint walk_share(Order order, uint keeps, Part part, local const Stage* stage, uint* origins) {
  const uint count = part.first + part.second, last = max(count, 1U) - 1;
  const TileSplit_staged lengths = {part.first, part.second};
  const TileSplit_staged start =
      tile_match_split_staged(order, stage->keys, stage->keys + part.first, lengths, min(tile_item() * ITEMS, count));
  const uint end = part.first + min((tile_item() + 1) * ITEMS, count);
  uint i = start.first, j = part.first + start.second, kept = 0;
  T a = stage->keys[min(i, last)], b = stage->keys[min(j, last)];
  EACH(k, ITEMS) {
    const bool takes_first = (i + j < end) & (i < part.first) & ((j >= count) | !before(order, b, a));
    const bool takes_second = (i + j < end) & (j < count) & (!takes_first | !before(order, a, b));
    const uint keep = step_keeps(keeps, takes_first, takes_second);
    origins[k] = !keep ? NO_RESULT : takes_first ? i : j;
    kept += keep;
    if (takes_first) a = stage->keys[min(++i, last)];
    if (takes_second) b = stage->keys[min(++j, last)];
  }
  return kept;
}

// Returns how many results the tile has.
INLINE uint pack_results(const uint* origins, uint kept, local Stage* stage, local ulong* scratch) {
  const uint through = group_scan_inclusive_add(kept, scratch);
  uint place = through - kept;
  EACH(k, ITEMS) {
    if (origins[k] != NO_RESULT) stage->origins[place++] = origins[k];
  }
  return group_broadcast(through, GROUP - 1, scratch);
}

KERNEL walk(INPUTS, OUTPUT(restrict), uint keeps, ulong room, global ulong* state, uint stamp, global ulong* total) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Stage stage;
  local ResultCount result_count;
  TAKE_INPUTS(in);
  total_of_nothing(first_length + second_length, total);
  EACH_CLAIMED_TASK(tile, parts_of(in), state, &result_count.tile) {
    const Part part = own_part(in, tile, &stage);
    stage_part(in.first, in.second, part, &stage);

    uint origins[ITEMS];
    const uint kept = walk_share(in.order, keeps, part, &stage, origins);
    const uint in_tile = pack_results(origins, kept, &stage, scratch);
    if (!LOOK_BACK && !total) {
      if (tile_item() == 0) state[tile] = in_tile;
    } else {
      const ulong target = results_before(state, stamp, tile, in_tile, &result_count);
      for (uint i = tile_item(); i < tile_clip(target, room, in_tile); i += GROUP)
        tile_put(OUTPUT_PORT, target + i, stage.keys[stage.origins[i]]);
      if (tile_item() == 0 && tile == parts_of(in) - 1) *total = min(target + in_tile, room);
    }
  }
}
