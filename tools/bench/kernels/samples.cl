// Ordinary kernels, as a user would write them, for the group-size choice and the tuner.

#ifndef TILE
#define TILE 16
#define ROWS 1
#define UNROLL 1
#endif
#ifndef CELLS_X
#define CELLS_X 1
#define CELLS_Y 1
#endif

kernel void saxpy(global const float* x, global float* y, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void axpby(global const float* x, global float* y, float a, float b) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + b * y[i];
}

// The input has a border of one cell.
kernel void five_point(global const float* in, global float* out, int width) {
  size_t x = get_global_id(0), y = get_global_id(1);
  size_t i = (y + 1) * (width + 2) + x + 1;
  out[y * width + x] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width - 2] + in[i + width + 2]);
}

kernel void transpose(global const float* in, global float* out, int width, int height) {
  size_t x = get_global_id(0), y = get_global_id(1);
  out[x * height + y] = in[y * width + x];
}

// A 5x5 mask; the input has a border of two cells. A work-item takes CELLS_X by CELLS_Y cells.
kernel void convolve(global const float* restrict in, constant float* mask, global float* restrict out, int width) {
  for (int cy = 0; cy < CELLS_Y; ++cy) {
    for (int cx = 0; cx < CELLS_X; ++cx) {
      size_t x = get_global_id(0) * CELLS_X + cx, y = get_global_id(1) * CELLS_Y + cy;
      float sum = 0;
#pragma unroll
      for (int k = 0; k < 25; ++k) sum += mask[k] * in[(y + k / 5) * (width + 4) + x + k % 5];
      out[y * width + x] = sum;
    }
  }
}

// Groups of TILE by TILE / ROWS.
kernel void product(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1) * ROWS;
  int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
  float sums[ROWS];
  for (int r = 0; r < ROWS; ++r) sums[r] = 0;
  for (int start = 0; start < n; start += TILE) {
    for (int r = 0; r < ROWS; ++r) {
      a_tile[y + r][x] = a[(row + r) * n + start + x];
      b_tile[y + r][x] = b[(start + y + r) * n + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll UNROLL
    for (int k = 0; k < TILE; ++k) {
      for (int r = 0; r < ROWS; ++r) sums[r] += a_tile[y + r][k] * b_tile[k][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int r = 0; r < ROWS; ++r) c[(row + r) * n + column] = sums[r];
}

kernel void total(global const uint* in, local uint* partial, global uint* out) {
  size_t item = get_local_id(0);
  partial[item] = in[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step) partial[item] += partial[item + step];
  }
  if (item == 0) atomic_add(out, partial[0]);
}

kernel void attract(global const float4* bodies, global float4* forces, int n) {
  float4 own = bodies[get_global_id(0)];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = other.w * inverse * inverse * inverse;
    x += dx * pull;
    y += dy * pull;
    z += dz * pull;
  }
  forces[get_global_id(0)] = (float4)(x, y, z, 0);
}

// Slow, and far too small to fill a device.
kernel void churn(global uint* x, uint rounds) {
  uint value = x[get_global_id(0)];
  for (uint round = 0; round < rounds; ++round) value = value * 1664525 + 1013904223;
  x[get_global_id(0)] = value;
}
