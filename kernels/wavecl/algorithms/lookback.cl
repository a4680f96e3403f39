// Decoupled look-back (Merrill and Garland, 2016): a tile publishes its own total, sums what its predecessors have
// published back to the first that knows its whole prefix, and publishes that in turn.
//
// The includer defines PAYLOAD, PAYLOAD_BITS (an unsigned type of its size) and PAYLOAD_COMBINE. `state` starts as
// zeros: word 0 hands out tile numbers, so that a tile only ever waits for tiles that are already running. A flag and
// its payload share a word, so no fence is needed. A 64-bit payload takes two words, which count when their flags
// agree.
// A single tile needs no state, and passes null.
#include <wavecl/algorithms/status.cl>

#define PENDING 0
#define OWN_TOTAL 1
#define WHOLE_PREFIX 2
#define STATE_WORDS (PAYLOAD_IS_COUNT || sizeof(PAYLOAD) <= 4 ? 1 : 2)

INLINE uint claim_tile(global ulong* state) { return state ? atomic_inc((volatile global uint*)state) : 0; }

INLINE void publish(global ulong* state, uint tile, ulong flag, PAYLOAD value) {
  const ulong bits = JOIN(as_, PAYLOAD_BITS)(value);
  global ulong* words = state + 1 + (ulong)tile * STATE_WORDS;
  store_status64(words, flag << 62 | (STATE_WORDS == 1 ? bits : bits & 0xFFFFFFFF));
  if (STATE_WORDS == 2) store_status64(words + 1, flag << 62 | bits >> 32);
}

INLINE uint peek(global ulong* state, uint tile, PAYLOAD* value) {
  global ulong* words = state + 1 + (ulong)tile * STATE_WORDS;
  const ulong low = load_status64(words);
  const ulong high = STATE_WORDS == 2 ? load_status64(words + 1) : low;
  *value = JOIN(as_, PAYLOAD)((PAYLOAD_BITS)((low << 2 >> 2) | (STATE_WORDS == 2 ? high << 32 : 0)));
  return low >> 62 == high >> 62 ? (uint)(low >> 62) : PENDING;
}

#ifdef WAVE_NATIVE

// The first wave looks at WAVE_WIDTH predecessors at once.
#define LOOKS_BACK (wave_id() == 0)

INLINE PAYLOAD sum_predecessors(global ulong* state, uint tile) {
  PAYLOAD prefix = 0;
  uint patience = 0;
  for (uint end = tile;; end -= WAVE_WIDTH) {
    PAYLOAD value = 0;
    uint flag = WHOLE_PREFIX;
    ulong whole;
    uint first;
    do {
      if (end + wave_lane() >= WAVE_WIDTH) flag = peek(state, end + wave_lane() - WAVE_WIDTH, &value);
      whole = wave_ballot(flag == WHOLE_PREFIX, 0);
      first = whole ? 63 - (uint)clz(whole) : 0;
      keep_waiting(&patience);
    } while (wave_ballot(flag == PENDING, 0) >> first);
    WAVE_UNROLL
    for (uint step = 1; step < WAVE_WIDTH; step *= 2) {
      const PAYLOAD right = wave_shuffle(value, wave_lane() + step, 0);
      if (wave_lane() + step < WAVE_WIDTH) value = PAYLOAD_COMBINE(value, right);
    }
    value = wave_shuffle(value, first, 0);
    prefix = end == tile ? value : PAYLOAD_COMBINE(value, prefix);
    if (whole) return prefix;
  }
}

#else

#define LOOKS_BACK (get_local_id(0) == 0)

INLINE PAYLOAD sum_predecessors(global ulong* state, uint tile) {
  PAYLOAD prefix = 0;
  for (uint end = tile;;) {
    PAYLOAD value;
    const uint flag = peek(state, end - 1, &value);
    if (flag == PENDING) continue;
    prefix = end-- == tile ? value : PAYLOAD_COMBINE(value, prefix);
    if (flag == WHOLE_PREFIX) return prefix;
  }
}

#endif

// Called by the work-items for which LOOKS_BACK holds. Returns the fold of all earlier tiles; nothing for tile 0.
INLINE PAYLOAD look_back(global ulong* state, uint tile, PAYLOAD total) {
  if (!state) return 0;
  const bool leader = get_local_id(0) == 0;
  if (leader) publish(state, tile, tile == 0 ? WHOLE_PREFIX : OWN_TOTAL, total);
  if (tile == 0) return 0;
  const PAYLOAD prefix = sum_predecessors(state, tile);
  if (leader) publish(state, tile, WHOLE_PREFIX, PAYLOAD_COMBINE(prefix, total));
  return prefix;
}
