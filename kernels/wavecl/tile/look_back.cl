/// @file
/// Decoupled look-back (Merrill and Garland, 2016), by which a tile learns the fold of all earlier tiles within one
/// launch. It publishes its own total, folds what its predecessors have published, back to the first that knows its
/// whole prefix, and publishes that in turn. A template: see template.cl. The operation is TILE_COMBINE(a, b).
///
/// A flag and what it vouches for share a word, so no fence is needed. A value takes a 64-bit word for every 32 of its
/// bits, and counts once the flags of all agree. With TILE_COUNTS the values are sums of counts, of type uint or ulong,
/// that leave the top two bits free; each is then one word of its own type.
///
/// With TILE_STAMPED, each function takes a `stamp` of 22 bits after its words, and a word with another stamp counts as
/// pending. So the words need no clearing between launches. Counts are then of type ulong, and below 2^40.
///
/// TILE_RESTARTS(total) may tell of a total that nothing in front of it would change. Later tiles then look no further.
#include <wavecl/tile/status.cl>
#include <wavecl/tile/template.cl>
#if TILE_GROUP > 1
#include <wavecl/wave.cl>
#endif

#ifdef TILE_STAMPED
#define WAVECL_TAKES_STAMP uint stamp,
#define WAVECL_STAMP stamp,
#define WAVECL_HEADER(flag) ((ulong)((flag) << 30 | stamp << 8) << 32)
#define WAVECL_FLAG(word) ((uint)((word) >> 40 & 0x3FFFFF) == stamp ? (uint)((word) >> 62) : TILE_PENDING)
#define WAVECL_HEADER_BITS 24
#else
#define WAVECL_TAKES_STAMP
#define WAVECL_STAMP
#define WAVECL_HEADER(flag) ((WAVECL_WORD)(flag) << (8 * sizeof(WAVECL_WORD) - 2))
#define WAVECL_FLAG(word) (uint)((word) >> (8 * sizeof(WAVECL_WORD) - 2))
#define WAVECL_HEADER_BITS 2
#endif

#ifdef TILE_COUNTS

#define WAVECL_WORD TILE_TYPE
#define WAVECL_WORDS 1

TILE_FUNCTION void WAVECL_NAMED(tile_publish_)(__global WAVECL_WORD* words, WAVECL_TAKES_STAMP uint flag,
                                               TILE_TYPE value) {
  wavecl_store_status(words, WAVECL_HEADER(flag) | value);
}

TILE_FUNCTION uint WAVECL_NAMED(tile_peek_)(__global WAVECL_WORD* words, WAVECL_TAKES_STAMP TILE_TYPE* value) {
  const TILE_TYPE word = wavecl_load_status(words);
  *value = word << WAVECL_HEADER_BITS >> WAVECL_HEADER_BITS;
  return WAVECL_FLAG(word);
}

#else

#define WAVECL_WORD ulong
#define WAVECL_WORDS ((sizeof(TILE_TYPE) + 3) / 4)

typedef union {
  uint parts[WAVECL_WORDS];
  TILE_TYPE whole;
} WAVECL_NAMED(WaveclParts_);

/// Posts a value at `words`, as TILE_OWN_TOTAL or TILE_WHOLE_PREFIX.
TILE_FUNCTION void WAVECL_NAMED(tile_publish_)(__global WAVECL_WORD* words, WAVECL_TAKES_STAMP uint flag,
                                               TILE_TYPE value) {
  WAVECL_NAMED(WaveclParts_) held = {{0}};
  held.whole = value;
  ulong posted[WAVECL_WORDS + 1];
  TILE_EACH(k, WAVECL_WORDS) posted[k] = WAVECL_HEADER(flag) | held.parts[k];
#if defined(WAVECL_HAS_STATUS_PAIRS) && defined(WAVECL_WORDS_ARE_ALIGNED)
  if (WAVECL_WORDS % 2 == 0) {
    TILE_EACH(k, WAVECL_WORDS / 2) wavecl_store_status_pair(words + 2 * k, posted + 2 * k);
    return;
  }
#endif
  TILE_EACH(k, WAVECL_WORDS) wavecl_store_status(words + k, posted[k]);
}

