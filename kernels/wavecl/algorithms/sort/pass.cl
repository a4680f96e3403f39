// One pass of a GPU's radix sort. A group orders one tile by the digit in local memory, which leaves one run of keys
// for each value of the digit. It learns from the earlier tiles where each run belongs in the output, and writes the
// runs there. So a pass reads and writes a key once.
//
// A key's place in its tile comes from tile_rank_by_matching, or with OPTIMISTIC from the much cheaper
// tile_rank_by_arrival. That may not be stable, so every tile then checks its result, and falls back on matching if it
// is wrong. OPTIMISTIC=2 takes the keys in the wrong order, to exercise that path.
//
// A pass costs its bytes plus a fixed time for each tile, so tiles are as long as local memory allows: all that a tile
// exchanges takes turns in one array.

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
#define KEYS_ARE_DIGITS (PAIRS && KEY_BYTES == 1)
#if BY_ORIGIN
#define ENTRY uint
#else
#define ENTRY T
#endif
// Wide keys with values pass through local memory in halves, which lets a tile be twice as long.
#define IN_HALVES (PAIRS && KEY_BYTES == 8)
#if IN_HALVES
#define STAGED_KEY uint
#else
#define STAGED_KEY T
#endif

typedef struct {
  union {
    TileCounts counts;
    ENTRY entries[TILE_SIZE];
    STAGED_KEY keys[TILE_SIZE];
#if PAIRS
    V values[TILE_SIZE];
#endif
  } stage;
  TileCursors cursors;
  INDEX shifts[DIGITS];  // For each digit, from a position in `stage` to one in the output.
  uint tile;
} Shared;

