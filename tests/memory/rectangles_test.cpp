#include <rapidcheck.h>

#include "testing.hpp"

using namespace testing;

namespace {

std::size_t pick(std::size_t least, std::size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Somewhere within `room` elements.
RectLayout any_layout(const RectSize& size) {
  RectLayout layout{{pick(0, 3), pick(0, 2), pick(0, 2)}};
  layout.row_pitch = layout.origin[0] + size.width + pick(0, 3);
  layout.slice_pitch = layout.row_pitch * (layout.origin[1] + size.height + pick(0, 2));
  return layout;
}
constexpr std::size_t room = 1000;

void copy_by_loops(std::vector<short>& target, const RectLayout& to,
                   std::vector<short> source,  // NOLINT(performance-unnecessary-value-param)
                   const RectLayout& from, const RectSize& size) {
  for (std::size_t i = 0; i < size.width * size.height * size.depth; ++i) {
    const auto at = [&](const RectLayout& in) {
      return in.origin[0] + i % size.width + (in.origin[1] + i / size.width % size.height) * in.row_pitch +
             (in.origin[2] + i / size.width / size.height) * in.slice_pitch;
    };
    target.at(at(to)) = source.at(at(from));
  }
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("rectangles are copied, read and written as loops would, among other commands") {
    const Context& ctx = shared_context();
    CHECK(rc::check([&] {
      std::array models{random_values<short>(room, pick(0, 99)), random_values<short>(room, pick(100, 199))};
      const std::array buffers{ctx.buffer(models[0]), ctx.buffer<short>(room + 3).view(3, room)};
      buffers[1].write(models[1]);
      for (int step = 0; step < 6; ++step) {
        const RectSize size{pick(0, 7), pick(1, 4), pick(1, 3)};
        const RectLayout to = any_layout(size);
        const RectLayout from = any_layout(size);
        const std::size_t a = pick(0, 1);
        const std::size_t b = pick(0, 1);
        std::vector<short> host = random_values<short>(room, pick(200, 299));
        std::vector<short> expected = host;
        const std::size_t kind = pick(0, 4);
        if (kind == 0) {
          ctx.copy_rect(buffers[a], to, buffers[b], from, size);
          copy_by_loops(models[a], to, models[b], from, size);
        } else if (kind <= 2) {
          copy_by_loops(models[a], to, host, from, size);
          kind == 1 ? void(buffers[a].write_rect(to, host, from, size))
                    : buffers[a].write_rect_async(to, host, from, size).wait();
        } else {
          copy_by_loops(expected, to, models[a], from, size);
          kind == 3 ? buffers[a].read_rect(from, host, to, size)
                    : buffers[a].read_rect_async(from, host, to, size).wait();
          RC_ASSERT(host == expected);
        }
      }
      RC_ASSERT(buffers[0].read() == models[0] && buffers[1].read() == models[1]);
    }));
  }

  TEST_CASE("a rectangle is packed by default, follows after(), and is refused if it does not fit") {
    const Context& ctx = shared_context();
    const auto grid = ctx.buffer(std::vector<int>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    cl::UserEvent gate(ctx.native());
    const Event written = grid.write_rect({{2, 0, 0}, 4}, std::vector<int>{20, 21}, {}, {1, 2}, after(ctx.adopt(gate)));
    CHECK_FALSE(written.done());
    gate.setStatus(CL_COMPLETE);
    std::vector<int> part = poison<int>(4);
    check_error<ArgumentError>([&] { grid.read_rect({{3, 0, 0}, 4}, part, {}, {2, 2}); }, {"the buffer", "row_pitch"});
    check_error<ArgumentError>([&] { grid.read_rect({{0, 2, 0}, 4}, part, {}, {2, 2}); }, {"element 14", "12"});
    check_error<ArgumentError>([&] { grid.write_rect({}, part, {}, {3, 2}); }, {"the host range"});
    check_error<ArgumentError>([&] { grid.write_rect({{}, 2, 5}, part, {}, {2, 1, 2}); }, {"slice_pitch"});
    check_error<ArgumentError>([&] { grid.write_rect({{0, SIZE_MAX, 0}, 4}, part, {}, {2, 2}); }, {"the buffer"});
    check_error<ArgumentError>([&] { ctx.copy_rect(grid, {}, grid.as<float>(), {}, {1}); }, {"int", "float"});
    grid.read_rect({{1, 1, 0}, 4}, part, {}, {2, 2});
    CHECK_SAME(part, {5, 21, 9, 10});
  }
}
