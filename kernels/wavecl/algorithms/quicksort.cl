// A quicksort with many pivots. Each level splits every sequence into classes, with many groups to a sequence: they
// count the classes, and then each tile reserves its output with one atomic add a class. At the end each group takes a
// sequence of its own, and sorts it with a bitonic network.
//
// The number of levels is fixed beforehand, and a network ignores the data. So whatever the comparator does, the sort
// ends, stays in bounds, and only permutes.
#include <wavecl/algorithms/common.cl>
#include <wavecl/algorithms/pivots.cl>
#include <wavecl/group.cl>

#define CLASSES_EACH ((MOST_CLASSES + GROUP - 1) / GROUP)
// One spare element in every 32 spreads a network's power-of-two strides over the banks.
#define PADDED(i) ((i) + (i) / 32)

#define EXCHANGE(low, high)                        \
  if (present[high] && before(v[high], v[low])) { \
    const T held = v[low];                         \
    v[low] = v[high];                              \
    v[high] = held;                                \
  }

// Up to three steps of the network, on eight elements held in registers whose positions differ in bits `low` to
// `low + 2`. A merge begins by comparing mirror images, so every comparison ascends, and positions from n on can be
// left out as if they held infinity. `steps` is 0 for the first round, which sorts each eight.
#define DEFINE_ROUND(NAME, SPACE, POSITION, AT)                                                    \
  INLINE void NAME(SPACE T* data, POSITION n, uint low, uint steps, bool mirrored) {               \
    const POSITION below = ((POSITION)1 << low) - 1;                                               \
    for (POSITION task = group_item(); (task & ~below) * 8 + (task & below) < n; task += GROUP) {  \
      const POSITION base = (task & ~below) * 8 + (task & below);                                  \
      const POSITION upper = mirrored ? base ^ below : base;                                       \
      POSITION at[8];                                                                              \
      bool present[8];                                                                             \
      T v[8];                                                                                      \
      EACH(r, 8) {                                                                                 \
        const POSITION i = (r < 4 ? base : upper) + ((POSITION)r << low);                          \
        present[r] = i < n;                                                                        \
        at[r] = AT(present[r] ? i : base);                                                         \
        v[r] = data[at[r]];                                                                        \
      }                                                                                            \
      if (steps == 0) {                                                                            \
        EXCHANGE(0, 1) EXCHANGE(2, 3) EXCHANGE(4, 5) EXCHANGE(6, 7)                                \
        EXCHANGE(0, 3) EXCHANGE(1, 2) EXCHANGE(4, 7) EXCHANGE(5, 6)                                \
        EXCHANGE(0, 1) EXCHANGE(2, 3) EXCHANGE(4, 5) EXCHANGE(6, 7)                                \
      }                                                                                            \
      if (mirrored) {                                                                              \
        EXCHANGE(0, 7) EXCHANGE(1, 6) EXCHANGE(2, 5) EXCHANGE(3, 4)                                \
      } else if (steps == 3) {                                                                     \
        EXCHANGE(0, 4) EXCHANGE(1, 5) EXCHANGE(2, 6) EXCHANGE(3, 7)                                \
      }                                                                                            \
      if (steps != 1) {                                                                            \
        EXCHANGE(0, 2) EXCHANGE(1, 3) EXCHANGE(4, 6) EXCHANGE(5, 7)                                \
      }                                                                                            \
      EXCHANGE(0, 1) EXCHANGE(2, 3) EXCHANGE(4, 5) EXCHANGE(6, 7)                                  \
      EACH(r, 8) {                                                                                 \
        if (present[r]) data[at[r]] = v[r];                                                        \
      }                                                                                            \
    }                                                                                              \
  }
#define UNPADDED(i) (i)
DEFINE_ROUND(local_round, local, uint, PADDED)
DEFINE_ROUND(global_round, global, ulong, UNPADDED)

