// The algorithms that rearrange arrays in place, by way of their positions.

#include <fmt/core.h>

#include <bit>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

Source scratch_array(const Context& ctx, const ElementType& element, std::size_t count) {
  return plain_source(element, scratch_buffer(ctx, element.type, count));
}

std::vector<Source> scratch_like(const Context& ctx, Arrays arrays) {
  std::vector<Source> copies;
  for (const Source& array : arrays) copies.push_back(scratch_array(ctx, array.element, array.size));
  return copies;
}

/// Throws `ArgumentError` unless the values of a sort can move with its keys.
void check_values(const Context& ctx, std::string_view call, const AnyBuffer& keys, Arrays values) {
  BufferList all = buffers_of(values);
  all.push_back(keys);
  if (!values.empty()) check_same_length(call, "keys", keys.size(), "values", values.front().size);
  check_apart(call, {}, all);
  for (const AnyBuffer& buffer : all) check_usable(ctx, call, buffer);
}

/// Copies `first` and the `others` to the targets of both, in one launch.
Event copy_all(const Context& ctx, std::string_view call, const Source& first, const Source& first_target,
               Arrays others, Arrays other_targets, const After& order) {
  return gather(ctx, call, with_first(first, others), all_positions(first.size),
                with_first(first_target, other_targets), Access::write, order);
}

/// No less than the alignment of a declared struct's most aligned member.
std::size_t alignment_within(const StructLayout& layout) {
  std::size_t most = 1;
  for (const StructLayout::Member& member : layout.members) {
    const std::size_t own = std::size_t{1} << std::countr_zero(member.offset | member.size | layout.size | 128);
    most = std::max(most, member.layout ? alignment_within(*member.layout) : own);
  }
  return most;
}

/// A struct of a `key` and its `position`, as `Port::stable` needs it.
ElementType placed_key(const ElementType& key, const Type& position) {
  const std::size_t offset = round_up(key.type.size, position.size);
  const std::size_t end = offset + position.size;
  const std::size_t size = round_up(end, key.layout ? alignment_within(*key.layout) : alignment_of(key));
  std::string text =
      fmt::format("{} key; {} position;", key.layout ? key.layout->name : stored_name(key), position.name());
  std::vector<StructLayout::Member> members{{0, key.type.size, key.layout}, {offset, position.size, nullptr}};
  if (size != end) {
    text += fmt::format(" uchar spare[{}];", size - end);
    members.push_back({end, size - end, nullptr});
  }
  return {words_of_size(size).type, false, make_layout({"wavecl_placed", text}, size, std::move(members))};
}

}  // namespace

Event remove_if(const Context& ctx, Arrays data, bool is_zip, Count count, std::string_view predicate,
                const Options& options) {
  const std::string_view call = "remove_if";
  const std::size_t n = data.front().size;
  const AnyBuffer total = count.buffer ? output_view(call, *count.buffer, 1) : scratch_buffer<std::uint64_t>(ctx, 1);
  BufferList written = buffers_of(data);
  written.push_back(total);
  check_apart(call, {}, written);

  // The predicate is evaluated before anything moves, so it may read the data in any way.
  const Source goes = is_zip ? position_test(call, n, predicate, options.bindings)
                             : make_lazy(call, element_of<bool>(), 0, data, predicate, options.bindings);
  const std::array named{Binding{Binding::Kind::each, "goes", goes}};
  const std::vector<Source> kept = scratch_like(ctx, data);
  if (is_zip) {
    select_arrays(ctx, call, data, kept, {&total}, position_test(call, n, "!goes", named), false, options);
  } else {
    select(ctx, call, data[0], kept[0].buffer, {&total}, make_lazy(call, element_of<bool>(), 0, data, "!goes", named),
           false, options);
  }
  const std::array limit{Binding{Binding::Kind::table, "total", plain_source({total.type()}, total)}};
  const Source front = make_lazy(call, element_of<std::int64_t>(), n, {}, "i < (long)*total ? i : -1", limit);
  Event last = gather(ctx, call, kept, front, data, Access::read_write, options.order);
  if (count.waited) *count.waited = total.as<std::uint64_t>().read()[0];
  return n == 0 ? ctx.fill(total.as<std::uint64_t>(), 0, options.order) : last;
}

Event sort_arrays(const Context& ctx, const AnyBuffer& keys, Arrays values, const Options& options) {
  const std::string_view call = "sort_by_key";
  if (values.size() == 1) return radix_sort(ctx, keys, &values[0].buffer, options);
  check_values(ctx, call, keys, values);
  const Source positions = all_positions(keys.size());
  const Source origins = scratch_array(ctx, positions.element, keys.size());
  const std::vector<Source> copies = scratch_like(ctx, values);
  copy_all(ctx, call, positions, origins, values, copies, options.order);
  const Event sorted = radix_sort(ctx, keys, &origins.buffer, options);
  return gather(ctx, call, copies, origins, values, Access::write, after(sorted));
}

Event argsort(const Context& ctx, const Source& keys, const Source& positions, const Options& options) {
  const std::string_view call = "argsort";
  const std::size_t n = keys.size;
  const AnyBuffer target = output_view(call, positions.buffer, n);
  if (n != 0) check_range(call, target, n - 1);
  const Source copy = scratch_array(ctx, keys.element, n);
  const Event numbered = copy_all(ctx, call, make_lazy(call, positions.element, n, {}, "i"),
                                  plain_source(positions.element, target), {&keys, 1}, {&copy, 1}, options.order);
  return n < 2 ? numbered : radix_sort(ctx, copy.buffer, &target, options);
}

Event stable_sort(const Context& ctx, const Source& keys, Arrays values, std::string_view before,
                  const Options& options) {
  const std::string_view call = values.empty() ? "stable_sort" : "stable_sort_by_key";
  const ElementType position = all_positions(keys.size).element;
  // A half goes into the struct and out again as its bits.
  const Source bits = is_f16(keys.element) ? plain_source(bits_of_size(2), keys.buffer) : keys;
  const ElementType placed = placed_key(bits.element, position.type);
  const Port order =
      Port::order(pair_shape(call, element_of<bool>(), keys.element, before, options.bindings), options.bindings)
          .stable(placed);
  // The comparison is over before anything moves, so it may read the keys and the values.
  check_values(ctx, call, keys.buffer, values);
  if (keys.size == 0) return nothing_after(options.order);

  const Source pairs = scratch_array(ctx, placed, keys.size);
  const std::vector<Source> copies = scratch_like(ctx, values);
  const Source numbered = make_lazy(call, placed, 0, {&bits, 1}, "(wavecl_placed){x, i}");
  copy_all(ctx, call, numbered, pairs, values, copies, options.order);
  quicksort_by(ctx, call, order, pairs, options.order);
  Event last = store(ctx, make_lazy(call, bits.element, 0, {&pairs, 1}, "x.key"), keys.buffer, {});
  if (values.empty()) return last;
  return gather(ctx, call, copies, make_lazy(call, position, 0, {&pairs, 1}, "x.position"), values, Access::write,
                after(last));
}

}  // namespace wavecl::detail
