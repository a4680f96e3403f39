// The k best elements, found without sorting the others. Each element, a V, has a rank, which is least for the best.
//
// The search is for the k-th least rank. Each pass counts the ranks that it may still be in 2^DIGIT_BITS equal classes,
// and keeps the class that holds it. All lesser ranks win, and so do the first of the equal ones, as far as there is
// room.
//
// Only `find_bests` has to read everything. It notes the least rank in each tile. The k-th least of those is an upper
// bound to start from, and a tile whose best is above the bound is never read again.
//
// The includer gives what a GPU and a CPU do differently: SCRATCH, SYNC, COUNT, best_of, and folds over a group.
#include <wavecl/algorithms/spans.cl>

#define CLASSES (1 << DIGIT_BITS)
#define CLASSES_EACH ((CLASSES + GROUP - 1) / GROUP)

// The rank sought is the `wanted`-th least of those from `low` to `high`.
typedef struct {
  ulong low, high, wanted;
} Search;

#define TILES_PARAMETERS INPUT(restrict), ulong n, T flip, ulong tiles, global const T* restrict bests
#define EACH_OWN_TILE(tile)                                                    \
  const Run share = own_share(tiles);                                          \
  _Pragma("nounroll") for (ulong tile = share.first; tile < share.end; ++tile)

INLINE uint shift_of(Search search) { return max(bit_width(search.high - search.low), (uint)DIGIT_BITS) - DIGIT_BITS; }

INLINE void clear_counts(local uint* counts) {
  for (uint c = tile_item(); c < CLASSES; c += GROUP) counts[c] = 0;
  SYNC;
}

INLINE void count_rank(Search search, WORD rank, local uint* counts) {
  const WORD above = rank - (WORD)search.low;
  if (above <= (WORD)(search.high - search.low)) COUNT(counts + (above >> shift_of(search)));
}

// Leaves in `*next` the search within the class that holds the rank sought. One work-item writes it.
#define NARROW(search, counts, next)                                                     \
  do {                                                                                   \
    const uint from = min(tile_item() * CLASSES_EACH, (uint)CLASSES);                    \
    const uint to = min(from + CLASSES_EACH, (uint)CLASSES);                             \
    ulong own = 0;                                                                       \
    for (uint c = from; c < to; ++c) own += (counts)[c];                                 \
    ulong before = sum_before(own, scratch);                                             \
    for (uint c = from; c < to; before += (counts)[c++]) {                               \
      if (before >= (search).wanted || before + (counts)[c] < (search).wanted) continue; \
      const ulong low = (search).low + ((ulong)c << shift_of(search));                   \
      const ulong width = min((search).high - low, (1UL << shift_of(search)) - 1);       \
      *(next) = (Search){low, low + width, (search).wanted - before};                    \
    }                                                                                    \
    SYNC;                                                                                \
  } while (0)

KERNEL find_bests(INPUT(restrict), ulong n, T flip, ulong tiles, global T* restrict bests) {
  SCRATCH;
  EACH_OWN_TILE(tile) {
    const WORD best =
        least_of_all(best_of(INPUT_PORT, tile * TILE_SIZE, tile_valid(tile * TILE_SIZE, n), flip), scratch);
    if (tile_item() == 0) bests[tile] = best;
  }
}

// One group. It also clears the counts of the first pass.
KERNEL start_search(ulong tiles, global const T* bests, ulong k, global Search* search, global INDEX* all_counts) {
  SCRATCH;
  local uint counts[CLASSES];
  local Search shared;
  WORD least = (T)~0UL;
  for (ulong tile = tile_item(); tile < tiles; tile += GROUP) least = min(least, (WORD)bests[tile]);
  least = least_of_all(least, scratch);
  Search bound = {least, (T)~0UL, k};
#pragma nounroll
  for (uint pass = 0; pass < (k <= tiles ? SEARCH_PASSES : 0); ++pass) {
    clear_counts(counts);
    for (ulong tile = tile_item(); tile < tiles; tile += GROUP) count_rank(bound, bests[tile], counts);
    SYNC;
    NARROW(bound, counts, &shared);
    bound = shared;
  }
  for (uint c = tile_item(); c < CLASSES; c += GROUP) all_counts[c] = 0;
  if (tile_item() == 0) *search = (Search){least, bound.high, k};
}

