// See merges.cl. One network sorts all the segments of a tile at once, by their number, then by key, then by position.
#include <wavecl/algorithms/segments/marks.cl>
#include <wavecl/algorithms/segments/sort/merges.cl>
#include <wavecl/group.cl>

#if KEY_BYTES == 8
typedef struct {
  ulong high;
  uint low;
} Entry;
INLINE Entry entry_of(uint segment, WORD key, uint i) {
  return (Entry){(ulong)segment << 48 | key >> 16, (uint)key << 16 | i};
}
INLINE uint origin_of(Entry entry) { return entry.low & 0xFFFF; }
INLINE bool precedes(Entry a, Entry b) { return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low)); }
#else
typedef ulong Entry;
INLINE Entry entry_of(uint segment, WORD key, uint i) { return (ulong)segment << 48 | (ulong)key << 16 | i; }
INLINE uint origin_of(Entry entry) { return entry & 0xFFFF; }
INLINE bool precedes(Entry a, Entry b) { return a < b; }
#endif

#define TILE_NAME entries
#define TILE_TYPE Entry
#define TILE_BEFORE precedes
#include <wavecl/tile/network.cl>
#include <wavecl/tile/end.cl>

#define TILE_NAME cuts
#define TILE_TYPE uint
#define TILE_COMBINE WAVECL_ADD
#include <wavecl/tile/scan.cl>
#include <wavecl/tile/end.cl>

typedef struct {
  union {
    Marks marks;
    Entry entries[TILE_PADDED(TILE_SIZE)];
  } stage;
  TileScan_cuts scan;
} Shared;

// An element that is in no segment is put in one of its own, and so stays where it is.
INLINE void stage_entries(Cuts cuts, ulong tile, uint valid, global const T* keys, T flip, local Shared* shared) {
  const ulong first = tile * TILE_SIZE;
  const Run cover = covered(cuts);
  T own[ITEMS];
  uint segments[ITEMS];
  TILE_LOAD(own, keys, first, valid);
  find_marks(cuts, tile, valid, segments, &shared->stage.marks);
  EACH(k, ITEMS) {
    const ulong i = first + tile_position(k);
    segments[k] = segments[k] || i < cover.first || i >= cover.end;
  }
  tile_scan_inclusive_cuts(segments, &shared->scan);
  EACH(k, ITEMS) {
    const uint i = tile_position(k);
    shared->stage.entries[TILE_PADDED(i)] = entry_of(segments[k], ordered(own[k], flip), i);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE bool is_unsorted(local const Entry* entries, uint valid, local ulong* scratch) {
  bool falls = false;
  for (uint i = tile_item() + 1; i < valid; i += GROUP)
    falls |= precedes(entries[TILE_PADDED(i)], entries[TILE_PADDED(i - 1)]);
  return group_any(falls, scratch);
}

// The elements of the segments in `away` go to the spare arrays.
INLINE void move_sorted(local const Entry* entries, ulong first, uint valid, Arrays home, Arrays spare,
                        const Run* away) {
  T keys[ITEMS];
  V values[ITEMS];
  EACH(k, ITEMS) {
    const ulong origin = first + origin_of(entries[TILE_PADDED(min(k * GROUP + tile_item(), valid - 1))]);
    keys[k] = home.keys[origin];
    if (PAIRS) values[k] = home.values[origin];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  EACH(k, ITEMS) {
    if (k * GROUP + tile_item() >= valid) continue;
    const ulong i = first + k * GROUP + tile_item();
    const Arrays to = i < away[0].end || (away[1].end != 0 && i >= away[1].first) ? spare : home;
    to.keys[i] = keys[k];
    if (PAIRS) to.values[i] = values[k];
  }
}

// `most_merges` starts as 0. It is null if there is one tile.
KERNEL sort_tiles(SORT_PARAMETERS, global uint* most_merges) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  const Cuts cuts = CUTS_PORT;
  const ulong tile = get_group_id(0);
  const uint valid = tile_valid(tile * TILE_SIZE, n);

  stage_entries(cuts, tile, valid, keys, flip, &shared);
  tile_sort_entries(shared.stage.entries, is_unsorted(shared.stage.entries, valid, scratch) ? valid : 0);
  Run away[2];
  EACH(side, 2) {
    const Run segment = crossing(cuts, tile, side);
    away[side] = merges_of(segment) % 2 == 0 ? (Run){0, 0} : segment;
    if (side == 1 && segment.end != 0 && tile_item() == 0) atomic_max(most_merges, merges_of(segment));
  }
  move_sorted(shared.stage.entries, tile * TILE_SIZE, valid, HOME, SPARE, away);
}

INLINE void merge_piece(Merge merge, T flip, local Stage* stage) {
  if (tile_item() < 2)
    stage->ends[tile_item()] = split_at(merge, flip, tile_item() == 0 ? merge.own.first : merge.own.end);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Part part = part_between(stage->ends[0], stage->ends[1]);
  stage_part(first_of(merge), second_of(merge), part, stage);
  merge_staged(flip, part, stage);
  for (uint k = tile_item(); k < part.first + part.second; k += GROUP) {
    const uint origin = stage->origins[k];
    put_merged(merge, k, stage->keys[origin], origin >= part.first, part.start.first + origin,
               part.start.second + (origin - part.first));
  }
  // PoCL's optimiser miscompiles a branch with barriers that ends in a loop whose length differs among work-items.
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The host cannot know how many passes are needed, so it launches few groups, and one that is not costs little.
KERNEL merge_pieces(SORT_PARAMETERS, uint pass, global const uint* most_merges) {
  local Stage stage;
  const Run share = own_share(pass < *most_merges ? (n + TILE_SIZE - 1) / TILE_SIZE : 0);
#pragma nounroll
  for (ulong task = 2 * share.first; task < 2 * share.end; ++task) {
    const Run segment = crossing(CUTS_PORT, task / 2, task % 2);
    if (pass < merges_of(segment)) merge_piece(merge_of(segment, task / 2, pass, HOME, SPARE), flip, &stage);
  }
}
