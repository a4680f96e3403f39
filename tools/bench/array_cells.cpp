#include "bench/array_cells.hpp"

namespace wavecl::bench {
namespace {

template <class T>
Contender our_arrays_of(const Bench& bench, const Cell& cell, const Buffer<T>& x) {
  const Context& ctx = bench.ctx;
  const std::string_view algorithm = cell.algorithm;
  const auto y = ctx.buffer<T>(cell.n);
  reverse(ctx, x, y);
  const auto id = ctx.buffer(*cell.indices);
  const auto new_x = ctx.buffer<T>(cell.n);
  const auto new_y = ctx.buffer<T>(cell.n);
  const auto new_id = ctx.buffer<std::uint32_t>(cell.n);
  const auto total = ctx.buffer(std::vector<std::uint64_t>{cell.n});
  const auto copy_inputs = [=, &ctx] { ctx.copy(new_x, x), ctx.copy(new_y, y), ctx.copy(new_id, id); };
  copy_inputs();

  const auto job = [&](std::function<void()> run, bool is_in_place) {
    Contender ours = bench.ours(std::move(run));
    if (is_in_place) ours.reset = copy_inputs;
    ours.result = [=] {
      const auto front = [](const AnyBuffer& array, std::size_t count) { return download(array.view(0, count)); };
      if (algorithm == "find_if") return Words{static_cast<std::uint32_t>(total.read()[0])};
      return joined(front, total.read()[0], new_x, new_y, new_id);
    };
    return ours;
  };
  const auto all = zip(new_x, new_y, new_id);
  if (algorithm == "copy_if_zip")
    return job([=, &ctx] { copy_if_into(ctx, zip(x, y, id), all, total, "k % 2 == 0", each("k", id)); }, false);
  if (algorithm == "remove_if")
    return job([=, &ctx] { remove_if_into(ctx, all, total, "k % 2 == 0", each("k", new_id)); }, true);
  if (algorithm == "gather") return job([=, &ctx] { gather(ctx, zip(x, y), id, zip(new_x, new_y)); }, false);
  if (algorithm == "sort_zip") return job([=, &ctx] { sort_by_key(ctx, new_id, zip(new_x, new_y)); }, true);
  if (algorithm == "argsort") return job([=, &ctx] { argsort(ctx, x, new_id); }, false);
  if (algorithm == "stable_sort") return job([=, &ctx] { stable_sort(ctx, new_x, "a < b"); }, true);
  if (algorithm == "for_each") {
    return job([=, &ctx] { for_each(ctx, x.size(), "p += v; v += 1;", update("p", new_x), update("v", new_y)); }, true);
  }
  const std::uint32_t wanted = cell.indices->at(cell.n / 2);
  return job([=, &ctx] { find_if_into(ctx, id, total, "x == wanted", let("wanted", wanted)); }, false);
}

}  // namespace

Contender our_arrays(const Bench& bench, const Cell& cell, const AnyBuffer& input) {
  return cell.type == "double" ? our_arrays_of(bench, cell, input.as<double>())
                               : our_arrays_of(bench, cell, input.as<std::uint32_t>());
}

}  // namespace wavecl::bench
