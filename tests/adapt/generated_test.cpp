// Random kernels and random sequences of launches, adapted beside plain, bit for bit.

#include <cmath>

#include "adapt/contexts.hpp"
#include "adapt/kernel_generator.hpp"

namespace {

using namespace testing;
using Style = KernelGenerator::Style;

struct GeneratedLaunch {
  Range range{1};
  /// For `a`, `b` and `out`: which of three buffers, and the element that the view starts at.
  std::array<std::size_t, 3> buffers{0, 1, 2};
  std::array<std::size_t, 3> shifts{};
  int n = 0;
  int m = 0;
  unsigned step = 0;
  int wild = 3;
  bool has_bad_data = false;  ///< Its integers are huge or zero, and its floats are too large for an integer.
};

class Twins {
 public:
  explicit Twins(std::uint64_t seed) : random(seed) {}

  /// Compiles a batch of kernels, named k0, k1 and so on.
  void compile(const std::vector<Style>& styles, std::initializer_list<std::size_t> darings, std::size_t open = 0) {
    std::string source = KernelGenerator::helpers;
    sources.clear();
    for (const Style style : styles)
      source +=
          sources.emplace_back(random.kernel(fmt::format("k{}", sources.size()), style, random.one_of(darings), open));
    plain_program_ = plain_.compile(source, {.options = "-w"});
    program = eager.compile(source, {.options = "-w"});
  }

  Range any_range(Style style) {
    const bool is_flat = random.below(2) == 0;
    const std::size_t width =
        style == Style::cooperative || random.below(2) == 0 ? 32 * (2 + random.below(2)) : 65 + random.below(40);
    const std::size_t height = style == Style::cooperative ? 8 : 8 + random.below(6);
    Range range = is_flat ? Range{width} : Range{width, height};
    if (style == Style::cooperative || (style == Style::free && random.below(4) == 0))
      range = range.local(16, is_flat ? 1 : 2);
    return style == Style::free && random.below(3) == 0 ? range.offset(random.below(9), is_flat ? 0 : random.below(3))
                                                        : range;
  }

  GeneratedLaunch first_launch(Style style) {
    detail::Adaptation& opening = policy_of(eager).opening;
    opening = {random.below(5) != 0, random.below(5) != 0};
    const Range range = any_range(style);
    if (random.below(2) == 0) {
      const std::size_t ids = 2 + random.below(3);
      opening.jam.shape.tile.at(random.below(range.dimensions())) = ids;
      opening.jam.shape.spread = random.below(2) == 0;
    }
    if (random.below(3) == 0)
      opening.group = {random.one_of<std::size_t>({8, 32}), range.dimensions() == 1 ? 1U : 4U, 1};
    return {.range = range, .n = random.one_of({0, 1, 2, 3, 4, 7}), .m = random.one_of({1, 2, 5, 9}), .step = 1};
  }

  /// "same", or where the two contexts differ after the launch.
  std::string run(std::size_t kernel, const GeneratedLaunch& launch) {
    const std::string name = fmt::format("k{}", kernel);
    const std::uint64_t seed = random.below(1000);
    const auto got = results(eager, program.kernel(name), launch, seed);
    adaptation = last_adaptation(eager);
    // This also has a mismatch reported.
    eager.plan(program.kernel(name), launch.range);
    return compare(got, results(plain_, plain_program_.kernel(name), launch, seed));
  }
  bool was_adapted() const { return adaptation.starts_with("adapted: "); }
  bool was_rewritten() const {
    return adaptation.starts_with("adapted: restrict") || adaptation.starts_with("adapted: constants");
  }

  KernelGenerator random;
  const Warnings warnings;
  const Context eager = adapting_context("eager");
  Program program;
  std::vector<std::string> sources;
  std::string adaptation;  ///< Of the last launch.

