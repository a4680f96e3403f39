// See passes.cl.
#include <wavecl/algorithms/merge_sort/passes.cl>

#define CAPACITY TILE_SIZE
#define RUN ITEMS
#include <wavecl/algorithms/quicksort/near.cl>

KERNEL sort_tiles(SORT_PARAMETERS) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Near near;
  READ_LENGTH(n);
  clear_faults(faults);
  global T* const to = starts_at_home(n, 0) ? keys : spare;
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);
    EACH(k, ITEMS) near.keys[k * GROUP + tile_item()] = keys[first + min(k * GROUP + tile_item(), valid - 1)];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const bool is_whole = sort_near(ORDER_PORT, valid, &near, scratch);
    EACH(k, ITEMS) {
      const uint i = k * GROUP + tile_item();
      if (i < valid) to[first + i] = is_whole ? near.keys[i] : keys[first + i];
    }
  }
}

// As in a merge, all of a long pass's searches are made beforehand. Each gives the keys that come from the first run.
KERNEL find_splits(SORT_PARAMETERS, uint pass, global ulong* restrict found) {
  READ_LENGTH(n);
  const ulong tile = get_global_id(0);
  if (pass >= passes_for(n) || tile * TILE_SIZE >= n) return;
  const Pair pair = pair_of(starts_at_home(n, pass) ? keys : spare, n, pass, tile);
  found[tile] = split_of(ORDER_PORT, pair, pair.done).first;
}

// Leaves the merge of the staged keys in their place. Returns whether this work-item ends where the next one starts.
INLINE bool merge_in_place(Order order, Part part, local Stage* stage) {
  const uint count = part.first + part.second, done = min(tile_item() * ITEMS, count);
  const TileSplit_staged lengths = {part.first, part.second};
  uint i = tile_merge_split_staged(order, stage->keys, stage->keys + part.first, lengths, done).first;
  uint j = part.first + done - i;
  stage->origins[tile_item()] = i;
  T own[ITEMS], a = stage->keys[min(i, count - 1)], b = stage->keys[min(j, count - 1)];
  EACH(k, ITEMS) {
    const bool takes_second = (j < count) & ((i >= part.first) | before(order, b, a));
    const T next = stage->keys[min(takes_second ? ++j : ++i, count - 1)];
    own[k] = takes_second ? b : a;
    a = takes_second ? a : next;
    b = takes_second ? next : b;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) stage->keys[tile_item() * ITEMS + k] = own[k];
  const bool meets_next = done + ITEMS >= count || stage->origins[tile_item() + 1] == i;
  barrier(CLK_LOCAL_MEM_FENCE);
  return meets_next;
}

KERNEL merge_runs(SORT_PARAMETERS, uint pass, global const ulong* restrict splits) {
  local Stage stage;
  READ_LENGTH(n);
  if (!has_work(n, pass, faults)) return;
  global T* const to = starts_at_home(n, pass) ? spare : keys;
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    const Pair pair = pair_of(starts_at_home(n, pass) ? keys : spare, n, pass, tile);
    if (tile_item() < 2) {
      const ulong done = pair.done + tile_item() * TILE_SIZE;
      const bool is_known = splits && done < pair.lengths.first + pair.lengths.second;
      const ulong known = is_known ? splits[tile + tile_item()] : 0;
      stage.ends[tile_item()] = is_known ? (Split){known, done - known} : split_of(ORDER_PORT, pair, done);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const Part part = part_between(stage.ends[0], stage.ends[1]);
    stage_part(pair.first, pair.second, part, &stage);
    const bool is_sound = merge_in_place(ORDER_PORT, part, &stage) & is_forward(stage.ends[0], stage.ends[1]);
    if (!is_sound) atomic_max(faults + pass + 1, pass + 1);
    EACH(k, ITEMS) {
      const uint i = k * GROUP + tile_item();
      if (i < part.first + part.second) to[tile * TILE_SIZE + i] = stage.keys[i];
    }
  }
}
