// The cuts in one tile of a GPU. Each element gets a mark, which is 0 unless a cut lies before it. With offsets it is
// then 1 more than the number of the first offset there, so the segment that ends at the cut is number `mark - 2`.
//
// In the last tile, the place after the last element has a mark too, and those beyond it have none.
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/wave.cl>

// The marks of the tile's first element, and of the one after its last.
typedef struct {
  uint opening, closing;
} Edges;

#if BY_KEY

typedef struct {
  Edges edges;
} Marks;

INLINE Edges find_marks(Cuts cuts, ulong tile, uint valid, uint* marks, local Marks* shared) {
  Head heads[ITEMS];
  const bool closing = tile_item() == 0 && is_cut_at(cuts, tile * TILE_SIZE + valid);
  TILE_LOAD(heads, cuts.runs, tile * TILE_SIZE, valid);
  EACH(k, ITEMS) marks[k] = heads[k].keep;
  if (valid != TILE_SIZE) {
    EACH(k, ITEMS) marks[k] = tile_has(k, valid) ? marks[k] : tile_position(k) == valid;
  }
  if (tile_item() == 0) shared->edges = (Edges){marks[0], closing};
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared->edges;
}

#else

typedef struct {
  uint marks[TILE_SIZE + 4] __attribute__((aligned(16)));
  ulong bounds[2];
} Marks;

// A search is a chain of loads, for which a whole group would wait. A wave can make it shorter, if each lane tries
// another offset.
INLINE ulong first_offset_by_wave(Cuts cuts, ulong tile) {
#ifdef WAVE_NATIVE
  const ulong position = min(tile * STRIDE, cuts.n);
  // The first try is where equal lengths would put it.
  const ulong guess = (ulong)((float)position / (float)cuts.n * (float)cuts.count);
  const ulong near = min(guess - min(guess, (ulong)WAVE_WIDTH / 2), cuts.count - 1);
  const uint below = wave_population(wave_ballot(near + tile_lane() < cuts.count && offset_at(cuts, near + tile_lane()) < position, 0));
  ulong first = below == 0 ? 0 : near + below;
  for (ulong end = below == WAVE_WIDTH ? cuts.count : near + below; first < end;) {
    const ulong step = (end - first + WAVE_WIDTH - 1) / WAVE_WIDTH;
    const ulong tried = min(first + step * (tile_lane() + 1), end) - 1;
    first = min(first + step * wave_population(wave_ballot(offset_at(cuts, tried) < position, 0)), end);
    end = min(first + step, end) - 1;
  }
  return first;
#else
  return tile_lane() == 0 ? first_offset_of(cuts, tile) : 0;
#endif
}

#if FINDS_BOUNDS
// Makes all the searches beforehand.
KERNEL find_bounds(CUTS, ulong count, global ulong* restrict found) {
  READ_CUTS;
  if (get_global_id(0) < count) found[get_global_id(0)] = first_offset_of(CUTS_PORT, get_global_id(0));
}
#endif

INLINE void mark_each_offset(Cuts cuts, Run offsets, ulong first, uint valid, local uint* marks) {
  for (ulong j = offsets.first + tile_item(); j < offsets.end; j += GROUP) {
    const ulong offset = offset_at(cuts, j);
    if (offset - first <= valid && (j == 0 || offset_at(cuts, j - 1) != offset)) marks[offset - first] = (uint)j + 1;
  }
}

// For a tile with many more empty segments than elements.
INLINE void mark_each_element(Cuts cuts, Run offsets, ulong first, uint valid, local uint* marks) {
  for (uint i = tile_item(); i <= valid; i += GROUP) {
    TILE_SEARCH(ulong, found, j, offsets.first, offsets.end - 1, offset_at(cuts, j) < first + i)
    if (offset_at(cuts, found) == first + i) marks[i] = found + 1;
  }
}

// Clears the marks, and finds the first offsets of this tile and the next.
INLINE void post_bounds(Cuts cuts, ulong tile, local Marks* shared) {
  for (uint i = tile_item(); i <= TILE_SIZE / 4; i += GROUP) ((local uint4*)shared->marks)[i] = 0;
  for (uint side = tile_wave(); side < 2; side += TILE_WAVES) {
    const ulong found = first_offset_by_wave(cuts, tile + side);
    if (tile_lane() == 0) shared->bounds[side] = found;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// After post_bounds, it marks the `valid` elements from `first` on.
INLINE void mark_cuts(Cuts cuts, ulong first, uint valid, local Marks* shared) {
  const Run offsets = {shared->bounds[0], min(shared->bounds[1] + 1, cuts.count)};
  if (offsets.end <= offsets.first + 16 * TILE_SIZE) mark_each_offset(cuts, offsets, first, valid, shared->marks);
  else mark_each_element(cuts, offsets, first, valid, shared->marks);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Leaves the marks in local memory.
INLINE void post_marks(Cuts cuts, ulong tile, uint valid, local Marks* shared) {
  post_bounds(cuts, tile, shared);
  mark_cuts(cuts, tile * TILE_SIZE, valid, shared);
}

INLINE Edges find_marks(Cuts cuts, ulong tile, uint valid, uint* marks, local Marks* shared) {
  post_marks(cuts, tile, valid, shared);
  EACH(k, ITEMS) marks[k] = shared->marks[tile_position(k)];
  return (Edges){shared->marks[0], shared->marks[valid]};
}

#endif
