// Sums of 1, 2, 4... elements are built by doubling, in the first-level cache; a window takes one for each of its bits.
#include <wavecl/algorithms/sixteen.cl>
#include <wavecl/algorithms/sliding/blocks.cl>

#define PIECE 2048
#define AT(array, i) (*(Loose16*)((array) + (i)))

KERNEL slide_short(INPUT(restrict), OUTPUT(restrict), LENGTH(n), uint blocks, T divisor) {
  READ_LENGTH(n);
  const ulong outputs = outputs_of(n, blocks);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  const uint window = NARROW ? REMAINDER : 4 * (blocks + 1) + REMAINDER;
  T runs[PIECE + 2 * SHORT_WINDOW + 32] __attribute__((aligned(128)));
  T sums[PIECE] __attribute__((aligned(128)));
  EACH_TASK(tile, tiles_of(outputs)) {
    const ulong end = min((tile + 1) * ITEMS, outputs);
    for (ulong first = tile * ITEMS; first < end; first += PIECE) {
      const size_t count = tile_clip(first, end, PIECE);
      const size_t needed = count + window - 1;
      size_t i = 0;
      for (; i + 16 <= needed; i += 16) AT(runs, i) = get_sixteen(in, first + i);
      for (size_t k = i; k < needed + window + 16; k += 16) AT(runs, k) = 0;
      for (; i < needed; ++i) runs[i] = tile_get(in, first + i);
      size_t taken = 0;
      for (size_t length = 1; 2 * length <= window; length *= 2) {
        if (window & length) {
          for (i = 0; i < count; i += 16) AT(sums, i) = taken ? AT(sums, i) + AT(runs, i + taken) : AT(runs, i);
          taken += length;
        } else if (4 * length <= window && !(window & 2 * length)) {
          // No bit needs the next length, so two doublings share a pass.
          for (i = 0; i < needed; i += 16) {
            AT(runs, i) = (AT(runs, i) + AT(runs, i + length)) + (AT(runs, i + 2 * length) + AT(runs, i + 3 * length));
          }
          length *= 2;
          continue;
        }
        for (i = 0; i < needed; i += 16) AT(runs, i) += AT(runs, i + length);
      }
      for (i = 0; i + 16 <= count; i += 16) {
        put_sixteen(out, first + i, (taken ? AT(sums, i) + AT(runs, i + taken) : AT(runs, i)) / divisor);
      }
      for (; i < count; ++i) tile_put(out, first + i, (taken ? sums[i] + runs[i + taken] : runs[i]) / divisor);
    }
  }
}
