#pragma once

#include <functional>
#include <memory>

#include "transfer/transfer.hpp"

namespace wavecl::detail {

/// A transfer in pieces, which take turns in the slots of a ring of pinned memory. The host copies one piece while the
/// device moves others.
class Pipeline {
 public:
  /// Pinning costs 0.7 ms for each MiB, so the ring is no larger than keeps both sides busy.
  static constexpr std::size_t slots = 3;
  static constexpr std::size_t slot_bytes = 2 << 20;
  static constexpr std::size_t ring_bytes = slots * slot_bytes;

  /// No other pipeline may run in the ring while this one does.
  Pipeline(const BoxTransfer& transfer, std::shared_ptr<std::byte> ring);

  std::size_t size() const { return pieces_.size(); }
  const BoxPiece& piece(std::size_t index) const { return pieces_[index]; }
  std::byte* slot(std::size_t index) const { return ring_.get() + index % slots * slot_bytes; }
  /// Leaves out the pieces from this one on.
  void end_before(std::size_t index) { pieces_.resize(index); }

  /// Lets the device move a piece, and returns its event. Any thread may call it, one at a time, in the pieces' order.
  using Start = std::function<EventHandle(std::size_t)>;
  /// Returns when all pieces have been moved. Throws `DriverError` if one fails, and others may then be in flight.
  void run(const Start& start) const;

 private:
  class Run;

  BoxTransfer transfer_;
  std::shared_ptr<std::byte> ring_;
  std::vector<BoxPiece> pieces_;
};

}  // namespace wavecl::detail
