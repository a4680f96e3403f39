// The k best elements, found without sorting the others. Each element, a V, has a rank, which is least for the best.
// Some launches search for the k-th least rank, as search.cl describes, and the last one writes the winners in order.
//
// If there are k tiles or more, only `find_bests` has to read everything. It notes the least rank in each tile. The
// k-th least of those is an upper bound to start from, and a tile whose best is above the bound is never read again.
//
// Each step of the search ends with one group that `joins` what all have found. With LOOK_BACK that is the last to
// finish, and otherwise a launch of its own. With LOOK_BACK one launch can also make several steps: the groups take them
// in the order in which they start, and each waits for the step before its own. The includer gives the work on one tile.
#include <wavecl/algorithms/queue_scratch.cl>
#include <wavecl/algorithms/result_count.cl>

#define TILES_PARAMETERS INPUT(restrict), LENGTH(n), T flip, ulong tiles, ulong k, global WORD* bests
#define READ_TILES                                 \
  READ_LENGTH(n);                                  \
  if (COUNTED) tiles = tiles_of(n), k = min(k, n); \
  if (COUNTED && n == 0) return
#define EACH_TILE(tile, share) _Pragma("nounroll") for (ulong tile = (share).first; tile < (share).end; ++tile)
#define TILE_OF(tile) INPUT_PORT, (tile) * TILE_SIZE, tile_valid((tile) * TILE_SIZE, n), flip

// Other groups of the same launch may have written these.
#if LOOK_BACK
#define load_shared wavecl_load_status
#define store_shared wavecl_store_status
#else
#define load_shared(word) *(word)
#define store_shared(word, value) *(word) = (value)
#endif

// Runs `statement` for this work-item's share of the tiles' bests. It loads several at a time.
#define EACH_BEST(best, statement)                                                   \
  for (ulong tile = tile_item(); tile < tiles; tile += 8 * GROUP) {                  \
    WORD some[8];                                                                    \
    EACH(j, 8) some[j] = load_shared(bests + min(tile + j * GROUP, tiles - 1));      \
    EACH(j, 8) {                                                                     \
      const WORD best = some[j];                                                     \
      if (tile + j * GROUP < tiles) statement;                                       \
    }                                                                                \
  }

// The bound need not be tight. It is enough that it leaves few more than k tiles.
INLINE Search start_search(ulong tiles, ulong k, global WORD* bests, local uint* counts, local Search* shared,
                           local ulong* scratch) {
  WORD least = ~(WORD)0, greatest = 0;
  EACH_BEST(best, (least = min(least, best), greatest = max(greatest, best)))
  least = least_of_all(least, scratch);
  Search bound = {least, (WORD)~least_of_all(~greatest, scratch), k, tiles};
#pragma nounroll
  while (bound.low != bound.high && bound.count > bound.wanted + k / 2 + 32) {
    clear_counts(counts);
    EACH_BEST(best, count_rank(bound, best, counts))
    SYNC;
    INDEX own[CLASSES_EACH];
    EACH_CLASS(q) own[q] = own_class(q) < CLASSES ? counts[own_class(q)] : 0;
    bound = narrow(bound, own, shared, scratch);
  }
  return (Search){least, bound.high, k, ULONG_MAX};
}

INLINE bool is_passed_over(global const WORD* bests, ulong tile, Search search) {
  return bests && bests[tile] > search.high;
}

// One group's part in the search. Step 0 finds the bests, and each later one narrows the search by a digit.
typedef struct {
  uint step, share, shares;
  bool is_first;  // Of its launch.
} Task;

#if LOOK_BACK

#define TILE_NAME search
#define TILE_TYPE Search
#define TILE_COMBINE(a, b) (b)
#define TILE_STAMPED
#include <wavecl/tile/look_back.cl>
#include <wavecl/tile/end.cl>

INLINE global ulong* posted_search(global ulong* queue_scratch, uint step) {
  return queue_scratch + 1 + step * sizeof(Search) / 4;
}

#endif

INLINE bool is_joiner(Task task, uint joins, global ulong* queue_scratch, local uint* shared) {
#if LOOK_BACK
  return is_last_of(task.shares, QUEUE_SCRATCH_ZEROS(queue_scratch) + CLASSES, shared);
#else
  return joins;
#endif
}

// What the step before has left.
INLINE Search search_for(Task task, global const Search* searches, global ulong* queue_scratch, uint stamp,
                         local Search* shared) {
  if (tile_item() == 0) {
    Search search;
#if LOOK_BACK
    if (!task.is_first) tile_await_search(posted_search(queue_scratch, task.step - 1), stamp, &search);
    else
#endif
      search = searches[task.step - 1];
    *shared = search;
  }
  SYNC;
  if (LOOK_BACK) tile_fence();
  const Search search = *shared;
  SYNC;
  return search;
}

