#pragma once

// What the plug-in learns of one launch. It goes to the command as one line of JSON.

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <tuple>

namespace wavecl::check {

/// A place in the text that the simulator compiled.
struct Site {
  unsigned line = 0;
  unsigned column = 0;
  unsigned part = 0;  ///< Tells apart the instructions that share a place, as all of a macro do.

  bool operator<(const Site& other) const {
    return std::tie(line, column, part) < std::tie(other.line, other.column, other.part);
  }
};

inline constexpr unsigned widths[] = {32, 64};

/// How the addresses of one wave's access lie, in bytes.
struct Pattern {
  std::size_t size = 0;
  std::ptrdiff_t stride = 0;  ///< Between the first two lanes.
  std::size_t run = 0;        ///< The lanes that keep that stride.
  std::size_t lanes = 0;
  std::size_t offset = 0;  ///< Of the run's lowest address, from a multiple of 128.
  std::size_t excess = 0;  ///< Transactions and sectors beyond the least.
};

/// Sums over the wave executions of one branch or access, at one width.
struct Tally {
  std::size_t executions = 0;
  std::size_t lanes = 0;
  std::size_t splits = 0;
  std::size_t transactions = 0;  ///< For local memory, passes over the banks.
  std::size_t least_transactions = 0;
  std::size_t sectors = 0;
  std::size_t least_sectors = 0;
  Pattern worst{};
};

/// "branch", or "load", "store" or "atomic" after "global " or "local ".
using TallyKey = std::tuple<Site, std::string, unsigned>;

struct Fault {
  std::string kind;
  Site site;
  Site other;  ///< The earlier access of a race.
  std::string message;
};

struct Findings {
  std::map<std::pair<std::string, unsigned>, Fault> faults;
  std::map<TallyKey, Tally> tallies;
  std::size_t operations = 0;
  std::size_t bytes = 0;
  std::map<std::pair<std::string, unsigned>, Fault> silenced;
  /// Whether a comment on that line of the compiled text silences this kind.
  std::function<bool(const std::string& kind, unsigned line)> is_silenced;

  /// Keeps the first fault of each kind on each line.
  void add(const Fault& fault) {
    if (faults.contains({fault.kind, fault.site.line})) return;
    const bool quiet = is_silenced(fault.kind, fault.site.line) || is_silenced(fault.kind, fault.other.line);
    (quiet ? silenced : faults).try_emplace({fault.kind, fault.site.line}, fault);
  }
};

}  // namespace wavecl::check
