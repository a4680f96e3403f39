kernel void mirror(global int* x) {
  local int tile[64];
  size_t i = get_global_id(0), own = get_local_id(0);
  tile[own] = x[i];
#ifdef MENDED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  x[i] = tile[63 - own];
}
