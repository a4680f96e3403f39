// Kernels as users write them. All work on integers, so that the host can expect every bit.

kernel void mix_in(global const uint* in, global uint* out, uint k) {
  const size_t i = get_global_id(0);
  out[i] = out[i] * 31 + in[i] + k;
}

kernel void label(global uint* out, uint width) {
  out[get_global_id(1) * width + get_global_id(0)] = get_global_id(1) << 16 | get_global_id(0);
}

// Takes `turns` steps of a random number generator from each element.
kernel void churn(global uint* data, uint turns) {
  uint x = data[get_global_id(0)];
  for (uint turn = 0; turn < turns; ++turn) x = (x ^ x >> 13) * 1664525 + turn;
  data[get_global_id(0)] = x;
}

kernel void mirror_and_sum(global const uint* in, global uint* out, local uint* stage, global uint* total) {
  stage[get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = stage[get_local_size(0) - 1 - get_local_id(0)];
  atomic_add(total, stage[get_local_id(0)]);
}

// It sums in memory, so its result changes if `out` is wrongly taken to be apart from `in`.
kernel void sum_rows(global const uint* in, global uint* out, int columns, int step) {
  const int row = get_global_id(0);
  for (int column = columns - 1; column >= 0; --column) out[row * step] += in[row * columns + column] ^ column;
}
