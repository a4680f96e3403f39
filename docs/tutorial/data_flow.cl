kernel void grow(global float* x, float rate) {
  for (int year = 0; year < 50; ++year) x[get_global_id(0)] *= rate;
}

kernel void add(global const float* a, global const float* b, global float* sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}
