#include "bench/measure_cell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

/// CUB where it can use the device, and otherwise the host's libraries.
std::vector<Contender> cell_peers(const Cell& cell, const char* function) {
  std::vector<Contender> peers;
  for (const std::string name : {"cub", "standard", "highway"}) {
    auto* const add = reinterpret_cast<decltype(&wavecl_cell_peers)>(find_peer(name, function));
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

}  // namespace

Matrix Matrix::on(std::string_view distribution) const {
  Matrix part = *this;
  std::erase_if(part.cells, [&](const MatrixRatio& cell) { return cell.distribution != distribution; });
  return part;
}

double Matrix::geometric_mean() const {
  double logarithms = 0;
  for (const MatrixRatio& cell : cells) logarithms += std::log(cell.ratio);
  return std::exp(logarithms / static_cast<double>(cells.size()));
}

const MatrixRatio& Matrix::worst() const { return *std::ranges::min_element(cells, {}, &MatrixRatio::ratio); }

bool MatrixChoice::wants(std::string_view word, std::span<const std::string_view> kind) const {
  const auto is_named = [&](std::string_view any) { return std::ranges::count(only, any) != 0; };
  return is_named(word) || std::ranges::none_of(kind, is_named);
}

std::vector<std::size_t> MatrixChoice::sizes_on(const Bench& bench, std::vector<std::size_t> usual) const {
  if (!sizes.empty()) return sizes;
  // A sort of pairs holds about 64 bytes an element, with the peer's.
  const std::size_t most = bench.on_cpu() ? 1 << 24 : bench.ctx.profile().global_bytes / 96;
  std::erase_if(usual, [&](std::size_t n) { return n > most; });
  return usual;
}

std::vector<std::string> all_words(std::initializer_list<std::span<const std::string_view>> kinds) {
  std::vector<std::string> words;
  for (const auto kind : kinds) words.insert(words.end(), kind.begin(), kind.end());
  return words;
}

Words download(const AnyBuffer& buffer) {
  Words words(tooling::divide_up(buffer.size_bytes(), 4));
  buffer.as<std::uint8_t>().read(std::span(reinterpret_cast<std::uint8_t*>(words.data()), buffer.size_bytes()));
  return words;
}

void measure_cell(Bench& bench, Matrix& matrix, const Cell& cell, const std::string& work, const char* peers_function,
                  const Contender& ours) {
  std::vector<Contender> contenders = cell_peers(cell, peers_function);
  contenders.insert(contenders.begin(), ours);
  const bool is_slow = cell.n > 1 << 20 && cell.on_cpu;
  const std::vector<double> seconds = Bench::race(contenders, is_slow ? 1 : 20, 15, cell.on_cpu ? 1.5 : 0.1);
  Row row{fmt::format("{}, {}", work, cell.type), cell.n, seconds[0] * 1e3};
  const Words result = ours.result();
  for (std::size_t i = 1; i < contenders.size(); ++i) {
    verify(contenders[i].result() == result, fmt::format("{} or of {}, at {},", row.name, contenders[i].name, cell.n));
    // A peer that has several ways counts with its fastest.
    if (contenders[i].name != contenders[i - 1].name) row.peers.emplace_back(contenders[i].name, INFINITY);
    row.peers.back().second = std::min(row.peers.back().second, seconds[i] * 1e3);
  }
  if (const Contender& peer = contenders.back(); cell.indices && peer.scratch)
    row.note = fmt::format("scratch {} bytes beside {}", bench.scratch_of(ours), peer.scratch());
  matrix.peer = row.peers[0].first;
  matrix.cells.push_back({work, std::string(cell.type), cell.n, row.peers[0].second / row.value});
  bench.add(std::move(row));
}

void report_matrix(Bench& bench, const Matrix& matrix) {
  if (matrix.cells.empty())
    throw Error(
        "The matrix has no such cell: not every algorithm takes every type and kind of data. Name fewer words.");
  std::set<std::string> measured;
  for (const MatrixRatio& cell : matrix.cells) measured.insert(cell.distribution);
  for (const std::string& distribution : measured) {
    const Matrix part = matrix.on(distribution);
    const std::string suffix = distribution.empty() ? "" : ", " + distribution;
    const MatrixRatio& worst = part.worst();
    const auto behind = std::ranges::count_if(part.cells, [](const MatrixRatio& cell) { return cell.ratio < 1; });
    bench.add({.name = "geometric mean" + suffix,
               .value = part.geometric_mean(),
               .unit = "x",
               .note = fmt::format("of {} cells, beside {}; {} are under 1", part.cells.size(), part.peer, behind)});
    bench.add({.name = "worst cell" + suffix,
               .size = worst.size,
               .value = worst.ratio,
               .unit = "x",
               .note = fmt::format("{}, {}", worst.work, worst.type)});
  }
}

}  // namespace wavecl::bench
