// Random kernels in every shape that jamming has, beside the kernel as written, bit for bit.

#include <cmath>
#include <deque>

#include "adapt/contexts.hpp"
#include "jam/fenced_memory.hpp"
#include "jam/generator.hpp"

namespace {

using namespace testing;
using Layout = DivergentKernelMaker::Style;

/// A launch of a generated kernel.
struct Picture {
  /// The elements of each buffer, which are whole pages.
  static constexpr int capacity = 4096;

  Range range{1};
  int w = 0;
  int h = 0;
  int skip = 0;  ///< The picture lies at the start of the buffers, or at their end.
  int n = 0;
};

Picture any_picture(Dice& dice, Layout layout) {
  const auto below = [&](int limit) { return static_cast<int>(dice.below(static_cast<std::size_t>(limit))); };
  const bool has_groups = layout >= Layout::grouped;
  const bool is_round = has_groups || below(3) == 0;
  Picture picture{.w = is_round ? 64 + 32 * below(3) : 70 + below(70),
                  .h = is_round ? 16 + 8 * below(2) : 17 + below(9),
                  .n = below(6)};
  const int pixels = picture.w * picture.h;
  picture.skip = below(2) == 0 ? 0 : Picture::capacity - pixels;
  const int spare = is_round ? 0 : below(4);
  switch (layout) {
    case Layout::plane:
      picture.range = Range{picture.w + spare, picture.h}.offset(below(2) * below(5), below(2));
      break;
    case Layout::transposed: picture.range = Range{picture.h, picture.w + spare}; break;
    case Layout::flat: picture.range = Range{pixels + spare}.offset(below(2) * below(9)); break;
    case Layout::strided: picture.range = Range{64 * (2 + below(5))}.local(64); break;
    default: picture.range = Range{picture.w, picture.h}.local(16 << below(2), 4);
  }
  return picture;
}

/// Without `has_lanes` it is one of a GPU's.
detail::Jamming any_jamming(Dice& dice, const Picture& picture, Layout layout, bool has_lanes) {
  detail::Jamming jam;
  detail::JamShape& shape = jam.shape;
  const bool is_flat = picture.range.dimensions() == 1;
  const bool has_groups = layout >= Layout::grouped;
  shape.along = layout == Layout::transposed && dice.below(4) != 0 ? 1 : 0;
  shape.lanes = has_lanes ? std::size_t{4} << dice.below(3) : 1;
  shape.tile.at(shape.along) = has_lanes
                                   ? std::min<std::size_t>(shape.lanes << dice.below(2),
                                                           layout == Layout::flat || layout == Layout::plane ? 32 : 16)
                               : has_groups ? 2 << dice.below(2)
                                            : 2 + dice.below(3);
  if (!is_flat) shape.tile.at(1 - shape.along) = has_groups ? 1 << dice.below(3) : 1 + dice.below(3);
  // Later PoCLs get no jammed code with barriers in it.
  const Profile& profile = shared_context().profile();
  const bool needs_whole_group = profile.vendor == "pocl" && !profile.driver.starts_with("3.");
  if (layout == Layout::waiting && ((has_lanes && dice.below(2) == 0) || needs_whole_group))
    shape = {picture.range.group(), 0, 16};
  shape.spread = !has_lanes && dice.below(3) == 0 && shape.lanes == 1;
  jam.ahead = std::array<std::size_t, 4>{1, 1, 3, 4}.at(dice.below(4));
  jam.group = has_lanes && dice.below(2) == 0 ? Size3{1, 1, 1} : Size3{2 + dice.below(7), is_flat ? 1U : 2U, 1};
  return jam;
}

/// The bits of all outputs. On a CPU the kernel works in fenced memory.
std::vector<std::uint32_t> paint(const Context& ctx, const Kernel& kernel, const Picture& picture) {
  constexpr std::size_t count = Picture::capacity;
  std::deque<FencedMemory> memory;
  std::vector<Buffer<std::byte>> buffers;
  const auto add = [&](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    const std::span<std::byte> fenced = memory.emplace_back(bytes.size()).bytes();
    std::ranges::copy(bytes, fenced.begin());
    buffers.push_back(ctx.wrap(fenced));
  };
  for (std::uint64_t seed : {1, 2}) {
    add(random_values<float>(count, seed));
    add(random_values<std::uint32_t>(count, seed));
    add(random_values<std::uint8_t>(count, seed));
    add(random_values<float>(4 * count, seed + 2));
  }
  add(random_values<float>(4 * count, 5));
  add(std::vector<std::uint32_t>(count));
  std::vector<Argument> arguments(buffers.begin(), buffers.end());
  arguments.insert(arguments.end(), {picture.w, picture.h, picture.skip, picture.n, 0.83F});
  ctx.launch_list(kernel, picture.range, arguments);
  std::vector<std::uint32_t> bits;
  for (std::size_t i = 4; i < buffers.size(); ++i) {
    const bool has_reals = i == 4 || i == 7 || i == 8;
    // Which of the NaNs an operation gives is not promised.
    for (const std::uint32_t word : buffers[i].as<std::uint32_t>().read())
      bits.push_back(has_reals && std::isnan(std::bit_cast<float>(word)) ? UINT32_MAX : word);
  }
  return bits;
}

struct JamOutcome {
  std::string difference;  ///< Or "same".
  std::string adaptation;
};

bool is_refused(const std::string& adaptation) {
  return contains(adaptation, "not rewritten, since") || contains(adaptation, "not jammed, since") ||
         contains(adaptation, "integers are left alone");
}

/// Runs a kernel as an adaptation has it, which must pass its comparison first, and as written.
class JamTrial {
 public:
  JamOutcome run(const std::string& source, const detail::Adaptation& adaptation, const Picture& picture) {
    const std::string whole = DivergentKernelMaker::helpers + source;
    if (std::exchange(source_, whole) != whole) plain_program_ = plain_.compile(whole, {.options = "-w"});
    policy_of(eager).opening = adaptation;
    // A program that is compiled again would keep its variant.
    const Kernel kernel = eager.compile(whole, {.options = fmt::format("-w -DTRIAL={}", ++trials_)}).kernel("k");
    const std::vector<std::uint32_t> got = paint(eager, kernel, picture);
    const std::string how = last_adaptation(eager);
    // This has a mismatch reported.
    eager.plan(kernel, picture.range);
    return {compare(got, paint(plain_, plain_program_.kernel("k"), picture)), how};
  }

