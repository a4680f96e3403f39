/// @file
/// Exchanges among the work-items of a wave, on any device. docs/wave.md is the manual.
///
/// Every work-item of the group must reach each call, since the portable back end has barriers. Where WAVE_NATIVE is
/// defined, it is enough that the whole wave does. Nothing here assumes that a wave runs in lockstep.
///
/// Besides the names below, it has these for each scalar type T but `half`, where OP is add, min or max. Each takes the
/// scratch last.
///
///     ulong wave_ballot(bool predicate)             a bit for each lane in which it holds
///     ulong wave_match_bits(uint value, uint bits)  as wave_match, for values of so many bits
///     T wave_shuffle(T value, uint lane)            that lane's value
///     T wave_broadcast(T value, uint lane)          the same, where all name one lane
///     T wave_reduce_OP(T value)                     the fold of all lanes
///     T wave_scan_inclusive_OP(T value)             the fold of the lanes up to this one
///     T wave_scan_exclusive_OP(T value, T init)     the fold of init and the lower lanes
#ifndef WAVECL_WAVE_CL
#define WAVECL_WAVE_CL

#include <wavecl/unroll.cl>

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/// The lanes of a wave on this device.
#define WAVE_WIDTH WAVECL_WAVE_WIDTH

#if defined(WAVECL_WAVE_PTX) || defined(WAVECL_WAVE_AMDGCN)
/// Defined where a wave call has no barrier.
#define WAVE_NATIVE 1
#endif

// In a group of two or three dimensions, a sub-group may be a tile of it or a part of a row. PoCL's are always
// in order, and it would take minutes to compile the barriers that allow for any other.
#if defined(WAVECL_WAVE_SUB_GROUPS) && !defined(WAVE_GROUP_SIZE) && !defined(POCL_DEVICE_ADDRESS_BITS)
#define WAVECL_WAVES_IN_ANY_ORDER
#endif

/// Declares a function that is always inlined.
#define WAVE_FUNCTION static inline __attribute__((always_inline))
/// The same, for one whose name has several meanings.
#define WAVE_OVERLOAD WAVE_FUNCTION __attribute__((overloadable))

/// Declares, at kernel scope, the local memory that wave and group calls take, for groups of up to `size` work-items.
#define WAVE_SCRATCH(name, size) __local ulong name[size]
#if defined(WAVECL_WAVE_LOCAL) || defined(WAVECL_WAVES_IN_ANY_ORDER)
#define WAVE_SCRATCH_SMALL(name, size) WAVE_SCRATCH(name, size)
#else
/// Less of it where possible: enough for all but group_shuffle, group_ballot and group_match.
#define WAVE_SCRATCH_SMALL(name, size) WAVE_SCRATCH(name, ((size) + WAVE_WIDTH - 1) / WAVE_WIDTH)
#endif

// Defining WAVE_GROUP_SIZE promises one-dimensional groups of that size, which makes the sizes below constants.
#ifdef WAVE_GROUP_SIZE
WAVE_FUNCTION uint group_size(void) { return WAVE_GROUP_SIZE; }
WAVE_FUNCTION uint group_item(void) { return (uint)get_local_id(0); }
#else
/// The work-items of the group.
WAVE_FUNCTION uint group_size(void) { return (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)); }
/// This work-item's number among them, with dimension 0 fastest.
WAVE_FUNCTION uint group_item(void) {
  return (uint)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0));
}
#endif

#ifdef WAVECL_WAVE_SUB_GROUPS
WAVE_FUNCTION uint wave_lane(void) { return get_sub_group_local_id(); }
WAVE_FUNCTION uint wave_id(void) { return get_sub_group_id(); }
#else
/// This work-item's number in its wave.
WAVE_FUNCTION uint wave_lane(void) { return group_item() % WAVE_WIDTH; }
/// The number of that wave in the group.
WAVE_FUNCTION uint wave_id(void) { return group_item() / WAVE_WIDTH; }
#endif
#ifdef WAVECL_WAVES_IN_ANY_ORDER
WAVE_FUNCTION uint wave_count(void) { return get_num_sub_groups(); }
WAVE_FUNCTION uint wave_size(void) { return get_sub_group_size(); }
#else
/// The waves of the group.
WAVE_FUNCTION uint wave_count(void) { return (group_size() + WAVE_WIDTH - 1) / WAVE_WIDTH; }
/// The work-items in this wave: WAVE_WIDTH, but for the last wave of a group that is not a multiple of it.
WAVE_FUNCTION uint wave_size(void) {
  return group_size() % WAVE_WIDTH == 0 ? WAVE_WIDTH : min((uint)WAVE_WIDTH, group_size() - wave_id() * WAVE_WIDTH);
}
#endif

