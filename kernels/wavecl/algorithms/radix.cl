// A stable radix sort with 8-bit digits, after Onesweep (Adinets and Merrill, 2022): one histogram of all digits, then
// one pass a digit in which each tile sorts itself in local memory and looks back for where its runs go.
// Without LOOK_BACK, each pass counts its tiles first, and the host scans the counts.
//
// A key's place in its tile comes from one of two methods. Matching digits across the wave is stable by construction,
// but costs nine ballots a key. With OPTIMISTIC, a local atomic gives the place instead. That is stable only if the
// hardware serves a wave's lanes in order, which nobody promises, so every tile checks its result and falls back on
// matching if it is wrong. OPTIMISTIC=2 takes the keys in the wrong order, to exercise that path.
//
// A pass costs its bytes plus a fixed time for each tile, so tiles are as long as local memory allows: all that a tile
// exchanges takes turns in one array.
#include <wavecl/algorithms/common.cl>
#include <wavecl/algorithms/radix_key.cl>
#include <wavecl/group.cl>

#define WAVE_PAIRS ((WAVES + 1) / 2)
#define DIGITS_EACH ((DIGITS + GROUP - 1) / GROUP)
// A tile sorts entries. Equal integer keys are the same, so alone they are their own entries, and their order shows
// whether the tile is right. Otherwise an entry is a digit over the place in the tile that its key came from.
#define BY_ORIGIN (PAIRS || (OPTIMISTIC && FLOAT_KEYS))
#if BY_ORIGIN
#define ENTRY uint
#else
#define ENTRY T
#endif

#if LOOK_BACK
#include <wavecl/algorithms/status.cl>

#define FLAG_SHIFT (8 * sizeof(INDEX) - 2)
#define OWN_COUNT ((INDEX)1 << FLAG_SHIFT)
#define WHOLE_PREFIX ((INDEX)2 << FLAG_SHIFT)
#if WIDE
#define load_status load_status64
#define store_status store_status64
#else
#define load_status load_status32
#define store_status store_status32
#endif

// Copies of each counter, so that neighbouring lanes seldom meet in a bank.
#define COPIES (KEY_BYTES == 8 ? 2 : 4)

// Adds the counts of every digit to `histogram`, and clears the first pass's status words.
KERNEL count_digits(global const T* restrict keys, ulong n, T flip, global INDEX* histogram, global INDEX* status,
                    ulong words) {
  local uint counts[PASSES * DIGITS * COPIES];
  for (uint i = group_item(); i < PASSES * DIGITS * COPIES; i += GROUP) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  local uint* own = counts + group_item() % COPIES;
#define COUNT_KEY(key) EACH(pass, PASSES) atomic_inc(own + (pass * DIGITS + digit_of(key, flip, pass)) * COPIES)
  const ulong stride = get_global_size(0);
  ulong pack = get_global_id(0);
  for (; pack + 3 * stride < n / 4; pack += 4 * stride) {
    T4 v[4];
    EACH(k, 4) v[k] = ((global const T4*)keys)[pack + k * stride];
    EACH(k, 4) {
      COUNT_KEY(v[k].x);
      COUNT_KEY(v[k].y);
      COUNT_KEY(v[k].z);
      COUNT_KEY(v[k].w);
    }
  }
  for (; 4 * pack < n; pack += stride) {
    for (ulong i = 4 * pack; i < min(4 * pack + 4, n); ++i) COUNT_KEY(keys[i]);
  }
  for (ulong i = get_global_id(0); i < words; i += stride) status[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = group_item(); i < PASSES * DIGITS; i += GROUP) {
    uint count = 0;
    EACH(copy, COPIES) count += counts[i * COPIES + copy];
    if (count != 0) index_add(histogram + i, (INDEX)count);
  }
}