  const Warnings warnings;
  const Context eager = adapting_context("eager");

 private:
  const Context plain_{shared_context().native(), {.cache_dir = "", .adapt = "off"}};
  std::string source_;
  Program plain_program_;
  int trials_ = 0;
};

constexpr const char* planted_kernel = R"(
kernel void k(global const float* reals, global const uint* words, global const uchar* bytes, global const float4* quads,
              global float* out, global uint* marks, global uchar* small, global float4* wide, global Cell* cells,
              global uint* counts, int w, int h, int skip, int n, float s) {
  int x = get_global_id(0), y = get_global_id(1), at = skip + y * w + x;
  uint u = words[at - x + clamp(x - 2, 0, w - 1)];
  if (u & 1) u = words[at];
  marks[at] = u;
})";

TEST_SUITE("jam") {
  TEST_CASE("every shape of jamming gives the bits of the kernel as written, and stays within its buffers") {
    if (!shared_context().profile().doubles) return;
    DivergentKernelMaker maker(test_number("WAVECL_TEST_SEED"));
    Dice& dice = maker.dice;
    JamTrial trial;
    const std::size_t kernels = 12 * test_number("WAVECL_TEST_SCALE");
    std::size_t jammed = 0;
    for (std::size_t k = 0; k < kernels; ++k) {
      const auto layout = static_cast<Layout>(k % 6);
      const std::string source = maker.kernel("k", layout);
      const Picture picture = any_picture(dice, layout);
      for (const bool has_lanes : {!real_gpu(), false}) {
        const detail::Adaptation adaptation{dice.below(5) != 0, dice.below(3) != 0,
                                            any_jamming(dice, picture, layout, has_lanes)};
        const JamOutcome outcome = trial.run(source, adaptation, picture);
        INFO("kernel ", k, ", ", adaptation.key(), ", w = ", picture.w, ", h = ", picture.h, ": ", outcome.adaptation,
             "\n", source);
        CHECK(outcome.difference == "same");
        // Only the first gate may stand in the way.
        const bool is_jammed = contains(outcome.adaptation, "jammed, with");
        CHECK((is_jammed || is_refused(outcome.adaptation)));
        jammed += is_jammed ? 1 : 0;
      }
    }
    MESSAGE(jammed, " of ", 2 * kernels, " launches were jammed");
    CHECK(jammed >= kernels);
    CHECK(trial.warnings.text == "");
  }

  TEST_CASE("a planted bug in a mask, or in the bounds of the interior, is caught by the comparison") {
    if (!shared_context().profile().doubles) return;
    const Picture picture{.range = Range{96, 8}, .w = 96, .h = 8, .skip = 128};
    const detail::Adaptation adaptation{true, true, {.shape = {{4, 1, 1}}, .group = {8, 1, 1}}};
    for (const auto& [right, wrong] :
         {std::pair("", ""), {"on_1 ? ", "on ? "}, {"wavecl_first0 >= 2", "wavecl_first0 >= 0"}}) {
      const std::string planted = wrong;
      CAPTURE(planted);
      JamTrial trial;
      if (!planted.empty()) plant(trial.eager, right, wrong);
      const JamOutcome outcome = trial.run(planted_kernel, adaptation, picture);
      CHECK(outcome.difference == "same");
      CHECK(contains(outcome.adaptation, "jammed, with") == planted.empty());
      CHECK(trial.warnings.has("other bits") != planted.empty());
    }
  }
}

}  // namespace
