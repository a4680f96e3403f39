// The portable back end of wave.cl: values pass through local memory, between barriers. Each function ends with a
// barrier, so the next call may reuse the scratch at once.

WAVE_FUNCTION __local ulong* wavecl_post(ulong bits, __local ulong* scratch) {
  scratch[group_item()] = bits;
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch + wave_id() * WAVE_WIDTH;
}

WAVE_FUNCTION ulong wavecl_shuffle_bits(ulong bits, bool wide, uint lane, __local ulong* scratch) {
  const ulong result = wavecl_post(bits, scratch)[min(lane % WAVE_WIDTH, wave_size() - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

WAVE_FUNCTION ulong wavecl_lanes_with(ulong posted, ulong wanted, __local ulong* scratch) {
  __local const ulong* lanes = wavecl_post(posted, scratch);
  ulong mask = 0;
  for (uint lane = 0; lane < wave_size(); ++lane) mask |= (ulong)(lanes[lane] == wanted) << lane;
  barrier(CLK_LOCAL_MEM_FENCE);
  return mask;
}

WAVE_FUNCTION ulong wave_ballot(bool predicate, __local ulong* scratch) {
  return wavecl_lanes_with(predicate, 1, scratch);
}

WAVE_FUNCTION ulong wave_match_bits(uint value, uint bits, __local ulong* scratch) {
  const ulong low = value & ((1UL << bits) - 1);
  return wavecl_lanes_with(low, low, scratch);
}

#define WAVECL_WAVE_FOLDS(SUFFIX, T, OPERATION)                                                                  \
  WAVE_OVERLOAD T wave_reduce##SUFFIX(T value, __local ulong* scratch) {                                         \
    __local T* lanes = (__local T*)scratch + wave_id() * WAVE_WIDTH;                                             \
    lanes[wave_lane()] = value;                                                                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                \
    if (wave_lane() == 0) {                                                                                      \
      for (uint step = 1; step < wave_size(); step *= 2) {                                                       \
        for (uint i = 0; i + step < wave_size(); i += 2 * step) lanes[i] = OPERATION(lanes[i], lanes[i + step]); \
      }                                                                                                          \
    }                                                                                                            \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                \
    value = lanes[0];                                                                                            \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                \
    return value;                                                                                                \
  }                                                                                                              \
  WAVE_OVERLOAD T wave_scan_inclusive##SUFFIX(T value, __local ulong* scratch) {                                 \
    __local T* lanes = (__local T*)scratch + wave_id() * WAVE_WIDTH;                                             \
    lanes[wave_lane()] = value;                                                                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                \
    value = lanes[0];                                                                                            \
    for (uint i = 1; i <= wave_lane(); ++i) value = OPERATION(value, lanes[i]);                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                \
    return value;                                                                                                \
  }
