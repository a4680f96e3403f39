// A stable radix sort, after Onesweep (Adinets and Merrill, 2022). It orders the keys by their lowest 8 bits, a digit,
// then by the next 8 without disturbing keys whose digits are equal, and so on. In each such pass a group orders one
// tile by the digit in local memory, which leaves one run of keys for each value of the digit. It learns from the
// earlier tiles where each run belongs in the output, and writes the runs there. So a pass reads and writes a key once.
//
// A key's place in its tile comes from tile_rank_by_matching, or with OPTIMISTIC from the much cheaper
// tile_rank_by_arrival. That may not be stable, so every tile then checks its result, and falls back on matching if it
// is wrong. OPTIMISTIC=2 takes the keys in the wrong order, to exercise that path.
//
// A pass costs its bytes plus a fixed time for each tile, so tiles are as long as local memory allows: all that a tile
// exchanges takes turns in one array.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/tile/rank.cl>

#include <wavecl/algorithms/sort/counts.cl>

#if LOOK_BACK
#define TILE_NAME digit
#define TILE_TYPE INDEX
#define TILE_COMBINE WAVECL_ADD
#define TILE_COUNTS
#define TILE_WINDOW WINDOW
#include <wavecl/tile/look_back.cl>
#endif

// A tile sorts entries. Equal integer keys are the same, so alone they are their own entries, and their order shows
// whether the tile is right. Otherwise an entry is a digit over the place in the tile that its key came from.
#define BY_ORIGIN (PAIRS || (OPTIMISTIC && FLOAT_KEYS))
#if BY_ORIGIN
#define ENTRY uint
#else
#define ENTRY T
#endif

typedef struct {
  union {
    ENTRY entries[TILE_SIZE];
    T keys[TILE_SIZE];
#if PAIRS
    V values[TILE_SIZE];
#endif
  } stage;
  TileRanks ranks;
  INDEX shifts[DIGITS];  // For each digit, from a position in `stage` to one in the output.
  uint tile;
} Shared;

// One tile in one pass.
typedef struct {
  uint number, valid, pass;
  T flip;
  global const T* keys;
  global const V* values;
  global const INDEX* starts;  // With LOOK_BACK, where each digit starts in the output.
  global INDEX* status;        // With LOOK_BACK [tile][digit]; otherwise [digit][tile], the scanned counts.
  local Shared* shared;
  local ulong* scratch;
} Tile;

#ifdef WAVECL_WAVE_PTX
// Starts a tile's values on their way to the cache, while the registers are still full of keys.
INLINE void prefetch_values(Tile tile) {
  const uint pieces = PAIRS && tile.valid == TILE_SIZE ? TILE_SIZE * sizeof(V) / 64 : 0;
  EACH(k, (TILE_SIZE * sizeof(V) / 64 + GROUP - 1) / GROUP) {
    const uint piece = k * GROUP + tile_item();
    if (piece < pieces) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((ulong)tile.values + 64 * piece));
  }
}
#else
INLINE void prefetch_values(Tile tile) {}
#endif

INLINE uint digit_in(Tile tile, T key) { return digit_of(key, tile.flip, tile.pass); }

INLINE ENTRY entry_of(Tile tile, T key, uint k) {
  return BY_ORIGIN ? digit_in(tile, key) << 16 | tile_striped_position(k) : key;
}