// A search that is over ends all later steps too.
INLINE void end_step(Task task, Search search, global Search* searches, global ulong* queue_scratch, uint stamp) {
  if (LOOK_BACK) show_to_other_groups();
  for (uint step = task.step + tile_item(); step <= (is_over(search) ? SEARCH_PASSES : task.step); step += GROUP) {
    searches[step] = search;
#if LOOK_BACK
    tile_publish_search(posted_search(queue_scratch, step), stamp, TILE_OWN_TOTAL, search);
#endif
  }
  SYNC;
}

// `all_counts` are zeros, and are left so. With LOOK_BACK they are the queue scratch's.
KERNEL search_rank(TILES_PARAMETERS, global Search* searches, global INDEX* all_counts, uint first_step, uint shares,
                   uint joins, global ulong* queue_scratch, uint stamp) {
  SCRATCH;
  local uint counts[CLASSES], claimed, ticket;
  local Search shared;
  READ_TILES;
  const uint number = LOOK_BACK && shares < get_num_groups(0) ? tile_claim(queue_scratch, &claimed) : get_group_id(0);
  const Task task = {first_step + number / shares, number % shares, shares, number < shares};
  const Run share = share_among(task.share, shares, joins ? 0 : tiles);
  Search search = {0, (T)~0UL, k, ULONG_MAX};
  if (task.step == 0) {
    EACH_TILE(tile, share) {
      const WORD best = least_of_all(best_of(TILE_OF(tile)), scratch);
      if (tile_item() == 0) store_shared(bests + tile, best);
      SYNC;
    }
    if (!is_joiner(task, joins, queue_scratch, &ticket)) return;
    if (!COUNTED || k <= tiles) search = start_search(tiles, k, bests, counts, &shared, scratch);
  } else {
    if (task.step > 1 || bests) search = search_for(task, searches, queue_scratch, stamp, &shared);
    if (is_over(search)) return;
    if (LOOK_BACK) all_counts = (global INDEX*)QUEUE_SCRATCH_ZEROS(queue_scratch);
    clear_counts(counts);
    EACH_TILE(tile, share) {
      if (!is_passed_over(bests, tile, search)) count_ranks(TILE_OF(tile), search, counts);
    }
    SYNC;
    for (uint c = tile_item(); c < CLASSES; c += GROUP) {
      if (counts[c] != 0) index_add(all_counts + c, (INDEX)counts[c]);
    }
    if (!is_joiner(task, joins, queue_scratch, &ticket)) return;
    INDEX own[CLASSES_EACH];
    EACH_CLASS(q) own[q] = own_class(q) < CLASSES ? queue_scratch_take(all_counts + own_class(q)) : 0;
    search = narrow(search, own, &shared, scratch);
  }
  end_step(task, search, searches, queue_scratch, stamp);
}

// Each group counts the winners in its share of the tiles, learns how many come before those, and writes them. `state`
// serves two result_counts, of better elements and of ties. Without LOOK_BACK, a first launch `only_counts` into it.
KERNEL write_winners(TILES_PARAMETERS, global const Search* searches, OUTPUT(restrict), POSITIONS(restrict),
                     uint only_counts, global ulong* state, uint stamp) {
  SCRATCH;
  local ResultCount result_counts[2];
  READ_TILES;
  const Search search = searches[SEARCH_PASSES];
  const uint number = CLAIM_TASK(state, &result_counts->tile), groups = get_num_groups(0);
  const Run share = share_of(number, tiles);
  ulong counts = 0;
  EACH_TILE(tile, share) {
    if (!is_passed_over(bests, tile, search)) counts += count_winners(TILE_OF(tile), search);
  }
  counts = sum_of_all(counts, scratch);
  if (!LOOK_BACK && only_counts) {
    if (tile_item() == 0) state[number] = (uint)counts, state[groups + number] = counts >> 32;
    return;
  }

  Winners next = {results_before(state, stamp, number, (uint)counts, result_counts), k - search.wanted};
#ifdef WAVE_NATIVE
  if (has_ties(search))
#endif
    next.tied += results_before(state + groups, stamp, number, counts >> 32, result_counts + 1);
  const ulong end = next.better + (uint)counts;
  EACH_TILE(tile, share) {
    const bool is_full = next.better == end && (!has_ties(search) || next.tied >= k);
    if (!is_full && !is_passed_over(bests, tile, search))
      write_tile(TILE_OF(tile), search, k, &next, OUTPUT_PORT, POSITIONS_PORT, scratch);
  }
}
