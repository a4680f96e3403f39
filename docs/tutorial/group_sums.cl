kernel void group_sums(global const int* in, global int* sums, local int* tile, int n) {
  size_t i = get_global_id(0), own = get_local_id(0);
  tile[own] = i < n ? in[i] : 0;
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < step) tile[own] += tile[own + step];
  }
  if (own == 0) sums[get_group_id(0)] = tile[0];
}
