// A stable merge sort of all the pieces of segments in one tile. Each work-item sorts ITEMS consecutive keys in its
// registers, and then neighbouring runs merge in pairs. Of two runs, only the piece that lies across their boundary has
// to be merged, so short segments cost little.
#include <wavecl/algorithms/segments/marks.cl>

// An integer can be had back from its rank. Anything else is fetched from where it was.
#define KEEPS_ORIGINS (PAIRS || FLOAT_KEYS)

#define TILE_NAME ranks
#define TILE_TYPE T
#define TILE_BEFORE(a, b) ((a) < (b))
#define TILE_FIRST local const T*
#define TILE_SECOND local const T*
#define TILE_POSITION uint
#include <wavecl/tile/merge_path.cl>
#include <wavecl/tile/end.cl>

// The positions of the first and the last cut in a run. If it has none, they are TILE_SIZE and 0.
typedef struct {
  ushort first, last;
} OuterCuts;

typedef struct {
  T ranks[TILE_SIZE];
  ushort origins[KEEPS_ORIGINS ? TILE_SIZE : 1];
  OuterCuts cuts[GROUP];  // Of each work-item's run.
} Runs;

typedef struct {
  T ranks[ITEMS];
  uint origins[ITEMS];
} Own;

INLINE uint own_start(void) { return tile_item() * ITEMS; }

// A bit for each of this work-item's keys that has a cut before it. A key that is in no segment is put in one of its
// own, and so stays where it is. It follows post_bounds.
INLINE uint own_cuts(Cuts cuts, ulong first, uint valid, local Marks* shared) {
  const Run cover = covered(cuts);
  const uint low = tile_clip(first, cover.first, valid);
  const uint high = tile_clip(first, cover.end, valid);
  mark_cuts(cuts, first, valid, shared);
  uint bits = 0;
  EACH(k, ITEMS) {
    const uint i = own_start() + k;
    bits |= (uint)(shared->marks[i] != 0 || i < low || i >= high) << k;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return bits;
}

// By odd-even transposition, which only ever swaps neighbours.
INLINE void sort_own(Own* own, uint cuts) {
  EACH(round, ITEMS) {
    EACH(k, ITEMS - 1) {
      if (k % 2 != round % 2) continue;
      const T low = own->ranks[k], high = own->ranks[k + 1];
      const uint origin = own->origins[k];
      const bool swaps = (high < low) & ((cuts & 2U << k) == 0);
      own->ranks[k] = swaps ? high : low;
      own->ranks[k + 1] = swaps ? low : high;
      own->origins[k] = swaps ? own->origins[k + 1] : origin;
      own->origins[k + 1] = swaps ? origin : own->origins[k + 1];
    }
  }
}

INLINE void post_own(const Own* own, local Runs* runs) {
  EACH(k, ITEMS) {
    runs->ranks[own_start() + k] = own->ranks[k];
    if (KEEPS_ORIGINS) runs->origins[own_start() + k] = own->origins[k];
  }
}

// Takes this work-item's part of the merge of the keys from `low` to `middle` with those from there to `high`. Returns
// whether it has any.
INLINE bool merge_own(Own* own, uint low, uint middle, uint high, local const Runs* runs) {
  if (high == middle || own_start() >= high || own_start() + ITEMS <= low) return false;
  if (runs->ranks[middle - 1] <= runs->ranks[middle]) return false;
  const TileSplit_ranks lengths = {middle - low, high - middle};
  const TileSplit_ranks split =
      tile_merge_split_ranks(runs->ranks + low, runs->ranks + middle, lengths, max(own_start(), low) - low);
  uint i = low + split.first, j = middle + split.second;
  T a = runs->ranks[i], b = runs->ranks[min(j, TILE_SIZE - 1U)];
  EACH(k, ITEMS) {
    if (own_start() + k - low >= high - low) continue;
    const bool takes_second = j < high && (i >= middle || b < a);
    const uint taken = takes_second ? j++ : i++;
    const T next = runs->ranks[min(taken + 1, TILE_SIZE - 1U)];
    own->ranks[k] = takes_second ? b : a;
    if (KEEPS_ORIGINS) own->origins[k] = runs->origins[taken];
    a = takes_second ? a : next;
    b = takes_second ? next : b;
  }
  return true;
}

// Sorts the `valid` ranks that `runs` has, and ends in a barrier.
INLINE void sort_pieces(uint cuts, uint valid, local Runs* runs) {
  Own own;
  EACH(k, ITEMS) own.ranks[k] = runs->ranks[own_start() + k], own.origins[k] = own_start() + k;
  sort_own(&own, cuts);
  post_own(&own, runs);
  uint first = cuts ? own_start() + popcount(~cuts & (cuts - 1)) : TILE_SIZE;
  uint last = cuts ? own_start() + 31 - clz(cuts) : 0;
  runs->cuts[tile_item()] = (OuterCuts){first, last};
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
  for (uint width = 1; width * ITEMS < valid; width *= 2) {
    const OuterCuts other = runs->cuts[tile_item() ^ width];
    const bool is_second = (tile_item() & width) != 0;
    const uint middle = (tile_item() & -width | width) * ITEMS;
    const bool has_moved = merge_own(&own, max(is_second ? other.last : last, middle - width * ITEMS), middle,
                                     min(is_second ? first : other.first, middle + width * ITEMS), runs);
    first = min(first, (uint)other.first);
    last = max(last, (uint)other.last);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_moved) post_own(&own, runs);
    runs->cuts[tile_item()] = (OuterCuts){first, last};
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
