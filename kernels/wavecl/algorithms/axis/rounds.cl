// Folds the middle axis of an [outer][length][inner] tensor, `span` positions at a time, to [outer][parts][inner].
// The host repeats that until one part is left. The first round reads the input, and the others the last round's
// partial results. Each strategy defines fold_axis, and what its two numbers `layout` mean.
#include <wavecl/algorithms/fold.cl>

typedef struct {
  Operation operation;
  bool is_first;
  Input in;
  global const T* earlier;
  global T* partials;  // Null in the last round.
  Output out;
  ulong outer, length, inner, parts;
  uint span;
} Round;

INLINE T element_of(const Round* pass, ulong i) { return pass->is_first ? tile_get(pass->in, i) : pass->earlier[i]; }

INLINE void put_total(const Round* pass, ulong i, T total) {
  if (pass->partials) pass->partials[i] = total;
  else tile_put(pass->out, i, from_start(pass->operation, total));
}

// Where the positions of one value of (outer, part) start, and in `count` how many they are.
INLINE ulong start_of_row(const Round* pass, ulong row, uint* count) {
  const ulong slab = pass->parts == 1 ? row : row / pass->parts;
  const ulong first = (row - slab * pass->parts) * pass->span;
  *count = tile_clip(first, pass->length, pass->span);
  return (slab * pass->length + first) * pass->inner;
}

INLINE void fold_axis(const Round* pass, uint2 layout, local T* totals);

#define ROUND_PARAMETERS                                                                                           \
  OPERATION(), OUTPUT(restrict), global T* restrict partials, ulong outer, ulong length, ulong inner, ulong parts, \
  uint span, uint2 layout
#define ROUND_MEMBERS                                                                                      \
  .operation = OPERATION_PORT, .partials = partials, .out = OUTPUT_PORT, .outer = outer, .length = length, \
  .inner = inner, .parts = parts, .span = span

KERNEL reduce_axis(INPUT(restrict), ROUND_PARAMETERS) {
  local T totals[GROUP];
  const Round pass = {.is_first = true, .in = INPUT_PORT, ROUND_MEMBERS};
  fold_axis(&pass, layout, totals);
}

KERNEL reduce_parts(global const T* restrict earlier, ROUND_PARAMETERS) {
  local T totals[GROUP];
  const Round pass = {.earlier = earlier, ROUND_MEMBERS};
  fold_axis(&pass, layout, totals);
}
