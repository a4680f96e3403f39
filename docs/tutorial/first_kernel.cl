kernel void to_celsius(global const float* fahrenheit, global float* celsius, float offset) {
  size_t i = get_global_id(0);
  celsius[i] = (fahrenheit[i] - offset) * 5 / 9;
}
