// The queue scratch is memory that each queue keeps, so that a kernel finds its state ready without an earlier launch.
// What a launch leaves there is of no use to the next, which may be another algorithm's. It has four parts:
//
//   a counter, for tile_claim and is_last_of, which both leave it at 0;
//   stamped words, for the look-back. Each launch has a stamp of its own, and takes words with any other for empty;
//   QUEUE_SCRATCH_ZEROS, which a launch must leave as zeros;
//   QUEUE_SCRATCH_LOOSE, where a launch may leave anything.
//
// A launch that needs more stamped words than there are gets a buffer of zeros instead, which has only the first two.
#ifndef WAVECL_QUEUE_SCRATCH_CL
#define WAVECL_QUEUE_SCRATCH_CL

#include <wavecl/tile/status.cl>

#define QUEUE_SCRATCH_ZEROS(queue_scratch) ((queue_scratch) + 30 * 1024)
#define QUEUE_SCRATCH_LOOSE(queue_scratch) ((queue_scratch) + 34 * 1024)

// What the group has done to global memory comes, for other groups, before what it does next.
INLINE void show_to_other_groups(void) {
  tile_fence();
  if (GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Whether all the others of so many `groups` have passed this call. The last one then sees all that they did to global
// memory before it, and leaves the counter at 0.
INLINE bool is_last_of(uint groups, global void* counter, local uint* shared) {
  show_to_other_groups();
  if (tile_item() == 0) *shared = wavecl_draw(counter, groups);
  if (GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE);
  tile_fence();
  return *shared == groups - 1;
}

// Reads one of the zeros that has been added to, and makes it 0 again.
TILE_OVERLOAD uint queue_scratch_take(global uint* word) {
  const uint value = wavecl_load_status(word);
  wavecl_store_status(word, 0U);
  return value;
}
TILE_OVERLOAD ulong queue_scratch_take(global ulong* word) {
  const ulong value = wavecl_load_status(word);
  wavecl_store_status(word, 0UL);
  return value;
}

#endif
