// Where an input of n elements is cut into segments: with BY_KEY between runs of equal keys, and otherwise at offsets.
//
// Tiles take equal shares of the elements wherever the cuts fall, so no mix of lengths leaves one group with more work
// than the others. Each offset is held to n. The host runs no other kernel before find_decrease has found them in order.
#ifndef WAVECL_CUTS_CL
#define WAVECL_CUTS_CL

#include <wavecl/algorithms/spans.cl>
#include <wavecl/tile/search.cl>

// Tiles start so far apart. Only a sort makes that less than their size.
#ifndef STRIDE
#define STRIDE TILE_SIZE
#endif

#if BY_KEY

#include <wavecl/algorithms/runs.cl>

typedef struct {
  Runs runs;
  ulong n;
} Cuts;
#define CUTS RUNS(restrict), LENGTH(n)
#define READ_CUTS READ_LENGTH(n)
#define CUTS_PORT ((Cuts){RUNS_PORT, n})

INLINE bool is_cut_at(Cuts cuts, ulong i) { return i == 0 || i == cuts.n || key_changes(cuts.runs, i); }

INLINE Run covered(Cuts cuts) { return (Run){0, cuts.n}; }

#else

typedef struct {
  Offsets offsets;
  ulong count;                 // Of offsets.
  global const ulong* bounds;  // Each tile's first_offset_of, if an earlier launch has found them.
  ulong n;
} Cuts;
#define CUTS OFFSETS(restrict), LENGTH(offset_count), global const ulong* restrict bounds, LENGTH(n)
#define READ_CUTS             \
  READ_LENGTH(n);             \
  READ_LENGTH(offset_count); \
  if (COUNTED && offset_count < 2) return
#define CUTS_PORT ((Cuts){OFFSETS_PORT, offset_count, bounds, n})

INLINE ulong offset_at(Cuts cuts, ulong j) { return min((ulong)tile_get(cuts.offsets, j), cuts.n); }

#if CHECKS_OFFSETS
// Leaves the complement of the number of the first offset that is less than the one before it. `found` starts as 0.
// It ignores the count of the elements, so that its verdict holds for any.
KERNEL find_decrease(CUTS, global uint* found) {
  READ_LENGTH(offset_count);
  EACH_TASK(tile, tiles_of(offset_count)) {
    const ulong first = tile * TILE_SIZE + 1, end = min(first + TILE_SIZE, offset_count);
    uint mark = 0;
    for (ulong j = first + tile_item(); j < end; j += GROUP)
      mark = max(mark, offset_at(CUTS_PORT, j) < offset_at(CUTS_PORT, j - 1) ? ~(uint)j : 0U);
    if (mark != 0) atomic_max(found, mark);
  }
}
#endif

// The elements that are in any segment.
INLINE Run covered(Cuts cuts) { return (Run){offset_at(cuts, 0), offset_at(cuts, cuts.count - 1)}; }

// The number of the first offset that is at least `position`.
INLINE ulong first_offset_from(Cuts cuts, ulong position) {
  TILE_SEARCH(ulong, found, j, 0, cuts.count, offset_at(cuts, j) < position)
  return found;
}

INLINE ulong first_offset_of(Cuts cuts, ulong tile) {
  return cuts.bounds ? cuts.bounds[tile] : first_offset_from(cuts, min(tile * STRIDE, cuts.n));
}

// The segment that has elements on both sides of the start of a tile, whose first offset is number j. If there is none,
// it ends at 0.
INLINE Run segment_across(Cuts cuts, ulong tile, ulong j) {
  if (j == 0 || j == cuts.count) return (Run){0, 0};
  const Run segment = {offset_at(cuts, j - 1), offset_at(cuts, j)};
  return segment.first < tile * STRIDE && tile * STRIDE < segment.end ? segment : (Run){0, 0};
}
INLINE Run segment_into(Cuts cuts, ulong tile) { return segment_across(cuts, tile, first_offset_of(cuts, tile)); }

// How a CPU steps through the pieces into which the offsets cut a chunk, in order and empty ones included.
typedef struct {
  ulong first, end;
  ulong next;  // The number of the offset at which the next piece's segment ends.
  ulong open;  // That of the first offset past the chunk.
  ulong stop, chunk_end;
} Piece;

INLINE Piece before_pieces(Cuts cuts, Run chunk) {
  const ulong next = chunk.first == 0 ? 1 : max(first_offset_from(cuts, chunk.first + 1), 1UL);
  const ulong open = first_offset_from(cuts, chunk.end + 1);
  const ulong start = clamp(offset_at(cuts, next - 1), chunk.first, chunk.end);
  return (Piece){start, start, next, open, min(open + 1, cuts.count), chunk.end};
}

INLINE bool next_piece(Cuts cuts, Piece* piece) {
  if (piece->next >= piece->stop) return false;
  const ulong offset = tile_get(cuts.offsets, piece->next++);
  piece->first = piece->end;
  piece->end = offset - piece->first <= piece->chunk_end - piece->first ? offset : piece->chunk_end;
  return true;
}

INLINE ulong segment_of(Piece piece) { return piece.next - 2; }
// Whether its segment ends with it.
INLINE bool is_closed(Piece piece) { return piece.next <= piece.open; }

#endif

INLINE Run tile_run(Cuts cuts, ulong tile) { return (Run){tile * TILE_SIZE, min((tile + 1) * TILE_SIZE, cuts.n)}; }

#endif
