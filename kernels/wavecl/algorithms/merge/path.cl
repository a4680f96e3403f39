// How a merge of a First and a Second, in an Order, is shared out. A tile takes a Part of each.
#define TILE_NAME whole
#define TILE_TYPE T
#define TILE_CONTEXT Order
#define TILE_BEFORE(a, b) before(context, a, b)
#define TILE_FIRST First
#define TILE_SECOND Second
#define TILE_POSITION ulong
#include <wavecl/tile/merge_path.cl>
#include <wavecl/tile/end.cl>

typedef TileSplit_whole Split;

typedef struct {
  Split start;
  uint first, second;
} Part;

// What lies between two splits. Even if the inputs are not sorted, it lies within them and has at most TILE_SIZE
// elements.
INLINE Part part_between(Split start, Split end) {
  const uint count = tile_valid(start.first + start.second, end.first + end.second);
  const uint first = tile_clip(start.first, end.first, count);
  return (Part){start, first, count - first};
}

#if GROUP > 1

#include <wavecl/algorithms/staged.cl>

#define TILE_NAME staged
#define TILE_TYPE T
#define TILE_CONTEXT Order
#define TILE_BEFORE(a, b) before(context, a, b)
#define TILE_FIRST local const T*
#define TILE_SECOND local const T*
#define TILE_POSITION uint
#include <wavecl/tile/merge_path.cl>
#include <wavecl/tile/end.cl>

// A tile's elements, those of the first input in front, and for each of its results the one that it is.
typedef struct {
  T keys[TILE_SIZE];
  ushort origins[TILE_SIZE];
  Split ends[2];
} Stage;

// Places past the end repeat the last element. An empty part, which only a last tile of pairs can be, takes the element
// before it, and that is the second input's.
INLINE void stage_part(First first, Second second, Part part, local Stage* stage) {
  T keys[ITEMS];
  EACH(k, ITEMS) {
    const int i = min((int)(k * GROUP + tile_item()), (int)(part.first + part.second) - 1);
    keys[k] = (uint)i < part.first ? tile_get(first, part.start.first + i)
                                   : tile_get(second, part.start.second + (i - (int)part.first));
  }
  EACH(k, ITEMS) stage->keys[k * GROUP + tile_item()] = keys[k];
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Each work-item finds where its ITEMS results begin, and merges them one by one.
INLINE void merge_staged(Order order, Part part, local Stage* stage) {
  const uint count = part.first + part.second, done = min(tile_item() * ITEMS, count);
  const TileSplit_staged lengths = {part.first, part.second};
  uint i = tile_merge_split_staged(order, stage->keys, stage->keys + part.first, lengths, done).first;
  uint j = part.first + done - i;
  T a = stage->keys[min(i, count - 1)], b = stage->keys[min(j, count - 1)];
  EACH(k, ITEMS) {
    const bool takes_second = j < count && (i >= part.first || before(order, b, a));
    stage->origins[tile_item() * ITEMS + k] = takes_second ? j++ : i++;
    const T next = stage->keys[min(takes_second ? j : i, count - 1)];
    a = takes_second ? a : next;
    b = takes_second ? next : b;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

// A CPU has no conditional move for floating-point numbers, and would branch.
INLINE T either(T a, T b, bool takes_b) {
  const volatile T both[2] = {a, b};
  return both[takes_b];
}

// Runs `statement` for each result `k` of a part, in order, and without a branch on the data. The result is `key`,
// which is element `j` of the second input if it `takes_second`, and else element `i` of the first.
#define MERGE_SERIALLY(order, first_input, second_input, part, statement)     \
  do {                                                                        \
    ulong i = (part).start.first, j = (part).start.second, k = 0;             \
    const ulong first_end = i + (part).first, second_end = j + (part).second; \
    for (ulong steps; (steps = min(first_end - i, second_end - j)) != 0;) {   \
      for (const ulong stop = k + steps; k < stop; ++k) {                     \
        const T a = tile_get(first_input, i), b = tile_get(second_input, j);  \
        const bool takes_second = before(order, b, a);                        \
        const T key = either(a, b, takes_second);                             \
        statement;                                                            \
        i += !takes_second;                                                   \
        j += takes_second;                                                    \
      }                                                                       \
    }                                                                         \
    for (const bool takes_second = false; i < first_end; ++i, ++k) {          \
      const T key = tile_get(first_input, i);                                 \
      statement;                                                              \
    }                                                                         \
    for (const bool takes_second = true; j < second_end; ++j, ++k) {          \
      const T key = tile_get(second_input, j);                                \
      statement;                                                              \
    }                                                                         \
  } while (0)
