// histogram and reduce_by_index, for a built-in operation, whose identity is its `start`. The output has been filled,
// unless the kernel GATHERS or FILLS. In the first case the groups add to the queue scratch's zeros, and the last
// one writes the output. In the second, the groups that start first only fill it, and the others wait for them.
//
// Atomics on one address take turns, so values are folded as near as possible. A work-item keeps a fold while its bin
// stays the same, and then adds that to its group's table in local memory, which is added to the output at the end. Few
// bins get several copies in the table. If the bins do not fit, a slot goes to the first bin that asks for it, which is
// likely a frequent one, and the others go straight to the output.
#include <wavecl/algorithms/histogram/atomics.cl>
#include <wavecl/algorithms/queue_scratch.cl>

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
    const uint own = 1 + bin / CACHED;
    uint owner = PEEK(table.owners + slot, 0);
    if (owner == 0) owner = atomic_cmpxchg(table.owners + slot, 0, own);
    if (owner != 0 && owner != own) {
      fold_globally(table.operation, table.out + bin, value);
      return;
    }
  }
  fold_locally(table.operation, table.slots + slot, value);
}

// The groups take turns over the tiles.
INLINE void add_tiles(Table table, Bins bins, Input in, ulong n, uint group, uint groups) {
  ulong bin = ULONG_MAX;
  T total = table.operation.start;
#pragma nounroll
  for (ulong first = (ulong)group * TILE_SIZE; first < n; first += (ulong)groups * TILE_SIZE) {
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

#if FILLS

#define TILE_NAME filled
#define TILE_TYPE uint
#define TILE_COMBINE WAVECL_ADD
#define TILE_STAMPED
#include <wavecl/tile/look_back.cl>

// The first `fillers` groups, which are at most GROUP, each fill a part and say so. The others wait to hear from all.
INLINE void fill_or_wait(Output out, ulong bins, T nothing, uint number, uint fillers,
                         global ulong* queue_scratch, uint stamp) {
  for (ulong i = number * GROUP + tile_item(); number < fillers && i < bins; i += fillers * GROUP) out[i] = nothing;
  uint unused;
  if (number >= fillers && tile_item() < fillers) tile_await_filled(queue_scratch + 1 + tile_item(), stamp, &unused);
  tile_fence();
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (number < fillers && tile_item() == 0) tile_publish_filled(queue_scratch + 1 + number, stamp, TILE_OWN_TOTAL, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

// A bin that has no elements gets `nothing`.
KERNEL fold_bins(INPUT(restrict), BINS(restrict), OPERATION(), OUTPUT(), LENGTH(n), ulong bins, T nothing, uint fillers,
                 global ulong* queue_scratch, uint stamp) {
  local T slots[SLOTS];
  local uint owners[CACHED], ticket;
  READ_LENGTH(n);
  const uint groups = FILLS ? get_num_groups(0) : groups_for(tiles_of(n));
  if (COUNTED && get_group_id(0) >= groups) return;
  const uint copies = bins > SLOTS ? 0 : min(1U << (31 - clz(SLOTS / (uint)bins)), 32U);
  const Table table = {OPERATION_PORT, GATHERS ? (Output)QUEUE_SCRATCH_ZEROS(queue_scratch) : OUTPUT_PORT,
                       bins, copies, slots, owners};
  clear_table(table);
#if FILLS
  const uint number = tile_claim(queue_scratch, &ticket);
  fill_or_wait(OUTPUT_PORT, bins, nothing, number, fillers, queue_scratch, stamp);
#else
  const uint number = get_group_id(0);
#endif
  add_tiles(table, BINS_PORT, INPUT_PORT, number < fillers ? 0 : n, number - fillers, groups - fillers);
  empty_table(table);
#if GATHERS
  const uint count = is_last_of(groups, queue_scratch, &ticket) ? bins : 0;
  for (uint i = tile_item(); i < count; i += GROUP)
    OUTPUT_PORT[i] = combine(table.operation, nothing, AS_VALUE(queue_scratch_take((global BITS*)table.out + i)));
#endif
}
