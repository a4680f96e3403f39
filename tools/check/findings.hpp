#pragma once

// What the plug-in learns of one launch. It goes to the command as one line of JSON.

#include <cstddef>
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

/// Sums over the wave executions of one branch or access, at one width.
struct Tally {
  std::size_t executions = 0;
  std::size_t lanes = 0;
  std::size_t splits = 0;
  std::size_t transactions = 0;  ///< For local memory, passes over the banks.
  std::size_t least_transactions = 0;
  std::size_t sectors = 0;
  std::size_t least_sectors = 0;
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

  /// Keeps the first fault of each kind on each line.
  void add(Fault fault) { faults.try_emplace({fault.kind, fault.site.line}, fault); }
};

}  // namespace wavecl::check
