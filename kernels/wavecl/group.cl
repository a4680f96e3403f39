/// @file
/// Exchanges among all the work-items of a group, built on wave.cl. Every work-item of the group must reach each call.
/// Work-items are in the order of group_item(). docs/wave.md is the manual.
///
/// Besides the names below, it has group_shuffle, group_broadcast, group_reduce_OP, group_scan_inclusive_OP and
/// group_scan_exclusive_OP. They do for a group what those of wave.cl do for a wave.
#ifndef WAVECL_GROUP_CL
#define WAVECL_GROUP_CL

#include <wavecl/wave.cl>

/// As WAVE_DEFINE, and also defines group_reduce_NAME, group_scan_inclusive_NAME and group_scan_exclusive_NAME.
#define GROUP_DEFINE(NAME, T, OPERATION) \
  WAVECL_WAVE_DEFINE(_##NAME, T, OPERATION) WAVECL_GROUP_FOLDS(_##NAME, T, OPERATION)

// Folds go wave by wave, with two barriers. Where the waves may not follow the order of the work-items, a group of
// several rows folds in local memory instead.
#ifdef WAVECL_WAVES_IN_ANY_ORDER
#define WAVECL_IF_SEVERAL_ROWS(statements) if (get_local_size(0) != group_size()) { statements; }
#define WAVECL_ITEM_FOLD(SUFFIX, T, OPERATION)                                            \
  /* The fold of the work-items up to number `last`. The final round only fetches it. */  \
  WAVE_OVERLOAD T wavecl_fold_items##SUFFIX(T value, uint last, __local ulong* scratch) { \
    __local T* folds = (__local T*)scratch;                                               \
    for (uint step = 1; step < 2 * group_size(); step *= 2) {                             \
      folds[group_item()] = value;                                                        \
      barrier(CLK_LOCAL_MEM_FENCE);                                                       \
      if (step <= group_item()) value = OPERATION(folds[group_item() - step], value);     \
      if (step >= group_size()) value = folds[last];                                      \
      barrier(CLK_LOCAL_MEM_FENCE);                                                       \
    }                                                                                     \
    return value;                                                                         \
  }
#else
#define WAVECL_IF_SEVERAL_ROWS(statements)
#define WAVECL_ITEM_FOLD(SUFFIX, T, OPERATION)
#endif

#define WAVECL_GROUP_FOLDS(SUFFIX, T, OPERATION)                                                         \
  WAVECL_ITEM_FOLD(SUFFIX, T, OPERATION)                                                                 \
  /* The fold of the first `waves` waves' totals, each of which is in its wave's last lane. */           \
  WAVE_OVERLOAD T wavecl_fold_waves##SUFFIX(T total, uint waves, __local ulong* scratch) {               \
    __local T* totals = (__local T*)scratch;                                                             \
    if (wave_lane() == wave_size() - 1) totals[wave_id()] = total;                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
    total = totals[0];                                                                                   \
    for (uint wave = 1; wave < wave_count(); ++wave) {                                                   \
      if (wave < waves) total = OPERATION(total, totals[wave]);                                          \
    }                                                                                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
    return total;                                                                                        \
  }                                                                                                      \
  WAVE_OVERLOAD T group_reduce##SUFFIX(T value, __local ulong* scratch) {                                \
    WAVECL_IF_SEVERAL_ROWS(return wavecl_fold_items##SUFFIX(value, group_size() - 1, scratch))           \
    return wavecl_fold_waves##SUFFIX(wave_reduce##SUFFIX(value, scratch), wave_count(), scratch);        \
  }                                                                                                      \
  WAVE_OVERLOAD T group_scan_inclusive##SUFFIX(T value, __local ulong* scratch) {                        \
    WAVECL_IF_SEVERAL_ROWS(return wavecl_fold_items##SUFFIX(value, group_item(), scratch))               \
    value = wave_scan_inclusive##SUFFIX(value, scratch);                                                 \
    const T earlier = wavecl_fold_waves##SUFFIX(value, wave_id(), scratch);                              \
    return wave_id() == 0 ? value : (T)OPERATION(earlier, value);                                        \
  }                                                                                                      \
  WAVE_OVERLOAD T group_scan_exclusive##SUFFIX(T value, T init, __local ulong* scratch) {                \
    WAVECL_IF_SEVERAL_ROWS(value = wavecl_fold_items##SUFFIX(value, max(group_item(), 1U) - 1, scratch); \
                           return group_item() == 0 ? init : (T)OPERATION(init, value))                  \
    value = wave_scan_inclusive##SUFFIX(value, scratch);                                                 \
    const T before = wave_shuffle(value, max(wave_lane(), 1U) - 1, scratch);                             \
    const T earlier = wavecl_fold_waves##SUFFIX(value, wave_id(), scratch);                              \
    if (wave_id() != 0) init = OPERATION(init, earlier);                                                 \
    return wave_lane() == 0 ? init : (T)OPERATION(init, before);                                         \
  }