/// Reads what is posted at `words`, and returns its flag.
TILE_FUNCTION uint WAVECL_NAMED(tile_peek_)(__global WAVECL_WORD* words, WAVECL_TAKES_STAMP TILE_TYPE* value) {
  WAVECL_NAMED(WaveclParts_) held;
  uint common = TILE_OWN_TOTAL | TILE_WHOLE_PREFIX;
  ulong posted[WAVECL_WORDS + 1];
#if defined(WAVECL_HAS_STATUS_PAIRS) && defined(WAVECL_WORDS_ARE_ALIGNED)
  if (WAVECL_WORDS % 2 == 0) {
    TILE_EACH(k, WAVECL_WORDS / 2) wavecl_load_status_pair(words + 2 * k, posted + 2 * k);
  } else
#endif
  {
    TILE_EACH(k, WAVECL_WORDS) posted[k] = wavecl_load_status(words + k);
  }
  TILE_EACH(k, WAVECL_WORDS) {
    held.parts[k] = (uint)posted[k];
    common &= WAVECL_FLAG(posted[k]);
  }
  *value = held.whole;
  return common;
}

#endif

/// Waits until a group that has started publishes a value at `words`.
TILE_FUNCTION void WAVECL_NAMED(tile_await_)(__global WAVECL_WORD* words, WAVECL_TAKES_STAMP TILE_TYPE* value) {
  uint patience = 0;
  while (WAVECL_NAMED(tile_peek_)(words, WAVECL_STAMP value) == TILE_PENDING) wavecl_keep_waiting(&patience);
}

#ifndef TILE_WINDOW
/// The predecessors that tile_walk_back reads at each step. A read takes as long as a GPU needs to start several tiles.
#define TILE_WINDOW 1
#endif
/// One work-item's look-back, for a `tile` above 0. Tile t publishes at words + t * stride.
TILE_FUNCTION TILE_TYPE WAVECL_NAMED(tile_walk_back_)(WAVECL_TAKES_CONTEXT __global WAVECL_WORD* words,
                                                      WAVECL_TAKES_STAMP uint stride, uint tile) {
#ifdef TILE_COUNTS
  TILE_TYPE prefix = 0;
  bool has_prefix = true;
#else
  TILE_TYPE prefix;
  bool has_prefix = false;
#endif
  uint patience = 0;
  for (int next = tile - 1;; wavecl_keep_waiting(&patience)) {
    TILE_TYPE values[TILE_WINDOW];
    uint flags[TILE_WINDOW];
    TILE_EACH(k, TILE_WINDOW)
      flags[k] = WAVECL_NAMED(tile_peek_)(words + (ulong)max(next - (int)k, 0) * stride, WAVECL_STAMP values + k);
    bool open = true;
    TILE_EACH(k, TILE_WINDOW) {
      open = open && flags[k] != TILE_PENDING;
      if (!open) continue;
      prefix = has_prefix ? TILE_COMBINE(values[k], prefix) : values[k];
      has_prefix = true;
      if (flags[k] == TILE_WHOLE_PREFIX) return prefix;
      --next;
    }
  }
}

#if defined(WAVE_NATIVE) && TILE_GROUP >= WAVECL_WAVE_WIDTH

// The first wave looks at WAVE_WIDTH predecessors at once.
#define WAVECL_LOOKS_BACK (tile_wave() == 0)

