#pragma once

/// @file
/// The ways to cut an input into consecutive segments. docs/segments.md is the manual.

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <wavecl/error.hpp>
#include <wavecl/expressions.hpp>

namespace wavecl {
namespace detail {

/// An integer that names a bin or a position.
template <class T>
concept Index = Number<T> && std::integral<T>;

/// A key whose equality needs no expression: a number, a half, `bool` or a vector.
template <class T>
concept Comparable = Expressible<T> && !DeclaredStruct<T>;

[[noreturn]] WAVECL_API void refuse_segment_length(std::int64_t length);

}  // namespace detail

/// What `by_key`, `by_offsets` and `by_length` give. It keeps its buffers alive.
struct Segments {
  /// The three ways to cut an input.
  enum class Kind { keys, offsets, length };
  Kind kind;               ///< Which of them it is.
  detail::Source source;   ///< The keys or the offsets.
  std::size_t length = 0;  ///< For `by_length`.
};

/// Each run of equal keys is a segment. There is a key for each element.
template <detail::Comparable K>
Segments by_key(const Input<K>& keys) {
  return {Segments::Kind::keys, detail::input_of(keys)};
}

/// Segment `s` goes from `starts[s]` up to `starts[s + 1]`, and may be empty. So there is one more offset than
/// segments. If they decrease, the command fails. Elements before the first or from the last on are in no segment, and
/// are left alone.
template <detail::Index Offset>
Segments by_offsets(const Input<Offset>& starts) {
  return {Segments::Kind::offsets, detail::input_of(starts)};
}

/// Segments of this many elements. The last may have fewer. Throws `ArgumentError` for a length below 1.
template <std::integral Length>
Segments by_length(Length length) {
  if (length < 1) detail::refuse_segment_length(static_cast<std::int64_t>(length));
  return {Segments::Kind::length, {}, static_cast<std::size_t>(length)};
}

}  // namespace wavecl
