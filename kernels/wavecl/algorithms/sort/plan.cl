// The first launch of a GPU's radix sort. It counts every digit of every key, and the last group to finish makes a plan
// of the counts. A pass in which all keys have the same digit would change nothing, and sorted keys need none at all.
#include <wavecl/algorithms/queue_scratch.cl>

// Copies of each counter, so that neighbouring lanes seldom meet in a bank.
#define COPIES (KEY_BYTES == 8 ? 2 : KEY_BYTES == 4 ? 4 : 8)

typedef struct {
  INDEX passes;  // A bit for each pass that runs.
  INDEX starts[PASSES][DIGITS];
} Plan;

// A single pass would end in the spare arrays, so the values are copied there while the keys are counted.
#define STARTS_AWAY (KEY_BYTES == 1 && PAIRS)

INLINE void count_key(local uint* counts, WORD key) {
  EACH(pass, PASSES) {
    const uint digit = (uint)(key >> 8 * pass) % DIGITS;
    atomic_inc(counts + (pass * DIGITS + digit) * COPIES + tile_item() % COPIES);
  }
}

// Counts `count` consecutive keys, which follow `previous`. Returns whether any is out of order.
INLINE bool count_run(local uint* counts, T previous, const T* keys, const uint count, T flip) {
  bool falls = false;
  EACH(k, count) {
    falls |= ordered(k == 0 ? previous : keys[k - 1], flip) > ordered(keys[k], flip);
    count_key(counts, ordered(keys[k], flip));
  }
  return falls;
}

// The groups take turns over the keys, four packs for each work-item at a time.
INLINE bool count_keys(Arrays home, Arrays spare, ulong n, ulong workers, T flip, local uint* counts) {
  const ulong stride = workers * PACK;
  const bool is_aligned = tile_is_aligned(home.keys, 0) && (!STARTS_AWAY || tile_is_aligned(home.values, 0));
  ulong first = get_global_id(0) * PACK;
  bool falls = false;
  for (; is_aligned && first + 3 * stride + PACK <= n; first += 4 * stride) {
    T previous[4], keys[4][PACK];
    EACH(k, 4) {
      tile_get_pack(home.keys, first + k * stride, keys[k]);
      previous[k] = home.keys[max(first + k * stride, 1UL) - 1];
    }
#if STARTS_AWAY
    V values[4][PACK];
    EACH(k, 4) tile_get_pack(home.values, first + k * stride, values[k]);
    EACH(k, 4) tile_put_pack(spare.values, first + k * stride, values[k]);
#endif
    EACH(k, 4) falls |= count_run(counts, previous[k], keys[k], PACK, flip);
  }
#pragma nounroll
  for (; first < n; first += stride) {
    T keys[PACK + 1];
    EACH(k, PACK + 1) keys[k] = home.keys[clamp(first + k, 1UL, n) - 1];
    EACH(k, PACK) {
      if (first + k >= n) continue;
      falls |= count_run(counts, keys[k], keys + k + 1, 1, flip);
      if (STARTS_AWAY) spare.values[first + k] = home.values[first + k];
    }
  }
  return falls;
}

typedef struct {
  union {
    uint counts[PASSES * DIGITS * COPIES];
    INDEX totals[PASSES * DIGITS];
  };
  uint ticket, uniform;
} Survey;

// The totals of all groups are in the queue scratch, and after them whether any key is out of order.
INLINE void add_counts(local const uint* counts, bool falls, global INDEX* totals, local ulong* scratch) {
  if (group_any(falls, scratch) && tile_item() == 0) index_add(totals + PASSES * DIGITS, (INDEX)1);
  for (uint i = tile_item(); i < PASSES * DIGITS; i += GROUP) {
    uint count = 0;
    EACH(copy, COPIES) count += counts[i * COPIES + copy];
    if (count != 0) index_add(totals + i, (INDEX)count);
  }
}

// Returns whether the keys are sorted.
INLINE bool take_totals(global INDEX* totals, ulong n, local Survey* survey) {
  INDEX own[(PASSES * DIGITS + GROUP - 1) / GROUP];
  EACH(k, sizeof own / sizeof *own)
    own[k] = k * GROUP + tile_item() < PASSES * DIGITS ? queue_scratch_take(totals + k * GROUP + tile_item()) : 0;
  const bool is_sorted = tile_item() == 0 && queue_scratch_take(totals + PASSES * DIGITS) == 0;
  EACH(k, sizeof own / sizeof *own) {
    const uint i = k * GROUP + tile_item();
    if (i < PASSES * DIGITS) survey->totals[i] = own[k];
    if (own[k] == n) atomic_or(&survey->uniform, 1U << i / DIGITS);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return is_sorted;
}

// The waves take turns over the passes.
INLINE void find_starts(local const INDEX* totals, global Plan* plan, local ulong* scratch) {
#pragma nounroll
  for (uint turn = 0; turn < PASSES; turn += TILE_WAVES) {
    const uint pass = min(turn + tile_wave(), (uint)PASSES - 1), first = tile_lane() * (DIGITS / TILE_LANES);
    INDEX sum = 0;
    EACH(k, DIGITS / TILE_LANES) sum += totals[pass * DIGITS + first + k];
    INDEX start = wave_scan_exclusive_add(sum, (INDEX)0, scratch);
    EACH(k, DIGITS / TILE_LANES) {
      if (turn + tile_wave() < PASSES) plan->starts[pass][first + k] = start;
      start += totals[pass * DIGITS + first + k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// Each pass moves the keys to the other array, so an odd number of them gets one more.
INLINE uint passes_for(uint uniform) {
  const uint needed = ((1U << PASSES) - 1) & ~uniform;
  return popcount(needed) % 2 == PASSES % 2 ? needed : needed | (uniform & -uniform);
}

// It also clears the `words` status words of the first pass.
KERNEL make_plan(global T* restrict keys, global T* restrict spare_keys, global V* restrict values,
                 global V* restrict spare_values, LENGTH(n), T flip, global Plan* restrict plan,
                 global INDEX* restrict status, ulong words, global ulong* queue_scratch, uint stamp) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Survey survey;
  READ_LENGTH(n);
  if (COUNTED) words = min(words, (ulong)tiles_of(n) * DIGITS);
  const uint groups = groups_for(n / (16 * GROUP));
  if (COUNTED && get_group_id(0) >= groups) return;
  const ulong workers = (ulong)groups * GROUP;
  global INDEX* totals = (global INDEX*)QUEUE_SCRATCH_ZEROS(queue_scratch);
  for (uint i = tile_item(); i < PASSES * DIGITS * COPIES; i += GROUP) survey.counts[i] = 0;
  if (tile_item() == 0) survey.uniform = 0;
  for (ulong i = get_global_id(0); i < words; i += workers) status[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const bool falls =
      count_keys((Arrays){keys, values}, (Arrays){spare_keys, spare_values}, n, workers, flip, survey.counts);
  add_counts(survey.counts, falls, totals, scratch);
  if (!is_last_of(groups, queue_scratch, &survey.ticket)) return;

  const bool is_sorted = take_totals(totals, n, &survey);
  if (tile_item() == 0) plan->passes = is_sorted ? 0 : passes_for(survey.uniform);
#ifndef WAVE_NATIVE
  // PoCL 7's optimiser can merge that test with a later one, and then loses the store.
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  find_starts(survey.totals, plan, scratch);
}
