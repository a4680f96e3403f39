#pragma once

/// @file
/// The algorithms that group elements: by segment, by key or by bin. docs/segments.md is the manual, and what
/// algorithms.hpp says of every algorithm holds here too.

#include <wavecl/algorithms.hpp>

namespace wavecl {
namespace detail {

template <class T, class Start>
concept BinOption = ReduceOption<T, Start> || std::same_as<T, Reproducible>;

}  // namespace detail

/// `out[s]` is the fold of segment `s` of `by_offsets` or `by_length`. Optional arguments as for `reduce`.
template <Expressible T, detail::ReduceOption<T>... Rest>
Event reduce_segments(const Context& ctx, const Input<T>& in, const Segments& segments, const Buffer<T>& out,
                      const Rest&... rest) {
  return detail::erased::reduce_segments(ctx, detail::lend(in), segments, detail::lend(out),
                                         detail::options_of(rest...));
}

/// For each run of equal keys, writes its first key and the fold of its values. Returns the number of runs, and leaves
/// the rest of the outputs as it is. Outputs shorter than the inputs cost a counting pass, and must hold the result.
/// Optional arguments as for `reduce`.
template <detail::Comparable K, Expressible T, detail::ReduceOption<T>... Rest>
std::size_t reduce_by_key(const Context& ctx, const Input<K>& keys, const Input<T>& values, const Buffer<K>& out_keys,
                          const Buffer<T>& out, const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::reduce_by_key(ctx, detail::lend(keys), detail::lend(values), detail::lend(out_keys),
                                detail::lend(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `reduce_by_key`, leaving the number in `count[0]`. The outputs must be as long as the inputs.
template <detail::Comparable K, Expressible T, detail::ReduceOption<T>... Rest>
Event reduce_by_key_into(const Context& ctx, const Input<K>& keys, const Input<T>& values, const Buffer<K>& out_keys,
                         const Buffer<T>& out, const Buffer<std::uint64_t>& count, const Rest&... rest) {
  return detail::erased::reduce_by_key(ctx, detail::lend(keys), detail::lend(values), detail::lend(out_keys),
                                       detail::lend(out), {&count}, detail::options_of(rest...));
}

/// As `copy_if`, keeping each element that differs from the one before it. Optional: an expression that says whether
/// `a` and `b` are equal, which a struct needs.
template <Expressible T, detail::OptionOf<std::string_view, Binding>... Rest>
std::size_t unique(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::unique(ctx, detail::lend(in), detail::lend(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `unique`, leaving the number in `count[0]`. `out` must be as long as `in`.
template <Expressible T, detail::OptionOf<std::string_view, Binding>... Rest>
Event unique_into(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                  const Rest&... rest) {
  return detail::erased::unique(ctx, detail::lend(in), detail::lend(out), {&count}, detail::options_of(rest...));
}

/// `counts[b]` becomes how often `b` occurs in `bins`. Bins outside `counts` are dropped.
template <detail::Index B, detail::Index C>
Event histogram(const Context& ctx, const Input<B>& bins, const Buffer<C>& counts, const After& order = {}) {
  return detail::erased::histogram(ctx, detail::lend(bins), detail::lend(counts), order);
}

/// `out[b]` becomes the fold of the values whose bin is `b`. Bins may come in any order, and those outside `out` are
/// dropped. Optional: the arguments of `reduce`, and `reproducible`.
template <detail::Index B, Expressible T, detail::BinOption<T>... Rest>
Event reduce_by_index(const Context& ctx, const Input<B>& bins, const Input<T>& values, const Buffer<T>& out,
                      const Rest&... rest) {
  return detail::erased::reduce_by_index(ctx, detail::lend(bins), detail::lend(values), detail::lend(out),
                                         detail::options_of(rest...));
}

/// `out[positions[i]]` becomes `in[i]`, and the rest of `out` is left as it is. Positions outside `out` are dropped.
template <Element T, detail::Index P>
Event scatter(const Context& ctx, const Input<T>& in, const Input<P>& positions, const Output<T>& out,
              const After& order = {}) {
  return detail::erased::scatter(ctx, detail::lend(in), detail::lend(positions), detail::lend(out), order);
}

}  // namespace wavecl
