// The sorts that go by way of positions.

#include <fmt/core.h>

#include <bit>

#include "algorithms/gather.hpp"
#include "algorithms/rows.hpp"

namespace wavecl::detail {
namespace {

Source scratch_array(const Context& ctx, const ElementType& element, const ArrayLength& n) {
  return n.of(plain_source(element, scratch_buffer(ctx, element.type, n.most)));
}

/// The length of a sort. Throws `ArgumentError` unless its values can move with its keys.
ArrayLength check_values(const Context& ctx, std::string_view call, const Source& keys, Arrays values) {
  BufferList all = buffers_of(values);
  all.push_back(keys.buffer);
  ArrayLength n = values.empty() ? keys : common_length(call, "keys", keys, "values", zip_length(call, values));
  check_apart(call, {}, all);
  for (const AnyBuffer& buffer : all) check_usable(ctx, call, buffer);
  return n;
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

/// A struct of a `key` and its `position`, as `Port::by_key` needs it.
ElementType placed_key(const ElementType& key, const Type& position) {
  const std::size_t offset = round_up(key.type.size, position.size);
  const std::size_t end = offset + position.size;
  const std::size_t size = round_up(end, key.layout ? alignment_within(*key.layout) : alignment_of(key));
  return padded_struct(
      "wavecl_placed",
      fmt::format("{} key; {} position;", key.layout ? key.layout->name : stored_name(key), position.name()), size,
      {{0, key.type.size, key.layout}, {offset, position.size, nullptr}});
}

/// Whether their rows are so short that a sort should carry those through its passes, in place of positions.
bool fit_in_a_word(Arrays values) {
  return fits_in_rows(values) && row_bytes(values) <= 8 && std::has_single_bit(row_bytes(values));
}

/// A copy of a sort's values, from which they are fetched in their new order. It keeps them in rows where it can, so
/// that fetching those of one position waits for memory once.
class SavedValues {
 public:
  /// `origins` will say where each position's values were.
  SavedValues(const Context& ctx, std::string_view call, Arrays values, const Source& origins, const ArrayLength& n) {
    if (values.size() > 1 && fits_in_rows(values)) {
      originals_ = {rows_of(call, values)};
      copies_ = {scratch_array(ctx, originals_[0].element, n)};
      const std::array table{
          Binding{Binding::Kind::table, "rows", plain_source(copies_[0].element, copies_[0].buffer)}};
      fetch_.emplace(ctx, call, make_lazy(call, copies_[0].element, 0, {&origins, 1}, "rows[x]", table), values);
    } else if (!values.empty()) {
      originals_.assign(values.begin(), values.end());
      copies_ = scratch_like(ctx, values);
      fetch_.emplace(ctx, call, copies_, origins, values, Access::write);
    }
  }

  /// The same launch stores `in` in `out`.
  void save(const Context& ctx, std::string_view call, const Source& in, const Source& out, const After& order) const {
    copy_arrays(ctx, call, with_first(in, originals_), with_first(out, copies_), out, order);
  }
  Event fetch_after(const Event& sorted) const { return fetch_ ? fetch_->run(after(sorted)) : sorted; }

 private:
  std::vector<Source> originals_;
  std::vector<Source> copies_;
  std::optional<Gather> fetch_;
};

}  // namespace

Event sort_arrays(const Context& ctx, const Source& keys, Arrays values, const Options& options) {
  const std::string_view call = "sort_by_key";
  const ArrayLength n = check_values(ctx, call, keys, values);
  if (values.size() == 1) return radix_sort(ctx, keys.buffer, &values[0].buffer, n, options);
  if (fit_in_a_word(values)) {
    const Source rows = rows_of(call, values);
    const Source joined = scratch_array(ctx, rows.element, n);
    const Gather split(ctx, call, joined, values);
    copy_arrays(ctx, call, {&rows, 1}, {&joined, 1}, n, options.order);
    return split.run(after(radix_sort(ctx, keys.buffer, &joined.buffer, n, options)));
  }
  const Source positions = all_positions(n.most);
  const Source origins = scratch_array(ctx, positions.element, n);
  const SavedValues saved(ctx, call, values, origins, n);
  saved.save(ctx, call, positions, origins, options.order);
  return saved.fetch_after(radix_sort(ctx, keys.buffer, &origins.buffer, n, options));
}

Event argsort(const Context& ctx, const Source& keys, const Source& positions, const Options& options) {
  const std::string_view call = "argsort";
  const ArrayLength n = with_count_of(call, keys, positions);
  const AnyBuffer target = output_view(call, positions.buffer, n.most);
  if (n.most != 0) check_range(call, target, n.most - 1);
  const Source copy = scratch_array(ctx, keys.element, n);
  const Event numbered = copy_arrays(ctx, call, std::array{make_lazy(call, positions.element, n.most, {}, "i"), keys},
                                     std::array{plain_source(positions.element, target), copy}, n, options.order);
  return n.most < 2 ? numbered : radix_sort(ctx, copy.buffer, &target, n, options);
}

Event stable_sort(const Context& ctx, const Source& keys, Arrays values, std::string_view before,
                  const Options& options) {
  const std::string_view call = values.empty() ? "stable_sort" : "stable_sort_by_key";
  Port order =
      Port::order(pair_shape(call, element_of<bool>(), keys.element, before, options.bindings), options.bindings);
  const ArrayLength n = check_values(ctx, call, keys, values);
  if (n.most == 0) return nothing_after(options.order);
  if (values.empty() && !order.overlaps(keys.buffer)) return merge_sort(ctx, call, order, keys, options.order);

  // The comparison is over before anything moves, so it may read the keys and the values.
  const ElementType position = all_positions(keys.size).element;
  // A half goes into the struct and out again as its bits.
  const Source bits = is_f16(keys.element) ? plain_source(bits_of_size(2), keys.buffer) : keys;
  const ElementType placed = placed_key(bits.element, position.type);
  const Source pairs = scratch_array(ctx, placed, n);
  const SavedValues saved(ctx, call, values, make_lazy(call, position, 0, {&pairs, 1}, "x.position"), n);
  saved.save(ctx, call, make_lazy(call, placed, 0, {&bits, 1}, "(wavecl_placed){x, i}"), pairs, options.order);
  merge_sort(ctx, call, std::move(order).by_key(placed), pairs, options.order);
  return saved.fetch_after(store(ctx, make_lazy(call, bits.element, 0, {&pairs, 1}, "x.key"), keys.buffer, {}));
}

}  // namespace wavecl::detail