// Turns each pass's counts into the starts of its digits. One group a pass.
KERNEL start_digits(global INDEX* histogram) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  global INDEX* own = histogram + get_group_id(0) * DIGITS + group_item() * DIGITS_EACH;
  const bool has_digits = group_item() * DIGITS_EACH < DIGITS;
  INDEX counts[DIGITS_EACH];
  INDEX sum = 0;
  EACH(q, DIGITS_EACH) sum += counts[q] = has_digits ? own[q] : 0;
  INDEX start = group_scan_exclusive_add(sum, (INDEX)0, scratch);
  EACH(q, DIGITS_EACH) {
    if (has_digits) own[q] = start;
    start += counts[q];
  }
}

// The keys with this digit that go before the tile's. Each step reads WINDOW predecessors, since a step takes as long
// as the device needs to start ten more tiles.
INLINE INDEX digit_prefix(global INDEX* status, uint tile) {
  INDEX prefix = 0;
  uint patience = 0;
  for (int next = tile - 1;; keep_waiting(&patience)) {
    INDEX words[WINDOW];
    EACH(k, WINDOW) words[k] = load_status(status + (ulong)max(next - (int)k, 0) * DIGITS);
    bool open = true;
    EACH(k, WINDOW) {
      open = open && words[k] != 0;
      if (!open) continue;
      prefix += words[k] & (OWN_COUNT - 1);
      if (words[k] >= WHOLE_PREFIX) return prefix;
      --next;
    }
  }
}

#else

// counts[digit][tile], whose exclusive scan is where each tile's run of each digit goes.
KERNEL count_tiles(global const T* keys, ulong n, T flip, uint pass, global INDEX* counts) {
  local uint own[DIGITS];
  for (uint d = group_item(); d < DIGITS; d += GROUP) own[d] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong first = (ulong)get_group_id(0) * TILE;
  for (uint i = group_item(); i < clipped(first, n, TILE); i += GROUP)
    atomic_inc(own + digit_of(keys[first + i], flip, pass));
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint d = group_item(); d < DIGITS; d += GROUP) counts[(ulong)d * get_num_groups(0) + get_group_id(0)] = own[d];
}

#endif

typedef struct {
  union {
    ENTRY entries[TILE];
    T keys[TILE];
#if PAIRS
    V values[TILE];
#endif
  } stage;
  // Counts at first, then positions in `stage`. Two waves share a word, a half each.
  uint cursors[WAVE_PAIRS][DIGITS];
  INDEX shifts[DIGITS];  // From a position in `stage` to one in the output.
  uint claimed;
} Shared;

#ifdef WAVECL_WAVE_PTX
// Hides an array's values from the compiler, which would keep all that it had derived from them in registers.
#define FORGET(array) EACH(k, ITEMS) if (sizeof array[k] == 4) __asm__ volatile("" : "+r"(*(uint*)&array[k]))

// Starts a tile's values on their way to the cache, while the registers are still full of keys.
INLINE void prefetch_values(global const V* values) {
  const uint pieces = TILE * sizeof(V) / 64;
  EACH(k, (pieces + GROUP - 1) / GROUP) {
    const uint piece = k * GROUP + group_item();
    if (piece < pieces) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((ulong)values + 64 * piece));
  }
}
#else
#define FORGET(array)
INLINE void prefetch_values(global const V* values) {}
#endif

// Where in the tile a work-item's key number k comes from: a wave takes consecutive keys.
INLINE uint origin_of(uint k) { return (wave_id() * ITEMS + k) * WAVE_WIDTH + wave_lane(); }

// Adds to the wave's cursor for a digit, and returns what it was.
INLINE uint advance(local Shared* shared, uint digit, int count) {
  const uint shift = wave_id() % 2 * 16;
  return atomic_add(&shared->cursors[wave_id() / 2][digit], (uint)count << shift) >> shift & 0xFFFF;
}

INLINE ENTRY entry_of(T key, uint digit, uint k) { return BY_ORIGIN ? digit << 16 | origin_of(k) : key; }

// The tile came in sorted by its lower digits, so this must not fall from one entry to the next.
INLINE WORD rank_of(ENTRY entry, T flip, uint pass) {
  return BY_ORIGIN ? entry : ordered(entry, flip) << 8 * (sizeof(WORD) - 1 - pass);
}

