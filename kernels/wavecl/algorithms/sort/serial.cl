// A stable radix sort by one work-item.
//
// It first finds the range of the keys, so only the bits in which they differ cost anything. It orders them by the top
// few of those, from the lowest digit up. About as many bits as their number has leave most keys in their places. Keys
// that agree in all those bits, the ties, then lie together, and each run of ties that is out of order is sorted next.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/algorithms/spans.cl>

#define MOST_BITS 9               // Of a digit.
#define EXCHANGES 4               // Steps of exchange_neighbours.
#define SHORT 24                  // Runs up to this length are sorted by insertion.
#define BLOCK 128                 // Digits are computed a block at a time, in vectors.
#define LINE 64                   // The bytes of a cache line.
#define CACHED_BYTES (768 << 10)  // What a core's own cache holds, with room for a copy.

typedef struct {
  ulong low, high, is_unsorted;
} Survey;

// Takes `mask` of a key's bits from `shift` up, once `low` is subtracted.
typedef struct {
  T flip;
  WORD low;
  uint shift;
  WORD mask;
} Digit;

INLINE WORD digit_at(Digit digit, T key) { return (ordered(key, digit.flip) - digit.low) >> digit.shift & digit.mask; }

// The run has at least one key.
static Survey survey_of(global const T* keys, Run run, T flip) {
  WORD low = ordered(keys[run.first], flip), high = low, falls = 0;
  for (ulong i = run.first + 1; i < run.end; ++i) {
    const WORD key = ordered(keys[i], flip);
    low = key < low ? key : low;
    high = key > high ? key : high;
    falls |= key < ordered(keys[i - 1], flip);
  }
  return (Survey){low, high, falls};
}

INLINE void copy_run(Arrays from, Arrays to, Run run) {
  for (ulong i = run.first; i < run.end; ++i) to.keys[i] = from.keys[i];
  for (ulong i = run.first; PAIRS && i < run.end; ++i) to.values[i] = from.values[i];
}

// Runs the statement for each position `i` of the run, with its digit in `d`.
#define EACH_DIGIT(keys, run, digit, statement)                                               \
  for (ulong block = (run).first; block < (run).end; block += BLOCK) {                        \
    uint digits[BLOCK];                                                                       \
    const size_t length = min((run).end - block, (ulong)BLOCK);                               \
    for (size_t k = 0; k < length; ++k) digits[k] = (uint)digit_at(digit, (keys)[block + k]); \
    _Pragma("unroll 4") for (size_t k = 0; k < length; ++k) {                                 \
      const ulong i = block + k;                                                              \
      const uint d = digits[k];                                                               \
      statement;                                                                              \
    }                                                                                         \
  }

INLINE void move_element(Arrays from, ulong i, Arrays to, ulong target) {
  to.keys[target] = from.keys[i];
  if (PAIRS) to.values[target] = from.values[i];
}

// Before the first pass `to` is not in the cache, so it is fetched while the digits are counted.
static void order_by_digit(Arrays from, Arrays to, Run run, Digit digit, bool is_first) {
  INDEX cursors[1 << MOST_BITS];
  for (uint d = 0; d <= digit.mask; ++d) cursors[d] = 0;
  for (Run part = {run.first, run.first}; part.end < run.end;) {
    part = (Run){part.end, min(part.end + BLOCK, run.end)};
    for (uint at = 0; is_first && at < BLOCK * sizeof(T); at += LINE) PREFETCH(to.keys + part.first, at);
    for (uint at = 0; is_first && PAIRS && at < BLOCK * sizeof(V); at += LINE) PREFETCH(to.values + part.first, at);
    EACH_DIGIT(from.keys, part, digit, ++cursors[d])
  }
  INDEX next = run.first;
  for (uint d = 0; d <= digit.mask; ++d) {
    const INDEX count = cursors[d];
    cursors[d] = next;
    next += count;
  }
  EACH_DIGIT(from.keys, run, digit, move_element(from, i, to, cursors[d]++))
}

// A few steps of odd-even transposition, in vectors. They sort most of the short runs of ties at little cost.
static void exchange_neighbours(global T* restrict keys, global V* restrict values, ulong n, T flip) {
#pragma nounroll
  for (uint step = 0; step < EXCHANGES; ++step) {
    global T* pairs = keys + step % 2;
    global V* their = values + step % 2;
    for (ulong i = 0; i < (n - step % 2) / 2; ++i) {
      const T a = pairs[2 * i], b = pairs[2 * i + 1];
      const bool falls = ordered(b, flip) < ordered(a, flip);
      pairs[2 * i] = falls ? b : a;
      pairs[2 * i + 1] = falls ? a : b;
#if PAIRS
      const V u = their[2 * i], v = their[2 * i + 1];
      their[2 * i] = falls ? v : u;
      their[2 * i + 1] = falls ? u : v;
#endif
    }
  }
}

