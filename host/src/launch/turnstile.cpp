#include "launch/turnstile.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace wavecl::detail {
namespace {

cl_context context_of(cl_command_queue queue) {
  return query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

}  // namespace

/// The queues on which one kernel may still be running.
struct Turnstile::Launches {
  struct Entry {
    const Turnstile* owner;
    QueueHandle queue;
    std::optional<Shape> shape;  ///< Empty if there were several.
    EventHandle marker{};        ///< Follows the last of them, once another queue has had to wait.

    bool ended() const { return marker && event_status(marker.get()) <= CL_COMPLETE; }
  };

  std::mutex mutex;
  std::vector<Entry> entries;
};

struct Turnstile::Registry {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Launches>> kernels;
};

Turnstile::Registry& Turnstile::registry() {
  // Never destroyed, since a kernel in a static variable may outlive it.
  static auto* const instance = new Registry;
  return *instance;
}

Turnstile::Turnstile(std::string kernel) : kernel_(std::move(kernel)) {
  const std::lock_guard lock(registry().mutex);
  std::shared_ptr<Launches>& known = registry().kernels[kernel_];
  if (!known) known = std::make_shared<Launches>();
  launches_ = known;
}

Turnstile::~Turnstile() {
  if (forked) return;
  {
    const std::lock_guard lock(launches_->mutex);
    std::erase_if(launches_->entries, [this](const Launches::Entry& entry) { return entry.owner == this; });
  }
  const std::lock_guard lock(registry().mutex);
  launches_ = nullptr;
  if (registry().kernels[kernel_].use_count() == 1) registry().kernels.erase(kernel_);
}

void Turnstile::pass(const Slot& slot, const Shape& shape, const std::function<void(const Slot&)>& enqueue) const {
  const std::lock_guard lock(launches_->mutex);
  std::vector<Launches::Entry>& entries = launches_->entries;
  std::erase_if(entries, [](const Launches::Entry& entry) { return entry.ended(); });
  std::vector<cl_event> waits(slot.waits, slot.waits + slot.wait_count);
  Launches::Entry* own = nullptr;
  for (Launches::Entry& entry : entries) {
    cl_command_queue queue = entry.queue.get();
    if (queue == slot.queue && entry.owner == this) own = &entry;
    // A program that keeps making queues would otherwise have them all held here.
    constexpr std::size_t many_queues = 16;
    if (queue == slot.queue || (entry.shape == shape && entries.size() < many_queues)) continue;
    if (!entry.marker) {
      check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, entry.marker.out()), "mark a command queue");
    }
    check(clFlush(queue), "flush a command queue");
    if (entry.shape == shape) continue;
    if (context_of(queue) == context_of(slot.queue)) {
      waits.push_back(entry.marker.get());
    } else {
      await_event(entry.marker.get(), {});
    }
  }
  if (!own) own = &entries.emplace_back(Launches::Entry{this, QueueHandle::share(slot.queue), shape});
  if (own->shape != shape) own->shape.reset();
  own->marker = {};
  enqueue({slot.queue, static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(), slot.event});
}

}  // namespace wavecl::detail