 private:
  static std::vector<std::uint32_t> results(const Context& ctx, const Kernel& kernel, const GeneratedLaunch& launch,
                                            std::uint64_t seed) {
    constexpr std::size_t size = KernelGenerator::widest * 16 * KernelGenerator::slots;
    const auto reals = [&](std::size_t count, std::uint64_t own_seed) {
      std::vector<float> values = random_values<float>(count, own_seed);
      for (std::size_t i = 0; i < count && launch.has_bad_data; ++i)
        values[i] *= std::pow(10.0F, static_cast<float>(i % 11));
      return ctx.buffer(values);
    };
    const std::array data{reals(size, seed), reals(size, seed + 1), reals(size, seed + 2)};
    const auto view = [&](std::size_t i) {
      return data.at(launch.buffers.at(i)).view(launch.shifts.at(i), size - launch.shifts.at(i));
    };
    std::vector<int> wholes = launch.has_bad_data ? random_values<int>(size) : small_values<int>(size, 100);
    for (std::size_t i = 0; i < size; ++i)
      wholes[i] = !launch.has_bad_data ? wholes[i] + 1 : i % 5 == 0 ? 0 : wholes[i];
    const auto marks = ctx.buffer(wholes);
    ctx.launch(kernel, launch.range, view(0), view(1), view(2), reals(KernelGenerator::table_size, 1), marks, launch.n,
               launch.m, launch.step, 0.83F, launch.wild);
    std::vector<std::uint32_t> bits = marks.as<std::uint32_t>().read();
    for (const auto& buffer : data) {
      // Which of the NaNs an operation gives is not promised.
      for (const float value : buffer.read())
        bits.push_back(std::isnan(value) ? UINT32_MAX : std::bit_cast<std::uint32_t>(value));
    }
    return bits;
  }

