// A stable sort that splits the keys by value into buckets that fit a core's cache, and then sorts each bucket alone.
//
// A round of splitting has four steps. `survey` finds the range of the keys, and whether they are sorted already.
// `count_bins` cuts that range into equal bins and counts them. `plan_buckets` joins neighbouring bins into buckets of
// about equal length, and `distribute` moves each key to its bucket in the other array.
//
// A bucket that is too long to leave to one core is split again in the next round. So a round works on any number of
// long runs. The work-item with number g helps with the one that holds position g * span, which `runs[g]` names. A null
// `runs` stands for the whole array.
#include <wavecl/algorithms/sort/serial.cl>

#define ROUND_PARAMETERS global const Run* runs, LENGTH(n), uint most_bin_bits, T flip
#define TAKE_JOB                                                                         \
  READ_LENGTH(n);                                                                        \
  const ulong span = max(ITEMS / 2UL, (n + get_num_groups(0) - 1) / get_num_groups(0)); \
  const uint bin_bits = clamp(bit_width(span), 8U + 6, most_bin_bits + 6) - 6; \
  const Job job = job_of(runs, n, span)

typedef struct {
  Run run;
  Run helpers;  // The work-items that share the run.
  Run own;      // This one's part of it.
} Job;

INLINE Run helpers_of(Run run, ulong span) { return (Run){(run.first + span - 1) / span, (run.end + span - 1) / span}; }

INLINE Job job_of(global const Run* runs, ulong n, ulong span) {
  const ulong g = get_group_id(0);
  const Run run = runs ? runs[g] : (Run){0, g * span < n ? n : 0};
  const Run helpers = helpers_of(run, span);
  return (Job){run, helpers, {g == helpers.first ? run.first : g * span, min((g + 1) * span, run.end)}};
}

// Gives the digit that is a key's bin. Returns false if there is no run, or if it is sorted.
INLINE bool find_bins(Job job, global const Survey* surveys, uint bin_bits, T flip, Digit* bin) {
  Survey all = {ULONG_MAX, 0, false};
  for (ulong g = job.helpers.first; g < job.helpers.end; ++g) {
    all = (Survey){min(all.low, surveys[g].low), max(all.high, surveys[g].high),
                   all.is_unsorted | surveys[g].is_unsorted};
  }
  *bin = (Digit){flip, all.low, max(bit_width(all.high - all.low), bin_bits) - bin_bits, ~(WORD)0};
  return all.is_unsorted;
}

// It also clears what `plan_buckets` fills in: `slots` buckets for each work-item, and the next round's runs.
KERNEL survey(ROUND_PARAMETERS, global const T* keys, global Survey* surveys, uint slots, global Run* buckets,
              global Run* next_runs) {
  TAKE_JOB;
  const ulong g = get_group_id(0);
  for (uint slot = 0; slot < slots; ++slot) buckets[g * slots + slot] = (Run){0, 0};
  if (next_runs) next_runs[g] = (Run){0, 0};
  // Its first key is compared with the last of the helper before.
  const Run overlapping = {max(job.own.first, job.run.first + 1) - 1, job.own.end};
  if (job.run.end != 0) surveys[g] = survey_of(keys, overlapping, flip);
}

// counts[work-item][bin].
KERNEL count_bins(ROUND_PARAMETERS, global const T* restrict keys, global const Survey* surveys,
                  global INDEX* restrict counts) {
  TAKE_JOB;
  Digit bin;
  if (!find_bins(job, surveys, bin_bits, flip, &bin)) return;
  counts += get_group_id(0) << bin_bits;
  for (uint d = 0; d < 1U << bin_bits; ++d) counts[d] = 0;
  EACH_DIGIT(keys, job.own, bin, ++counts[d])
}

// The first helper of a run plans for all. A bin joins the bucket in whose even share of the run its middle lies. Each
// helper's count of a bucket's first bin becomes its cursor for the bucket, and `leaders` names that bin for every bin.
KERNEL plan_buckets(ROUND_PARAMETERS, global const Survey* surveys, global INDEX* counts,
                    global ushort* leaders, uint slots, global Run* buckets, global Run* next_runs) {
  TAKE_JOB;
  Digit bin;
  if (get_group_id(0) != job.helpers.first || !find_bins(job, surveys, bin_bits, flip, &bin)) return;
  const ulong helpers = job.helpers.end - job.helpers.first, bins = 1 << bin_bits;
  const ulong share = (job.run.end - job.run.first) / (helpers * slots) + 1;
  counts += job.helpers.first * bins;
  leaders += job.helpers.first * bins;
  buckets += job.helpers.first * slots;
  Run bucket = {job.run.first, job.run.first};
  for (ulong d = 0; d < bins; bucket.first = bucket.end) {
    const ulong leader = d;
    ulong limit = ULONG_MAX;
    for (; d < bins; leaders[d++] = leader) {
      ulong count = 0;
      for (ulong h = 0; h < helpers; ++h) count += counts[h * bins + d];
      if (count == 0) continue;
      const ulong middle = bucket.end + count / 2 - job.run.first;
      if (middle >= limit) break;
      if (limit == ULONG_MAX) limit = (middle / share + 1) * share;
      bucket.end += count;
    }
    ulong cursor = bucket.first;
    for (ulong h = 0; h < helpers; ++h) {
      const ulong start = cursor;
      for (ulong member = leader; member < d; ++member) cursor += counts[h * bins + member];
      counts[h * bins + leader] = start;
    }
    if (next_runs && bucket.end - bucket.first > 2 * span) {
      const Run next = helpers_of(bucket, span);
      for (ulong g = next.first; g < next.end; ++g) next_runs[g] = bucket;
    } else {
      *buckets++ = bucket;
    }
  }
}

// A run that is sorted has no buckets. Unless it `is_home`, it is copied there.
KERNEL distribute(ROUND_PARAMETERS, global T* restrict keys, global V* restrict values, global T* restrict keys_out,
                  global V* restrict values_out, uint is_home, global const Survey* surveys,
                  global INDEX* restrict counts, global const ushort* restrict leaders) {
  TAKE_JOB;
  const Arrays from = {keys, values}, to = {keys_out, values_out};
  Digit bin;
  if (!find_bins(job, surveys, bin_bits, flip, &bin)) {
    if (!is_home) copy_run(from, to, job.own);
    return;
  }
  counts += get_group_id(0) << bin_bits;
  leaders += job.helpers.first << bin_bits;
  EACH_DIGIT(keys, job.own, bin, {
    const ulong target = counts[leaders[d]]++;
    move_element(from, i, to, target);
    // There are too many buckets for the processor to follow them by itself.
    PREFETCH(to.keys + target, LINE);
    if (PAIRS) PREFETCH(to.values + target, LINE);
  })
}

// One work-item for each bucket. With null `buckets`, one sorts the whole array.
KERNEL sort_buckets(global const Run* buckets, LENGTH(n), T flip, global T* keys, global V* values, global T* spare_keys,
                    global V* spare_values, uint is_home) {
  READ_LENGTH(n);
  const Run bucket = buckets ? buckets[get_group_id(0)] : (Run){0, n};
  sort_run((Arrays){keys, values}, (Arrays){spare_keys, spare_values}, is_home, bucket, flip);
}
