#pragma once

#include <functional>
#include <mutex>

#include "adapt/budget.hpp"
#include "adapt/comparison.hpp"
#include "adapt/decisions.hpp"
#include "adapt/usage.hpp"

namespace wavecl::detail {

enum class AdaptMode : std::uint8_t {
  off,
  automatic,
  eager,
  exhaustive,  ///< For the tuner: every build is waited for, nothing is too dear, and nothing is stored unasked.
};

/// For a process that does not link WaveCL, and so builds nothing for it.
struct Guest {
  /// Shorter launches are left alone. The host bounds their rate, and a guest adds more to its share than the library
  /// does.
  static constexpr double least_launch_seconds = 20e-6;

  /// Whether the other process is done with an order. The variant is then in the cache, unless it has failed.
  using IsDone = std::function<bool()>;
  /// Has another process build a variant. With `is_awaited`, a launch is waiting for it.
  std::function<IsDone(const ProgramState&, const KernelInfo&, const Variant&, bool is_awaited)> order{};
  /// For that other process: called before a variant's binary is taken.
  std::function<void(const Variant&, cl_program)> before_storing{};
};

/// What all the kernels of a context share. It outlives the context for as long as a build does.
struct AdaptPolicy {
  const AdaptMode mode;
  const bool uses_stored;
  const Decisions decisions;
  const Usage usage;
  /// What is tried first, as far as it is allowed.
  Adaptation opening{true, true};
  std::optional<Guest> guest{};
  Budget budget{};
  /// The bytes that the context has allocated, by device, where those are known.
  std::vector<std::shared_ptr<const std::atomic<std::size_t>>> allocated{};
  /// For tests of the comparison: changes the source of every variant.
  std::function<void(std::string&)> tamper{};

  /// Held while something is written to the cache folder. Once `closed`, nothing is written and no build begins.
  std::mutex storing{};
  std::atomic<bool> closed{false};
  bool warned = false;

  /// As `Comparer::get`, once for each device.
  std::shared_ptr<const Comparer> comparer(Programs& programs, std::size_t device, bool may_build) {
    std::unique_lock lock(comparers_mutex);
    if (const auto known = comparers.find(device); known != comparers.end()) return known->second;
    lock.unlock();
    const auto made = Comparer::get(programs, device, may_build, guest.has_value());
    lock.lock();
    return made ? comparers.try_emplace(device, made).first->second : nullptr;
  }
  bool has_comparer(std::size_t device) {
    const std::lock_guard lock(comparers_mutex);
    return comparers.contains(device);
  }
  std::mutex comparers_mutex{};
  std::map<std::size_t, std::shared_ptr<const Comparer>> comparers{};
};

}  // namespace wavecl::detail