  const Context plain_{shared_context().native(), {.cache_dir = "", .adapt = "off"}};
  Program plain_program_;
};

/// Runs each kernel until it is adapted, and then changes one thing after another. Returns the differences.
std::vector<std::string> run_sequences(Twins& twins, const std::vector<Style>& styles, std::size_t& adapted) {
  std::vector<std::string> faults;
  for (std::size_t k = 0; k < styles.size(); ++k) {
    const GeneratedLaunch first = twins.first_launch(styles[k]);
    std::vector<GeneratedLaunch> changed(4, first);
    changed[0].buffers = twins.random.one_of<std::array<std::size_t, 3>>({{0, 1, 0}, {0, 0, 0}, {0, 1, 1}});
    (twins.random.below(2) == 0 ? changed[1].n : changed[1].m) += 1;
    changed[1].step = 2;
    changed[2].range = twins.any_range(styles[k]);
    // The cooperative kernels share an element, which a shifted view would put among another pointer's.
    if (twins.random.below(2) == 0 && styles[k] != Style::cooperative)
      changed[3].shifts = {1, twins.random.below(4), 0};
    changed[3].buffers = changed[3].shifts[0] != 0 ? changed[0].buffers : first.buffers;
    std::rotate(changed.begin(), changed.begin() + static_cast<std::ptrdiff_t>(twins.random.below(3)), changed.end());
    changed.insert(changed.begin(), first);
    changed.push_back(first);
    for (std::size_t i = 0; i < changed.size(); ++i) {
      if (const std::string outcome = twins.run(k, changed[i]); outcome != "same")
        faults.push_back(fmt::format("launch {}: {}\n{}\n{}", i, outcome, twins.adaptation, twins.sources[k]));
      adapted += twins.was_adapted() ? 1 : 0;
    }
  }
  return faults;
}

TEST_SUITE("adapt-generated") {
  TEST_CASE("adapted launches give the plain kernel's bits while aliasing, scalars and sizes change") {
    Twins twins(test_number("WAVECL_TEST_SEED"));
    const std::vector styles{Style::free,    Style::free,        Style::free,  Style::free,
                             Style::indexed, Style::cooperative, Style::atomic};
    std::size_t adapted = 0;
    for (std::size_t batch = 0; batch < test_number("WAVECL_TEST_SCALE"); ++batch) {
      twins.compile(styles, {0});
      for (const std::string& fault : run_sequences(twins, styles, adapted)) FAIL_CHECK(fault);
    }
    MESSAGE(adapted, " of ", 6 * styles.size() * test_number("WAVECL_TEST_SCALE"), " launches were adapted");
    CHECK(4 * adapted >= 6 * styles.size() * test_number("WAVECL_TEST_SCALE"));
    // The first gate alone must have been enough.
    CHECK(twins.warnings.text == "");
  }

  TEST_CASE("kernels that could round in two ways give the plain kernel's bits") {
    Twins twins(100 + test_number("WAVECL_TEST_SEED"));
    const std::vector styles(20, Style::free);
    std::size_t rewritten = 0;
    for (std::size_t batch = 0; batch < test_number("WAVECL_TEST_SCALE"); ++batch) {
      twins.compile(styles, {2, 4, 10, 25});
      for (std::size_t k = 0; k < styles.size(); ++k) {
        const std::string outcome = twins.run(k, twins.first_launch(Style::free));
        CHECK_MESSAGE(outcome == "same", twins.adaptation, "\n", twins.sources[k]);
        rewritten += twins.was_rewritten() ? 1 : 0;
      }
    }
    MESSAGE(rewritten, " of ", styles.size() * test_number("WAVECL_TEST_SCALE"), " kernels were rewritten");
    CHECK(4 * rewritten >= styles.size() * test_number("WAVECL_TEST_SCALE"));
    CHECK(twins.warnings.text == "");
  }

  TEST_CASE(
      "what C leaves open stays as the plain kernel has it, also if the data turns bad only after the comparison") {
    Twins twins(200 + test_number("WAVECL_TEST_SEED"));
    const std::vector styles(24, Style::free);
    std::size_t rewritten = 0;
    for (std::size_t batch = 0; batch < test_number("WAVECL_TEST_SCALE"); ++batch) {
      twins.compile(styles, {0}, 1);
      for (std::size_t k = 0; k < styles.size(); ++k) {
        GeneratedLaunch launch = twins.first_launch(Style::free);
        launch.n = twins.random.one_of({2, 4, 4, 7});
        launch.wild = twins.random.one_of({0, 0, -1, 3, 668265261, 1103515245, INT_MAX});
        for (const bool has_bad_data : {false, true}) {
          launch.has_bad_data = has_bad_data;
          const std::string outcome = twins.run(k, launch);
          CHECK_MESSAGE(outcome == "same", twins.adaptation, "; wild = ", launch.wild, "\n", twins.sources[k]);
        }
        rewritten += twins.was_rewritten() ? 1 : 0;
      }
    }
    MESSAGE(rewritten, " of ", styles.size() * test_number("WAVECL_TEST_SCALE"), " kernels were rewritten");
    CHECK(4 * rewritten >= styles.size() * test_number("WAVECL_TEST_SCALE"));
    CHECK(twins.warnings.text == "");
  }

  TEST_CASE("the comparison catches a planted rule that makes an argument a constant in arithmetic on data") {
    const Warnings warnings;
    const char* source = R"(kernel void k(global const uchar* in, global int* out, int factor, int n) {
      for (int i = get_global_id(0) * n, k = 0; k < n; k++) {
        const int h = in[i + k] * (factor + 0x000);
        out[i + k] = h < 0;
      }
    })";
    const Context ctx = adapting_context("eager");
    policy_of(ctx).opening = {.restricts = true};
    // The product of two positive numbers is positive, to a compiler that knows them to be so.
    plant(ctx, "0x000", "1103515245 - factor");
    const auto values = random_values<std::uint8_t>(256);
    std::vector<int> expected;
    expected.reserve(values.size());
    for (const std::uint8_t value : values) expected.push_back(static_cast<int>(value * 1103515245U >> 31));
    const Kernel kernel = ctx.compile(source).kernel("k");
    for (int i = 0; i < 3; ++i) {
      const auto out = poisoned<int>(ctx, 256);
      ctx.launch(kernel, {64}, ctx.buffer(values), out, 1103515245, 4);
      CHECK_SAME(out.read(), expected);
    }
    const auto first = std::ranges::find(expected, 1) - expected.begin();
    CHECK_MESSAGE(warnings.has(fmt::format("element {} of 'out'", first)), warnings.text, last_adaptation(ctx));
  }

  TEST_CASE("the sequences catch a planted rule that overlooks writes through overlapping pointers") {
    Twins twins(test_number("WAVECL_TEST_SEED"));
    const std::vector styles{Style::free};
    std::size_t adapted = 0;
    bool caught = false;
    for (int attempt = 0; attempt < 20 && !caught; ++attempt) {
      twins.compile(styles, {0});
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      auto& facts = const_cast<detail::KernelFacts&>(detail::built_kernel(twins.program.kernel("k0"), 0).info.facts);
      for (std::size_t p = 0; p < facts.parameters.size(); ++p) facts.parameters[p].use.written = p >= 3;
      caught = !run_sequences(twins, styles, adapted).empty() || twins.warnings.has("other bits");
    }
    CHECK(caught);
  }
}

}  // namespace
