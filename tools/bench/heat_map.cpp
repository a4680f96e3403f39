#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/matrix.hpp"

namespace wavecl::bench {
namespace {

/// The values of one member of the cells, each once, in the order in which they first appear.
template <class T>
std::vector<T> distinct(const Matrix& matrix, T MatrixRatio::*member) {
  std::vector<T> values;
  for (const MatrixRatio& cell : matrix.cells) {
    if (std::ranges::count(values, cell.*member) == 0) values.push_back(cell.*member);
  }
  return values;
}

template <class T>
std::size_t place_of(const std::vector<T>& values, const T& value) {
  return std::ranges::find(values, value) - values.begin();
}

/// White at 1, and deepest at 4 and at a quarter. Blue and orange stay apart for the colour-blind.
std::string colour_of(double ratio) {
  const double depth = std::min(std::sqrt(std::abs(std::log2(ratio)) / 2), 1.0);
  const auto channel = [&](double faster, double slower) {
    return std::lround(std::lerp(255.0, ratio >= 1 ? faster : slower, depth));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(90, 240), channel(165, 110), channel(220, 40));
}

}  // namespace

std::string draw_heat_map(const Matrix& matrix, const std::string& device) {
  constexpr std::size_t left = 190;
  constexpr std::size_t top = 50;
  constexpr std::size_t cell_width = 52;
  constexpr std::size_t cell_height = 17;
  constexpr std::size_t panels_across = 2;
  const auto works = distinct(matrix, &MatrixRatio::work);
  const auto types = distinct(matrix, &MatrixRatio::type);
  const auto sizes = distinct(matrix, &MatrixRatio::size);
  // Each type has a panel, under two lines of headings.
  const std::size_t panel_width = sizes.size() * cell_width + 16;
  const std::size_t panel_height = (works.size() + 3) * cell_height;
  const auto x_of = [&](std::size_t type, std::size_t size) {
    return left + type % panels_across * panel_width + size * cell_width;
  };
  const auto y_of = [&](std::size_t type, std::size_t line) {
    return top + type / panels_across * panel_height + line * cell_height;
  };
  const auto text = [](std::size_t x, std::size_t y, std::string_view anchor, const std::string& words) {
    return fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y + 13, anchor, svg_text(words));
  };

  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
)",
      std::max<std::size_t>(left + panels_across * panel_width, 900), y_of(types.size() - 1, 0) + panel_height);
  svg += text(10, 6, "start", fmt::format("WaveCL's speed over that of {}, on {}", matrix.peer, device));
  const Matrix headline = matrix.on().cells.empty() ? matrix : matrix.on();
  svg +=
      text(10, 24, "start",
           fmt::format("Geometric mean {:.2f}{}, worst cell {:.2f}. Blue is faster, and orange is slower.",
                       headline.geometric_mean(), headline.cells.size() < matrix.cells.size() ? " on random data" : "",
                       headline.worst().ratio));
  for (std::size_t type = 0; type < types.size(); ++type) {
    svg += text(x_of(type, 0), y_of(type, 0), "start", types[type]);
    for (std::size_t size = 0; size < sizes.size(); ++size)
      svg += text(x_of(type, size) + cell_width / 2, y_of(type, 1), "middle", size_label(sizes[size]));
    for (std::size_t work = 0; work < works.size() && type % panels_across == 0; ++work)
      svg += text(left - 8, y_of(type, work + 2), "end", works[work]);
  }
  for (const MatrixRatio& cell : matrix.cells) {
    const std::size_t type = place_of(types, cell.type);
    const std::size_t x = x_of(type, place_of(sizes, cell.size));
    const std::size_t y = y_of(type, place_of(works, cell.work) + 2);
    svg += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", x, y, cell_width - 1,
                       cell_height - 1, colour_of(cell.ratio));
    svg += text(x + cell_width / 2, y, "middle", fmt::format("{:.{}f}", cell.ratio, cell.ratio < 10 ? 2 : 0));
  }
  return svg + "</svg>\n";
}

}  // namespace wavecl::bench
