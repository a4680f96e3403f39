// A stable merge. Each group gives one tile of the output. A binary search tells it which elements of the two inputs
// that takes. It loads them into local memory, where its work-items share them out in the same way.
#include <wavecl/algorithms/merge/inputs.cl>

KERNEL merge(INPUTS, OUTPUT(restrict) VALUES) {
  local Stage stage;
  TAKE_INPUTS(in);
  EACH_JOINT_TASK(tile, parts_of(in)) {
    const Part part = own_part(in, tile, &stage);
    stage_part(in.first, in.second, part, &stage);
    merge_staged(in.order, part, &stage);

    const ulong target = tile * TILE_SIZE;
    EACH(k, ITEMS) {
      const uint i = k * GROUP + tile_item();
      if (i >= part.first + part.second) continue;
      const uint origin = stage.origins[i];
      tile_put(OUTPUT_PORT, target + i, stage.keys[origin]);
      MOVE_VALUE(target + i, origin >= part.first, part.start.first + origin, part.start.second + (origin - part.first));
    }
  }
}
