// As gpu.cl, with one work-item for each chunk of the output.
#include <wavecl/algorithms/merge/inputs.cl>

KERNEL merge(INPUTS, OUTPUT(restrict) VALUES) {
  TAKE_INPUTS(in);
  EACH_TASK(tile, parts_of(in)) {
    const Part part = own_part(in, tile);
    const ulong target = tile * ITEMS;
    MERGE_SERIALLY(in.order, in.first, in.second, part, {
      tile_put(OUTPUT_PORT, target + k, key);
      MOVE_VALUE(target + k, takes_second, i, j);
    });
  }
}
