// Every algorithm beside its peer, across types, sizes and distributions of keys.

#include "bench/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/cell.hpp"
#include "tooling.hpp"

namespace wavecl::bench {
namespace {

constexpr std::array<std::string_view, 8> matrix_algorithms{"reduce",  "sum_of_squares", "argmax",      "scan",
                                                            "copy_if", "sort",           "sort_by_key", "quicksort"};
constexpr std::array<std::string_view, 6> matrix_types{"uint8", "uint16", "uint32", "float", "uint64", "double"};
constexpr std::array<std::string_view, 5> distributions{"random", "and-of-four", "below-1000", "sorted", "all-equal"};

/// Random floats lie from -1 to 1. Those that are summed are mostly 0, and otherwise 1 or -1. So every order of
/// addition gives the same bits, and outputs can be compared exactly.
constexpr const char* element_maker = R"(
  ulong word(ulong i, ulong stream) {
    ulong z = (4 * i + stream + 1) * 0x9E3779B97F4A7C15UL;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9UL;
    z = (z ^ z >> 27) * 0x94D049BB133111EBUL;
    return z ^ z >> 31;
  }
  E element(ulong i, uint distribution, bool summed) {
    const ulong z = word(i, 0);
    if (distribution == 1) return (E)((z & word(i, 1) & word(i, 2) & word(i, 3)) >> (64 - 8 * sizeof(E)));
    if (distribution == 2) return (E)(z % 1000);
    if (distribution == 4) return 7;
    if ((E)0.5f == 0) return (E)z;
    return summed ? (E)((z % 32 == 0) - (z % 32 == 1)) : (E)(long)z * (E)0x1p-63f;
  })";

/// A cell's input, on the device and on the host.
struct CellInput {
  AnyBuffer buffer;
  Words host;
};

Words download(const AnyBuffer& buffer) {
  Words words(tooling::divide_up(buffer.size_bytes(), 4));
  buffer.as<std::uint8_t>().read(std::span(reinterpret_cast<std::uint8_t*>(words.data()), buffer.size_bytes()));
  return words;
}

template <class T>
CellInput make_input(const Context& ctx, std::size_t n, std::uint32_t distribution, bool summed) {
  const auto buffer = ctx.buffer<T>(n);
  const auto elements = lazy<T>(n, "element(i, distribution, summed)", let("distribution", distribution),
                                let("summed", summed), code("typedef " + type_of<T>().name() + " E;" + element_maker));
  store(ctx, elements, buffer);
  if (distributions.at(distribution) == "sorted") sort(ctx, buffer);
  return {buffer, download(buffer)};
}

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

/// CUB where it can use the device, and otherwise the host's libraries.
std::vector<Contender> cell_peers(const Cell& cell) {
  std::vector<Contender> peers;
  for (const std::string name : {"cub", "standard", "highway"}) {
    auto* const add = reinterpret_cast<decltype(&wavecl_cell_peers)>(find_peer(name, "wavecl_cell_peers"));
    if (add) add(&cell, &peers);
    if (name == "cub" && !peers.empty()) break;
  }
  if (peers.empty()) {
    throw Error(
        "The matrix compares WaveCL with CUB or the parallel standard library, and this build has neither. Run it "
        "with `tools/dev bench matrix`, which installs and builds them.");
  }
  return peers;
}

Row measure_cell(const Bench& bench, const Cell& cell, const AnyBuffer& in, std::string name) {
  std::vector<Contender> contenders = cell_peers(cell);
  const bool sorts = tooling::contains(cell.algorithm, "sort");
  with_type(cell.type, [&]<class T>(T) {
    contenders.insert(contenders.begin(), sorts ? our_sort(bench, cell.algorithm, in.as<T>())
                                                : our_pass(bench, cell.algorithm, in.as<T>()));
  });
  const std::vector<double> seconds = Bench::race(contenders, cell.on_cpu && cell.n > 1 << 20 ? 1 : 20);
  Row row{std::move(name), cell.n, seconds[0] * 1e3};
  const Words ours = contenders[0].result();
  for (std::size_t i = 1; i < contenders.size(); ++i) {
    verify(contenders[i].result() == ours, fmt::format("{} or of {}, at {},", row.name, contenders[i].name, cell.n));
    // A peer that has several ways counts with its fastest.
    if (contenders[i].name != contenders[i - 1].name) row.peers.emplace_back(contenders[i].name, INFINITY);
    row.peers.back().second = std::min(row.peers.back().second, seconds[i] * 1e3);
  }
  return row;
}

class MatrixRun {
 public:
  MatrixRun(Bench& bench, const MatrixChoice& choice) : bench_(bench), choice_(choice) {}

