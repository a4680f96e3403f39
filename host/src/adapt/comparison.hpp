#pragma once

// The second gate: a variant runs beside the kernel as written, on copies of one launch's memory, and the device
// compares the bits. All that is enqueued in front of the launch itself, and never writes the program's memory.

#include "adapt/copies.hpp"
#include "adapt/verdict.hpp"

namespace wavecl::detail {

/// The kernels of kernels/wavecl/adapt/compare.cl on one device.
struct Comparer {
  /// It builds them, and throws `Error`.
  Comparer(Programs& programs, std::size_t device);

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
  };

  /// Enqueues it after the slot's waits, and leaves the slot's events alone. A driver's error becomes its verdict.
  Comparison(const Request& request, const Slot& slot, const Passed& passed);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  /// Waits for its end, since the device writes into it.
  ~Comparison();

  bool has_ended() const;
  /// Once it has.
  Verdict verdict() const;
  /// On the device. Nothing if the driver does not say.
  std::optional<double> seconds() const { return events_.last ? events_.seconds() : std::nullopt; }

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
  std::optional<Verdict> difference(Pass pass, Verdict::Kind kind) const;
  bool shows(Pass pass, std::uint32_t flag) const;

  std::vector<Output> outputs_;
  std::vector<std::uint32_t> found_;
  std::vector<std::shared_ptr<void>> kept_;
  DriverEvents events_;
  std::optional<Verdict::Kind> failure_;
};

}  // namespace wavecl::detail
