#pragma once

// One cell of the matrix, as WaveCL and its peers are both asked to run it. nvcc reads this as C++17.

#include <cstring>
#include <string_view>

#include "bench/peer.hpp"

namespace wavecl::bench {

/// The results are: of "reduce" and "sum_of_squares", one element, which wraps; of "argmax", the first position, in 64
/// bits; of "scan", every inclusive sum; of "copy_if", the elements that `IsKept` takes; of "sort" and "quicksort", the
/// keys; and of "sort_by_key", its values, which start as each key's position in 32 bits.
struct Cell {
  std::string_view algorithm;
  std::string_view type;
  std::size_t n = 0;
  const void* input = nullptr;  ///< On the host. It outlives the contenders.
  std::string device_name;
  bool on_cpu = false;
  const Words* indices = nullptr;
  std::size_t count = 0;
};

// In the keyed matrix, every fold is a sum and every scan is inclusive.
// - "reduce_segments", "scan_segments" and "sort_segments" have `count` segments, whose offsets are the `indices`.
// - "reduce_by_key", "scan_by_key", "unique" and "unique_by_key" have the `indices` as their keys, in `count` runs. The
//   first gives its sums, and the last its values.
// - "histogram" and "reduce_by_index" have them as their bins, of which there are `count`, and "scatter" as its
//   positions.
// - "merge", "set_union" and "set_intersection" take the two halves of the input, and "lower_bound" looks for the
//   second half in the first. "top_k" finds `count` values with their positions, and gives the values.
//
// The cells of arrays that move together have three: `x` is the input, `y` the input reversed, and `id` the `indices`,
// which are a permutation. They write three more, which start as copies of those, and give them one after another.
// - "copy_if_zip" keeps all three where `id` is even. "remove_if" removes those in place, and gives what is left.
// - "gather" takes `x` and `y` from the positions `id`, and "sort_zip" sorts them by `id`, in place.
// - "argsort" gives the order of `x` as `id`. "stable_sort" sorts `x` by a comparison, in place.
// - "for_each" is `x += y; y += 1`, in place. "find_if" gives only the position of the middle `id`.

/// Calls `visit` with a value of the type of this name.
template <class Visit>
void with_type(std::string_view type, const Visit& visit) {
  if (type == "uint8") visit(std::uint8_t{});
  if (type == "uint16") visit(std::uint16_t{});
  if (type == "uint32") visit(std::uint32_t{});
  if (type == "float") visit(float{});
  if (type == "uint64") visit(std::uint64_t{});
  if (type == "double") visit(double{});
}

/// Even integers, and negative floats.
struct IsKept {
  template <class T>
  constexpr bool operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x % 2 == 0;
    } else {
      return x < 0;
    }
  }
};

/// The first `count` of a cell's three arrays, one after another. `fetch` takes an array and a length.
template <class Fetch, class... Array>
Words joined(const Fetch& fetch, std::size_t count, const Array&... arrays) {
  Words all;
  for (const Words& part : {fetch(arrays, count)...}) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Zeros fill the last word.
inline Words words_of(const void* data, std::size_t bytes) {
  Words words((bytes + 3) / 4);
  if (bytes != 0) std::memcpy(words.data(), data, bytes);
  return words;
}

}  // namespace wavecl::bench

/// Adds the peer's ways to run the cell, if it has any. The sorts work in place, and have a `reset`.
extern "C" void wavecl_cell_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers);
/// The same for the keyed matrix.
extern "C" void wavecl_keyed_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers);
/// The same for its arrays that move together.
extern "C" void wavecl_array_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers);
