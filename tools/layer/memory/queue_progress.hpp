#pragma once

// What is known of how far a queue has come, without asking the driver.

#include "layer/core/objects.hpp"

namespace wavecl::layer {

class QueueProgress : public std::enable_shared_from_this<QueueProgress> {
 public:
  static constexpr Feature feature = Feature::memory;

  /// The calls that have put a command on it, and have returned.
  std::uint64_t count() const { return enqueued_; }
  /// Counts one, and returns its number. The command may use the host's memory after the call has returned.
  std::uint64_t note_command(bool uses_host_later) {
    const std::uint64_t number = ++enqueued_;
    if (uses_host_later) raise(last_on_host_, number);
    return number;
  }
  void note_finished(std::uint64_t count) { raise(finished_, count); }

  bool is_idle() const { return finished_ >= enqueued_; }
  bool uses_host() const { return finished_ < last_on_host_; }

  /// True at the first call.
  bool open(cl_command_queue handle) {
    if (was_opened_.load(std::memory_order_acquire)) return false;
    const std::lock_guard lock(mutex_);
    handle_ = handle;
    return !was_opened_.exchange(true);
  }
  /// Before the program's last release.
  void close() {
    const std::lock_guard lock(mutex_);
    handle_ = nullptr;
  }
  bool is_open() const { return handle_ != nullptr; }
  /// Empty once it is closed.
  tooling::QueueHandle queue() const {
    const std::lock_guard lock(mutex_);
    return tooling::QueueHandle::share(handle_);
  }

 private:
  static void raise(std::atomic<std::uint64_t>& mark, std::uint64_t to) {
    for (std::uint64_t now = mark; now < to && !mark.compare_exchange_weak(now, to);) {
    }
  }

  std::atomic<std::uint64_t> enqueued_{0};
  std::atomic<std::uint64_t> finished_{0};
  std::atomic<std::uint64_t> last_on_host_{0};
  std::atomic<bool> was_opened_{false};
  mutable std::mutex mutex_;
  std::atomic<cl_command_queue> handle_{nullptr};
};

/// A command that others must follow.
struct Fence {
  std::shared_ptr<QueueProgress> queue;
  tooling::EventHandle event;
};
using Fences = std::vector<Fence>;

}  // namespace wavecl::layer
