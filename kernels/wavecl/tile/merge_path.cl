/// @file
/// Cuts the merge of two sorted arrays into parts that can be merged apart (Odeh, Green, Mwassi, Shmueli and Birk,
/// 2012). A template: see template.cl. TILE_BEFORE(a, b) is the order, TILE_FIRST and TILE_SECOND are the types of the
/// two arrays, which tile_get must take, and TILE_POSITION is that of a position. One work-item can make each call
/// alone.
///
/// If the arrays are not sorted, a split means nothing, but it still lies within both.
#include <wavecl/tile/search.cl>
#include <wavecl/tile/template.cl>

/// A number of elements of each array.
typedef struct {
  TILE_POSITION first;   ///< Of the first array.
  TILE_POSITION second;  ///< Of the second.
} WAVECL_NAMED(TileSplit_);
#define WAVECL_SPLIT WAVECL_NAMED(TileSplit_)

/// What a stable merge has taken from each array when it has given `done` elements, at most the sum of `lengths`.
TILE_FUNCTION WAVECL_SPLIT WAVECL_NAMED(tile_merge_split_)(WAVECL_TAKES_CONTEXT TILE_FIRST first, TILE_SECOND second,
                                                           WAVECL_SPLIT lengths, TILE_POSITION done) {
  TILE_SEARCH(TILE_POSITION, taken, i, done - min(done, lengths.second), min(done, lengths.first),
              !TILE_BEFORE(tile_get(second, done - 1 - i), tile_get(first, i)))
  return (WAVECL_SPLIT){taken, done - taken};
}

/// The same for a walk that takes equal elements in pairs, one from each array, as the set operations do. It never cuts
/// through a pair, and so may take one element more than `done`.
TILE_FUNCTION WAVECL_SPLIT WAVECL_NAMED(tile_match_split_)(WAVECL_TAKES_CONTEXT TILE_FIRST first, TILE_SECOND second,
                                                           WAVECL_SPLIT lengths, TILE_POSITION done) {
  const WAVECL_SPLIT split = WAVECL_NAMED(tile_merge_split_)(WAVECL_CONTEXT first, second, lengths, done);
  if (split.first == 0 || split.second == lengths.second) return split;
  const TILE_TYPE key = tile_get(second, split.second);
  if (TILE_BEFORE(tile_get(first, split.first - 1), key)) return split;
  // The merge takes all the first array's copies of `key` before the second's. Trade some for their partners.
  // There are seldom many, so the searches for where they start look nearby first.
  const WAVECL_SPLIT low = {
      split.first >= 8 && TILE_BEFORE(tile_get(first, split.first - 8), key) ? split.first - 7 : 0,
      split.second >= 8 && TILE_BEFORE(tile_get(second, split.second - 8), key) ? split.second - 7 : 0};
  TILE_SEARCH(TILE_POSITION, first_start, i, low.first, split.first, TILE_BEFORE(tile_get(first, i), key))
  TILE_SEARCH(TILE_POSITION, second_start, i, low.second, split.second, TILE_BEFORE(tile_get(second, i), key))
  const TILE_POSITION own = split.first - first_start, copies = own + split.second - second_start;
  TILE_SEARCH(TILE_POSITION, second_end, i, split.second, min(lengths.second, second_start + (copies + 1) / 2),
              !TILE_BEFORE(key, tile_get(second, i)))
  const TILE_POSITION partners = second_end - second_start;
  return (WAVECL_SPLIT){first_start + min(own, max(copies - partners, partners)), second_end};
}

#undef WAVECL_SPLIT
