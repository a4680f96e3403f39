// A sort of up to TILE_SIZE keys, with one launch where there would be many. The groups put the keys and values in their
// places in spare memory, as places.cl finds them, and the last to finish brings them home. Without ONE_LAUNCH that is
// a launch of its own.
//
// With COMPARES the order is the caller's. If it is none, places may be taken twice, so they are checked first.
#include <wavecl/group.cl>
#include <wavecl/algorithms/queue_scratch.cl>

#if COMPARES

typedef struct {
  T rank;
  uint position;
} Entry;
#define RULE ORDER()

INLINE T rank_of(Order order, T key) { return key; }
INLINE bool precedes(Order order, Entry a, Entry b) {
  const bool is_earlier = a.position < b.position;
  return (a.position != b.position) & (before(order, is_earlier ? b.rank : a.rank, is_earlier ? a.rank : b.rank) != is_earlier);
}

#else

#include <wavecl/algorithms/sort/key.cl>

typedef struct __attribute__((aligned(2 * sizeof(WORD)))) {
  WORD rank;
  uint position;
} Entry;
typedef T Order;
#define RULE T flip
#define ORDER_PORT flip

INLINE WORD rank_of(Order flip, T key) { return ordered(key, flip); }
INLINE bool precedes(Order flip, Entry a, Entry b) {
  if (KEY_BYTES < 8) return upsample((uint)a.rank, a.position) < upsample((uint)b.rank, b.position);
  return (a.rank < b.rank) | ((a.rank == b.rank) & (a.position < b.position));
}

#endif

#include <wavecl/algorithms/short_sort/places.cl>

#define SORT_PARAMETERS RULE, global T *keys, global V *values, LENGTH(length), global ulong *queue_scratch, uint stamp
#define SPARE_KEYS ((global T*)(ONE_LAUNCH ? QUEUE_SCRATCH_LOOSE(queue_scratch) : queue_scratch))
#define SPARE_VALUES ((global V*)((global uint4*)SPARE_KEYS + (n * sizeof(T) + 15) / 16))

INLINE void bring_home(global T* restrict keys, global V* restrict values, uint n, global ulong* restrict queue_scratch) {
#pragma nounroll
  for (uint first = tile_item(); first < n; first += 8 * GROUP) {
    T some_keys[8];
    V some_values[8];
    EACH(k, 8) {
      some_keys[k] = SPARE_KEYS[min(first + k * GROUP, n - 1)];
      if (PAIRS) some_values[k] = SPARE_VALUES[min(first + k * GROUP, n - 1)];
    }
    EACH(k, 8) {
      if (first + k * GROUP >= n) continue;
      keys[first + k * GROUP] = some_keys[k];
      if (PAIRS) values[first + k * GROUP] = some_values[k];
    }
  }
}

#if COMPARES

#define TILE_NAME keys
#define TILE_TYPE T
#define TILE_CONTEXT Order
#define TILE_BEFORE(a, b) before(context, a, b)
#include <wavecl/tile/network.cl>

// Each key has added this and its position to the word for its place, among the queue scratch's zeros.
#define ONE_KEY (1U << 16)

// Whether each place has one key, and no two the same.
INLINE bool is_permutation(global uint* words, uint n, local uint* seen, local ulong* scratch) {
  uint claims[ITEMS];
  EACH(k, ITEMS) claims[k] = k * GROUP + tile_item() < n ? queue_scratch_take(words + k * GROUP + tile_item()) : 0;
  for (uint i = tile_item(); i < TILE_SIZE / 32; i += GROUP) seen[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  bool is_sound = true;
  EACH(k, ITEMS) {
    const uint position = claims[k] - ONE_KEY, bit = 1U << position % 32;
    if (k * GROUP + tile_item() < n) is_sound &= position < n && (atomic_or(seen + position / 32, bit) & bit) == 0;
  }
  return group_all(is_sound, scratch);
}

#endif

KERNEL sort_few(SORT_PARAMETERS) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Bucket bucket;
  READ_LENGTH(length);
  const uint n = length;
  const Few few = {ORDER_PORT, keys, n, groups_for(n / 4)};
  if (COUNTED && (n == 0 || get_group_id(0) >= few.groups)) return;
  const uint in_front = fill_bucket(few, &bucket, scratch), count = bucket.count;
#pragma nounroll
  for (uint first = 0; first < count; first += GROUP) {
    const bool busy = first + tile_item() < count;
    const uint position = bucket.positions[min(first + tile_item(), count - 1)];
    V value;
    if (PAIRS) value = values[position];
    const uint place = in_front + rank_in_bucket(few, entry_at(few, position), busy, count, &bucket);
    if (busy) SPARE_KEYS[place] = keys[position];
    if (busy && PAIRS) SPARE_VALUES[place] = value;
#if COMPARES
    if (busy) atomic_add((global uint*)QUEUE_SCRATCH_ZEROS(queue_scratch) + place, ONE_KEY + position);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#if ONE_LAUNCH
  local uint ticket;
  if (!is_last_of(few.groups, queue_scratch, &ticket)) return;
#if COMPARES
  local uint seen[TILE_SIZE / 32];
  const uint sorted = is_permutation((global uint*)QUEUE_SCRATCH_ZEROS(queue_scratch), n, seen, scratch) ? n : 0;
  bring_home(keys, values, sorted, queue_scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  tile_sort_either_keys(few.order, false, 0, keys, n - sorted);
#else
  bring_home(keys, values, n, queue_scratch);
#endif
#endif
}

#if !ONE_LAUNCH
KERNEL fetch_sorted(SORT_PARAMETERS) {
  READ_LENGTH(length);
  bring_home(keys, values, length, queue_scratch);
}
#endif

#if !COMPARES && KEY_BYTES == 1 && !PAIRS
#include <wavecl/algorithms/short_sort/bytes.cl>
#endif
