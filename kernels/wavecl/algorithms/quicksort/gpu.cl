// A quicksort with many pivots. Each level splits every sequence into classes, with many groups to a sequence: they
// count the classes, and then each tile reserves its output with one atomic add a class. At the end each group takes a
// sequence of its own, and sorts it in local memory.
//
// The number of levels is fixed beforehand, and a sequence on which the last step fails goes to a bitonic network,
// which ignores the data. So whatever the comparator does, the sort ends, stays in bounds, and only permutes.
#include <wavecl/algorithms/quicksort/near.cl>
#include <wavecl/algorithms/quicksort/pivots.cl>
#include <wavecl/tile/rank.cl>

#define TILE_NAME keys
#define TILE_TYPE T
#define TILE_CONTEXT Order
#define TILE_BEFORE(a, b) before(context, a, b)
#include <wavecl/tile/network.cl>

// Sequence s spans starts[s] to starts[s + 1]. Before the first level `starts` is null, and there is one sequence.
INLINE ulong start_of(global const ulong* starts, ulong s, ulong n) { return starts ? starts[s] : s * n; }
INLINE bool is_settled(global const uchar* settled, ulong s) { return settled && settled[s]; }

// A sequence has a count and a cursor for each class. Atomics on one address take turns, so a long sequence has several
// `copies` of them, among which its groups take turns. Each copy has its own part of each class.
typedef struct {
  global INDEX* words;
  uint bits, copies;
} Counters;

INLINE global INDEX* counts_of(Counters counters, uint copy) { return counters.words + (2 * copy << counters.bits); }
INLINE global INDEX* cursors_of(Counters counters, uint copy) {
  return counts_of(counters, copy) + (1U << counters.bits);
}

// The host plans the levels for the most keys that there can be. For a lower count, each level takes fewer bits.
#if COUNTED
#define LEVEL LENGTH(n), uint sequences, uint level, uint levels, uint spare_bits
#define READ_LEVEL                                                                                \
  const ulong most = n;                                                                           \
  READ_LENGTH(n);                                                                                 \
  const uint dropped = min((63 - (uint)clz(most / max(n, 1UL))) / max(levels, 1U), spare_bits); \
  sequences = n <= CAPACITY ? level == levels : sequences >> level * dropped
#else
#define LEVEL ulong n, uint sequences
#define READ_LEVEL const uint dropped = 0
#endif

// One group a sequence. It also clears the sequence's counters.
KERNEL pick_pivots(ORDER(), global const T* keys, LEVEL, global const ulong* starts, uint bits, uint copies,
                   uint samples, global T* pivots, global INDEX* counters) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Near sample;
  READ_LEVEL;
  bits -= dropped, samples >>= dropped;
  EACH_JOINT_TASK(s, sequences) {
    const ulong first = start_of(starts, s, n);
    const ulong length = start_of(starts, s + 1, n) - first;
#pragma unroll 4
    for (uint i = tile_item(); i < samples; i += GROUP)
      sample.keys[i] = keys[min(first + sample_position(length, i, samples, (uint)s), n - 1)];
    for (uint i = tile_item(); i < 2 * copies << bits; i += GROUP) counters[(2 * copies * s << bits) + i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sort_near(ORDER_PORT, samples, &sample, scratch);
    for (uint c = tile_item(); c < 1U << bits; c += GROUP)
      pivots[(s << bits) + c] = sample.keys[min((c + 1) * samples >> bits, samples - 1)];
  }
}

// One sequence's classes, and the tile that is being split among them.
typedef struct {
  T tree[MOST_CLASSES];
  T stage[TILE_SIZE];
  uchar repeats[MOST_CLASSES];
  uchar staged_class[TILE_SIZE];
  uint counts[MOST_CLASSES];    // Of the tile's keys, and later where each class starts in `stage`.
  INDEX shifts[MOST_CLASSES];   // From a position in `stage` to one in the output.
} Shared;

// Lays the pivots out as a search tree. Returns whether any repeats.
INLINE bool plant_tree(Order order, global const T* pivots, uint bits, local Shared* shared, local ulong* scratch) {
  bool repeated = false;
  for (uint c = tile_item(); c < 1U << bits; c += GROUP) {
    shared->tree[c] = pivots[pivot_at_node(max(c, 1U), bits)];
    repeated |= shared->repeats[c] = class_is_settled(order, pivots, bits, c + 1);
  }
  return group_any(repeated, scratch);
}

