// histogram and reduce_by_index, for a built-in operation, whose identity is its `start`. The output has been filled,
// unless the kernel GATHERS: then the groups add to the slate's zeros, and the last one writes the output.
//
// Atomics on one address take turns, so values are folded as near as possible. A work-item keeps a fold while its bin
// stays the same, and then adds that to its group's table in local memory, which is added to the output at the end. Few
// bins get several copies in the table. If the bins do not fit, a slot goes to the first bin that asks for it, which is
// likely a frequent one, and the others go straight to the output.
#include <wavecl/algorithms/histogram/atomics.cl>
#include <wavecl/algorithms/slate.cl>

#define SLOTS (2 * TILE_SIZE)
#define CACHED (TILE_SIZE / 4)  // The slots that are used if the bins do not fit.

typedef struct {
  Operation operation;
  Output out;
  ulong bins;
  uint copies;  // Of each bin: a power of two, or 0 if the bins do not fit.
  local T* slots;
  local uint* owners;  // 0 for a free slot, or else 1 + bin / CACHED.
} Table;

INLINE uint used_slots(Table table) { return table.copies ? table.copies * (uint)table.bins : CACHED; }

INLINE void clear_table(Table table) {
  for (uint i = tile_item(); i < used_slots(table); i += GROUP) table.slots[i] = table.operation.start;
  for (uint i = tile_item(); !table.copies && i < CACHED; i += GROUP) table.owners[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void add_to_table(Table table, ulong bin, T value) {
  if (bin >= table.bins) return;
  uint slot = (uint)bin * table.copies + (tile_item() & (table.copies - 1));
  if (!table.copies) {
    slot = bin % CACHED;
    const uint own = 1 + bin / CACHED, owner = atomic_cmpxchg(table.owners + slot, 0, own);
    if (owner != 0 && owner != own) {
      fold_globally(table.operation, table.out + bin, value);
      return;
    }
  }
  fold_locally(table.operation, table.slots + slot, value);
}

// The groups take turns over the tiles.
INLINE void add_tiles(Table table, Bins bins, Input in, ulong n) {
  ulong bin = ULONG_MAX;
  T total = table.operation.start;
#pragma nounroll
  for (ulong first = (ulong)get_group_id(0) * TILE_SIZE; first < n; first += (ulong)get_num_groups(0) * TILE_SIZE) {
    const uint valid = tile_valid(first, n);
    BIN own[ITEMS];
    T values[ITEMS];
    TILE_LOAD(own, bins, first, valid);
    TILE_LOAD(values, in, first, valid);
    EACH(k, ITEMS) {
      if (!tile_has(k, valid)) continue;
      const bool goes_on = (ulong)own[k] == bin;
      if (!goes_on) add_to_table(table, bin, total);
      total = goes_on ? combine(table.operation, total, values[k]) : values[k];
      bin = own[k];
    }
  }
  add_to_table(table, bin, total);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void empty_table(Table table) {
  for (uint i = tile_item(); i < (table.copies ? (uint)table.bins : CACHED); i += GROUP) {
    const uint copies = max(table.copies, 1U);
    T total = table.operation.start;
    for (uint c = 0; c < copies; ++c)
      total = combine(table.operation, total, table.slots[i * copies + ((c + i) & (copies - 1))]);
    if (AS_BITS(total) == AS_BITS(table.operation.start)) continue;
    fold_globally(table.operation, table.out + (table.copies ? i : (ulong)(table.owners[i] - 1) * CACHED + i), total);
  }
}

// A bin that has no elements gets `nothing`.
KERNEL fold_bins(INPUT(restrict), BINS(restrict), OPERATION(), OUTPUT(), ulong n, ulong bins, T nothing,
                 global ulong* slate, uint stamp) {
  local T slots[SLOTS];
  local uint owners[CACHED], ticket;
  const uint copies = bins > SLOTS ? 0 : min(1U << (31 - clz(SLOTS / (uint)bins)), 32U);
  const Table table = {OPERATION_PORT, GATHERS ? (Output)SLATE_ZEROS(slate) : OUTPUT_PORT, bins, copies, slots, owners};
  clear_table(table);
  add_tiles(table, BINS_PORT, INPUT_PORT, n);
  empty_table(table);
#if GATHERS
  const uint count = slate_is_last(slate, &ticket) ? bins : 0;
  for (uint i = tile_item(); i < count; i += GROUP)
    OUTPUT_PORT[i] = combine(table.operation, nothing, AS_VALUE(slate_take((global BITS*)table.out + i)));
#endif
}
