// Finds where each of up to TILE_SIZE keys belongs, with many groups that do not talk to each other. Each takes one key
// as its splitter, and owns the keys from that up to the next splitter. It reads all the keys, counts those in front of
// its own, and ranks its own by comparing each with all the others.
//
// Ties go by position, so the order is stable, and the groups get about equal shares whatever the keys are.
#include <wavecl/group.cl>

#define NOWHERE UINT_MAX

// The includer gives an Order; an Entry of rank_of(order, key) and a position; and precedes(order, a, b), by which no
// entry precedes itself.
#define TILE_NAME first
#define TILE_TYPE Entry
#define TILE_CONTEXT Order
#define TILE_COMBINE(a, b) first_of(context, a, b)

INLINE Entry first_of(Order order, Entry a, Entry b) {
  return (b.position == NOWHERE) | ((a.position != NOWHERE) & precedes(order, a, b)) ? a : b;
}

#include <wavecl/tile/scan.cl>
#include <wavecl/tile/end.cl>

typedef struct {
  Order order;
  global const T* keys;
  uint n, groups;
} Few;

typedef struct {
  TileScan_first scan;
  Entry others[GROUP];
  ushort positions[TILE_SIZE];  // Of the group's own keys, in any order.
  uint count;
} Bucket;

INLINE Entry entry_at(Few few, uint position) { return (Entry){rank_of(few.order, few.keys[position]), position}; }

// Group 0 has none: it owns the keys in front of all the others.
INLINE Entry splitter_of(Few few, uint group) {
  const uint stretch = few.n / few.groups;
  return entry_at(few, group * stretch + mul_hi((group * group + group) * 0x9E3779B9U, stretch));
}

// There are no more groups than each has work-items.
INLINE Entry splitter_after(Few few, Entry own, local Bucket* bucket) {
  Entry other = splitter_of(few, min(tile_item(), few.groups - 1));
  const bool is_later = (get_group_id(0) == 0) | precedes(few.order, own, other);
  if (!is_later || tile_item() == 0 || tile_item() == get_group_id(0) || tile_item() >= few.groups)
    other.position = NOWHERE;
  return tile_reduce_first(few.order, other, GROUP, &bucket->scan);
}

// Lists the group's own keys. Returns how many keys are in front of them, and ends in a barrier.
INLINE uint fill_bucket(Few few, local Bucket* bucket, local ulong* scratch) {
  const Entry low = splitter_of(few, get_group_id(0));
  T keys[ITEMS];
  EACH(k, ITEMS) {
    if (k * GROUP < few.n) keys[k] = few.keys[min(k * GROUP + tile_item(), few.n - 1)];
  }
  if (tile_item() == 0) bucket->count = 0;
  const Entry high = splitter_after(few, low, bucket);
  uint in_front = 0;
  EACH(k, ITEMS) {
    if (k * GROUP + tile_item() >= few.n) continue;
    const Entry entry = {rank_of(few.order, keys[k]), k * GROUP + tile_item()};
    if ((get_group_id(0) != 0) & precedes(few.order, entry, low)) ++in_front;
    else if ((high.position == NOWHERE) | precedes(few.order, entry, high))
      bucket->positions[atomic_inc(&bucket->count)] = entry.position;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return group_reduce_add(in_front, scratch);
}

// How many of the bucket's `count` keys precede this one. Work-items that are not `busy` only help.
INLINE uint rank_in_bucket(Few few, Entry own, bool busy, uint count, local Bucket* bucket) {
  uint rank = 0;
#pragma nounroll
  for (uint first = 0; first < count; first += GROUP) {
    bucket->others[tile_item()] = entry_at(few, bucket->positions[min(first + tile_item(), count - 1)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint others = busy ? min(count - first, (uint)GROUP) : 0;
#pragma unroll 8
    for (uint i = 0; i < others; ++i) rank += precedes(few.order, bucket->others[i], own);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return rank;
}
