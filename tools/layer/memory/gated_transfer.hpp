#pragma once

#include "layer/memory/errand.hpp"
#include "tooling/driver.hpp"
#include "tooling/transfer.hpp"

namespace wavecl::layer {

/// A staged transfer on a queue of the program's. All its commands are enqueued at once, so that the driver sees them
/// in the program's order: a marker, and then the pieces. Each piece waits for a user event, its *gate*, which the host
/// opens when it has done its share.
class GatedTransfer {
 public:
  GatedTransfer(const tooling::BoxTransfer& transfer, std::shared_ptr<std::byte> ring, const tooling::Quirks& quirks)
      : transfer_(transfer), pipeline_(transfer, std::move(ring)), quirks_(quirks) {}

  /// False if the driver has refused a command. What it has taken must still be run, and is then only a part.
  bool enqueue(cl_context context, const tooling::Slot& slot, cl_command_type type, bool blocks) noexcept;
  /// Waits for the transfer's turn in the queue, and does the host's share. False if the device has failed.
  bool run() noexcept;
  bool may_run_apart() const { return static_cast<bool>(errand_); }

 private:
  Errand errand_;
  tooling::BoxTransfer transfer_;
  tooling::Pipeline pipeline_;
  const tooling::Quirks& quirks_;
  tooling::EventHandle begin_;
  std::vector<tooling::EventHandle> gates_;
  std::vector<tooling::EventHandle> moves_;  ///< One behind each gate.
};

}  // namespace wavecl::layer