TILE_FUNCTION TILE_TYPE WAVECL_NAMED(wavecl_predecessors_)(WAVECL_TAKES_CONTEXT __global WAVECL_WORD* words,
                                                           WAVECL_TAKES_STAMP uint tile, TILE_TYPE filler) {
  TILE_TYPE prefix = filler;
  uint patience = 0;
#if defined(WAVECL_WAVE_PTX) && WAVECL_SM >= 70 && WAVECL_FIRST_WAIT > 0
  // The predecessors will not be ready yet, and asking them so early only slows their stores.
  __asm__ volatile("nanosleep.u32 %0;" ::"r"(WAVECL_FIRST_WAIT));
#endif
  for (uint end = tile;; end -= WAVE_WIDTH) {
    TILE_TYPE value = filler;
    uint flag = TILE_WHOLE_PREFIX;
    ulong whole;
    uint first;
    do {
      if (end + tile_lane() >= WAVE_WIDTH)
        flag = WAVECL_NAMED(tile_peek_)(words + (ulong)(end + tile_lane() - WAVE_WIDTH) * WAVECL_WORDS,
                                          WAVECL_STAMP &value);
      whole = wave_ballot(flag == TILE_WHOLE_PREFIX, 0);
      first = whole ? 63 - (uint)clz(whole) : 0;
      wavecl_keep_waiting(&patience);
    } while (wave_ballot(flag == TILE_PENDING, 0) >> first);
    WAVE_UNROLL
    for (uint step = 1; step < WAVE_WIDTH; step *= 2) {
      TILE_TYPE right;
      WAVECL_SHUFFLE(right, value, tile_lane() + step);
      if (tile_lane() >= first && tile_lane() + step < WAVE_WIDTH) value = TILE_COMBINE(value, right);
    }
    WAVECL_SHUFFLE(value, value, first);
    prefix = end == tile ? value : TILE_COMBINE(value, prefix);
    if (whole) return prefix;
  }
}

#else

#define WAVECL_LOOKS_BACK (tile_item() == 0)

TILE_FUNCTION TILE_TYPE WAVECL_NAMED(wavecl_predecessors_)(WAVECL_TAKES_CONTEXT __global WAVECL_WORD* words,
                                                           WAVECL_TAKES_STAMP uint tile, TILE_TYPE filler) {
  return WAVECL_NAMED(tile_walk_back_)(WAVECL_CONTEXT words, WAVECL_STAMP WAVECL_WORDS, tile);
}

#endif

#ifndef TILE_RESTARTS
/// Whether nothing in front of this total would change it. Unless it is defined, that is never so.
#define TILE_RESTARTS(total) false
#endif

/// The whole look-back, for every work-item of the group. Returns the fold of the earlier tiles' totals, which for
/// tile 0 means nothing. `state` starts as zeros: a word for tile_claim, then those of each tile. A single tile needs
/// none, and may pass null.
TILE_FUNCTION TILE_TYPE WAVECL_NAMED(tile_look_back_)(WAVECL_TAKES_CONTEXT __global WAVECL_WORD* state,
                                                      WAVECL_TAKES_STAMP uint tile, TILE_TYPE total,
                                                      __local TILE_TYPE* shared) {
  if (WAVECL_LOOKS_BACK) {
    __global WAVECL_WORD* own = state + 1 + (ulong)tile * WAVECL_WORDS;
    const bool leads = tile_item() == 0;
    const bool is_whole = tile == 0 || TILE_RESTARTS(total);
    TILE_TYPE prefix = total;
    if (leads && state)
      WAVECL_NAMED(tile_publish_)(own, WAVECL_STAMP is_whole ? TILE_WHOLE_PREFIX : TILE_OWN_TOTAL, total);
    if (tile != 0) {
      prefix = WAVECL_NAMED(wavecl_predecessors_)(WAVECL_CONTEXT state + 1, WAVECL_STAMP tile, total);
      if (leads && !is_whole)
        WAVECL_NAMED(tile_publish_)(own, WAVECL_STAMP TILE_WHOLE_PREFIX, TILE_COMBINE(prefix, total));
    }
    if (leads) *shared = prefix;
  }
  if (TILE_GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE);
  return *shared;
}

#undef WAVECL_WORD
#undef WAVECL_WORDS
#undef WAVECL_WORDS_ARE_ALIGNED
#undef WAVECL_LOOKS_BACK
#undef WAVECL_TAKES_STAMP
#undef WAVECL_STAMP
#undef WAVECL_HEADER
#undef WAVECL_HEADER_BITS
#undef WAVECL_FLAG