// Gives each key its class, with its rank among the tile's keys of that class above it. The sort is not stable, so one
// counter for each class will do.
INLINE void classify(Order order, const T* keys, uint valid, global const T* pivots, uint bits, bool repeated,
                     local Shared* shared, uint* places) {
  for (uint c = tile_item(); c < MOST_CLASSES; c += GROUP) shared->counts[c] = 0;
  EACH(k, ITEMS) places[k] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint level = 0; level < bits; ++level) {
    EACH(k, ITEMS) places[k] = 2 * places[k] + strictly_before(order, shared->tree[places[k]], keys[k]);
  }
  EACH(k, ITEMS) {
    uint c = places[k] - (1U << bits);
    if (repeated && shared->repeats[c]) c += !strictly_before(order, keys[k], pivots[c]);
    if (tile_striped_has(k, valid)) places[k] = atomic_inc(shared->counts + c) * MOST_CLASSES + c;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Adds the counts of this work-item's own classes to `counters`, and notes what those were.
INLINE void reserve(global INDEX* counters, uint bits, local const Shared* shared, uint* counts, INDEX* reserved) {
  EACH(q, TILE_CLASSES_EACH) {
    const uint c = tile_own_class(q);
    counts[q] = c < 1U << bits ? shared->counts[c] : 0;
    reserved[q] = counts[q] == 0 ? 0 : index_add(counters + c, (INDEX)counts[q]);
  }
}

// Orders the keys by class in local memory, and writes each class to the room that was reserved for it.
INLINE void scatter(const T* keys, const uint* places, uint valid, const uint* counts, const INDEX* reserved,
                    const INDEX* starts, local Shared* shared, local ulong* scratch, global T* out) {
  uint sum = 0;
  EACH(q, TILE_CLASSES_EACH) sum += counts[q];
  uint start = group_scan_exclusive_add(sum, 0U, scratch);
  EACH(q, TILE_CLASSES_EACH) {
    if (!out || counts[q] == 0) continue;
    const uint c = tile_own_class(q);
    shared->counts[c] = start;
    shared->shifts[c] = starts[q] + reserved[q] - start;
    start += counts[q];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) {
    if (!out || !tile_striped_has(k, valid)) continue;
    const uint i = shared->counts[places[k] % MOST_CLASSES] + places[k] / MOST_CLASSES;
    shared->stage[i] = keys[k];
    shared->staged_class[i] = places[k] % MOST_CLASSES;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) {
    const uint i = k * GROUP + tile_item();
    if (out && i < valid) out[shared->shifts[shared->staged_class[i]] + i] = shared->stage[i];
  }
}

// Gives where a copy's part of this work-item's own classes starts, in a sequence that starts at `first`, once they
// have been counted.
INLINE void find_class_starts(Counters counters, uint own_copy, ulong first, INDEX* starts, local ulong* scratch) {
  INDEX sum = 0;
  EACH(q, TILE_CLASSES_EACH) {
    starts[q] = sum;
#pragma unroll 8
    for (uint copy = 0; copy < (tile_own_class(q) < 1U << counters.bits ? counters.copies : 0); ++copy) {
      const INDEX count = counts_of(counters, copy)[tile_own_class(q)];
      starts[q] += copy < own_copy ? count : 0;
      sum += count;
    }
  }
  const INDEX start = group_scan_exclusive_add(sum, (INDEX)first, scratch);
  EACH(q, TILE_CLASSES_EACH) starts[q] += start;
}

// Each class is a sequence of the next level.
INLINE void note_classes(Order order, global const T* pivots, uint bits, bool was_settled, const INDEX* starts,
                         global ulong* class_starts, global uchar* class_settled) {
  EACH(q, TILE_CLASSES_EACH) {
    const uint c = tile_own_class(q);
    if (c >= 1U << bits) continue;
    class_starts[c] = starts[q];
    class_settled[c] = was_settled || class_is_settled(order, pivots, bits, c);
  }
}

// Runs twice: with a null `out` to count, and then to scatter. Being the same code, both runs classify alike. The first
// also leaves the keys in `copy`, unless that is null.
KERNEL partition(ORDER(), global const T* restrict in, LEVEL, global const ulong* starts, global const uchar* settled,
                 global const T* pivots, uint bits, uint copies, uint groups_each, global INDEX* words,
                 global T* restrict copy, global T* restrict out,
                 global ulong* class_starts, global uchar* class_settled) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  const Order order = ORDER_PORT;
  READ_LEVEL;
  bits -= dropped;
  if (COUNTED) groups_each = min(get_num_groups(0) / max(sequences, 1U), (size_t)tiles_of(n / max(sequences, 1U)) + 1);
  const ulong s = get_group_id(0) / groups_each;
  if (COUNTED && s >= sequences) return;
  const ulong end = is_settled(settled, s) ? 0 : start_of(starts, s + 1, n);
  // Beside the other starts, PoCL 7's optimiser would lose this store.
  if (out && get_global_id(0) == 0) class_starts[(ulong)sequences << bits] = n;
  const bool repeated = plant_tree(order, pivots + (s << bits), bits, &shared, scratch);
  INDEX own_starts[TILE_CLASSES_EACH];
  const Counters counters = {words + (2 * copies * s << bits), bits, out ? copies : 0};
  const uint own_copy = get_group_id(0) % groups_each & (copies - 1);
  find_class_starts(counters, own_copy, start_of(starts, s, n), own_starts, scratch);
  if (out && get_group_id(0) % groups_each == 0)
    note_classes(order, pivots + (s << bits), bits, is_settled(settled, s), own_starts, class_starts + (s << bits),
                 class_settled + (s << bits));

  for (ulong first = start_of(starts, s, n) + (ulong)(get_group_id(0) % groups_each) * TILE_SIZE; first < end;
       first += (ulong)groups_each * TILE_SIZE) {
    const uint valid = tile_valid(first, end);
    T keys[ITEMS];
    uint places[ITEMS], counts[TILE_CLASSES_EACH];
    INDEX reserved[TILE_CLASSES_EACH];
    TILE_LOAD_STRIPED(keys, in, first, valid);
    if (copy) TILE_STORE_STRIPED(keys, copy, first, valid);
    classify(order, keys, valid, pivots + (s << bits), bits, repeated, &shared, places);
    reserve(out ? cursors_of(counters, own_copy) : counts_of(counters, own_copy), bits, &shared, counts, reserved);
#ifdef WAVE_NATIVE
    // A CPU's compiler would take long over this branch around barriers.
    if (!out) {
      barrier(CLK_LOCAL_MEM_FENCE);
      continue;
    }
#endif
    scatter(keys, places, valid, counts, reserved, own_starts, &shared, scratch, out);
  }
}

