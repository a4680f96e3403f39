#include "checker/waves.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace wavecl::check {
namespace {

using Values = std::vector<std::uint64_t>;

/// The distinct aligned pieces of `unit` bytes that the accesses touch.
Values pieces(const Values& addresses, std::size_t size, std::size_t unit) {
  Values all;
  for (const std::uint64_t address : addresses) {
    for (std::uint64_t piece = address / unit; piece <= (address + size - 1) / unit; ++piece) all.push_back(piece);
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void tally_global(const Values& addresses, std::size_t size, Tally& tally) {
  const std::size_t bytes = pieces(addresses, 1, 1).size() * size;
  tally.transactions += pieces(addresses, size, 128).size();
  tally.least_transactions += (bytes + 127) / 128;
  tally.sectors += pieces(addresses, size, 32).size();
  tally.least_sectors += (bytes + 31) / 32;
}

/// Both vendors have 32 banks of 4 bytes, and serve 32 lanes at a time. Lanes that want the same word share a pass.
void tally_banks(const Values& addresses, std::size_t size, Tally& tally) {
  if (addresses.empty()) return;
  const Values words = pieces(addresses, size, 4);
  std::array<std::size_t, 32> load{};
  for (const std::uint64_t word : words) ++load[word % 32];
  tally.transactions += std::ranges::max(load);
  tally.least_transactions += (words.size() + 31) / 32;
}

std::size_t excess_of(const Tally& t) { return t.transactions - t.least_transactions + t.sectors - t.least_sectors; }

Pattern pattern_of(const Values& addresses, std::size_t size, std::size_t excess) {
  const auto step = [&](std::size_t lane) {
    return static_cast<std::ptrdiff_t>(addresses[lane] - addresses[lane - 1]);
  };
  std::size_t run = 1;
  while (run < addresses.size() && step(run) == step(1)) ++run;
  return {size, run > 1 ? step(1) : 0, run, addresses.size(), std::min(addresses[0], addresses[run - 1]) % 128, excess};
}

}  // namespace

void Waves::record(std::uint64_t identity, const Step& step, unsigned lane, std::uint64_t value) {
  // Of a very long run between barriers, the beginning stands for the whole.
  constexpr std::size_t most_open = 100'000;
  if (open_.size() >= most_open && !open_.contains(identity)) return;
  Execution& execution = open_[identity];
  execution.step = step;
  execution.active |= std::uint64_t{1} << lane;
  execution.values[lane] = value;
}

void Waves::flush() {
  for (const auto& entry : open_) {
    const Execution& execution = entry.second;
    const Step& step = execution.step;
    const auto values_of = [&](unsigned first, unsigned count) {
      Values values;
      for (unsigned lane = first; lane < first + count; ++lane) {
        if (execution.active >> lane & 1) values.push_back(execution.values[lane]);
      }
      return values;
    };
    std::string what = step.kind == Kind::branch ? "" : step.local ? "local " : "global ";
    what += std::array{"branch", "load", "store", "atomic"}.at(static_cast<std::size_t>(step.kind));
    for (const unsigned width : widths) {
      for (unsigned first = 0; first < 64; first += width) {
        const Values values = values_of(first, width);
        if (values.empty()) continue;
        Tally& tally = findings_.tallies[{step.site, what, width}];
        const std::size_t excess = excess_of(tally);
        ++tally.executions;
        tally.lanes += values.size();
        if (step.kind == Kind::branch) {
          tally.splits += std::ranges::min(values) != std::ranges::max(values) ? 1 : 0;
        } else if (!step.local) {
          tally_global(values, step.size, tally);
        }
        for (unsigned half = first; step.local && half < first + width; half += 32)
          tally_banks(values_of(half, 32), step.size, tally);
        if (excess_of(tally) - excess > tally.worst.excess)
          tally.worst = pattern_of(values, step.size, excess_of(tally) - excess);
      }
    }
  }
  open_.clear();
}

}  // namespace wavecl::check
