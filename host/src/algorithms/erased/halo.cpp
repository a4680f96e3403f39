// The stencil over the ranks. Each keeps its rows between halos, and works on its interior while the halos travel.
// A halo is deep enough for a round of several steps, which repeats a little of the neighbours' work to save messages.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include <wavecl/ranks.hpp>

#include "algorithms/erased/checks.hpp"
#include "algorithms/stencil.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Which rows of the whole grid each rank holds, with and without its halos.
class RowLayout {
 public:
  RowLayout(std::vector<std::size_t> starts, std::size_t radius, std::size_t steps, bool wraps)
      : starts_(std::move(starts)), wraps_(wraps) {
    // The halos of the tallest block, which sets the pace, stay within a thirty-second of its rows.
    constexpr std::size_t longest_round = 16;
    std::size_t tallest = 0;
    for (std::size_t rank = 0; rank + 1 < starts_.size(); ++rank) tallest = std::max(tallest, rows(rank));
    round_ =
        std::clamp<std::size_t>(std::min(steps, tallest / (64 * std::max<std::size_t>(radius, 1))), 1, longest_round);
    depth_ = round_ * radius;
  }

  /// The steps that one exchange lasts for.
  std::size_t round() const { return round_; }
  /// The rows of a whole halo.
  std::size_t depth() const { return depth_; }
  std::size_t rows(std::size_t rank) const { return starts_[rank + 1] - starts_[rank]; }
  /// Where the grid ends, so does the halo, and the kernel applies the boundary.
  std::size_t above(std::size_t rank) const { return halo(rank, starts_[rank]); }
  std::size_t below(std::size_t rank) const { return halo(rank, starts_.back() - starts_[rank + 1]); }

  /// Rows of one rank's padded block that fill a halo of another's.
  struct Move {
    std::size_t from;
    std::size_t from_row;
    std::size_t to;
    std::size_t to_row;
    std::size_t count;
  };
  /// In the same order on every rank. A block may be thinner than a halo, which then has several sources.
  std::vector<Move> moves() const {
    std::vector<Move> all;
    const std::size_t height = starts_.back();
    for (std::size_t to = 0; to + 1 < starts_.size(); ++to) {
      for (std::size_t k = 0; k < above(to) + below(to); ++k) {
        const std::size_t to_row = k < above(to) ? k : k + rows(to);
        const std::size_t row = (starts_[to] + to_row + depth_ * height - above(to)) % height;
        const auto from = static_cast<std::size_t>(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
        const Move move{from, above(from) + row - starts_[from], to, to_row, 1};
        const bool continues = !all.empty() && all.back().from == from && all.back().to == to &&
                               all.back().from_row + all.back().count == move.from_row &&
                               all.back().to_row + all.back().count == to_row;
        if (continues) {
          ++all.back().count;
        } else {
          all.push_back(move);
        }
      }
    }
    return all;
  }

 private:
  std::size_t halo(std::size_t rank, std::size_t beyond) const {
    return rows(rank) == 0 ? 0 : wraps_ ? depth_ : std::min(depth_, beyond);
  }

  std::vector<std::size_t> starts_;
  bool wraps_;
  std::size_t round_;
  std::size_t depth_;
};

RowLayout agree_on_layout(Ranks& ranks, const Type& type, Shape shape, const StencilMask& mask, std::size_t steps,
                          Boundary boundary) {
  const std::string call =
      fmt::format("mpi::stencil on {} columns of {} for {} steps, with boundary {} ({}) and mask {:.8}", shape.width,
                  type.name(), steps, static_cast<int>(boundary.kind), boundary.value, digest(mask.taps));
  std::vector<std::size_t> starts{0};
  for (const std::uint64_t rows : ranks.all_gather(call, Ranks::Words{shape.height}, {}))
    starts.push_back(starts.back() + rows);
  return {starts, mask.radius_y, steps, boundary.kind == Boundary::Kind::wrap};
}

}  // namespace

Event stencil_over(Ranks& ranks, const Source& in, const Source& out, Shape shape, const Weights& weights,
                   Boundary boundary, const Options& options) {
  check_stencil(in, out, options, 0);
  const Context& ctx = ranks.context();
  if (ranks.size() == 1) return stencil(ctx, in, out.buffer, shape, weights, boundary, options);
  const std::size_t width = shape.width;
  const std::size_t rows = shape.height;
  const auto [source, target] = stencil_views(in, out.buffer, shape);
  check_usable(ctx, "stencil", target);
  const StencilMask mask = make_mask(weights, in.element);
  const std::size_t radius = mask.radius_y;
  const std::size_t steps = stencil_steps(options);
  const RowLayout layout = agree_on_layout(ranks, in.element.type, shape, mask, steps, boundary);
  const auto own = static_cast<std::size_t>(ranks.rank());
  std::vector<RowLayout::Move> moves = layout.moves();
  std::erase_if(moves, [own](const RowLayout::Move& move) { return move.from != own && move.to != own; });

  const std::size_t top = layout.above(own);
  const Shape padded{width, top + rows + layout.below(own)};
  std::array grids{ctx.buffer(in.element.type, width * padded.height),
                   ctx.buffer(in.element.type, width * padded.height)};
  const auto part = [&](std::size_t first, std::size_t count) { return grids[0].view(first * width, count * width); };
  store(ctx, source, part(top, rows), options.order);
  const std::size_t upper = std::min(layout.depth(), rows);
  const std::size_t lower = std::min(layout.depth(), rows - upper);
  const StencilPass pass(ctx, in.element, padded, mask, boundary);
  const auto advance = [&](Rows band, std::size_t count) {
    return pass.run(plain_source(in.element, grids[0]), grids[1], band, count, {});
  };
  std::deque<Event> in_flight;
  for (std::size_t done = 0; done < steps; done += layout.round()) {
    for (const RowLayout::Move& move : moves) {
      if (move.from == move.to) {
        ctx.copy(part(move.to_row, move.count), part(move.from_row, move.count));
      } else {
        move.from == own ? ranks.send(part(move.from_row, move.count), static_cast<int>(move.to), {})
                         : ranks.receive(part(move.to_row, move.count), static_cast<int>(move.from), {});
      }
    }
    // Each step spoils `radius` more rows of a halo, from the outside in.
    std::size_t left = std::min(layout.round(), steps - done);
    while (left > pass.most_steps()) {
      left -= pass.most_steps();
      const std::size_t first = top - std::min(top, left * radius);
      advance({first, std::min(top + rows + left * radius, padded.height) - first}, pass.most_steps());
      std::swap(grids[0], grids[1]);
    }
    if (done + layout.round() >= steps)
      return pass.run(plain_source(in.element, grids[0]), target, {top, rows}, left, {}, top);
    // The edges first, so that the next round's messages can leave while the interior runs.
    in_flight.push_back(advance({top, upper}, left));
    advance({top + rows - lower, lower}, left);
    advance({top + upper, rows - upper - lower}, left);
    std::swap(grids[0], grids[1]);
    // Each pending message holds pinned memory, so the host stays only a few rounds ahead.
    constexpr std::size_t most_in_flight = 3;
    for (; in_flight.size() > most_in_flight; in_flight.pop_front()) in_flight.front().wait();
  }
  return ctx.copy(target, part(top, rows));  // With no steps.
}

}  // namespace wavecl::detail