// One tile in one pass.
typedef struct {
  uint number, tiles, valid, pass;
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

// A key that no other follows in this pass. No float has 255 for all its digits when they descend.
INLINE T last_key(Tile tile) {
  if (!FLOAT_KEYS) return ~tile.flip;
  return tile.flip == 0 ? ~(T)0 : tile.pass == PASSES - 1 ? KEY_SIGN | KEY_INFINITY : 0;
}

// The last tile is filled up with such keys, so that only loads and stores have to know of its end.
INLINE void load_keys(Tile tile, T* keys) {
  TILE_LOAD_STRIPED(keys, tile.keys, 0, tile.valid);
  if (tile.valid == TILE_SIZE) return;
  EACH(k, ITEMS) keys[k] = tile_striped_has(k, tile.valid) ? keys[k] : last_key(tile);
}

// Counts the tile's keys of each digit. `counts` gets those of this work-item's own digits, and later tiles are told.
INLINE void count_and_publish(Tile tile, const T* keys, uint* counts) {
  EACH(k, ITEMS) tile_rank_count(&tile.shared->stage.counts, digit_in(tile, keys[k]));
  barrier(CLK_LOCAL_MEM_FENCE);
  tile_rank_totals(&tile.shared->stage.counts, &tile.shared->cursors, counts);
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
  const uint place = tile_rank_by_matching(&tile.shared->cursors, digit_in(tile, key), true, tile.scratch);
  tile.shared->stage.entries[place] = entry_of(tile, key, k);
}

// Puts each key's entry in its place in local memory.
INLINE void stage_entries(Tile tile, const T* keys, TileCommonest* commonest) {
#if OPTIMISTIC
#ifdef WAVE_NATIVE
  if (commonest->c == TILE_CLASSES) {
    EACH(step, ITEMS) {
      const uint k = OPTIMISTIC == 2 ? ITEMS - 1 - step : step;
      const uint place = tile_rank_by_arrival(&tile.shared->cursors, digit_in(tile, keys[k]));
      tile.shared->stage.entries[place] = entry_of(tile, keys[k], k);
    }
    return;
  }
#endif
  EACH(step, ITEMS) {
    const uint k = OPTIMISTIC == 2 ? ITEMS - 1 - step : step;
    const uint place = tile_rank_around(&tile.shared->cursors, commonest, digit_in(tile, keys[k]), true, tile.scratch);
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
    const INDEX prefix = tile.status[(ulong)digit * tile.tiles + tile.number];
#endif
    tile.shared->shifts[digit] = prefix - start;
    start += counts[q];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void take_entries(Tile tile, ENTRY* entries) {
  EACH(k, ITEMS) entries[k] = tile.shared->stage.entries[k * GROUP + tile_item()];
}

// The tile came in sorted by its lower digits, so this must not fall from one entry to the next.
INLINE WORD standing_of(Tile tile, ENTRY entry) {
  return BY_ORIGIN ? entry : ordered(entry, tile.flip) << 8 * (sizeof(WORD) - 1 - tile.pass);
}

// Stages and takes the entries again if any is out of order.
INLINE void correct_entries(Tile tile, ENTRY* entries, TileCommonest commonest) {
  bool wrong = false;
  EACH(k, ITEMS) {
    const uint previous = k != 0 ? k * GROUP + tile_item() - 1 : max(tile_item(), 1U) - 1;
    wrong |= standing_of(tile, tile.shared->stage.entries[previous]) > standing_of(tile, entries[k]);
  }
  // A key may tie with those that fill the last tile up, and must not end behind them.
  if (!BY_ORIGIN && tile.valid != TILE_SIZE) {
    EACH(k, ITEMS) wrong |= (k * GROUP + tile_item() >= tile.valid) & (entries[k] != last_key(tile));
  }
  tile_rank_catch_up(&tile.shared->cursors, commonest);
  const int redone = group_any(wrong, tile.scratch) ? ITEMS : 0;
#pragma nounroll
  for (int k = redone - 1; k >= 0; --k)
    stage_by_matching(tile, tile_striped_has(k, tile.valid) ? tile.keys[tile_striped_position(k)] : last_key(tile), k);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (redone) take_entries(tile, entries);
}

// Full tiles have a copy of the code with no test of bounds.
#define WRITE_RUNS(out, digit, item)                                                     \
  WAVECL_FORGET(entries, ITEMS);                                                         \
  if (tile.valid == TILE_SIZE) {                                                         \
    EACH(k, ITEMS) out[tile.shared->shifts[digit] + (k * GROUP + tile_item())] = item;   \
  } else {                                                                               \
    EACH(k, ITEMS) {                                                                     \
      const uint i = k * GROUP + tile_item();                                            \
      if (i < tile.valid) out[tile.shared->shifts[digit] + i] = item;                    \
    }                                                                                    \
  }

// The keys and then the values pass through local memory, from which each entry fetches its own.
INLINE void write_out(Tile tile, const T* keys, V* values, ENTRY* entries, global T* keys_out, global V* values_out) {
#if KEYS_ARE_DIGITS
#if !KEYS_STAY
  WRITE_RUNS(keys_out, entries[k] >> 16, (entries[k] >> 16) ^ tile.flip)
#endif
#elif IN_HALVES
  uint low[ITEMS];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) tile.shared->stage.keys[tile_striped_position(k)] = (uint)keys[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) low[k] = tile.shared->stage.keys[entries[k] & 0xFFFF];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) tile.shared->stage.keys[tile_striped_position(k)] = (uint)(keys[k] >> 32);
  TILE_LOAD_STRIPED(values, tile.values, 0, tile.valid);
  barrier(CLK_LOCAL_MEM_FENCE);
  WRITE_RUNS(keys_out, entries[k] >> 16, upsample(tile.shared->stage.keys[entries[k] & 0xFFFF], low[k]))
#elif BY_ORIGIN
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) tile.shared->stage.keys[tile_striped_position(k)] = keys[k];
#if PAIRS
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
  V values[ITEMS];

  load_keys(tile, keys);
  // A byte is ranked too soon for a prefetch to help.
  if (KEYS_ARE_DIGITS) TILE_LOAD_STRIPED(values, tile.values, 0, tile.valid);
  count_and_publish(tile, keys, counts);
  const uint start =
      tile_rank_aim(&tile.shared->stage.counts, &tile.shared->cursors, counts, !OPTIMISTIC, tile.scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  WAVECL_FORGET(keys, ITEMS);
  if (!KEYS_ARE_DIGITS) prefetch_values(tile);
  TileCommonest commonest = tile_rank_commonest(&tile.shared->cursors);
  stage_entries(tile, keys, &commonest);
  find_shifts(tile, counts, start);
  take_entries(tile, entries);
  if (OPTIMISTIC) correct_entries(tile, entries, commonest);
  write_out(tile, keys, values, entries, keys_out, values_out);
}

#if LOOK_BACK
#define PLAN global const Plan* restrict plan
#else
#define PLAN global const uint* none
#endif

// The passes that run take turns in their direction, and with LOOK_BACK in the two halves of `status`: each uses one
// and clears the other for the next.
KERNEL sort_pass(global T* restrict keys, global T* restrict spare_keys, global V* restrict values,
                 global V* restrict spare_values, LENGTH(n), T flip, uint pass, PLAN, global INDEX* status,
                 global ulong* queue_scratch, uint stamp) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  READ_LENGTH(n);
#if LOOK_BACK
  const uint passes = plan->passes, done = popcount(passes & ((1U << pass) - 1));
  if (COUNTED && (passes >> pass & 1) == 0) return;
  const ulong words = (ulong)tiles_of(n) * DIGITS;
  global INDEX* const next_status = status + (1 - done % 2) * words;
  status += done % 2 * words;
  global const INDEX* starts = plan->starts[pass];
  const bool is_home = done % 2 == STARTS_AWAY;
#else
  global const INDEX* starts = 0;
  const bool is_home = pass % 2 == 0;
#endif
  // The claim's barrier serves the first clearing.
  if (!COUNTED) tile_rank_clear(&shared.stage.counts, &shared.cursors);
  EACH_CLAIMED_TASK(number, tiles_of(n), queue_scratch, &shared.tile) {
    if (COUNTED) tile_rank_clear(&shared.stage.counts, &shared.cursors);
    if (COUNTED || !LOOK_BACK) barrier(CLK_LOCAL_MEM_FENCE);
#if LOOK_BACK
    if (!COUNTED && (passes >> pass & 1) == 0) return;
    for (uint d = tile_item(); d < DIGITS && passes >> pass > 1; d += GROUP) next_status[(ulong)number * DIGITS + d] = 0;
#endif
    const ulong first = (ulong)number * TILE_SIZE;
    const Tile tile = {number, tiles_of(n), tile_valid(first, n), pass, flip,
                       (is_home || KEYS_STAY ? keys : spare_keys) + first, (is_home ? values : spare_values) + first,
                       starts, status, &shared, scratch};
    sort_tile(tile, is_home ? spare_keys : keys, is_home ? spare_values : values);
  }
}