// Sorts n elements: in `near` if they fit there, and otherwise in `far`.
INLINE void bitonic_sort(local T* near, global T* far, ulong n) {
  const uint levels = n < 2 ? 0 : max(64 - (uint)clz(n - 1), 3U);
  uint left = 3;  // Steps left in the merge of 2^level elements.
  for (uint level = 3; level <= levels;) {
    const uint steps = min(left, 3U);
    if (n <= CAPACITY) {
      local_round(near, (uint)n, left - steps, level == 3 ? 0 : steps, left == level);
    } else {
      global_round(far, n, left - steps, level == 3 ? 0 : steps, left == level);
    }
    left -= steps;
    if (left == 0) left = ++level;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

// Sequence s spans starts[s] to starts[s + 1]. Before the first level `starts` is null, and there is one sequence.
INLINE ulong start_of(global const ulong* starts, ulong s, ulong n) { return starts ? starts[s] : s * n; }
INLINE bool is_settled(global const uchar* settled, ulong s) { return settled && settled[s]; }

// One group a sequence. It also clears the sequence's counts and cursors.
KERNEL pick_pivots(global const T* keys, ulong n, global const ulong* starts, uint bits, uint samples, global T* pivots,
                   global INDEX* counters) {
  local T sample[PADDED(CAPACITY)];
  const ulong s = get_group_id(0);
  const ulong first = start_of(starts, s, n);
  const ulong length = start_of(starts, s + 1, n) - first;
  for (uint i = group_item(); i < samples; i += GROUP) {
    sample[PADDED(i)] = keys[min(first + sample_position(length, i, samples, (uint)s), n - 1)];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  bitonic_sort(sample, 0, min(samples, (uint)CAPACITY));
  for (uint c = group_item(); c < 1U << bits; c += GROUP) {
    const uint i = min((c + 1) * samples >> bits, samples - 1);
    pivots[(s << bits) + c] = sample[PADDED(i)];
    counters[2 * ((s << bits) + c)] = counters[2 * ((s << bits) + c) + 1] = 0;
  }
}

// Runs twice: with a null `out` to count, and then to scatter. Being the same code, both runs classify alike.
KERNEL partition(global const T* restrict keys, ulong n, global const ulong* starts, global const uchar* settled,
                 global const T* pivots, uint bits, uint groups_each, global INDEX* counters,
                 global const ulong* class_starts, global T* restrict out) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local T tree[MOST_CLASSES], stage[TILE];
  local uchar repeats[MOST_CLASSES], staged_class[TILE];
  local uint counts[MOST_CLASSES];
  local INDEX shifts[MOST_CLASSES];
  const ulong s = get_group_id(0) / groups_each;
  const ulong end = is_settled(settled, s) ? 0 : start_of(starts, s + 1, n);
  const uint classes = 1U << bits;

  pivots += s << bits;
  counters += 2 * (s << bits);
  bool repeated = false;
  for (uint c = group_item(); c < classes; c += GROUP) {
    tree[c] = pivots[pivot_at_node(max(c, 1U), bits)];
    repeated |= repeats[c] = class_is_settled(pivots, bits, c + 1);
  }
  repeated = group_any(repeated, scratch);

  for (ulong first = start_of(starts, s, n) + (ulong)(get_group_id(0) % groups_each) * TILE; first < end;
       first += (ulong)groups_each * TILE) {
    const uint valid = clipped(first, end, TILE);
    for (uint c = group_item(); c < MOST_CLASSES; c += GROUP) counts[c] = 0;
    T key[ITEMS];
    uint place[ITEMS];  // A node of the tree, then a class, then the class with a rank above it.
    EACH(k, ITEMS) {
      key[k] = keys[first + min(k * GROUP + group_item(), valid - 1)];
      place[k] = 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint level = 0; level < bits; ++level) {
      EACH(k, ITEMS) place[k] = 2 * place[k] + strictly_before(tree[place[k]], key[k]);
    }
    EACH(k, ITEMS) {
      uint c = place[k] - classes;
      if (repeated && repeats[c]) c += !strictly_before(key[k], pivots[c]);
      if (k * GROUP + group_item() < valid) place[k] = atomic_inc(counts + c) * MOST_CLASSES + c;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint first_class = group_item() * CLASSES_EACH;
    INDEX reserved[CLASSES_EACH];
    uint sum = 0;
    EACH(q, CLASSES_EACH) {
      const uint count = first_class + q < classes ? counts[first_class + q] : 0;
      reserved[q] = count == 0 ? 0 : index_add(counters + 2 * (first_class + q) + (out ? 1 : 0), (INDEX)count);
      sum += count;
    }
#ifdef WAVE_NATIVE
    if (!out) {
      barrier(CLK_LOCAL_MEM_FENCE);
      continue;
    }
#endif
    uint start = group_scan_exclusive_add(sum, 0U, scratch);
    EACH(q, CLASSES_EACH) {
      const uint c = first_class + q;
      if (!out || c >= classes) continue;
      const uint count = counts[c];
      counts[c] = start;
      shifts[c] = (INDEX)class_starts[(s << bits) + c] + reserved[q] - start;
      start += count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(k, ITEMS) {
      if (!out || k * GROUP + group_item() >= valid) continue;
      const uint i = counts[place[k] % MOST_CLASSES] + place[k] / MOST_CLASSES;
      stage[i] = key[k];
      staged_class[i] = place[k] % MOST_CLASSES;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(k, ITEMS) {
      const uint i = k * GROUP + group_item();
      if (out && i < valid) out[shifts[staged_class[i]] + i] = stage[i];
    }
  }
}

// One work-item for each class, which is a sequence of the next level, and one for the end.
KERNEL start_classes(ulong n, global const ulong* starts, global const uchar* settled, global const T* pivots,
                     uint bits, ulong classes, global const INDEX* counters, global ulong* class_starts,
                     global uchar* class_settled) {
  const ulong id = get_global_id(0);
  if (id == classes) class_starts[id] = n;
  if (id >= classes) return;
  const ulong s = id >> bits;
  ulong start = start_of(starts, s, n);
#pragma unroll 8
  for (ulong sibling = s << bits; sibling < id; ++sibling) start += counters[2 * sibling];
  class_starts[id] = start;
  class_settled[id] = is_settled(settled, s) || class_is_settled(pivots + (s << bits), bits, (uint)(id - (s << bits)));
}

// Later levels skip settled classes, so those that this level left in the spare buffer are brought home.
KERNEL settle(global const T* restrict spare, global const uchar* settled, uint bits, uint groups_each,
              global const ulong* class_starts, global const uchar* class_settled, global T* restrict keys) {
  const ulong s = get_group_id(0) / groups_each;
  for (ulong c = s << bits; c < (s + 1) << bits && !is_settled(settled, s); ++c) {
    if (!class_settled[c]) continue;
#pragma unroll 4
    for (ulong i = class_starts[c] + get_group_id(0) % groups_each * GROUP + group_item(); i < class_starts[c + 1];
         i += (ulong)groups_each * GROUP) {
      keys[i] = spare[i];
    }
  }
}

// One group a sequence. The rare one that outgrew local memory is sorted where it is.
KERNEL finish(global T* keys, ulong n, global const ulong* starts, global const uchar* settled) {
  local T near[PADDED(CAPACITY)];
  const ulong s = get_group_id(0);
  const ulong first = start_of(starts, s, n);
  const ulong length = is_settled(settled, s) ? 0 : start_of(starts, s + 1, n) - first;
  const uint staged = length <= CAPACITY ? (uint)length : 0;
  keys += first;
#pragma unroll 4
  for (uint i = group_item(); i < staged; i += GROUP) near[PADDED(i)] = keys[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  bitonic_sort(near, keys, length);
  for (uint i = group_item(); i < staged; i += GROUP) keys[i] = near[PADDED(i)];
}
