// Kernels that reach one limit of a device each.

// A CPU's work-item takes a stretch of its own; a GPU's takes every get_local_size(0)-th element of its group's.
#define EACH_PACK(i) \
  for (size_t k = 0, i = get_group_id(0) * get_local_size(0) * PACKS + get_local_id(0); k < PACKS; ++k, i += get_local_size(0))

kernel void copy(global const PACK* restrict in, global PACK* restrict out) {
  EACH_PACK(i) out[i] = in[i];
}

kernel void read_all(global const PACK* restrict in, global PACK* restrict out) {
  PACK sum = 0;
  EACH_PACK(i) sum += in[i];
  if (sum.x == 0x12345678 && sum.y == 0x9ABCDEF0) *out = sum;
}

// Each work-item sums sixteen packs that lie a group apart, and stores a word. This is what clpeak times.
kernel void gather(global const PACK* restrict in, global uint* restrict out) {
  union { PACK whole; uint words[sizeof(PACK) / 4]; } sum = {0};
#pragma unroll
  for (size_t k = 0; k < 16; ++k) sum.whole += in[(get_group_id(0) * 16 + k) * get_local_size(0) + get_local_id(0)];
  uint total = 0;
#pragma unroll
  for (size_t w = 0; w < sizeof(PACK) / 4; ++w) total += sum.words[w];
  out[get_global_id(0)] = total;
}

// CHAINS independent chains of STEPS multiply-adds.
kernel void peak(global REAL* out, SCALAR scale) {
  REAL x[CHAINS];
#pragma unroll
  for (int c = 0; c < CHAINS; ++c) x[c] = out[get_global_id(0)] + c;
#pragma unroll 8
  for (int step = 0; step < STEPS; ++step) {
#pragma unroll
    for (int c = 0; c < CHAINS; ++c) x[c] = fma(x[c], (REAL)scale, (REAL)scale);
  }
  REAL sum = 0;
#pragma unroll
  for (int c = 0; c < CHAINS; ++c) sum += x[c];
  out[get_global_id(0)] = sum;
}

// One short chain of mad, so that each waits for the last. This is what clpeak times.
kernel void one_chain(global WIDEST* out, SCALAR scale) {
  WIDEST x = out[get_global_id(0)];
#pragma unroll 16
  for (int step = 0; step < SHORT_STEPS; ++step) x = mad(x, (WIDEST)scale, (WIDEST)scale);
  out[get_global_id(0)] = x;
}

// Each load gives the address of the next. It goes on from where the last launch stopped, so nothing is in a cache.
kernel void chase(global const uint* next, uint steps, global uint* position) {
  uint at = *position;
  for (uint step = 0; step < steps; ++step) at = next[at];
  *position = at;
}
