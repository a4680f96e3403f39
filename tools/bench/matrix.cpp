// The basic algorithms, each beside its peer, across types, sizes and distributions of keys.

#include "bench/matrix.hpp"

#include <fmt/core.h>

#include "bench/measure_cell.hpp"
#include "tooling/measuring.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

constexpr std::array<std::string_view, 8> matrix_algorithms{"reduce",  "sum_of_squares", "argmax",      "scan",
                                                            "copy_if", "sort",           "sort_by_key", "quicksort"};
constexpr std::array<std::string_view, 6> matrix_types{"uint8", "uint16", "uint32", "float", "uint64", "double"};
constexpr std::array<std::string_view, 5> distributions{"random", "and-of-four", "below-1000", "sorted", "all-equal"};

/// A cell's input, on the device and on the host.
struct CellInput {
  AnyBuffer buffer;
  Words host;
};

template <class T>
Contender our_pass(const Bench& bench, std::string_view algorithm, const Buffer<T>& in) {
  const Context& ctx = bench.ctx;
  const auto out = ctx.buffer<T>(algorithm == "scan" || algorithm == "copy_if" ? in.size() : 1);
  const auto position = ctx.buffer(std::vector{tooling::Workspace::poison});
  ctx.fill(out.template as<std::uint8_t>(), 0xDB);
  Contender ours = bench.ours([=, &ctx] { reduce_into(ctx, in, out); });
  ours.result = [=] { return download(out); };
  if (algorithm == "sum_of_squares") {
    const char* square = sizeof(T) < 4 ? "(uint)x * x" : "x * x";
    ours.run = [=, &ctx, squares = lazy<T>(in, square)] { reduce_into(ctx, squares, out); };
  } else if (algorithm == "argmax") {
    ours.run = [=, &ctx] { argmax_into(ctx, in, position); };
    ours.result = [=] { return download(position); };
  } else if (algorithm == "scan") {
    ours.run = [=, &ctx] { inclusive_scan(ctx, in, out); };
  } else if (algorithm == "copy_if") {
    ours.run = [=, &ctx] { copy_if_into(ctx, in, out, position, std::integral<T> ? "x % 2 == 0" : "x < 0"); };
    ours.result = [=] { return download(out.view(0, position.read()[0])); };
  }
  return ours;
}

template <class T>
Contender our_sort(const Bench& bench, std::string_view algorithm, const Buffer<T>& in) {
  const Context& ctx = bench.ctx;
  const auto keys = ctx.buffer<T>(in.size());
  Contender ours = bench.ours([=, &ctx] { sort(ctx, keys); });
  ours.reset = [=, &ctx] { ctx.copy(keys, in); };
  ours.result = [=] { return download(keys); };
  if (algorithm == "quicksort") {
    ours.run = [=, &ctx] { quicksort(ctx, keys, "a < b"); };
  } else if (algorithm == "sort_by_key") {
    const auto values = ctx.buffer<std::uint32_t>(in.size());
    ours.run = [=, &ctx] { sort_by_key(ctx, keys, values); };
    ours.reset = [=, &ctx] { ctx.copy(keys, in), store(ctx, lazy<std::uint32_t>(in.size(), "i"), values); };
    ours.result = [=] { return download(values); };
  }
  return ours;
}

class MatrixRun {
 public:
  MatrixRun(Bench& bench, const MatrixChoice& choice) : bench_(bench), choice_(choice) {}

  Matrix run() {
    for (const std::string_view type : matrix_types) {
      if (!choice_.wants(type, matrix_types) || (type == "double" && !bench_.ctx.profile().doubles)) continue;
      for (const std::size_t n :
           choice_.sizes_on(bench_, {1 << 12, 1 << 16, 300'007, 1 << 20, 5'000'011, 1 << 24, 1 << 27})) {
        for (std::uint32_t distribution = 0; distribution < distributions.size(); ++distribution) {
          if (choice_.wants(distributions.at(distribution), distributions)) measure_input(type, n, distribution);
        }
      }
      bench_.ctx.release_pool();
    }
    return std::move(matrix_);
  }

 private:
  void measure_input(std::string_view type, std::size_t n, std::uint32_t distribution) {
    std::array<std::optional<CellInput>, 2> inputs;
    for (const std::string_view algorithm : matrix_algorithms) {
      if (!choice_.wants(algorithm, matrix_algorithms) || (distribution != 0 && !algorithm.starts_with("sort")))
        continue;
      const bool summed = algorithm == "reduce" || algorithm == "sum_of_squares" || algorithm == "scan";
      std::optional<CellInput>& input = inputs.at(summed);
      if (!input)
        with_type(type, [&]<class T>(T) {
          const Buffer<T> elements = make_elements<T>(bench_.ctx, n, distribution, summed);
          if (distributions.at(distribution) == "sorted") sort(bench_.ctx, elements);
          input = {elements, download(elements)};
        });
      const Cell cell{algorithm, type, n, input->host.data(), bench_.ctx.profile().name, bench_.on_cpu()};
      const std::string work =
          distribution == 0 ? std::string(algorithm) : fmt::format("{} {}", algorithm, distributions.at(distribution));
      with_type(type, [&]<class T>(T) {
        const auto in = input->buffer.as<T>();
        measure_cell(
            bench_, matrix_, cell, work, "wavecl_cell_peers",
            tooling::contains(algorithm, "sort") ? our_sort(bench_, algorithm, in) : our_pass(bench_, algorithm, in));
      });
      if (distribution != 0) matrix_.cells.back().distribution = distributions.at(distribution);
    }
  }

  Bench& bench_;
  const MatrixChoice& choice_;
  Matrix matrix_;
};

}  // namespace

std::vector<std::string> matrix_words() { return all_words({matrix_algorithms, matrix_types, distributions}); }

Matrix measure_matrix(Bench& bench, const MatrixChoice& choice) {
  Matrix matrix = MatrixRun(bench, choice).run();
  report_matrix(bench, matrix);
  return matrix;
}

}  // namespace wavecl::bench
