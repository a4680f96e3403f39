// Kernels as people write them, with no thought of WaveCL. `wavecl bench adapt` runs them unchanged.

// These add up their results in global memory.

kernel void matrix_product(global float* a, global float* b, global float* c, float alpha, float beta, int rows, int columns,
                           int depth) {
  int j = get_global_id(0);
  int i = get_global_id(1);
  if (i < rows && j < columns) {
    c[i * columns + j] *= beta;
    for (int k = 0; k < depth; k++) c[i * columns + j] += alpha * a[i * depth + k] * b[k * columns + j];
  }
}

kernel void rank_update(global float* a, global float* c, float alpha, float beta, int n, int depth) {
  int j = get_global_id(0);
  int i = get_global_id(1);
  if (i < n && j < n) {
    c[i * n + j] *= beta;
    for (int k = 0; k < depth; k++) c[i * n + j] += alpha * a[i * depth + k] * a[j * depth + k];
  }
}

kernel void matrix_vector(global float* a, global float* x, global float* y, int rows, int columns) {
  int i = get_global_id(0);
  if (i < rows) {
    y[i] = 0;
    for (int j = 0; j < columns; j++) y[i] += a[i * columns + j] * x[j];
  }
}

kernel void vector_matrix(global float* a, global float* x, global float* y, int rows, int columns) {
  int j = get_global_id(0);
  if (j < columns) {
    y[j] = 0;
    for (int i = 0; i < rows; i++) y[j] += x[i] * a[i * columns + j];
  }
}

kernel void column_means(global float* data, global float* mean, int rows, int columns) {
  int j = get_global_id(0);
  if (j >= columns) return;
  mean[j] = 0.0f;
  for (int i = 0; i < rows; i++) mean[j] += data[i * columns + j];
  mean[j] /= rows;
}

kernel void column_deviations(global float* data, global float* mean, global float* deviation, int rows, int columns) {
  int j = get_global_id(0);
  if (j >= columns) return;
  deviation[j] = 0.0f;
  for (int i = 0; i < rows; i++) {
    float d = data[i * columns + j] - mean[j];
    deviation[j] += d * d;
  }
  deviation[j] = sqrt(deviation[j] / rows);
}

// These keep their sums in variables.

kernel void plain_product(global const float* a, global const float* b, global float* c, int n) {
  int j = get_global_id(0);
  int i = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
  c[i * n + j] = sum;
}

kernel void convolve_3x3(global const float* in, global float* out, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  int at = y * width + x;
  out[at] = 0.05f * in[at - width - 1] + 0.1f * in[at - width] + 0.05f * in[at - width + 1] + 0.1f * in[at - 1] +
            0.4f * in[at] + 0.1f * in[at + 1] + 0.05f * in[at + width - 1] + 0.1f * in[at + width] +
            0.05f * in[at + width + 1];
}

kernel void convolve(global const float* in, global const float* weights, global float* out, int width, int height,
                     int radius) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int row = clamp(y + dy, 0, height - 1);
      int column = clamp(x + dx, 0, width - 1);
      sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + column];
    }
  }
  out[y * width + x] = sum;
}

kernel void diffuse_3d(global const float* in, global float* out, float rate, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int z = get_global_id(2);
  if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1) {
    int at = (z * n + y) * n + x;
    float around = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n];
    out[at] = in[at] + rate * (around - 6.0f * in[at]);
  }
}

kernel void nearest_centre(global const float* points, global const float* centres, global int* labels, int count,
                           int clusters, int features) {
  int p = get_global_id(0);
  if (p >= count) return;
  float least = FLT_MAX;
  int label = 0;
  for (int c = 0; c < clusters; c++) {
    float squares = 0;
    for (int f = 0; f < features; f++) {
      float d = points[f * count + p] - centres[c * features + f];
      squares += d * d;
    }
    if (squares < least) {
      least = squares;
      label = c;
    }
  }
  labels[p] = label;
}

kernel void attract(global const float4* bodies, global float4* pull, float softening, int count) {
  int i = get_global_id(0);
  float4 own = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < count; j++) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening);
    float strength = other.w * inverse * inverse * inverse;
    ax += dx * strength;
    ay += dy * strength;
    az += dz * strength;
  }
  pull[i] = (float4)(ax, ay, az, 0);
}

kernel void visit_neighbours(global const int* starts, global const int* targets, global const int* levels,
                             global uchar* reached, int level, int count) {
  int node = get_global_id(0);
  if (node < count && levels[node] == level) {
    for (int e = starts[node]; e < starts[node + 1]; e++) {
      if (levels[targets[e]] > level) reached[targets[e]] = 1;
    }
  }
}

kernel void sparse_product(global const int* starts, global const int* columns, global const float* values,
                           global const float* x, global float* y, int rows) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int e = starts[row]; e < starts[row + 1]; e++) sum += values[e] * x[columns[e]];
  y[row] = sum;
}

kernel void to_grey(global const uchar* pixels, global uchar* grey, int count, int channels) {
  int i = get_global_id(0);
  if (i < count) grey[i] = (77 * pixels[i * channels] + 150 * pixels[i * channels + 1] + 29 * pixels[i * channels + 2]) >> 8;
}

kernel void find_edges(global const uchar* in, global uchar* out, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  int at = y * width + x;
  int across = in[at - width + 1] + 2 * in[at + 1] + in[at + width + 1] - in[at - width - 1] - 2 * in[at - 1] - in[at + width - 1];
  int down = in[at + width - 1] + 2 * in[at + width] + in[at + width + 1] - in[at - width - 1] - 2 * in[at - width] - in[at - width + 1];
  out[at] = min(abs(across) + abs(down), 255u);
}

// These are tuned already.

kernel void tiled_product(global const float* restrict a, global const float* restrict b, global float* restrict c, int n) {
  local float left[16][16], right[16][16];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void group_sums(global const float* restrict in, global float* restrict sums, int count) {
  local float partial[256];
  float sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += in[i];
  partial[get_local_id(0)] = sum;
  for (int half_width = get_local_size(0) / 2; half_width > 0; half_width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < half_width) partial[get_local_id(0)] += partial[get_local_id(0) + half_width];
  }
  if (get_local_id(0) == 0) sums[get_group_id(0)] = partial[0];
}

kernel void wide_triad(global const float4* restrict a, global const float4* restrict b, global float4* restrict c, float s) {
  size_t i = get_global_id(0);
  c[i] = a[i] + s * b[i];
}
