// One level of gpu.cl over large chunks, then a serial quicksort of each class. Every loop is bounded by
// positions and not by comparisons, so a comparator that is no order cannot lead it astray.
#include <wavecl/algorithms/quicksort/pivots.cl>

#define BITS 8
#define SAMPLES 4096
#define SHORT 12
#define IS_SERIAL(n) ((n) <= 8 * SAMPLES)

INLINE void exchange(global T* keys, ulong i, ulong j) {
  const T held = keys[i];
  keys[i] = keys[j];
  keys[j] = held;
}

// Without branches, which on random data would mostly be mispredicted.
INLINE void put_in_order(Order order, global T* keys, ulong i, ulong j) {
  const T a = keys[i], b = keys[j];
  const bool swapped = before(order, b, a);
  keys[i] = swapped ? b : a;
  keys[j] = swapped ? a : b;
}

static void sift_down(Order order, global T* keys, ulong root, ulong n) {
  for (ulong child; (child = 2 * root + 1) < n; root = child) {
    if (child + 1 < n && before(order, keys[child], keys[child + 1])) ++child;
    if (!before(order, keys[root], keys[child])) return;
    exchange(keys, root, child);
  }
}

static void heap_sort(Order order, global T* keys, ulong n) {
  for (ulong i = n / 2; i-- > 0;) sift_down(order, keys, i, n);
  while (n-- > 1) {
    exchange(keys, 0, n);
    sift_down(order, keys, 0, n);
  }
}

// Moves the keys below the pivot keys[0], or with `or_equal` those not above it, to its left. Returns its position.
INLINE ulong split(Order order, global T* keys, ulong n, const bool or_equal) {
  const T pivot = keys[0];
  ulong boundary = 1;
#pragma unroll 4
  for (ulong i = 1; i < n; ++i) {
    const T key = keys[i];
    keys[i] = keys[boundary];
    keys[boundary] = key;
    boundary += or_equal ? !strictly_before(order, pivot, key) : strictly_before(order, key, pivot);
  }
  exchange(keys, 0, boundary - 1);
  return boundary - 1;
}

static void serial_sort(Order order, global T* keys, ulong total) {
  ulong firsts[64], lengths[64];
  uint budgets[64];
  uint pending = 0;
  ulong first = 0, n = total;
  uint budget = 2 * (64 - (uint)clz(total));
  while (true) {
    global T* part = keys + first;
    if (n > SHORT && budget > 0) {
      --budget;
      const ulong a = n / 4, b = n / 2, c = n - 1 - sample_position(n / 4, 0, 1, (uint)n);
      put_in_order(order, part, a, b);
      put_in_order(order, part, b, c);
      put_in_order(order, part, a, b);
      exchange(part, 0, b);
      // A pivot equal to the key before this part is its least value, and all its copies are then done.
      const bool repeats = first > 0 && !strictly_before(order, keys[first - 1], part[0]);
      const ulong middle = repeats ? split(order, part, n, true) : split(order, part, n, false);
      const ulong left = repeats ? 0 : middle, right = n - middle - 1;
      // The longer side waits, so at most log2(total) do.
      firsts[pending] = left > right ? first : first + middle + 1;
      lengths[pending] = max(left, right);
      budgets[pending++] = budget;
      first = left > right ? first + middle + 1 : first;
      n = min(left, right);
      continue;
    }
    if (n > SHORT) heap_sort(order, part, n);
    for (ulong i = 1; n <= SHORT && i < n; ++i) {
      for (ulong j = i; j > 0; --j) put_in_order(order, part, j - 1, j);
    }
    if (pending-- == 0) return;
    first = firsts[pending];
    n = lengths[pending];
    budget = budgets[pending];
  }
}

// `pivots` has room for the whole sample.
KERNEL pick_pivots(ORDER(), global const T* keys, LENGTH(n), global T* pivots) {
  READ_LENGTH(n);
  if (IS_SERIAL(n)) return;
  const Order order = ORDER_PORT;
  for (uint i = 0; i < SAMPLES; ++i) pivots[i] = keys[sample_position(n, i, SAMPLES, 0)];
  serial_sort(order, pivots, SAMPLES);
  for (uint c = 0; c + 1 < MOST_CLASSES; ++c) pivots[c] = pivots[(c + 1) * (SAMPLES / MOST_CLASSES)];
}

// With a null `out`, fills places[class][chunk] with counts. With the exclusive scan of those, scatters.
KERNEL partition(ORDER(), global const T* keys, LENGTH(n), global const T* pivots, global ulong* places,
                 global T* out) {
  READ_LENGTH(n);
  if (IS_SERIAL(n)) return;
  const ulong span = (n + get_num_groups(0) - 1) / get_num_groups(0);
  const Order order = ORDER_PORT;
  T tree[MOST_CLASSES];
  bool repeats[MOST_CLASSES];
  ulong cursors[MOST_CLASSES];
  places += get_group_id(0);
  for (uint c = 0; c < MOST_CLASSES; ++c) {
    tree[c] = pivots[pivot_at_node(max(c, 1U), BITS)];
    repeats[c] = class_is_settled(order, pivots, BITS, c + 1);
    cursors[c] = out ? places[c * get_num_groups(0)] : 0;
  }
  const ulong end = min((get_group_id(0) + 1) * span, n);
  // Several searches at once hide each other's latency.
  for (ulong first = get_group_id(0) * span; first < end; first += 8) {
    T key[8];
    size_t node[8];
    EACH(k, 8) {
      key[k] = keys[min(first + k, end - 1)];
      node[k] = 1;
    }
    EACH(level, BITS) {
      EACH(k, 8) node[k] = 2 * node[k] + strictly_before(order, tree[node[k]], key[k]);
    }
    EACH(k, 8) {
      if (first + k >= end) break;
      size_t c = node[k] - MOST_CLASSES;
      c += repeats[c] & !strictly_before(order, key[k], pivots[c]);
      if (out) out[cursors[c]] = key[k];
      ++cursors[c];
    }
  }
  for (uint c = 0; !out && c < MOST_CLASSES; ++c) places[c * get_num_groups(0)] = cursors[c];
}

// One work-item a class, which it brings back from `scattered`. One work-item sorts a few keys where they are.
KERNEL finish(ORDER(), global T* all_keys, LENGTH(n), global const T* scattered, global const T* pivots,
              global const ulong* places, ulong chunks) {
  READ_LENGTH(n);
  const Order order = ORDER_PORT;
  const uint c = get_group_id(0);
  if (IS_SERIAL(n) && c != 0) return;
  if (IS_SERIAL(n)) scattered = 0;
  const ulong first = scattered ? places[c * chunks] : 0;
  const ulong end = scattered && c + 1 < MOST_CLASSES ? places[(c + 1) * chunks] : n;
  for (ulong i = first; scattered && i < end; ++i) all_keys[i] = scattered[i];
  if (!scattered || !class_is_settled(order, pivots, BITS, c)) serial_sort(order, all_keys + first, end - first);
}
