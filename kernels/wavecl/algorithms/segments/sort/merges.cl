// A stable sort of each segment. `sort_tiles` sorts what each tile has of each segment. That leaves the segments that
// cross the ends of tiles, and each pass of `merge_pieces` merges their sorted stretches in pairs.
//
// A segment goes back and forth between the caller's arrays, its home, and spare ones. One that needs an odd number of
// merges is put in the spare arrays first, so that each ends at home and none is copied.
//
// On a GPU a tile overhangs the next, and takes the whole of a segment that ends under the overhang. So short segments
// need no merges.
#define STRIDE (TILE_SIZE - OVERHANG)

#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/sort/key.cl>

typedef global const T* First;
typedef global const T* Second;
typedef T Order;  // The `flip` of key.cl.
INLINE bool before(Order flip, T a, T b) { return ordered(a, flip) < ordered(b, flip); }
#include <wavecl/algorithms/merge/path.cl>

#define SORT_PARAMETERS CUTS, T flip, global T* keys, global V* values, global T* spare_keys, global V* spare_values
#define HOME ((Arrays){keys, values})
#define SPARE ((Arrays){spare_keys, spare_values})

// Whether the tile in which a segment starts takes all of it.
INLINE bool fits(Run segment) { return segment.end <= segment.first / STRIDE * STRIDE + TILE_SIZE; }

INLINE uint merges_of(Run segment) {
  return fits(segment) ? 0 : bit_width((segment.end - 1) / STRIDE - segment.first / STRIDE);
}

// On side 0 the segment that enters a tile, and on side 1 one that starts in it and leaves. If there is none, it ends
// at 0.
INLINE Run crossing(Cuts cuts, ulong tile, uint side) {
  const Run segment = segment_into(cuts, tile + side);
  return side == 0 || segment.first >= tile * STRIDE ? segment : (Run){0, 0};
}

// What a tile does for one segment in one pass: it gives the `own` results of a merge that starts at `base`.
typedef struct {
  Arrays from, to;
  ulong base;
  Split lengths;
  Run own;
} Merge;

// The segment needs more than `pass` merges.
INLINE Merge merge_of(Run segment, ulong tile, uint pass, Arrays home, Arrays spare) {
  const bool is_home = (merges_of(segment) - pass) % 2 == 0;
  const ulong first_tile = segment.first / STRIDE, stretch = (ulong)STRIDE << pass;
  const ulong start = (first_tile + ((tile - first_tile) >> (pass + 1) << (pass + 1))) * STRIDE;
  const ulong base = max(start, segment.first), middle = min(start + stretch, segment.end);
  return (Merge){is_home ? home : spare,
                 is_home ? spare : home,
                 base,
                 {middle - base, min(start + 2 * stretch, segment.end) - middle},
                 {max(tile * STRIDE, segment.first), min((tile + 1) * STRIDE, segment.end)}};
}

INLINE First first_of(Merge merge) { return merge.from.keys + merge.base; }
INLINE Second second_of(Merge merge) { return first_of(merge) + merge.lengths.first; }

INLINE Split split_at(Merge merge, T flip, ulong position) {
  return tile_merge_split_whole(flip, first_of(merge), second_of(merge), merge.lengths, position - merge.base);
}

// `i` counts from the start of the first stretch, and `j` from that of the second.
INLINE void put_merged(Merge merge, ulong k, T key, bool takes_second, ulong i, ulong j) {
  merge.to.keys[merge.own.first + k] = key;
  if (PAIRS)
    merge.to.values[merge.own.first + k] = merge.from.values[merge.base + (takes_second ? merge.lengths.first + j : i)];
}