// Counts the tile's keys of each digit. `counts` gets those of this work-item's own digits, and later tiles are told.
INLINE void count_and_publish(Tile tile, const T* keys, uint* counts) {
  EACH(k, ITEMS) {
    if (tile_striped_has(k, tile.valid)) tile_rank_count(&tile.shared->ranks, digit_in(tile, keys[k]));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  tile_rank_totals(&tile.shared->ranks, counts);
#if LOOK_BACK
  EACH(q, TILE_CLASSES_EACH) {
    if (!tile_owns_class(q)) continue;
    const uint digit = tile_own_class(q);
    tile_publish_digit(tile.status + (ulong)tile.number * DIGITS + digit,
                       tile.number == 0 ? TILE_WHOLE_PREFIX : TILE_OWN_TOTAL,
                       tile.number == 0 ? tile.starts[digit] + counts[q] : counts[q]);
  }
#endif
}

INLINE void stage_by_matching(Tile tile, T key, uint k) {
  const bool present = tile_striped_has(k, tile.valid);
  const uint place = tile_rank_by_matching(&tile.shared->ranks, digit_in(tile, key), present, tile.scratch);
  if (present) tile.shared->stage.entries[place] = entry_of(tile, key, k);
}

// Puts each key's entry in its place in local memory.
INLINE void stage_entries(Tile tile, const T* keys) {
#if OPTIMISTIC
  EACH(step, ITEMS) {
    const uint k = OPTIMISTIC == 2 ? ITEMS - 1 - step : step;
    if (!tile_striped_has(k, tile.valid)) continue;
    const uint place = tile_rank_by_arrival(&tile.shared->ranks, digit_in(tile, keys[k]));
    tile.shared->stage.entries[place] = entry_of(tile, keys[k], k);
  }
#else
  WAVE_UNROLL
  for (int k = ITEMS - 1; k >= 0; --k) stage_by_matching(tile, keys[k], k);
#endif
}

// Learns where the runs of this work-item's own digits go. The first of them begins at `start` in local memory.
INLINE void find_shifts(Tile tile, const uint* counts, uint start) {
  EACH(q, TILE_CLASSES_EACH) {
    if (!tile_owns_class(q)) continue;
    const uint digit = tile_own_class(q);
#if LOOK_BACK
    global INDEX* words = tile.status + digit;
    const INDEX prefix = tile.number == 0 ? tile.starts[digit] : tile_walk_back_digit(words, DIGITS, tile.number);
    if (tile.number != 0)
      tile_publish_digit(words + (ulong)tile.number * DIGITS, TILE_WHOLE_PREFIX, prefix + counts[q]);
#else
    const INDEX prefix = tile.status[(ulong)digit * get_num_groups(0) + tile.number];
#endif
    tile.shared->shifts[digit] = prefix - start;
    start += counts[q];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The sorted positions that a work-item writes out. Those past the tile's end repeat its last.
INLINE uint sorted_position(Tile tile, uint k) {
  return tile.valid == TILE_SIZE ? k * GROUP + tile_item() : min(k * GROUP + tile_item(), tile.valid - 1);
}

INLINE void take_entries(Tile tile, ENTRY* entries) {
  EACH(k, ITEMS) entries[k] = tile.shared->stage.entries[sorted_position(tile, k)];
}

// The tile came in sorted by its lower digits, so this must not fall from one entry to the next.
INLINE WORD standing_of(Tile tile, ENTRY entry) {
  return BY_ORIGIN ? entry : ordered(entry, tile.flip) << 8 * (sizeof(WORD) - 1 - tile.pass);
}

// Stages and takes the entries again if any is out of order.
INLINE void correct_entries(Tile tile, ENTRY* entries) {
  bool wrong = false;
  EACH(k, ITEMS) {
    const uint i = sorted_position(tile, k);
    const uint previous = tile.valid == TILE_SIZE && k != 0 ? i - 1 : max(i, 1U) - 1;
    wrong |= standing_of(tile, tile.shared->stage.entries[previous]) > standing_of(tile, entries[k]);
  }
  const int redone = group_any(wrong, tile.scratch) ? ITEMS : 0;
#pragma nounroll
  for (int k = redone - 1; k >= 0; --k)
    stage_by_matching(tile, tile.keys[min(tile_striped_position(k), tile.valid - 1)], k);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (redone) take_entries(tile, entries);
}

#define WRITE_RUNS(out, digit, item)                                                           \
  WAVECL_FORGET(entries, ITEMS);                                                               \
  EACH(k, ITEMS) {                                                                             \
    const uint i = k * GROUP + tile_item();                                                    \
    if (tile.valid == TILE_SIZE || i < tile.valid) out[tile.shared->shifts[digit] + i] = item; \
  }

// The keys and then the values pass through local memory, from which each entry fetches its own.
INLINE void write_out(Tile tile, const T* keys, ENTRY* entries, global T* keys_out, global V* values_out) {
#if BY_ORIGIN
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) tile.shared->stage.keys[tile_striped_position(k)] = keys[k];
#if PAIRS
  V values[ITEMS];
  TILE_LOAD_STRIPED(values, tile.values, 0, tile.valid);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  WRITE_RUNS(keys_out, entries[k] >> 16, tile.shared->stage.keys[entries[k] & 0xFFFF])
#else
  WRITE_RUNS(keys_out, digit_in(tile, entries[k]), entries[k])
#endif
#if PAIRS
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) tile.shared->stage.values[tile_striped_position(k)] = values[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  WRITE_RUNS(values_out, entries[k] >> 16, tile.shared->stage.values[entries[k] & 0xFFFF])
#endif
}

INLINE void sort_tile(Tile tile, global T* keys_out, global V* values_out) {
  T keys[ITEMS];
  uint counts[TILE_CLASSES_EACH];
  ENTRY entries[ITEMS];

  TILE_LOAD_STRIPED(keys, tile.keys, 0, tile.valid);
  count_and_publish(tile, keys, counts);
  const uint start = tile_rank_aim(&tile.shared->ranks, counts, !OPTIMISTIC, tile.scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  WAVECL_FORGET(keys, ITEMS);
  prefetch_values(tile);
  stage_entries(tile, keys);
  find_shifts(tile, counts, start);
  take_entries(tile, entries);
  if (OPTIMISTIC) correct_entries(tile, entries);
  write_out(tile, keys, entries, keys_out, values_out);
}

// With LOOK_BACK, `histogram` ends in a tile counter for each pass, and `status` has two halves: a pass uses one and
// clears the other for the next.
KERNEL sort_pass(global const T* restrict keys, global T* restrict keys_out, global const V* restrict values,
                 global V* restrict values_out, ulong n, T flip, uint pass, global INDEX* histogram,
                 global INDEX* status) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  tile_rank_clear(&shared.ranks);
#if LOOK_BACK
  const uint number = tile_claim(histogram + PASSES * DIGITS + pass, &shared.tile);
  const ulong words = (ulong)get_num_groups(0) * DIGITS;
  for (uint d = tile_item(); d < DIGITS && pass + 1 < PASSES; d += GROUP)
    status[(1 - pass % 2) * words + (ulong)number * DIGITS + d] = 0;
  status += pass % 2 * words;
#else
  const uint number = get_group_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  const ulong first = (ulong)number * TILE_SIZE;
  Tile tile = {number, TILE_SIZE, pass, flip, keys + first, values + first, histogram + pass * DIGITS, status, &shared,
               scratch};
#ifdef WAVE_NATIVE
  // A copy of the code for full tiles, in which the compiler drops every test of bounds.
  if (tile_valid(first, n) == TILE_SIZE) {
    sort_tile(tile, keys_out, values_out);
    return;
  }
#endif
  tile.valid = tile_valid(first, n);
  sort_tile(tile, keys_out, values_out);
}
