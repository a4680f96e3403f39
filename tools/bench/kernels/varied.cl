// More kernels as people write them, with branches, helpers, vectors, structs, doubles, bytes and barriers.

kernel void escape_times(global int* turns, float left, float top, float pitch, int width, int height, int limit) {
  int column = get_global_id(0);
  int row = get_global_id(1);
  if (column >= width || row >= height) return;
  float cx = left + column * pitch, cy = top + row * pitch;
  float x = 0, y = 0;
  int turn;
  for (turn = 0; turn < limit; turn++) {
    if (x * x + y * y > 4.0f) break;
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  turns[row * width + column] = turn;
}

float normal_below(float x) {
  float t = 1.0f / (1.0f + 0.2316419f * fabs(x));
  float series = t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * x * x) * series;
  if (x > 0) return 1.0f - tail;
  return tail;
}

kernel void option_prices(global const float* spots, global const float* strikes, global const float* years,
                          global float* prices, float rate, float volatility, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  float spot = fabs(spots[i]) + 1.0f, strike = fabs(strikes[i]) + 1.0f, time = fabs(years[i]) + 0.1f;
  float spread = volatility * sqrt(time);
  float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
  prices[i] = spot * normal_below(d) - strike * exp(-rate * time) * normal_below(d - spread);
}

kernel void step_life(global const uchar* cells, global uchar* next, int width, int height) {
  int at = get_global_id(0);
  if (at >= width * height) return;
  int x = at % width, y = at / width;
  int around = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      if (dx == 0 && dy == 0) continue;
      around += cells[(y + dy + height) % height * width + (x + dx + width) % width] & 1;
    }
  }
  next[at] = around == 3 || (around == 2 && (cells[at] & 1));
}

typedef struct {
  float x, y, vx, vy;
} Particle;

void bounce(float* place, float* speed) {
  if (*place < -1.0f || *place > 1.0f) {
    *speed = -*speed;
    *place = clamp(*place, -1.0f, 1.0f);
  }
}

kernel void push_particles(global Particle* particles, float dt, int steps, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  Particle p = particles[i];
  for (int s = 0; s < steps; s++) {
    p.vy -= 9.8f * dt;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    bounce(&p.x, &p.vx);
    bounce(&p.y, &p.vy);
  }
  particles[i] = p;
}

kernel void shade_spheres(global const float4* spheres, global float4* image, float pitch, int count, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float3 ray = normalize((float3)((x - width / 2) * pitch, (y - height / 2) * pitch, 1.0f));
  float nearest = INFINITY;
  float4 colour = (float4)(0.1f, 0.1f, 0.2f, 1.0f);
  for (int s = 0; s < count; s++) {
    float3 centre = spheres[s].xyz + (float3)(0, 0, 3);
    float along = dot(centre, ray);
    float inside = spheres[s].w * spheres[s].w * 0.1f - dot(centre, centre) + along * along;
    if (inside < 0) continue;
    float depth = along - sqrt(inside);
    if (depth < nearest) {
      nearest = depth;
      colour = fabs(spheres[s]) * sqrt(inside);
    }
  }
  image[y * width + x] = colour;
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void relax_doubles(global const double* in, global const double* sources, global double* out, int rows, int columns) {
  int i = get_global_id(0);
  int j = get_global_id(1);
  if (i >= rows || j >= columns) return;
  if (i == 0 || j == 0 || i == rows - 1 || j == columns - 1) {
    out[i * columns + j] = in[i * columns + j];
  } else {
    double around = in[(i - 1) * columns + j] + in[(i + 1) * columns + j] + in[i * columns + j - 1] + in[i * columns + j + 1];
    out[i * columns + j] = (around - sources[i * columns + j]) / 4;
  }
}
#endif

kernel void median_3x3(global const uchar* in, global uchar* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  uchar window[9];
  for (int k = 0; k < 9; k++) window[k] = in[clamp(y + k / 3 - 1, 0, height - 1) * width + clamp(x + k % 3 - 1, 0, width - 1)];
  for (int i = 0; i < 5; i++) {
    for (int j = i + 1; j < 9; j++) {
      uchar low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  }
  out[y * width + x] = window[4];
}

kernel void filter_signal(global const float* in, constant float* taps, global float* out, int length, int count) {
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
    float sum = 0;
    for (int k = 0; k < length; k++) {
      if (i - k >= 0) sum += taps[k] * in[i - k];
    }
    out[i] = sum;
  }
}

kernel void scan_groups(global const int* in, global int* out, int count) {
  local int sums[256];
  int own = get_local_id(0), i = get_global_id(0);
  sums[own] = i < count ? in[i] : 0;
  for (int reach = 1; reach < 256; reach *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = own >= reach ? sums[own - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[own] += before;
  }
  if (i < count) out[i] = sums[own];
}

float uniform_draw(uint* state) {
  *state ^= *state << 13;
  *state ^= *state >> 17;
  *state ^= *state << 5;
  return (*state >> 8) / 16777216.0f;
}

kernel void count_hits(global const uint* seeds, global int* hits, int throws, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  uint state = seeds[i] | 1;
  int inside = 0;
  for (int t = 0; t < throws; t++) {
    float x = uniform_draw(&state), y = uniform_draw(&state);
    if (x * x + y * y <= 1.0f) inside++;
  }
  hits[i] = inside;
}

kernel void match_lengths(global const uchar* text, global const uchar* pattern, global uchar* lengths, int length, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  int k = 0;
  while (k < length && i + k < count && (text[i + k] & 3) == (pattern[k] & 3)) k++;
  lengths[i] = k;
}