  Matrix run() {
    for (const std::string_view type : matrix_types) {
      if (!wanted(type, matrix_types) || (type == "double" && !bench_.ctx.profile().doubles)) continue;
      for (const std::size_t n : sizes()) {
        for (std::uint32_t distribution = 0; distribution < distributions.size(); ++distribution) {
          if (wanted(distributions.at(distribution), distributions)) measure_input(type, n, distribution);
        }
      }
      bench_.ctx.release_pool();
    }
    return std::move(matrix_);
  }

 private:
  bool wanted(std::string_view word, std::span<const std::string_view> kind) const {
    const auto is_named = [&](std::string_view any) { return std::ranges::count(choice_.only, any) != 0; };
    return is_named(word) || std::ranges::none_of(kind, is_named);
  }

  std::vector<std::size_t> sizes() const {
    if (!choice_.sizes.empty()) return choice_.sizes;
    std::vector<std::size_t> usual{1 << 12, 1 << 16, 300'007, 1 << 20, 5'000'011, 1 << 24, 1 << 27};
    // A sort of pairs holds about 64 bytes an element, with the peer's.
    const std::size_t most = bench_.on_cpu() ? 1 << 24 : bench_.ctx.profile().global_bytes / 96;
    std::erase_if(usual, [&](std::size_t n) { return n > most; });
    return usual;
  }

  void measure_input(std::string_view type, std::size_t n, std::uint32_t distribution) {
    std::array<std::optional<CellInput>, 2> inputs;
    for (const std::string_view algorithm : matrix_algorithms) {
      if (!wanted(algorithm, matrix_algorithms) || (distribution != 0 && !algorithm.starts_with("sort"))) continue;
      const bool summed = algorithm == "reduce" || algorithm == "sum_of_squares" || algorithm == "scan";
      std::optional<CellInput>& input = inputs.at(summed);
      if (!input) with_type(type, [&]<class T>(T) { input = make_input<T>(bench_.ctx, n, distribution, summed); });
      const Cell cell{algorithm, type, n, input->host.data(), bench_.ctx.profile().name, bench_.on_cpu()};
      const std::string work =
          distribution == 0 ? std::string(algorithm) : fmt::format("{} {}", algorithm, distributions.at(distribution));
      Row row = measure_cell(bench_, cell, input->buffer, fmt::format("{}, {}", work, type));
      matrix_.peer = row.peers[0].first;
      matrix_.cells.push_back({work, std::string(type), n, row.peers[0].second / row.value});
      bench_.add(std::move(row));
    }
  }

  Bench& bench_;
  const MatrixChoice& choice_;
  Matrix matrix_;
};

}  // namespace

double Matrix::geometric_mean() const {
  double logarithms = 0;
  for (const MatrixRatio& cell : cells) logarithms += std::log(cell.ratio);
  return std::exp(logarithms / static_cast<double>(cells.size()));
}

const MatrixRatio& Matrix::worst() const { return *std::ranges::min_element(cells, {}, &MatrixRatio::ratio); }

std::vector<std::string> matrix_words() {
  std::vector<std::string> words(matrix_algorithms.begin(), matrix_algorithms.end());
  words.insert(words.end(), matrix_types.begin(), matrix_types.end());
  words.insert(words.end(), distributions.begin(), distributions.end());
  return words;
}

Matrix measure_matrix(Bench& bench, const MatrixChoice& choice) {
  Matrix matrix = MatrixRun(bench, choice).run();
  if (matrix.cells.empty())
    throw Error("The matrix has no such cell: only sort and sort_by_key take distributions. Name fewer words.");
  const MatrixRatio& worst = matrix.worst();
  bench.add({.name = "geometric mean",
             .value = matrix.geometric_mean(),
             .unit = "x",
             .note = fmt::format("of {} cells, beside {}", matrix.cells.size(), matrix.peer)});
  bench.add({.name = "worst cell",
             .size = worst.size,
             .value = worst.ratio,
             .unit = "x",
             .note = fmt::format("{}, {}", worst.work, worst.type)});
  return matrix;
}

}  // namespace wavecl::bench
