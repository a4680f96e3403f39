#include "bench/samples.hpp"

#include <cmath>
#include <numeric>

namespace wavecl::bench {
namespace {

/// Compares a few hundred scattered elements of what the default launch leaves in `out`.
template <class Expected>
void expect(const Bench& bench, Sample& sample, const Buffer<float>& out, const Expected& expected) {
  sample.right = [&bench, name = sample.name, launch_for = sample.launch, out, expected] {
    const Launch launch = launch_for({{"TILE", 16}, {"ROWS", 1}, {"CELLS_X", 1}, {"CELLS_Y", 1}});
    bench.ctx.fill(out, name == "saxpy" ? 1 : NAN);
    bench.ctx.launch_list(bench.program("samples.cl").kernel(name), launch.range, launch.arguments);
    const std::vector<float> got = out.read();
    return std::ranges::all_of(random_words(300), [&](std::uint32_t word) {
      const double value = expected(word % got.size());
      return std::abs(got[word % got.size()] - value) <= 1e-3 * (std::abs(value) + 1);
    });
  };
}

Sample fixed_sample(const std::string& name, const Launch& launch) {
  return {name, [launch](const Configuration&) { return launch; }};
}

Sample convolve_sample(const Bench& bench, const std::shared_ptr<std::vector<float>>& data, std::size_t side) {
  const auto in = bench.ctx.buffer(*data);
  const auto mask = bench.ctx.buffer(std::span(*data).first(25));
  const auto out = bench.ctx.buffer(std::vector<float>(side * side));
  Sample sample{"convolve", [=](const Configuration& c) {
                  return Launch{{side / c.at("CELLS_X"), side / c.at("CELLS_Y")}, {in, mask, out, side}};
                }};
  sample.space.parameters = {{"CELLS_X", {1, 2, 4}}, {"CELLS_Y", {1, 2, 4, 8}}};
  expect(bench, sample, out, [=](std::size_t i) {
    double total = 0;
    for (std::size_t k = 0; k < 25; ++k)
      total += (*data)[k] * (*data)[(i / side + k / 5) * (side + 4) + i % side + k % 5];
    return total;
  });
  return sample;
}

Sample product_sample(const Bench& bench, const std::shared_ptr<std::vector<float>>& data, std::size_t n) {
  const auto in = bench.ctx.buffer(*data);
  const auto out = bench.ctx.buffer(std::vector<float>(n * n));
  Sample sample{
      "product", [=](const Configuration& c) {
        return Launch{Range{n, n / c.at("ROWS")}.local(c.at("TILE"), c.at("TILE") / c.at("ROWS")), {in, in, out, n}};
      }};
  sample.space.parameters = {{"TILE", {16, 8, 32, 64}}, {"ROWS", {1, 2, 4, 8, 16}}, {"UNROLL", {1, 8}}};
  sample.space.constraint = [](const Configuration& c) {
    return c.at("ROWS") <= c.at("TILE") && c.at("TILE") * c.at("TILE") <= 1024 * c.at("ROWS");
  };
  expect(bench, sample, out, [=](std::size_t i) {
    double total = 0;
    for (std::size_t k = 0; k < n; ++k) total += (*data)[i / n * n + k] * (*data)[k * n + i % n];
    return total;
  });
  return sample;
}

Sample attract_sample(const Bench& bench, const std::shared_ptr<std::vector<float>>& data, std::size_t n) {
  const auto out = bench.ctx.buffer(std::vector<float>(4 * n));
  Sample sample = fixed_sample(
      "attract", {{n}, {bench.ctx.buffer(std::span(*data).first(4 * n)).as<cl_float4>(), out.as<cl_float4>(), n}});
  sample.space.tolerance = 1e-3;
  expect(bench, sample, out, [=](std::size_t i) {
    double total = 0;
    for (std::size_t j = 0; j < 4 * n && i % 4 != 3; j += 4) {
      const auto apart = [&](std::size_t axis) -> double { return (*data)[j + axis] - (*data)[i / 4 * 4 + axis]; };
      total += apart(i % 4) * (*data)[j + 3] *
               std::pow(apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2) + 0.01, -1.5);
    }
    return total;
  });
  return sample;
}

Sample total_sample(const Bench& bench, std::size_t n) {
  const Words words = random_words(n);
  const auto out = bench.ctx.buffer(Words{0});
  const Launch launch{{n}, {bench.ctx.buffer(words), local_per_item<std::uint32_t>(), out}};
  Sample sample = fixed_sample("total", launch);
  sample.right = [&bench, launch, out, expected = std::accumulate(words.begin(), words.end(), 0U)] {
    bench.ctx.fill(out, 0);
    bench.ctx.launch_list(bench.program("samples.cl").kernel("total"), launch.range, launch.arguments);
    return out.read()[0] == expected;
  };
  return sample;
}

}  // namespace

Sample make_sample(const Bench& bench, const std::string& name) {
  const bool cpu = bench.on_cpu();
  const std::size_t side = name == "convolve" ? (cpu ? 1024 : 4096) : cpu ? 4096 : 8192;
  if (name == "total") return total_sample(bench, cpu ? 1 << 22 : 1 << 26);
  const auto data = std::make_shared<std::vector<float>>(random_reals((side + 4) * (side + 4)));
  if (name == "convolve") return convolve_sample(bench, data, side);
  if (name == "product") return product_sample(bench, data, cpu ? 256 : 2048);
  if (name == "attract") return attract_sample(bench, data, cpu ? 2048 : 1 << 16);
  const auto in = bench.ctx.buffer(*data);
  const auto out = bench.ctx.buffer(std::vector<float>(side * side));
  Sample sample = fixed_sample(name, name == "saxpy"       ? Launch{{side * side}, {in, out, 0.5}}
                                     : name == "transpose" ? Launch{{side, side}, {in, out, side, side}}
                                                           : Launch{{side, side}, {in, out, side}});
  expect(bench, sample, out, [=](std::size_t i) -> double {
    const std::vector<float>& x = *data;
    if (name != "five_point") return name == "saxpy" ? 1 + x[i] / 2 : x[i % side * side + i / side];
    const std::size_t at = (i / side + 1) * (side + 2) + i % side + 1;
    return (x[at] + x[at - 1] + x[at + 1] + x[at - side - 2] + x[at + side + 2]) / 5;
  });
  return sample;
}

}  // namespace wavecl::bench
