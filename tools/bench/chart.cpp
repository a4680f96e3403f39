#include <fmt/core.h>

#include <algorithm>

#include "bench/harness.hpp"

namespace wavecl::bench {

std::string svg_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

std::string size_label(std::size_t n) {
  return std::has_single_bit(n) ? fmt::format("2^{}", std::countr_zero(n)) : std::to_string(n);
}

std::string draw_chart(const std::vector<Row>& rows, const std::string& device) {
  constexpr double left = 230;
  constexpr double span = 330;
  constexpr std::size_t top = 50;
  constexpr std::size_t pitch = 22;
  struct Bar {
    std::string label;
    double ratio;
    std::string peer;
  };
  std::vector<Bar> bars;
  double longest = 1;
  for (const Row& row : rows) {
    if (!row.share_of_copy) continue;
    // Without a peer library, the measure is the device's copy bandwidth.
    const bool has_peer = !row.peers.empty();
    bars.push_back({fmt::format("{}, {}", row.name, size_label(row.size)),
                    has_peer ? row.peers[0].second / row.value : *row.share_of_copy,
                    has_peer ? row.peers[0].first : "copy bandwidth"});
    longest = std::max(longest, bars.back().ratio);
  }
  const std::size_t bottom = top + pitch * bars.size();
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="24" font-size="15" font-weight="bold">WaveCL's speed over its peer's, on {}</text>
)",
      bottom + 30, svg_text(device));
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const double length = span * bars[i].ratio / longest;
    const std::size_t y = top + pitch * i;
    svg += fmt::format(
        R"(<text x="{}" y="{}" text-anchor="end">{}</text><rect x="{}" y="{}" width="{:.1f}" height="16" fill="{}"/>)",
        left - 8, y + 13, bars[i].label, left, y, length, bars[i].ratio >= 1 ? "#2a7f62" : "#8aa3b5");
    svg += fmt::format("<text x=\"{:.1f}\" y=\"{}\">{:.2f}x {}</text>\n", left + std::max(length, span / longest) + 8,
                       y + 13, bars[i].ratio, bars[i].peer);
  }
  return svg +
         fmt::format(
             R"(<path d="M{0:.1f} {1}V{2}" stroke="black" stroke-dasharray="3"/><text x="{0:.1f}" y="{3}" text-anchor="middle">1x</text>
</svg>
)",
             left + span / longest, top - 6, bottom, bottom + 16);
}

}  // namespace wavecl::bench