KERNEL count_classes(TILES_PARAMETERS, global const Search* restrict current, global INDEX* all_counts) {
  local uint counts[CLASSES];
  const Search search = *current;
  clear_counts(counts);
  EACH_OWN_TILE(tile) {
    if (search.low == search.high) break;
    if (bests[tile] > search.high) continue;
    const uint valid = tile_valid(tile * TILE_SIZE, n);
#pragma unroll 4
    for (uint i = tile_item(); i < valid; i += GROUP)
      count_rank(search, rank_of(tile_get(INPUT_PORT, tile * TILE_SIZE + i), flip), counts);
  }
  SYNC;
  for (uint c = tile_item(); c < CLASSES; c += GROUP) {
    if (counts[c] != 0) index_add(all_counts + c, (INDEX)counts[c]);
  }
}

// One group. If only one rank was left, nothing has been counted, and the search stays as it is.
KERNEL narrow_search(global Search* current, global INDEX* all_counts) {
  SCRATCH;
  const Search search = *current;
  SYNC;
  NARROW(search, all_counts, current);
  for (uint c = tile_item(); c < CLASSES; c += GROUP) all_counts[c] = 0;
}

// The ITEMS consecutive elements of a tile that this work-item takes.
INLINE Run own_elements(ulong tile, ulong n) {
  const ulong first = tile * TILE_SIZE + tile_item() * ITEMS;
  return (Run){min(first, n), min(first + ITEMS, n)};
}

// How many have a rank below `last`, and in the high half how many have that rank.
INLINE ulong count_own(Input in, Run own, T flip, WORD last) {
  uint better = 0, tied = 0;
  for (ulong i = own.first; i < own.end; ++i) {
    const WORD rank = rank_of(tile_get(in, i), flip);
    better += rank < last;
    tied += rank == last;
  }
  return (ulong)tied << 32 | better;
}

// `places` gets each tile's count of better elements, and then each tile's count of ties. Its scan is where they go.
KERNEL count_winners(TILES_PARAMETERS, global const Search* restrict search, global ulong* restrict places) {
  SCRATCH;
  EACH_OWN_TILE(tile) {
    const Run own = own_elements(tile, bests[tile] > search->low ? 0 : n);
    const ulong counts = sum_of_all(count_own(INPUT_PORT, own, flip, search->low), scratch);
    if (tile_item() != 0) continue;
    places[tile] = (uint)counts;
    places[tiles + tile] = counts >> 32;
  }
}

KERNEL write_winners(TILES_PARAMETERS, global const Search* restrict search, global const ulong* restrict places,
                     ulong k, OUTPUT(restrict), POSITIONS(restrict)) {
  SCRATCH;
  const WORD last = search->low;
  EACH_OWN_TILE(tile) {
    const bool has_none = bests[tile] > last || (bests[tile] == last && places[tiles + tile - 1] >= k);
    const Run own = own_elements(tile, has_none ? 0 : n);
    const ulong before = sum_before(GROUP == 1 ? 0 : count_own(INPUT_PORT, own, flip, last), scratch);
    ulong better = (tile == 0 ? 0 : places[tile - 1]) + (uint)before, tied = places[tiles + tile - 1] + (before >> 32);
    for (ulong i = own.first; i < own.end; ++i) {
      const V x = tile_get(INPUT_PORT, i);
      if (rank_of(x, flip) > last) continue;
      const ulong place = rank_of(x, flip) < last ? better++ : tied++;
      if (place >= k) continue;
      tile_put(OUTPUT_PORT, place, x);
      tile_put(POSITIONS_PORT, place, i);
    }
  }
}
