#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "checker/findings.hpp"

namespace wavecl::check {

/// Puts the steps of work-items, which the simulator runs one after another, back together into what a wave would
/// do at once. It holds up to 64 consecutive work-items, which are one wave or two.
class Waves {
 public:
  enum class Kind : std::uint8_t { branch, load, store, atomic };
  struct Step {
    Site site;
    Kind kind = Kind::branch;
    bool local = false;
    std::size_t size = 0;
  };

  explicit Waves(Findings& findings) : findings_(findings) {}

  /// Steps with the same `identity` are the same instruction in the same call and loop iteration.
  /// `value` is the address, or where the branch went.
  void record(std::uint64_t identity, const Step& step, unsigned lane, std::uint64_t value);
  /// Adds what is held to the findings.
  void flush();

 private:
  struct Execution {
    Step step;
    std::uint64_t active = 0;
    std::array<std::uint64_t, 64> values;
  };

  Findings& findings_;
  std::unordered_map<std::uint64_t, Execution> open_;
};

}  // namespace wavecl::check
