// y = A x, with A in compressed sparse rows.
kernel void multiply(global const int* starts, global const int* columns, global const float* values,
                     global const float* x, global float* y) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

// Once the residual is exactly zero, further steps change nothing.
float ratio(global const float* above, global const float* below) { return *below != 0 ? *above / *below : 0; }

kernel void advance(global const float* rr, global const float* pap, global const float* p, global const float* ap,
                    global float* x, global float* r) {
  size_t i = get_global_id(0);
  x[i] += ratio(rr, pap) * p[i];
  r[i] -= ratio(rr, pap) * ap[i];
}

kernel void turn(global const float* rr_next, global const float* rr, global const float* r, global float* p) {
  size_t i = get_global_id(0);
  p[i] = r[i] + ratio(rr_next, rr) * p[i];
}