#define WAVECL_GROUP_MOVES(T, BITS)                                             \
  WAVE_OVERLOAD T group_broadcast(T value, uint item, __local ulong* scratch) { \
    if (group_item() == item) *(__local T*)scratch = value;                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    value = *(__local T*)scratch;                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    return value;                                                               \
  }                                                                             \
  WAVE_OVERLOAD T group_shuffle(T value, uint item, __local ulong* scratch) {   \
    ((__local T*)scratch)[group_item()] = value;                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    value = ((__local T*)scratch)[min(item, group_size() - 1)];                 \
    barrier(CLK_LOCAL_MEM_FENCE);                                               \
    return value;                                                               \
  }
#define WAVECL_GROUP_INTEGER(T, BITS) \
  WAVECL_GROUP_MOVES(T, BITS)         \
  WAVECL_GROUP_FOLDS(_add, T, WAVECL_ADD) WAVECL_GROUP_FOLDS(_min, T, min) WAVECL_GROUP_FOLDS(_max, T, max)
#define WAVECL_GROUP_FLOAT(T, BITS) \
  WAVECL_GROUP_MOVES(T, BITS)       \
  WAVECL_GROUP_FOLDS(_add, T, WAVECL_ADD) WAVECL_GROUP_FOLDS(_min, T, fmin) WAVECL_GROUP_FOLDS(_max, T, fmax)
WAVECL_INTEGER_TYPES(WAVECL_GROUP_INTEGER)
WAVECL_FLOAT_TYPES(WAVECL_GROUP_FLOAT)

/// The work-items for which the predicate holds.
WAVE_FUNCTION uint group_count(bool predicate, __local ulong* scratch) {
  return wavecl_fold_waves_add(wave_population(wave_ballot(predicate, scratch)), wave_count(), scratch);
}
/// Whether the predicate holds for any work-item.
WAVE_FUNCTION bool group_any(bool predicate, __local ulong* scratch) { return group_count(predicate, scratch) != 0; }
/// Whether it holds for all of them.
WAVE_FUNCTION bool group_all(bool predicate, __local ulong* scratch) { return group_count(!predicate, scratch) == 0; }

WAVE_FUNCTION ulong wavecl_items_with(uint posted, uint wanted, uint word, __local ulong* scratch) {
  scratch[group_item()] = posted;
  barrier(CLK_LOCAL_MEM_FENCE);
  ulong mask = 0;
  for (uint bit = 0; bit < 64 && 64 * word + bit < group_size(); ++bit)
    mask |= (ulong)(scratch[64 * word + bit] == wanted) << bit;
  barrier(CLK_LOCAL_MEM_FENCE);
  return mask;
}

/// A group's mask is longer than a ulong. These give the part for work-items 64 * word to 64 * word + 63.
WAVE_FUNCTION ulong group_ballot(bool predicate, uint word, __local ulong* scratch) {
  return wavecl_items_with(predicate, 1, word, scratch);
}
/// As group_ballot, for the work-items that hold the same value as this one.
WAVE_FUNCTION ulong group_match(uint value, uint word, __local ulong* scratch) {
  return wavecl_items_with(value, value, word, scratch);
}

#endif
