// The cuts in one tile of a GPU. Each element gets a mark, which is 0 unless a cut lies before it. With offsets it is
// then 1 more than the number of the first offset there, so the segment that ends at the cut is number `mark - 2`.
#include <wavecl/algorithms/segments/cuts.cl>

// The marks of the tile's first element, and of the one after its last.
typedef struct {
  uint opening, closing;
} Edges;

#if BY_KEY

typedef struct {
  Edges edges;
} Marks;

// Marks past the tile's end mean nothing.
INLINE Edges find_marks(Cuts cuts, ulong tile, uint valid, uint* marks, local Marks* shared) {
  Head heads[ITEMS];
  TILE_LOAD(heads, cuts.runs, tile * TILE_SIZE, valid);
  EACH(k, ITEMS) marks[k] = heads[k].keep;
  if (tile_item() == 0) shared->edges = (Edges){marks[0], is_cut_at(cuts, tile * TILE_SIZE + valid)};
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared->edges;
}

#else

typedef struct {
  uint marks[TILE_SIZE + 4] __attribute__((aligned(16)));
  ulong bounds[2];
} Marks;

// A search is a chain of loads, for which a whole group would wait. So for a long input all are made beforehand.
KERNEL find_bounds(CUTS, ulong count, global ulong* restrict found) {
  if (get_global_id(0) < count) found[get_global_id(0)] = first_offset_of(CUTS_PORT, get_global_id(0));
}

// Only offsets that decrease can give one element two marks.
INLINE void mark_each_offset(Cuts cuts, Run offsets, ulong first, uint valid, local uint* marks) {
  for (ulong j = offsets.first + tile_item(); j < offsets.end; j += GROUP) {
    const ulong offset = offset_at(cuts, j);
    if (offset - first <= valid && (j == 0 || offset_at(cuts, j - 1) != offset))
      atomic_xchg(marks + (offset - first), (uint)j + 1);
  }
}

// For a tile with many more empty segments than elements.
INLINE void mark_each_element(Cuts cuts, Run offsets, ulong first, uint valid, local uint* marks) {
  for (uint i = tile_item(); i <= valid; i += GROUP) {
    TILE_SEARCH(ulong, found, j, offsets.first, offsets.end - 1, offset_at(cuts, j) < first + i)
    if (offset_at(cuts, found) == first + i) marks[i] = found + 1;
  }
}

INLINE Edges find_marks(Cuts cuts, ulong tile, uint valid, uint* marks, local Marks* shared) {
  if (tile_item() < 2) shared->bounds[tile_item()] = first_offset_of(cuts, tile + tile_item());
  for (uint i = tile_item(); i <= TILE_SIZE; i += GROUP) shared->marks[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const Run offsets = {shared->bounds[0], min(shared->bounds[1] + 1, cuts.count)};
  if (offsets.end <= offsets.first + 16 * TILE_SIZE)
    mark_each_offset(cuts, offsets, tile * TILE_SIZE, valid, shared->marks);
  else mark_each_element(cuts, offsets, tile * TILE_SIZE, valid, shared->marks);
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) marks[k] = shared->marks[tile_position(k)];
  return (Edges){shared->marks[0], shared->marks[valid]};
}

#endif
