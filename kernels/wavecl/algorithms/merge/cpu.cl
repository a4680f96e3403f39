// As gpu.cl, with one work-item for each chunk of the output.
#include <wavecl/algorithms/merge/inputs.cl>

KERNEL merge(INPUTS, OUTPUT(restrict) VALUES) {
  const Inputs in = INPUTS_PORT;
  const Part part = own_part(in, get_group_id(0));
  const ulong target = get_group_id(0) * ITEMS;
  MERGE_SERIALLY(in.order, in.first, in.second, part, {
    tile_put(OUTPUT_PORT, target + k, key);
    MOVE_VALUE(target + k, takes_second, i, j);
  });
}
