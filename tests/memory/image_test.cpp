#include <random>

#include "testing.hpp"

using namespace testing;

namespace {

constexpr std::size_t channels = 4;

/// An image of four bytes a pixel, and what it should hold.
struct MirroredImage {
  const cl::Image& image;
  Size3 size;
  std::vector<std::uint8_t> bytes = random_values<std::uint8_t>(size[0] * size[1] * size[2] * channels);

  /// Calls `body(own, other)` with the positions of each byte of a region, here and in a box at `layout`.
  template <class Body>
  void each_byte(const ImageRegion& region, const RectLayout& layout, const Body& body) const {
    for (std::size_t z = 0; z < region.size.depth; ++z) {
      for (std::size_t y = 0; y < region.size.height; ++y) {
        for (std::size_t x = 0; x < region.size.width * channels; ++x) {
          body((((region.origin[2] + z) * size[1] + region.origin[1] + y) * size[0] + region.origin[0]) * channels + x,
               (layout.origin[2] + z) * layout.slice_pitch + (layout.origin[1] + y) * layout.row_pitch +
                   layout.origin[0] + x);
        }
      }
    }
  }
};

void check_random_regions(const Context& ctx, MirroredImage mirror) {
  std::mt19937 engine(3);
  const auto below = [&](std::size_t limit) { return engine() % limit; };
  ctx.write_image(mirror.image, mirror.bytes);
  for (std::uint64_t round = 0; round < 40; ++round) {
    CAPTURE(round);
    ImageRegion region;
    Size3 extent{};
    for (std::size_t d = 0; d < 3; ++d) {
      region.origin[d] = below(mirror.size[d]);
      extent[d] = 1 + below(mirror.size[d] - region.origin[d]);
    }
    region.size = {extent[0], extent[1], extent[2]};
    // Every third box is packed.
    const auto spare = [&](std::size_t limit) { return round % 3 == 0 ? 0 : below(limit); };
    RectLayout layout{{spare(7), spare(3), spare(2)}};
    layout.row_pitch = layout.origin[0] + extent[0] * channels + spare(9);
    layout.slice_pitch = layout.row_pitch * (layout.origin[1] + extent[1] + spare(2));
    auto other = random_values<std::uint8_t>(layout.slice_pitch * (layout.origin[2] + extent[2]), round);
    const std::size_t lead = below(6);
    const auto buffer = ctx.buffer<std::uint8_t>(lead + other.size()).view(lead, other.size());
    buffer.write(other);
    const bool is_on_host = round / 2 % 2 == 0;
    if (round % 2 == 0) {
      if (is_on_host) ctx.write_image(mirror.image, region, other, layout);
      if (!is_on_host) ctx.copy_image(mirror.image, region, buffer, layout);
      mirror.each_byte(region, layout, [&](std::size_t own, std::size_t at) { mirror.bytes[own] = other[at]; });
      // Neither may reach the image.
      ctx.fill(buffer, 0);
      std::ranges::fill(other, 0);
      continue;
    }
    std::vector<std::uint8_t> expected = other;
    mirror.each_byte(region, layout, [&](std::size_t own, std::size_t at) { expected[at] = mirror.bytes[own]; });
    if (is_on_host) ctx.read_image(mirror.image, region, other, layout);
    if (!is_on_host) ctx.copy_image(buffer, layout, mirror.image, region);
    CHECK_SAME(is_on_host ? other : buffer.read(), expected);
  }
  CHECK_SAME(ctx.read_image<std::uint8_t>(mirror.image), mirror.bytes);
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("regions of images go to and from pitched memory and buffers, and leave the rest") {
    const Context& ctx = shared_context();
    if (!ctx.profile().images) return skip("the device has no images");
    const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT8);
    check_random_regions(ctx, {cl::Image2D(ctx.native(), CL_MEM_READ_WRITE, format, 37, 11), {37, 11, 1}});
    check_random_regions(ctx, {cl::Image3D(ctx.native(), CL_MEM_READ_WRITE, format, 9, 5, 4), {9, 5, 4}});
    check_random_regions(ctx, {cl::Image2DArray(ctx.native(), CL_MEM_READ_WRITE, format, 3, 6, 7, 0, 0), {6, 7, 3}});
  }

  TEST_CASE("a region's layout counts the other side's elements, and bad regions are refused") {
    const Context& ctx = shared_context();
    if (!ctx.profile().images) return skip("the device has no images");
    const cl::Image2D image(ctx.native(), CL_MEM_READ_WRITE, {CL_R, CL_FLOAT}, 4, 3);
    const std::vector<float> values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const auto in = ctx.buffer(values);
    const auto out = poisoned<float>(ctx, 4);
    ctx.copy_image(image, {.size = {4, 3}}, in, {});
    ctx.write_image(image, {{2, 1, 0}, {1, 2}}, values, {.origin = {1, 0, 0}, .row_pitch = 3});
    ctx.copy_image(out, {}, image, {{1, 1, 0}, {2, 2}});
    CHECK_SAME(out.read(), {5, 1, 9, 4});

    std::vector<double> wide(12);
    check_error<ArgumentError>(
        [&] {
          ctx.read_image(image, {.size = {1, 1}}, wide, {});
        },
        {"4 bytes", "elements of 8"});
    check_error<ArgumentError>([&] { ctx.copy_image(image, {{3, 0, 0}, {2, 1}}, in, {}); }, {"copy_image", "4x3x1"});
    check_error<ArgumentError>([&] { ctx.copy_image(image, {{SIZE_MAX, 0, 0}, {2, 1}}, in, {}); }, {"reach past"});
    check_error<ArgumentError>([&] { ctx.copy_image(out, {}, image, {.size = {4, 2}}); }, {"element 8", "are 4"});
    check_error<ArgumentError>(
        [&] {
          ctx.write_image(image, {.size = {4, 2}}, values, {.row_pitch = 3});
        },
        {"row_pitch"});
    ctx.write_image(image, {.size = {0, 2}}, std::vector<float>(), {}).wait();
    CHECK_SAME(ctx.read_image<float>(image), {0, 1, 2, 3, 4, 5, 1, 7, 8, 9, 4, 11});
  }
}