/// The lanes in a mask.
WAVE_FUNCTION uint wave_population(ulong mask) {
  return WAVE_WIDTH <= 32 ? popcount((uint)mask) : (uint)popcount(mask);
}
/// The lanes of a mask that are below this one.
WAVE_FUNCTION uint wave_rank(ulong mask) {
  return WAVE_WIDTH <= 32 ? popcount((uint)mask & ((1U << wave_lane()) - 1))
                          : (uint)popcount(mask & ((1UL << wave_lane()) - 1));
}

#ifdef WAVECL_WAVE_LOCAL
#include <wavecl/wave_local.cl>
#else
#include <wavecl/wave_registers.cl>
#endif

/// Whether the predicate holds for any lane.
WAVE_FUNCTION bool wave_any(bool predicate, __local ulong* scratch) { return wave_ballot(predicate, scratch) != 0; }
/// Whether it holds for all lanes.
WAVE_FUNCTION bool wave_all(bool predicate, __local ulong* scratch) { return wave_ballot(!predicate, scratch) == 0; }
/// A mask of the lanes that hold the same value as this one.
WAVE_FUNCTION ulong wave_match(uint value, __local ulong* scratch) { return wave_match_bits(value, 32, scratch); }

/// Defines wave_reduce_NAME, wave_scan_inclusive_NAME and wave_scan_exclusive_NAME for a number type T and an
/// associative operation, a function or macro of two operands. Lower lanes are always on its left.
#define WAVE_DEFINE(NAME, T, OPERATION) WAVECL_WAVE_DEFINE(_##NAME, T, OPERATION)
// The name is pasted at once, since a driver may define `min` and `max` as macros.
#define WAVECL_WAVE_DEFINE(SUFFIX, T, OPERATION)                                         \
  WAVECL_WAVE_FOLDS(SUFFIX, T, OPERATION)                                                \
  WAVE_OVERLOAD T wave_scan_exclusive##SUFFIX(T value, T init, __local ulong* scratch) { \
    const T through = wave_scan_inclusive##SUFFIX(value, scratch);                       \
    const T before = wave_shuffle(through, max(wave_lane(), 1U) - 1, scratch);           \
    return wave_lane() == 0 ? init : (T)OPERATION(init, before);                         \
  }

#ifdef cl_khr_fp64
#define WAVECL_FLOAT_TYPES(X) X(float, uint) X(double, ulong)
#else
#define WAVECL_FLOAT_TYPES(X) X(float, uint)
#endif
#define WAVECL_INTEGER_TYPES(X)                                     \
  X(char, uchar) X(uchar, uchar) X(short, ushort) X(ushort, ushort) \
  X(int, uint) X(uint, uint) X(long, ulong) X(ulong, ulong)

#define WAVECL_WAVE_MOVES(T, BITS)                                                            \
  WAVE_OVERLOAD T wave_shuffle(T value, uint lane, __local ulong* scratch) {                  \
    return as_##T((BITS)wavecl_shuffle_bits(as_##BITS(value), sizeof(T) > 4, lane, scratch)); \
  }                                                                                           \
  WAVE_OVERLOAD T wave_broadcast(T value, uint lane, __local ulong* scratch) {                \
    return wave_shuffle(value, lane, scratch);                                                \
  }
WAVECL_INTEGER_TYPES(WAVECL_WAVE_MOVES)
WAVECL_FLOAT_TYPES(WAVECL_WAVE_MOVES)

#define WAVECL_ADD(a, b) ((a) + (b))
#define WAVECL_WAVE_INTEGER(T, BITS) WAVE_DEFINE(add, T, WAVECL_ADD) WAVE_DEFINE(min, T, min) WAVE_DEFINE(max, T, max)
#define WAVECL_WAVE_FLOAT(T, BITS) WAVE_DEFINE(add, T, WAVECL_ADD) WAVE_DEFINE(min, T, fmin) WAVE_DEFINE(max, T, fmax)
WAVECL_INTEGER_TYPES(WAVECL_WAVE_INTEGER)
WAVECL_FLOAT_TYPES(WAVECL_WAVE_FLOAT)

#endif
