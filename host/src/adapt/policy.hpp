#pragma once

#include <functional>
#include <mutex>

#include "adapt/budget.hpp"
#include "adapt/decisions.hpp"

namespace wavecl::detail {

enum class AdaptMode : std::uint8_t {
  off,
  automatic,
  eager,
  exhaustive,  ///< For the tuner: every build is waited for, nothing is too dear, and nothing is stored unasked.
};

/// What all the kernels of a context share. It outlives the context for as long as a build does.
struct AdaptPolicy {
  const AdaptMode mode;
  const bool uses_stored;
  const Decisions decisions;
  /// What is tried first, as far as it is allowed.
  Adaptation opening{true, true};
  /// A launch waits for the variant of a stored decision, if the cache does not have it.
  bool restores_variants = false;
  Budget budget{};
  std::atomic<bool> has_built_comparer{false};
  /// The bytes that the context has allocated, by device, where those are known.
  std::vector<std::shared_ptr<const std::atomic<std::size_t>>> allocated{};
  /// For tests of the comparison: changes the source of every variant.
  std::function<void(std::string&)> tamper{};

  /// Held while something is written to the cache folder. Once `closed`, nothing is written and no build begins.
  std::mutex storing{};
  std::atomic<bool> closed{false};
  bool warned = false;
};

}  // namespace wavecl::detail
