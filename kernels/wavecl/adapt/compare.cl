// Compares two copies of what a kernel may write, for host/src/adapt/comparison.cpp. The host defines GROUP. Each group
// takes a share of the words, so a CPU's groups of one work-item each walk a stretch of memory.

#define SHOWS_VALUES 1
#define SHOWS_CHANGES 2

static ulong2 own_words(ulong first, ulong end) {
  const ulong share = ((end - first) / get_num_groups(0) / GROUP + 1) * GROUP, start = first + get_group_id(0) * share;
  return (ulong2)(start + get_local_id(0), min(start + share, end));
}

// Whether a word has a number other than zero, infinity and NaN, in a lane in which `wanted` has a bit.
static bool shows(ulong word, ulong wanted, uint lane_bits, ulong exponent) {
  const ulong lane_mask = ~0UL >> (64 - lane_bits);
  for (uint shift = 0; shift < 64 && (word >> shift) != 0; shift += lane_bits) {
    const ulong lane = word >> shift & lane_mask;
    const bool is_number = exponent == 0 ? lane != 0 : (lane & lane_mask >> 1) != 0 && (lane & exponent) != exponent;
    if (is_number && (wanted >> shift & lane_mask) != 0) return true;
  }
  return false;
}

// Looks at the bytes from `begin` to `end`. `exponent` has the bits of a lane's exponent, or none for integers.
// Two words at `place` start as 0. The first gets the complement of the first element that differs, and the second what
// `after` shows.
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void compare(global const ulong* before,
                                                                       global const ulong* after, ulong begin,
                                                                       ulong end, ulong element_bytes, ulong lane_bits,
                                                                       ulong exponent, global uint* found, ulong place) {
  const ulong2 words = own_words(begin / 8, (end + 7) / 8);
  ulong first = ULONG_MAX;
  uint shown = 0;
  for (ulong w = words.x; w < words.y; w += GROUP) {
    const ulong mask = (w == begin / 8 ? ~0UL << begin % 8 * 8 : ~0UL) & (w == end / 8 ? ~(~0UL << end % 8 * 8) : ~0UL);
    const ulong word = after[w] & mask, change = (before[w] & mask) ^ word;
    if (!(shown & SHOWS_VALUES) && shows(word, ~0UL, lane_bits, exponent)) shown |= SHOWS_VALUES;
    if (change == 0) continue;
    if (first == ULONG_MAX) first = w * 8 + (63 - clz(change & -change)) / 8;
    if (shows(word, change, lane_bits, exponent)) {
      shown |= SHOWS_CHANGES;
      break;
    }
  }
  if (first != ULONG_MAX) atomic_max(found + place, ~(uint)min((first - begin) / element_bytes, (ulong)UINT_MAX - 1));
  if (shown != 0) atomic_or(found + place + 1, shown);
}

// As a number of any type, the pattern is an ordinary one.
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void poison(global ulong* a, global ulong* b, ulong bytes) {
  const ulong2 words = own_words(0, (bytes + 7) / 8);
  for (ulong w = words.x; w < words.y; w += GROUP) a[w] = b[w] = 0x3D3C3D3C3D3C3D3CUL;
}