// Places key number k below the wave's cursor for its digit. Called with k descending and the cursors at their ends.
INLINE void place_by_matching(local Shared* shared, T key, uint digit, bool present, uint k, local ulong* scratch) {
  const ulong peers = wave_match_bits(present ? digit : DIGITS, 9, scratch);
  const uint leader = 63 - (uint)clz(peers);
  const uint count = wave_population(peers);
  uint end = 0;
  if (present && wave_lane() == leader) end = advance(shared, digit, -(int)count);
  end = wave_shuffle(end, leader, scratch);
  if (present) shared->stage.entries[end - count + wave_rank(peers)] = entry_of(key, digit, k);
}

// The sorted positions that a work-item writes out. Those past the tile's end repeat its last.
INLINE uint position_of(const bool whole, uint k, uint valid) {
  return whole ? k * GROUP + group_item() : min(k * GROUP + group_item(), valid - 1);
}

// Takes this work-item's sorted entries, and with OPTIMISTIC first puts them right if any is out of order.
INLINE void take_entries(const bool whole, local Shared* shared, local ulong* scratch, uint valid, T flip, uint pass,
                         global const T* keys, ENTRY* entry) {
  EACH(k, ITEMS) entry[k] = shared->stage.entries[position_of(whole, k, valid)];
#if OPTIMISTIC
  bool wrong = false;
  EACH(k, ITEMS) {
    const uint i = position_of(whole, k, valid);
    const uint previous = whole && k != 0 ? i - 1 : max(i, 1U) - 1;
    wrong |= rank_of(shared->stage.entries[previous], flip, pass) > rank_of(entry[k], flip, pass);
  }
  // The atomics left the cursors at their ends.
  const int redone = group_any(wrong, scratch) ? ITEMS : 0;
#pragma nounroll
  for (int k = redone - 1; k >= 0; --k) {
    const T again = keys[min(origin_of(k), valid - 1)];
    place_by_matching(shared, again, digit_of(again, flip, pass), origin_of(k) < valid, k, scratch);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (redone) {
    EACH(k, ITEMS) entry[k] = shared->stage.entries[position_of(whole, k, valid)];
  }
#endif
}

INLINE void sort_tile(const bool whole, local Shared* shared, local ulong* scratch, uint tile, uint valid, T flip,
                      uint pass, global const T* keys, global T* keys_out, global const V* values, global V* values_out,
                      global const INDEX* starts, global INDEX* status) {
  T key[ITEMS];
  EACH(k, ITEMS) key[k] = whole || origin_of(k) < valid ? keys[origin_of(k)] : 0;

  EACH(k, ITEMS) {
    if (whole || origin_of(k) < valid) advance(shared, digit_of(key[k], flip, pass), 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Now a work-item stands for DIGITS_EACH digits.
  const uint first_digit = group_item() * DIGITS_EACH;
  const bool has_digits = first_digit < DIGITS;
  uint counts[DIGITS_EACH];
  uint sum = 0;
  EACH(q, DIGITS_EACH) {
    counts[q] = 0;
    if (!has_digits) continue;
    EACH(pair, WAVE_PAIRS) counts[q] += shared->cursors[pair][first_digit + q];
    counts[q] = (counts[q] >> 16) + (counts[q] & 0xFFFF);
    sum += counts[q];
#if LOOK_BACK
    store_status(status + (ulong)tile * DIGITS + first_digit + q,
                 tile == 0 ? WHOLE_PREFIX | (starts[first_digit + q] + counts[q]) : OWN_COUNT | counts[q]);
#endif
  }
  uint start = group_scan_exclusive_add(sum, 0U, scratch);
  if (has_digits) {
    uint next = start;
    EACH(q, DIGITS_EACH) {
      EACH(pair, WAVE_PAIRS) {
        const uint both = shared->cursors[pair][first_digit + q];
        const uint middle = next + (both & 0xFFFF), end = middle + (both >> 16);
        shared->cursors[pair][first_digit + q] = OPTIMISTIC ? middle << 16 | next : end << 16 | middle;
        next = end;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  FORGET(key);
  if (PAIRS && whole) prefetch_values(values);
#if OPTIMISTIC
  EACH(step, ITEMS) {
    const uint k = OPTIMISTIC == 2 ? ITEMS - 1 - step : step;
    const uint digit = digit_of(key[k], flip, pass);
    if (whole || origin_of(k) < valid) shared->stage.entries[advance(shared, digit, 1)] = entry_of(key[k], digit, k);
  }
#else
  WAVE_UNROLL
  for (int k = ITEMS - 1; k >= 0; --k) {
    place_by_matching(shared, key[k], digit_of(key[k], flip, pass), whole || origin_of(k) < valid, k, scratch);
  }
#endif

  EACH(q, DIGITS_EACH) {
    if (!has_digits) continue;
    const uint digit = first_digit + q;
#if LOOK_BACK
    const INDEX prefix = tile == 0 ? starts[digit] : digit_prefix(status + digit, tile);
    if (tile != 0) store_status(status + (ulong)tile * DIGITS + digit, WHOLE_PREFIX | (prefix + counts[q]));
#else
    const INDEX prefix = status[(ulong)digit * get_num_groups(0) + tile];
#endif
    shared->shifts[digit] = prefix - start;
    start += counts[q];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  ENTRY entry[ITEMS];
  take_entries(whole, shared, scratch, valid, flip, pass, keys, entry);
#define WRITE_OUT(out, digit, item)                                \
  FORGET(entry);                                                   \
  EACH(k, ITEMS) {                                                 \
    const uint i = k * GROUP + group_item();                       \
    if (whole || i < valid) out[shared->shifts[digit] + i] = item; \
  }
#if BY_ORIGIN
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) shared->stage.keys[origin_of(k)] = key[k];
#if PAIRS
  V value[ITEMS];
  EACH(k, ITEMS) value[k] = values[whole ? origin_of(k) : min(origin_of(k), valid - 1)];
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  WRITE_OUT(keys_out, entry[k] >> 16, shared->stage.keys[entry[k] & 0xFFFF])
#else
  WRITE_OUT(keys_out, digit_of(entry[k], flip, pass), entry[k])
#endif
#if PAIRS
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) shared->stage.values[origin_of(k)] = value[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  WRITE_OUT(values_out, entry[k] >> 16, shared->stage.values[entry[k] & 0xFFFF])
#endif
}

// With LOOK_BACK, `histogram` ends in a tile counter for each pass, and `status` has two halves: a pass uses one and
// clears the other for the next.
KERNEL sort_pass(global const T* restrict keys, global T* restrict keys_out, global const V* restrict values,
                 global V* restrict values_out, ulong n, T flip, uint pass, global INDEX* histogram,
                 global INDEX* status) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
#if LOOK_BACK
  if (group_item() == 0) shared.claimed = atomic_inc((volatile global uint*)(histogram + PASSES * DIGITS + pass));
#else
  if (group_item() == 0) shared.claimed = get_group_id(0);
#endif
  for (uint i = group_item(); i < WAVE_PAIRS * DIGITS; i += GROUP) shared.cursors[i / DIGITS][i % DIGITS] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint tile = shared.claimed;
#if LOOK_BACK
  const ulong words = (ulong)get_num_groups(0) * DIGITS;
  for (uint d = group_item(); d < DIGITS && pass + 1 < PASSES; d += GROUP)
    status[(1 - pass % 2) * words + (ulong)tile * DIGITS + d] = 0;
  status += pass % 2 * words;
#endif
  const ulong first = (ulong)tile * TILE;
  const uint valid = clipped(first, n, TILE);
#define SORT_TILE(whole)                                                                                          \
  sort_tile(whole, &shared, scratch, tile, valid, flip, pass, keys + first, keys_out, values + first, values_out, \
            histogram + pass * DIGITS, status)
#ifdef WAVE_NATIVE
  if (valid == TILE) {
    SORT_TILE(true);
    return;
  }
#endif
  SORT_TILE(false);
}
