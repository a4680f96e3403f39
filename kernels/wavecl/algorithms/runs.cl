// Runs of equal Keys, of type K. They are read like an array of Heads: each key, and whether it starts a run.
#ifndef WAVECL_RUNS_CL
#define WAVECL_RUNS_CL

#include <wavecl/algorithms/spans.cl>

typedef struct {
  Keys keys;
  Equality equality;
} Runs;
#define RUNS(QUALIFIER) KEYS(QUALIFIER), EQUALITY()
#define RUNS_PORT ((Runs){KEYS_PORT, EQUALITY_PORT})

// A selection that moves other arrays with the keys gets their positions, of type T, in their place.
#if GIVES_POSITIONS
#define HEAD_TYPE T
#define HEAD_VALUE(key, i) (T)(i)
#else
#define HEAD_TYPE K
#define HEAD_VALUE(key, i) (key)
#endif

// Its members are named as a selection needs them.
typedef struct {
  HEAD_TYPE value;
  uint keep;
} Head;

// For an `i` above 0.
INLINE bool key_changes(Runs runs, ulong i) {
  return !same(runs.equality, tile_get(runs.keys, i - 1), tile_get(runs.keys, i));
}

TILE_OVERLOAD Head tile_get(Runs runs, ulong i) {
  const K previous = tile_get(runs.keys, max(i, 1UL) - 1), key = tile_get(runs.keys, i);
  return (Head){HEAD_VALUE(key, i), (i == 0) | !same(runs.equality, previous, key)};
}

TILE_OVERLOAD bool tile_is_aligned(Runs runs, ulong i) { return tile_is_aligned(runs.keys, i); }

TILE_OVERLOAD void tile_get_pack(Runs runs, ulong i, Head* pack) {
  K keys[PACK + 1];
  keys[0] = tile_get(runs.keys, max(i, 1UL) - 1);
  tile_get_pack(runs.keys, i, keys + 1);
  EACH(k, PACK) pack[k] = (Head){HEAD_VALUE(keys[k + 1], i + k),
                                 (k == 0 && i == 0) | !same(runs.equality, keys[k], keys[k + 1])};
}

#if GROUP == 1

// A CPU compares so many keys at once.
#define BLOCK 64

// How many of the keys differ from the one before. The run does not start at 0.
INLINE uint changes_in(Runs runs, Run run) {
  uint count = 0;
  for (ulong i = run.first; i < run.end; ++i) count += key_changes(runs, i);
  return count;
}

// The first position in the run, which does not start at 0, whose key differs from the one before; or else its end.
INLINE ulong first_change(Runs runs, Run run) {
  while (run.first + BLOCK <= run.end && changes_in(runs, (Run){run.first, run.first + BLOCK}) == 0) run.first += BLOCK;
  while (run.first < run.end && !key_changes(runs, run.first)) ++run.first;
  return run.first;
}

INLINE ulong heads_in(Runs runs, Run run) {
  return (run.first == 0) + changes_in(runs, (Run){max(run.first, 1UL), run.end});
}

#endif

#endif
