#pragma once

/// @file
/// The algorithms that keep several arrays in step, and those that go with them. docs/arrays.md is the manual, and what
/// algorithms.hpp says of every algorithm holds here too.

#include <optional>
#include <tuple>

#include <wavecl/algorithms.hpp>

namespace wavecl {

/// Arrays of one length whose elements move together. `zip` gives one, which keeps them alive.
template <Element... T>
struct Zip {
  std::array<detail::Source, sizeof...(T)> members;  ///< Only WaveCL reads these.

  /// The number of elements of each.
  std::size_t size() const { return members[0].size; }
  /// As `Buffer::first`, for each.
  Zip first(const Buffer<std::uint64_t>& count) const {
    Zip front = *this;
    for (detail::Source& member : front.members) member = detail::erased::first(member, count);
    return front;
  }
};

/// Up to 16 buffers, views or lazy inputs, of any types. One that an algorithm writes must hold only buffers.
template <Element... T>
Zip<T...> zip(const Input<T>&... arrays) requires(sizeof...(T) >= 1 && sizeof...(T) <= 16) {
  return {{detail::input_of(arrays)...}};
}

namespace detail {

template <Element T>
std::array<Source, 1> arrays_of(const Input<T>& input) {
  return {lend(input)};
}
template <Element... T>
Arrays arrays_of(const Zip<T...>& zipped) {
  return zipped.members;
}

// Only their types are used.
template <Element T>
std::tuple<T>* elements_to_read(const Input<T>&);
template <Element... T>
std::tuple<T...>* elements_to_read(const Zip<T...>&);
template <Element T>
std::tuple<T>* elements_to_write(const Output<T>&);
template <Element... T>
std::tuple<T...>* elements_to_write(const Zip<T...>&);

/// An input or a zip, and a buffer or a zip, with the same types.
template <class In, class Out>
concept MovesTo = requires(const In& in, const Out& out) {
  requires std::same_as<decltype(elements_to_read(in)), decltype(elements_to_write(out))>;
};
/// A buffer or a zip.
template <class Data>
concept Movable = MovesTo<Data, Data>;

template <class Data>
inline constexpr bool is_zip = false;
template <Element... T>
inline constexpr bool is_zip<Zip<T...>> = true;

}  // namespace detail

// A predicate on a zip has no `x`. It names what it needs with `each`.

/// As `copy_if`, for each array.
template <Element... T, detail::OptionOf<Binding>... Rest>
std::size_t copy_if(const Context& ctx, const Zip<T...>& in, const Zip<T...>& out, std::string_view predicate,
                    const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::select_arrays(ctx, in.members, out.members, {nullptr, &count}, predicate, false,
                                detail::options_of(rest...));
  return count;
}
/// As `copy_if_into`, for each array.
template <Element... T, detail::OptionOf<Binding>... Rest>
Event copy_if_into(const Context& ctx, const Zip<T...>& in, const Zip<T...>& out, const Buffer<std::uint64_t>& count,
                   std::string_view predicate, const Rest&... rest) {
  return detail::erased::select_arrays(ctx, in.members, out.members, {&count}, predicate, false,
                                       detail::options_of(rest...));
}
/// As `partition`, for each array.
template <Element... T, detail::OptionOf<Unordered, Binding>... Rest>
std::size_t partition(const Context& ctx, const Zip<T...>& in, const Zip<T...>& out, std::string_view predicate,
                      const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::select_arrays(ctx, in.members, out.members, {nullptr, &count}, predicate, true,
                                detail::options_of(rest...));
  return count;
}
/// As `partition_into`, for each array.
template <Element... T, detail::OptionOf<Unordered, Binding>... Rest>
Event partition_into(const Context& ctx, const Zip<T...>& in, const Zip<T...>& out, const Buffer<std::uint64_t>& count,
                     std::string_view predicate, const Rest&... rest) {
  return detail::erased::select_arrays(ctx, in.members, out.members, {&count}, predicate, true,
                                       detail::options_of(rest...));
}

/// Moves the elements for which the predicate does not hold to the front of a buffer or a zip, in order, and returns
/// their number. What lies behind them is left as it is.
template <detail::Movable Data, detail::OptionOf<Binding>... Rest>
std::size_t remove_if(const Context& ctx, const Data& data, std::string_view predicate, const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::remove_if(ctx, detail::arrays_of(data), detail::is_zip<Data>, {nullptr, &count}, predicate,
                            detail::options_of(rest...));
  return count;
}
/// As `remove_if`, leaving the number in `count[0]`.
template <detail::Movable Data, detail::OptionOf<Binding>... Rest>
Event remove_if_into(const Context& ctx, const Data& data, const Buffer<std::uint64_t>& count,
                     std::string_view predicate, const Rest&... rest) {
  return detail::erased::remove_if(ctx, detail::arrays_of(data), detail::is_zip<Data>, {&count}, predicate,
                                   detail::options_of(rest...));
}

/// `out[i]` becomes `in[positions[i]]`, for one array or a zip. Where a position lies outside `in`, `out[i]` stays.
template <class In, detail::Index P, class Out>
Event gather(const Context& ctx, const In& in, const Input<P>& positions, const Out& out,
             const After& order = {}) requires detail::MovesTo<In, Out> {
  return detail::erased::gather(ctx, detail::arrays_of(in), detail::lend(positions), detail::arrays_of(out), order);
}
/// As `scatter`, for each array. Where positions repeat, the arrays may keep different ones of those elements.
template <Element... T, detail::Index P>
Event scatter(const Context& ctx, const Zip<T...>& in, const Input<P>& positions, const Zip<T...>& out,
              const After& order = {}) {
  return detail::erased::scatter_arrays(ctx, in.members, detail::lend(positions), out.members, order);
}

/// As `sort_by_key`, for each array. Optional: `descending`.
template <Ordered K, Element... V, detail::OptionOf<SortOrder>... Rest>
Event sort_by_key(const Context& ctx, const Output<K>& keys, const Zip<V...>& values, const Rest&... rest) {
  return detail::erased::sort_arrays(ctx, detail::lend(keys), values.members, detail::options_of(rest...));
}
/// The positions of the keys in the order that `sort` would give them. Optional: `descending`.
template <Ordered K, detail::Index P, detail::OptionOf<SortOrder>... Rest>
Event argsort(const Context& ctx, const Input<K>& keys, const Output<P>& positions, const Rest&... rest) {
  return detail::erased::argsort(ctx, detail::lend(keys), detail::lend(positions), detail::options_of(rest...));
}

/// Sorts by any comparison, such as `"a.depth < b.depth"`, and keeps the order of keys that it finds equal.
template <Expressible K, detail::OptionOf<Binding>... Rest>
Event stable_sort(const Context& ctx, const Output<K>& keys, std::string_view before, const Rest&... rest) {
  return detail::erased::stable_sort(ctx, detail::lend(keys), {}, before, detail::options_of(rest...));
}
/// As `stable_sort`, and the elements of a buffer or a zip move with their keys.
template <Expressible K, detail::Movable Values, detail::OptionOf<Binding>... Rest>
Event stable_sort_by_key(const Context& ctx, const Output<K>& keys, const Values& values, std::string_view before,
                         const Rest&... rest) {
  return detail::erased::stable_sort(ctx, detail::lend(keys), detail::arrays_of(values), before,
                                     detail::options_of(rest...));
}

/// As `unique` of the keys, and the values of those that it keeps go to `out`. They are one array or a zip.
template <Expressible K, class Values, class Out, detail::OptionOf<std::string_view, Binding>... Rest>
std::size_t unique_by_key(const Context& ctx, const Input<K>& keys, const Values& values, const Buffer<K>& out_keys,
                          const Out& out, const Rest&... rest) requires detail::MovesTo<Values, Out> {
  std::size_t count = 0;
  detail::erased::unique_by_key(ctx, detail::lend(keys), detail::arrays_of(values), detail::lend(out_keys),
                                detail::arrays_of(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `unique_by_key`, leaving the number in `count[0]`. The outputs must be as long as the inputs.
template <Expressible K, class Values, class Out, detail::OptionOf<std::string_view, Binding>... Rest>
Event unique_by_key_into(const Context& ctx, const Input<K>& keys, const Values& values, const Buffer<K>& out_keys,
                         const Out& out, const Buffer<std::uint64_t>& count,
                         const Rest&... rest) requires detail::MovesTo<Values, Out> {
  return detail::erased::unique_by_key(ctx, detail::lend(keys), detail::arrays_of(values), detail::lend(out_keys),
                                       detail::arrays_of(out), {&count}, detail::options_of(rest...));
}

/// Runs statements of OpenCL C once for each position `i` below `length`. They may change what `update` has bound.
template <std::integral Length, detail::OptionOf<Binding>... Rest>
Event for_each(const Context& ctx, Length length, std::string_view statements, const Rest&... rest) {
  return detail::erased::for_each(ctx, static_cast<std::int64_t>(length), statements, detail::options_of(rest...));
}

/// The first position at which the predicate holds. It stops soon after that.
template <Element T, detail::OptionOf<Binding>... Rest>
std::optional<std::size_t> find_if(const Context& ctx, const Input<T>& in, std::string_view predicate,
                                   const Rest&... rest) {
  std::size_t position = 0;
  detail::erased::find_if(ctx, detail::lend(in), {nullptr, &position}, predicate, detail::options_of(rest...));
  return position < in.size() ? std::optional(position) : std::nullopt;
}
/// As `find_if`, leaving the position in `position[0]`, or the length of `in` if there is none.
template <Element T, detail::OptionOf<Binding>... Rest>
Event find_if_into(const Context& ctx, const Input<T>& in, const Buffer<std::uint64_t>& position,
                   std::string_view predicate, const Rest&... rest) {
  return detail::erased::find_if(ctx, detail::lend(in), {&position}, predicate, detail::options_of(rest...));
}

}  // namespace wavecl
