// The search for the k-th least rank. Each pass counts the ranks that it may still be in 2^DIGIT_BITS equal classes,
// and keeps the class that holds it.
//
// The includer gives what a GPU and a CPU do differently: SCRATCH, SYNC, COUNT, and folds over a group.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/algorithms/spans.cl>

#define CLASSES (1 << DIGIT_BITS)
#define CLASSES_EACH ((CLASSES + GROUP - 1) / GROUP)

// The rank sought is the `wanted`-th least of those from `low` to `high`. There are `count` of them, if that is known.
typedef struct {
  ulong low, high, wanted, count;
} Search;

INLINE WORD rank_of(V x, T flip) { return ordered(WAVECL_JOIN(as_, T)(x), flip); }

// When the search is over, the ranks that are better all win. So do the first of the ties, as far as there is room.
INLINE bool has_ties(Search search) { return search.count != search.wanted; }
INLINE bool is_over(Search search) { return search.low == search.high || !has_ties(search); }
INLINE bool is_tied(Search search, WORD rank) { return has_ties(search) & (rank == (WORD)search.high); }
INLINE bool is_better(Search search, WORD rank) { return (rank <= (WORD)search.high) & !is_tied(search, rank); }

// A count of better elements, and one of ties.
typedef struct {
  ulong better, tied;
} Winners;

INLINE uint shift_of(Search search) { return max(bit_width(search.high - search.low), (uint)DIGIT_BITS) - DIGIT_BITS; }

INLINE void clear_counts(local uint* counts) {
  for (uint c = tile_item(); c < CLASSES; c += GROUP) counts[c] = 0;
  SYNC;
}

INLINE void count_rank(Search search, WORD rank, local uint* counts) {
  const WORD above = rank - (WORD)search.low;
  if (above <= (WORD)(search.high - search.low)) COUNT(counts + (above >> shift_of(search)));
}

INLINE uint own_class(uint q) { return tile_item() * CLASSES_EACH + q; }

// The search within the class that holds the rank sought. `counts` are those of this work-item's own classes.
INLINE Search narrow(Search search, const INDEX* counts, local Search* shared, local ulong* scratch) {
  ulong own = 0;
  EACH_CLASS(q) own += counts[q];
  ulong before = sum_before(own, scratch);
  EACH_CLASS(q) {
    if (before < search.wanted && before + counts[q] >= search.wanted) {
      const ulong low = search.low + ((ulong)own_class(q) << shift_of(search));
      const ulong width = min(search.high - low, (1UL << shift_of(search)) - 1);
      *shared = (Search){low, low + width, search.wanted - before, counts[q]};
    }
    before += counts[q];
  }
  SYNC;
  return *shared;
}
