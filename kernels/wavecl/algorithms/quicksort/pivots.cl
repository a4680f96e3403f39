// What both quicksort strategies share: the sample, and the classes that sorted pivots define.
//
// 2^bits - 1 pivots make 2^bits classes, and a key's class is the number of pivots below it. Where a pivot repeats,
// the class between its first two copies would be empty. It takes the keys equal to that pivot, which are then
// settled: that is what keeps inputs with few values fast.

#define MOST_CLASSES 256

// Strict even if the caller wrote `a <= b`.
INLINE bool strictly_before(Order order, T a, T b) { return before(order, a, b) & !before(order, b, a); }

// One position from each of `count` equal stretches of the sequence, scrambled so that no pattern lines up with it.
// `count` is a power of two.
INLINE ulong sample_position(ulong length, uint index, uint count, uint salt) {
  uint hash = (index + 1) * 0x9E3779B9U + salt * 0x7F4A7C15U;
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return (index * length + mul_hi((ulong)hash << 32, length)) >> (31 - clz(count));
}

INLINE bool class_is_settled(Order order, global const T* pivots, uint bits, uint c) {
  return c >= 1 && c + 2 <= 1U << bits && !strictly_before(order, pivots[c - 1], pivots[c]);
}

// The pivot at a node of the search tree whose root is 1 and whose node i has the children 2i and 2i + 1.
INLINE uint pivot_at_node(uint node, uint bits) {
  const uint depth = 31 - clz(node);
  return ((2 * (node - (1U << depth)) + 1) << (bits - 1 - depth)) - 1;
}
