#include "transfer/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "support/math.hpp"
#include "transfer/crew.hpp"

namespace wavecl::detail {

// Nothing overlaps with the first piece or the last, so a short transfer gets small ones.
Pipeline::Pipeline(const BoxTransfer& transfer, std::shared_ptr<std::byte> ring)
    : transfer_(transfer),
      ring_(std::move(ring)),
      pieces_(transfer.cut(std::clamp(transfer.bytes() / 4, slot_bytes / 2, slot_bytes))) {}

/// The crew takes the parts of all pieces in order, so nobody pauses between pieces. Whoever ends a piece, or is the
/// first to need a slot, talks to the driver.
class Pipeline::Run {
 public:
  Run(const Pipeline& pipeline, const Start& start)
      : pipeline_(pipeline), start_(start), events_(pipeline.size()), copied_(pipeline.size()) {}

  void to_end() {
    const std::size_t parts = divide_up(std::ranges::max(pipeline_.pieces_, {}, &BoxPiece::bytes).bytes, part_bytes);
    start_what_is_due();
    share_out(pipeline_.size() * parts, [&](std::size_t part) { copy(part / parts, part % parts * part_bytes); });
    await_landed(pipeline_.size());
    if (has_failed_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::size_t part_bytes = 64 << 10;

  bool uploads() const { return pipeline_.transfer_.upload; }

  void copy(std::size_t index, std::size_t offset) {
    const BoxPiece& piece = pipeline_.piece(index);
    if (offset >= piece.bytes) return;
    // An upload needs the slot's last piece to have left, and a download its own to have come.
    await_landed(uploads() ? index + 1 - std::min(index + 1, slots) : index + 1);
    if (has_failed_) return;
    const std::size_t count = std::min(part_bytes, piece.bytes - offset);
    pipeline_.transfer_.copy(piece.start + offset, count, pipeline_.slot(index) + offset);
    if ((copied_[index] += count) == piece.bytes) start_what_is_due();
  }

  void start_what_is_due() {
    const auto is_copied = [&](std::size_t index) { return copied_[index] == pipeline_.piece(index).bytes; };
    const std::lock_guard lock(starting_);
    for (std::size_t next = started_; next < pipeline_.size() && !has_failed_; started_ = ++next) {
      if (uploads() ? !is_copied(next) : next >= slots && !is_copied(next - slots)) return;
      if (!succeeds([&] { events_[next] = start_(next); })) return;
    }
  }

  /// Returns when the device has moved so many pieces, or something has failed.
  void await_landed(std::size_t count) {
    while (landed_ < count && !has_failed_) {
      if (landed_ >= started_ || is_landing_ || is_landing_.exchange(true)) {
        std::this_thread::yield();
        continue;
      }
      if (landed_ < std::min<std::size_t>(count, started_)) {
        cl_event event = events_[landed_].get();
        if (succeeds([&] { check(clWaitForEvents(1, &event), "transfer data"); })) ++landed_;
      }
      is_landing_ = false;
    }
  }

  template <class Call>
  bool succeeds(const Call& call) {
    try {
      call();
      return true;
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
      return false;
    }
  }

  const Pipeline& pipeline_;
  const Start& start_;
  std::vector<EventHandle> events_;
  std::vector<std::atomic<std::size_t>> copied_;  ///< The bytes of each piece.
  std::mutex starting_;
  std::atomic<bool> is_landing_{false};  ///< One thread waits for the driver, and the others for that one.
  std::atomic<std::size_t> started_{0};
  std::atomic<std::size_t> landed_{0};
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
};

void Pipeline::run(const Start& start) const { Run(*this, start).to_end(); }

}  // namespace wavecl::detail