// Leaves the run in `home`, ordered by the digit that it returns. If that has no shift, the run is sorted.
static Digit order_by_top_bits(Arrays home, Arrays spare, bool is_home, Run run, T flip) {
  const ulong n = run.end - run.first;
  const Survey survey = survey_of(is_home ? home.keys : spare.keys, run, flip);
  const uint bits = survey.is_unsorted ? bit_width(survey.high - survey.low) : 0;
  // A run that outgrows the cache is only split, so that the other passes work within it.
  const bool is_long = n > 4096 && n * (sizeof(T) + PAIRS * sizeof(V)) > CACHED_BYTES && bits > 2 * MOST_BITS;
  const uint widest = clamp(bit_width(n) - 1, 4U, (uint)MOST_BITS);
  const uint passes = is_long ? 1 : (min(bits, max(bit_width(n - n / 4), (uint)MOST_BITS)) + widest - 1) / widest;
  const uint width = passes == 0 ? 0 : min((bits + passes - 1) / passes, widest);
  const uint shift = bits - min(bits, passes * width);
  for (uint pass = 0; pass < passes; ++pass, is_home = !is_home) {
    const Digit digit = {flip, survey.low, shift + pass * width, (1U << width) - 1};
    order_by_digit(is_home ? home : spare, is_home ? spare : home, run, digit, pass == 0);
  }
  if (!is_home) copy_run(spare, home, run);
  const bool has_many_ties = shift != 0 && !is_long && passes * width < bit_width(n) + 4;
  if (has_many_ties) exchange_neighbours(home.keys + run.first, home.values + run.first, n, flip);
  return (Digit){flip, survey.low, shift, ~(WORD)0};
}

static void sort_by_insertion(Arrays home, Run run, T flip) {
  for (ulong i = run.first + 1; i < run.end; ++i) {
    const T key = home.keys[i];
    V value;
    if (PAIRS) value = home.values[i];
    ulong place = i;
    for (; place > run.first && ordered(key, flip) < ordered(home.keys[place - 1], flip); --place)
      move_element(home, place - 1, home, place);
    home.keys[place] = key;
    if (PAIRS) home.values[place] = value;
  }
}

// The first position in the run whose key is less than the one before it, or else its end.
INLINE ulong first_fall(global const T* keys, Run run, T flip) {
  ulong i = run.first + 1;
  for (; i + 32 <= run.end; i += 32) {
    WORD falls = 0;
#pragma nounroll
    for (size_t k = 0; k < 32; ++k) falls |= ordered(keys[i + k], flip) < ordered(keys[i + k - 1], flip);
    if (falls) break;
  }
  while (i < run.end && ordered(keys[i], flip) >= ordered(keys[i - 1], flip)) ++i;
  return min(i, run.end);
}

// The keys around position i that have its digit, in a run that is ordered by that digit.
INLINE Run ties_around(global const T* keys, Run run, Digit digit, ulong i) {
  const WORD own = digit_at(digit, keys[i]);
  Run ties = {i, i + 1};
  while (ties.first > run.first && digit_at(digit, keys[ties.first - 1]) == own) --ties.first;
  for (ulong step = 1; step != 0;) {
    const bool is_tied = ties.end + step <= run.end && digit_at(digit, keys[ties.end + step - 1]) == own;
    ties.end += is_tied ? step : 0;
    step = is_tied ? 2 * step : step / 2;
  }
  return ties;
}

// The keys start in `home` or in `spare`, and end in `home`.
static void sort_run(Arrays home, Arrays spare, bool is_home, Run run, T flip) {
  // Each level settles at least MOST_BITS bits.
  Run rests[8 * sizeof(T) / MOST_BITS + 1];
  Digit digits[8 * sizeof(T) / MOST_BITS + 1];
  uint depth = 0;
  while (true) {
    if (run.end - run.first <= SHORT) {
      if (!is_home) copy_run(spare, home, run);
      sort_by_insertion(home, run, flip);
    } else {
      rests[depth] = run;
      digits[depth] = order_by_top_bits(home, spare, is_home, run, flip);
      depth += digits[depth].shift != 0;
    }
    ulong fall;
    while (depth != 0 && (fall = first_fall(home.keys, rests[depth - 1], flip)) == rests[depth - 1].end) --depth;
    if (depth == 0) return;
    run = ties_around(home.keys, rests[depth - 1], digits[depth - 1], fall);
    rests[depth - 1].first = run.end;
    is_home = true;
  }
}
