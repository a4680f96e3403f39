// See passes.cl.
#include <wavecl/algorithms/merge_sort/passes.cl>

#define SHORT 4

INLINE void copy_keys(global const T* from, long count, global T* to) {
  for (long i = 0; i < count; ++i) to[i] = from[i];
}

// It merges from both ends at once, so that each step has another to run beside it, and no branch depends on the keys.
// Only a comparison that is no order lets the ends cross.
INLINE void merge_keys(Order order, First a, long a_count, Second b, long b_count, global T* out) {
  long i = 0, j = 0, last_i = a_count - 1, last_j = b_count - 1;
  for (long steps; (steps = min(last_i - i, last_j - j) + 1) > 0;) {
    SHORT_LOOP for (long front = i + j, back = last_i + last_j + 1; steps != 0; --steps) {
      const T low_a = a[i], low_b = b[j], high_a = a[last_i], high_b = b[last_j];
      const bool starts_with_b = before(order, low_b, low_a), ends_with_a = before(order, high_b, high_a);
      out[front++] = either(low_a, low_b, starts_with_b);
      out[back--] = either(high_b, high_a, ends_with_a);
      i += !starts_with_b, j += starts_with_b;
      last_i -= ends_with_a, last_j -= !ends_with_a;
    }
  }
  if (i > last_i + 1 || j > last_j + 1) i = j = 0, last_i = a_count - 1, last_j = b_count - 1;
  copy_keys(a + i, last_i + 1 - i, out + i + j);
  copy_keys(b + j, last_j + 1 - j, out + last_i + 1 + j);
}

// By odd-even transposition. `to` may be `from`.
INLINE void sort_short(Order order, global const T* from, size_t count, global T* to) {
  T own[SHORT];
  EACH(k, SHORT) own[k] = from[min((size_t)k, count - 1)];
  EACH(round, SHORT) {
    EACH(k, SHORT - 1) {
      if (k % 2 != round % 2) continue;
      const T low = own[k], high = own[k + 1];
      const bool swaps = (k + 1 < count) & before(order, high, low);
      own[k] = either(low, high, swaps);
      own[k + 1] = either(high, low, swaps);
    }
  }
  EACH(k, SHORT) {
    if (k < count) to[k] = own[k];
  }
}

KERNEL sort_tiles(SORT_PARAMETERS) {
  READ_LENGTH(n);
  clear_faults(faults);
  const Order order = ORDER_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * ITEMS, count = tile_valid(first, n);
    bool is_home = starts_at_home(n, 0) == (bit_width((count - 1) / SHORT) % 2 == 0);
    for (ulong i = 0; i < count; i += SHORT)
      sort_short(order, keys + first + i, min(count - i, (ulong)SHORT), (is_home ? keys : spare) + first + i);
    for (ulong run = SHORT; run < count; run *= 2, is_home = !is_home) {
      global const T* const from = (is_home ? keys : spare) + first;
      for (ulong i = 0; i < count; i += 2 * run) {
        const ulong middle = min(i + run, count), end = min(middle + run, count);
        merge_keys(order, from + i, middle - i, from + middle, end - middle, (is_home ? spare : keys) + first + i);
      }
    }
  }
}

KERNEL merge_runs(SORT_PARAMETERS, uint pass, global const ulong* no_splits) {
  READ_LENGTH(n);
  if (!has_work(n, pass, faults)) return;
  EACH_TASK(tile, tiles_of(n)) {
    const Pair pair = pair_of(starts_at_home(n, pass) ? keys : spare, n, pass, tile);
    const Split start = split_of(ORDER_PORT, pair, pair.done), end = split_of(ORDER_PORT, pair, pair.done + ITEMS);
    if (!is_forward(start, end)) {
      atomic_max(faults + pass + 1, pass + 1);
    } else {
      merge_keys(ORDER_PORT, pair.first + start.first, end.first - start.first, pair.second + start.second,
                 end.second - start.second, (starts_at_home(n, pass) ? spare : keys) + tile * ITEMS);
    }
  }
}
