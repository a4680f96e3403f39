/// @file
/// The shape of a tile: the TILE_GROUP * TILE_ITEMS consecutive elements that one group holds in registers, TILE_ITEMS
/// in each work-item. Define both before including any file of this folder. docs/tile.md is the manual.
#ifndef WAVECL_TILE_COMMON_CL
#define WAVECL_TILE_COMMON_CL

#include <wavecl/unroll.cl>

#if !defined(TILE_GROUP) || !defined(TILE_ITEMS)
#error Define TILE_GROUP and TILE_ITEMS before including the tile layer.
#endif
#ifndef TILE_PACK
/// The consecutive elements that a work-item moves at once.
#define TILE_PACK (TILE_ITEMS % 4 == 0 ? 4 : 1)
#endif

/// The elements of a full tile.
#define TILE_SIZE (TILE_GROUP * TILE_ITEMS)
/// The packs that each work-item holds.
#define TILE_PACKS (TILE_ITEMS / TILE_PACK)
/// The work-items of a wave.
#define TILE_LANES (TILE_GROUP < WAVECL_WAVE_WIDTH ? TILE_GROUP : WAVECL_WAVE_WIDTH)
/// The waves of a group.
#define TILE_WAVES (TILE_GROUP / TILE_LANES)
/// The consecutive elements that one wave holds.
#define TILE_SHARE (TILE_LANES * TILE_ITEMS)

#if TILE_GROUP % TILE_LANES != 0
#error TILE_GROUP must be a whole number of waves. A multiple of 64 is one on every device.
#endif
#define WAVECL_NEEDS_WHOLE_PACKS _Static_assert(TILE_ITEMS % TILE_PACK == 0, "TILE_PACK must divide TILE_ITEMS.")

/// Stands for `kernel void`, and requires the group's size.
#define TILE_KERNEL __kernel __attribute__((reqd_work_group_size(TILE_GROUP, 1, 1))) void
/// Declares a function that is always inlined.
#define TILE_FUNCTION static inline __attribute__((always_inline))
/// The same, for one whose name has several meanings.
#define TILE_OVERLOAD TILE_FUNCTION __attribute__((overloadable))

#if TILE_GROUP == 1
#define TILE_UNROLL _Pragma("unroll")
#else
/// Unrolls the next loop where that keeps arrays in registers.
#define TILE_UNROLL WAVE_UNROLL
#endif
/// A loop over `k` from 0 to `count` - 1, unrolled as by TILE_UNROLL.
#define TILE_EACH(k, count) TILE_UNROLL for (uint k = 0; k < (count); ++k)

// Like a vector, it may be read from memory of any type.
typedef uint __attribute__((may_alias)) WaveclWord;

// Hides where an array's values came from. NVIDIA's compiler would keep their sources, or all that it had derived from
// them, in registers as well.
#ifdef WAVECL_WAVE_PTX
#define WAVECL_FORGET(array, count) \
  TILE_EACH(wavecl_k, sizeof *(array) == 4 ? (count) : 0) __asm__ volatile("" : "+r"(((WaveclWord*)(array))[wavecl_k]))
#else
#define WAVECL_FORGET(array, count)
#endif

/// Where element i lies in local memory, if one spare in every 32 is to spread strides over the banks.
#define TILE_PADDED(i) ((i) + (i) / 32)

#define WAVECL_PASTE(a, b) a##b
#define WAVECL_JOIN(a, b) WAVECL_PASTE(a, b)

#ifndef WAVECL_TILE_ITEM
#define WAVECL_TILE_ITEM get_local_id(0)
#endif
/// The work-item's number in the group.
TILE_FUNCTION uint tile_item(void) { return (uint)WAVECL_TILE_ITEM; }
/// The number of its wave.
TILE_FUNCTION uint tile_wave(void) { return tile_item() / TILE_LANES; }
/// Its number in that wave.
TILE_FUNCTION uint tile_lane(void) { return tile_item() % TILE_LANES; }

/// How many of the `most` elements from `first` on lie below n.
TILE_FUNCTION uint tile_clip(ulong first, ulong n, uint most) {
  return first < n ? (uint)min(n - first, (ulong)most) : 0;
}
/// How many elements the tile that starts at `first` has, in an array of n.
TILE_FUNCTION uint tile_valid(ulong first, ulong n) { return tile_clip(first, n, TILE_SIZE); }

// Whether `own + offset` is below `valid`, and the nearest position that is. Both keep the constant `offset` apart, or
// a compiler would hold every item's position in a register of its own.
TILE_FUNCTION bool wavecl_tile_has(uint own, uint offset, uint valid) {
  return valid == TILE_SIZE || (int)offset < (int)(valid - own);
}
TILE_FUNCTION uint wavecl_tile_nearest(uint own, uint offset, uint valid) {
  return own + (uint)min((int)offset, (int)(valid - 1 - own));
}

// Where in the tile a work-item's item number k lies. The lanes of a wave take turns over its share, a pack at a time,
// so that every access is both wide and coalesced.
TILE_FUNCTION uint wavecl_tile_offset(uint k) { return k / TILE_PACK * TILE_LANES * TILE_PACK + k % TILE_PACK; }
/// Where in a packed tile item number k lies.
TILE_FUNCTION uint tile_position(uint k) {
  return tile_wave() * TILE_SHARE + tile_lane() * TILE_PACK + wavecl_tile_offset(k);
}
/// Whether that is among the first `valid` elements.
TILE_FUNCTION bool tile_has(uint k, uint valid) {
  return wavecl_tile_has(tile_position(0), wavecl_tile_offset(k), valid);
}
/// The work-items that hold any of the first `valid` elements. They are the first of the group.
TILE_FUNCTION uint tile_owners(uint valid) {
  return valid / TILE_SHARE * TILE_LANES + min((valid % TILE_SHARE + TILE_PACK - 1) / TILE_PACK, (uint)TILE_LANES);
}

/// The striped layout, in which the lanes take turns an element at a time. Ballots then see the elements in order.
TILE_FUNCTION uint tile_striped_position(uint k) { return tile_wave() * TILE_SHARE + tile_lane() + k * TILE_LANES; }
/// Whether item number k of a striped tile is among the first `valid` elements.
TILE_FUNCTION bool tile_striped_has(uint k, uint valid) {
  return wavecl_tile_has(tile_striped_position(0), k * TILE_LANES, valid);
}

#endif
