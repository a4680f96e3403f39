// A stable merge sort of up to CAPACITY keys in local memory. The keys are dealt out in tasks of a few consecutive places. Each
// task sorts its keys in registers, and then in each round finds and merges the keys that belong in its places.
//
// If the comparison is no order, tasks may take the same key. That shows, as one that ends where the next does not
// start.
#include <wavecl/algorithms/staged.cl>
#include <wavecl/group.cl>

// Wide keys would not fit the registers.
#define TASK_KEYS (sizeof(T) <= 8 ? RUN : 5)
#define TASKS ((CAPACITY + GROUP * TASK_KEYS - 1) / (GROUP * TASK_KEYS))

#define TILE_NAME near
#define TILE_TYPE T
#define TILE_CONTEXT Order
#define TILE_BEFORE(a, b) before(context, a, b)
#define TILE_FIRST local const T*
#define TILE_SECOND local const T*
#define TILE_POSITION uint
#include <wavecl/tile/merge_path.cl>
#include <wavecl/tile/end.cl>

typedef struct {
  T keys[CAPACITY];
  ushort starts[TASKS * GROUP];  // Where in the first of its two runs each task has started.
} Near;

INLINE void put_task(const T* own, uint task, uint n, local T* keys) {
  EACH(k, TASK_KEYS) {
    if (task * TASK_KEYS + k < n) keys[task * TASK_KEYS + k] = own[k];
  }
}

// By odd-even transposition.
INLINE void sort_task(Order order, uint task, uint n, local T* keys) {
  T own[TASK_KEYS];
  EACH(k, TASK_KEYS) own[k] = keys[min(task * TASK_KEYS + k, n - 1)];
  EACH(round, TASK_KEYS) {
    EACH(k, TASK_KEYS - 1) {
      if (k % 2 != round % 2) continue;
      const T low = own[k], high = own[k + 1];
      const bool swaps = (task * TASK_KEYS + k + 1 < n) & before(order, high, low);
      own[k] = swaps ? high : low;
      own[k + 1] = swaps ? low : high;
    }
  }
  put_task(own, task, n, keys);
}

// The runs have `width` tasks each. Returns where in the first of its two the task has ended.
INLINE uint merge_task(Order order, uint task, uint width, uint n, local Near* near, T* own) {
  const uint low = (task & -(2 * width)) * TASK_KEYS, run = width * TASK_KEYS;
  const uint middle = min(low + run, n), high = min(middle + run, n);
  const TileSplit_near split = tile_merge_split_near(
      order, near->keys + low, near->keys + middle, (TileSplit_near){middle - low, high - middle}, task * TASK_KEYS - low);
  uint i = near->starts[task] = low + split.first, j = middle + split.second;
  T a = near->keys[min(i, n - 1)], b = near->keys[min(j, n - 1)];
  EACH(k, TASK_KEYS) {
    const bool takes_second = (j < high) & ((i >= middle) | before(order, b, a));
    const T next = near->keys[min(takes_second ? ++j : ++i, n - 1)];
    own[k] = takes_second ? b : a;
    a = takes_second ? a : next;
    b = takes_second ? next : b;
  }
  return i;
}

// Needs a barrier before it, and ends in one. Returns whether the keys are still those that it was given.
INLINE bool sort_near(Order order, uint n, local Near* near, local ulong* scratch) {
#pragma nounroll
  for (uint task = tile_item(); task * TASK_KEYS < n; task += GROUP) sort_task(order, task, n, near->keys);
  barrier(CLK_LOCAL_MEM_FENCE);
  bool is_whole = true;
#pragma nounroll
  for (uint width = 1; width * TASK_KEYS < n; width *= 2) {
    T own[TASKS][TASK_KEYS];
    uint ends[TASKS];
    EACH(t, TASKS) {
      const uint task = t * GROUP + tile_item();
      if (task * TASK_KEYS < n) ends[t] = merge_task(order, task, width, n, near, own[t]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(t, TASKS) {
      const uint task = t * GROUP + tile_item(), next = task + 1;
      if (task * TASK_KEYS < n) put_task(own[t], task, n, near->keys);
      if (next * TASK_KEYS < n && (next & (2 * width - 1)) != 0) is_whole &= near->starts[next] == ends[t];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return group_all(is_whole, scratch);
}
