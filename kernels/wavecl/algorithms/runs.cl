// Runs of equal Keys, of type K. They are read like an array of Heads: each key, and whether it starts a run.
#ifndef WAVECL_RUNS_CL
#define WAVECL_RUNS_CL

typedef struct {
  Keys keys;
  Equality equality;
} Runs;
#define RUNS(QUALIFIER) KEYS(QUALIFIER), EQUALITY()
#define RUNS_PORT ((Runs){KEYS_PORT, EQUALITY_PORT})

// Its members are named as a selection needs them.
typedef struct {
  K value;
  uint keep;
} Head;

// For an `i` above 0.
INLINE bool key_changes(Runs runs, ulong i) {
  return !same(runs.equality, tile_get(runs.keys, i - 1), tile_get(runs.keys, i));
}

TILE_OVERLOAD Head tile_get(Runs runs, ulong i) {
  const K previous = tile_get(runs.keys, max(i, 1UL) - 1), key = tile_get(runs.keys, i);
  return (Head){key, (i == 0) | !same(runs.equality, previous, key)};
}

TILE_OVERLOAD bool tile_is_aligned(Runs runs, ulong i) { return tile_is_aligned(runs.keys, i); }

TILE_OVERLOAD void tile_get_pack(Runs runs, ulong i, Head* pack) {
  K keys[PACK + 1];
  keys[0] = tile_get(runs.keys, max(i, 1UL) - 1);
  tile_get_pack(runs.keys, i, keys + 1);
  EACH(k, PACK) pack[k] = (Head){keys[k + 1], (k == 0 && i == 0) | !same(runs.equality, keys[k], keys[k + 1])};
}

#endif
