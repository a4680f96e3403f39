#pragma once

// The second gate: a variant runs on a copy of one launch's memory, the launch itself then runs as written, and the
// device compares the bits. Only the launch writes the program's memory.

#include "adapt/copies.hpp"
#include "adapt/verdict.hpp"

namespace wavecl::detail {

/// The kernels of kernels/wavecl/adapt/compare.cl on one device.
struct Comparer {
  /// Unless it `may_build` them, they come from the cache or it gives null. A guest has builds of its own. Throws
  /// `Error`.
  static std::shared_ptr<const Comparer> get(Programs& programs, std::size_t device, bool may_build, bool is_for_guest);
  static std::size_t group_on(const Profile& profile) {
    return profile.kind == DeviceKind::cpu ? 1 : std::min<std::size_t>(profile.max_group_size, 256);
  }

  Route compare;
  Route poison;
};

class Comparison {
 public:
  struct Request {
    const OpenDevice& device;
    const KernelInfo& kernel;
    const Comparer& comparer;
    const Route& plain;
    const Route& variant;
    Rounds rounds;
    std::uint64_t inert;  ///< As `Legality::inert`.
    std::size_t room;     ///< The bytes of which there may be two copies.
    /// The launch is left to the caller, who waits for the verdict. The kernel as written then runs on a copy too.
    bool leaves_launch;
  };

  /// Makes one command of it all. The slot's `earlier` events are the launch's own. A driver's error becomes its
  /// verdict, unless it is the launch's.
  Comparison(const Request& request, const Slot& slot, const Passed& passed);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  /// Waits for its end, since the device writes into it.
  ~Comparison();

  bool has_ended() const;
  /// Once it has.
  Verdict verdict() const;

 private:
  class Enqueuer;
  enum class Pass : std::uint8_t { effect, difference, repetition, poisoned_effect, poisoned_difference, count };
  struct Output {
    std::size_t parameter;
    bool is_stored_to;  ///< The analysis has seen a store to it. Any other is no evidence.
  };

  /// Where the two words of a pass over one output lie in `found_`.
  static std::size_t place_of(std::size_t output, Pass pass) {
    return 2 * (output * static_cast<std::size_t>(Pass::count) + static_cast<std::size_t>(pass));
  }
  /// Null if there can be none.
  std::unique_ptr<Enqueuer> make_copies(const Request& request, const Passed& passed);
  Verdict finding() const;
  std::optional<Verdict> difference(Pass pass, Verdict::Kind kind) const;
  bool shows(Pass pass, std::uint32_t flag) const;

  std::vector<Output> outputs_;
  std::vector<std::uint32_t> found_;
  std::vector<std::shared_ptr<void>> kept_;
  DriverEvents events_;
  DriverEvents variant_events_;
  DriverEvents launch_events_;
  std::optional<Verdict::Kind> failure_;
};

}  // namespace wavecl::detail