// Later levels skip settled classes, so those that this level left in the spare buffer are brought home.
KERNEL settle(global const T* restrict spare, LEVEL, global const uchar* settled, uint bits, uint groups_each,
              global const ulong* class_starts, global const uchar* class_settled, global T* restrict keys) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  READ_LEVEL;
  bits -= dropped;
  const ulong s = get_group_id(0) / groups_each;
  if (COUNTED && s >= sequences) return;
  bool has_work = false;
  for (uint c = tile_item(); c < 1U << bits; c += GROUP) has_work |= class_settled[(s << bits) + c];
  has_work = group_any(has_work && !is_settled(settled, s), scratch);
  for (ulong c = s << bits; c < (s + 1) << bits && has_work; ++c) {
    if (!class_settled[c]) continue;
#pragma unroll 4
    for (ulong i = class_starts[c] + get_group_id(0) % groups_each * GROUP + tile_item(); i < class_starts[c + 1];
         i += (ulong)groups_each * GROUP) {
      keys[i] = spare[i];
    }
  }
}

// One group a sequence. The rare one that outgrew local memory is sorted where it is.
KERNEL finish(ORDER(), global T* all_keys, LEVEL, global const ulong* starts, global const uchar* settled) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Near near;
  READ_LEVEL;
  if (COUNTED && n <= CAPACITY) starts = 0, settled = 0;
  EACH_JOINT_TASK(s, sequences) {
    const ulong first = start_of(starts, s, n);
    const ulong length = is_settled(settled, s) ? 0 : start_of(starts, s + 1, n) - first;
    const uint staged = length <= CAPACITY ? (uint)length : 0;
    global T* const keys = all_keys + first;
#pragma unroll 4
    for (uint i = tile_item(); i < staged; i += GROUP) near.keys[i] = keys[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const uint sorted = sort_near(ORDER_PORT, staged, &near, scratch) ? staged : 0;
    for (uint i = tile_item(); i < sorted; i += GROUP) keys[i] = near.keys[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    tile_sort_either_keys(ORDER_PORT, false, 0, keys, length - sorted);
  }
}
