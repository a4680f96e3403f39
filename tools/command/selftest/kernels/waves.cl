// Every call of the wave layer, on elements of type T. Each work-item writes eight results.
#include <wavecl/group.cl>

// Keeps its left operand unless that is zero, so it shows the order of a fold.
#define FIRST(a, b) ((a) != 0 ? (a) : (b))
GROUP_DEFINE(first, T, FIRST)

#define BEGIN                                                  \
  WAVE_SCRATCH(s, 256);                                        \
  const size_t i = get_group_id(0) * group_size() + group_item(); \
  const T x = in[i];                                           \
  out += 8 * i;

kernel void layout(global uint* out) {
  out[2 * group_item()] = wave_id();
  out[2 * group_item() + 1] = wave_lane();
}

kernel void votes(global const T* in, global ulong* out) {
  BEGIN
  out[0] = wave_size() + 1000 * wave_id() + 1000000 * wave_count();
  out[1] = wave_any(x == 1, s) + 2 * wave_all(x != 1, s) + 4 * wave_all(x < 100, s);
  out[2] = wave_ballot(x > 20, s);
  out[3] = wave_match((uint)x << 20, s);
  out[4] = wave_rank(out[2]);
  out[5] = group_count(x > 20, s) + 1000 * group_any(x == 1, s) + 2000 * group_all(x > 0, s);
  out[6] = group_ballot(x > 20, group_item() / 64, s);
  out[7] = group_match((uint)x, 0, s);
}

kernel void waves(global const T* in, global T* out) {
  BEGIN
  out[0] = wave_shuffle(x, (wave_lane() * 5 + 3) % wave_size(), s);
  out[1] = wave_broadcast(x, wave_size() - 1, s);
  out[2] = wave_reduce_add(x, s);
  out[3] = wave_reduce_max(x, s);
  out[4] = wave_reduce_first(x, s);
  out[5] = wave_scan_inclusive_add(x, s);
  out[6] = wave_scan_exclusive_add(x, (T)3, s);
  out[7] = wave_scan_inclusive_first(x, s);
}

kernel void groups(global const T* in, global T* out) {
  BEGIN
  out[0] = group_shuffle(x, (group_item() * 5 + 3) % group_size(), s);
  out[1] = group_broadcast(x, group_size() - 1, s);
  out[2] = group_reduce_add(x, s);
  out[3] = group_reduce_max(x, s);
  out[4] = group_reduce_first(x, s);
  out[5] = group_scan_inclusive_add(x, s);
  out[6] = group_scan_exclusive_add(x, (T)3, s);
  out[7] = group_scan_inclusive_first(x, s);
}
