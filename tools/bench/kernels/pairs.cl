// Pairs of kernels that do the same amount of work. `wavecl check` flags the first of each.

#define BRANCHES(condition)                                           \
  const size_t i = get_global_id(0);                                  \
  float x = in[i];                                                    \
  if (condition) {                                                    \
    for (int k = 0; k < rounds; ++k) x = fma(x, 0.5f, 0.25f);         \
  } else {                                                            \
    for (int k = 0; k < rounds; ++k) x = fma(x, x, 0.125f) * 0.5f;    \
  }                                                                   \
  out[i] = x;

kernel void divergence_flagged(global const float* in, global float* out, int rounds) { BRANCHES(i % 2) }
kernel void divergence_clean(global const float* in, global float* out, int rounds) { BRANCHES(i / 64 % 2) }

kernel void coalescing_flagged(global const float* in, global float* out, int rounds) {
  const size_t i = get_global_id(0), rows = get_global_size(0) / 32;
  out[i] = in[i % rows * 32 + i / rows];
}
kernel void coalescing_clean(global const float* in, global float* out, int rounds) {
  const size_t i = get_global_id(0), rows = get_global_size(0) / 32;
  out[i] = in[i % rows + i / rows * rows];
}

// For groups of 256.
#define COLUMNS(pitch)                                                                   \
  volatile local float tile[32][pitch];                                                  \
  const int item = get_local_id(0);                                                      \
  for (int k = item; k < 1024; k += 256) tile[k / 32][k % 32] = in[get_global_id(0)];    \
  barrier(CLK_LOCAL_MEM_FENCE);                                                          \
  float sum = 0;                                                                         \
  for (int k = 0; k < rounds; ++k) sum += tile[item % 32][k % 32];                       \
  out[get_global_id(0)] = sum;

kernel void banks_flagged(global const float* in, global float* out, int rounds) { COLUMNS(32) }
kernel void banks_clean(global const float* in, global float* out, int rounds) { COLUMNS(33) }
