// How a kernel learns its length, and how its groups share out the tasks, which are usually tiles.
//
// Without COUNTED the host knows the length, and launches a group for each task. With COUNTED it knows only the most
// that there can be. It then launches no more groups than fill the device, and each takes as many tasks as there are
// for it. A kernel must not touch an element past the count, since a lazy input would be evaluated on stale data.
//
//   LENGTH(n)                  declares `n` among a kernel's parameters, and READ_LENGTH(n) lowers it to the count.
//   tasks_of(n, size)          is the number of tasks, in a launch that would otherwise have a group for each.
//   groups_for(tasks)          is how many groups are at work, in a launch in which they always take turns.
//   EACH_TASK(task, tasks)     runs the next block for each of the group's tasks. The block may not `continue`.
//   EACH_JOINT_TASK            is the same with a barrier between tasks, for a block that uses local memory.
//   EACH_CLAIMED_TASK          is that in the order of tile_claim, where there is LOOK_BACK and a `state`.
#ifndef WAVECL_TASKS_CL
#define WAVECL_TASKS_CL

#if LOOK_BACK
#include <wavecl/tile/status.cl>
#define CLAIM_TASK(state, shared) tile_claim(state, shared)
#else
#define CLAIM_TASK(state, shared) get_group_id(0)
#endif

#if COUNTED

#define LENGTH(n) ulong n, global const ulong* n##_counts, ulong n##_place
#define READ_LENGTH(n) n = n##_counts ? min(n, n##_counts[n##_place]) : n

INLINE ulong tasks_of(ulong n, ulong size) { return (n + size - 1) / size; }
INLINE uint groups_for(ulong tasks) { return clamp(tasks, 1UL, (ulong)get_num_groups(0)); }

INLINE void between_tasks(void) {
  if (GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE);
}

#define EACH_TASK(task, tasks) \
  _Pragma("nounroll") for (ulong task = get_group_id(0); task < (tasks); task += get_num_groups(0))
#define EACH_JOINT_TASK(task, tasks) \
  _Pragma("nounroll") for (ulong task = get_group_id(0); task < (tasks); task += get_num_groups(0), between_tasks())

#if LOOK_BACK
// `turn` is the task that the group would have if they took turns. Where there are groups enough, only as many draw
// as there are tasks. Otherwise each draws until it gets a number past the last.
INLINE uint claim_task(uint turn, uint tasks, global void* state, local uint* shared) {
  const uint groups = get_num_groups(0);
  const bool draws = state && (tasks > groups || turn < tasks);
  if (tile_item() == 0) *shared = draws ? wavecl_draw(state, tasks > groups ? tasks + groups : tasks) : turn;
  between_tasks();
  return *shared;
}
#define EACH_CLAIMED_TASK(task, tasks, state, shared)                                                              \
  _Pragma("nounroll") for (uint turn = get_group_id(0), task; (task = claim_task(turn, tasks, state, shared)) < (tasks); \
                           turn += get_num_groups(0), between_tasks())
#else
#define EACH_CLAIMED_TASK(task, tasks, state, shared) EACH_JOINT_TASK(task, tasks)
#endif

#else

#define LENGTH(n) ulong n
#define READ_LENGTH(n) (void)0
#define tasks_of(n, size) get_num_groups(0)
#define groups_for(tasks) get_num_groups(0)
#define EACH_TASK(task, tasks) const ulong task = get_group_id(0);
#define EACH_JOINT_TASK EACH_TASK
#define EACH_CLAIMED_TASK(task, tasks, state, shared) const uint task = CLAIM_TASK(state, shared);

#endif

#define tiles_of(n) tasks_of(n, TILE_SIZE)

// For a kernel whose last task leaves the number of its results, since a count of 0 gives it none.
INLINE void total_of_nothing(ulong n, global ulong* total) {
  if (COUNTED && n == 0 && total && get_global_id(0) == 0) *total = 0;
}

#endif
