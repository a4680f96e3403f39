#include "layer/memory/allocation.hpp"

#include <thread>

#include "layer/core/dependencies.hpp"
#include "layer/core/pinned.hpp"
#include "layer/core/turn.hpp"

namespace wavecl::layer {
namespace {

/// The events that a command on `queue` has to wait for. Without a queue, all that are still open.
std::vector<cl_event> events_ahead(const Fences& fences, const SeenQueue* queue) {
  std::vector<cl_event> events;
  for (const Fence& fence : fences) {
    if (queue && queue->keeps_order() && fence.queue.get() == &queue->state<QueueProgress>()) continue;
    // A failed command has ended too, and its failure is not the new owner's.
    if (tooling::event_status(fence.event.get()) <= CL_COMPLETE) continue;
    if (const tooling::QueueHandle other = fence.queue->queue()) clFlush(other.get());
    events.push_back(fence.event.get());
  }
  return events;
}

tooling::Slot slot_after(cl_command_queue queue, const std::vector<cl_event>& waits, cl_event* event = nullptr) {
  return {queue, static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(), event};
}

}  // namespace

Allocation::Allocation(std::shared_ptr<SeenContext> owner, cl_mem memory, BufferShape made_as, bool may_be_reused)
    : context(std::move(owner)),
      heap(*Heap::of(*context)),
      handle(memory),
      shape(std::move(made_as)),
      may_be_reused_(may_be_reused) {
  heap.note_held(shape.first);
}

Allocation::~Allocation() {
  heap.note_released(shape.first);
  for (const void* address : addresses_) note_pinned(address, 0);
}

void Allocation::inherit(Fences fences) {
  is_inherited_ = is_resident_ = true;
  fences_ = std::move(fences);
  contents_ = Contents::stale;
}

Fences Allocation::fences() const {
  const std::lock_guard lock(mutex_);
  return fences_;
}

template <class Zero>
void Allocation::zero_once(const Zero& zero) {
  const auto start = std::chrono::steady_clock::now();
  for (Contents seen = Contents::stale; !contents_.compare_exchange_strong(seen, Contents::being_zeroed);
       seen = Contents::stale) {
    if (seen == Contents::own) return;
    // The other thread may be waiting for a lock of the driver's that this callback holds.
    if (is_in_callback() && std::chrono::steady_clock::now() - start > std::chrono::seconds(10))
      tooling::check(CL_OUT_OF_RESOURCES, "zero a buffer");
    std::this_thread::yield();
  }
  try {
    Fences after = zero(fences());
    const std::lock_guard lock(mutex_);
    fences_.swap(after);
  } catch (...) {
    contents_ = Contents::stale;
    throw;
  }
  contents_ = Contents::own;
}

Fences Allocation::zero_apart(const Fences& fences) {
  heap.staging()->run_apart([&](cl_command_queue own) {
    tooling::enqueue_zeros(slot_after(own, events_ahead(fences, nullptr)), handle, 0, shape.first);
  });
  return {};
}

void Allocation::prepare_anew(SeenQueue& queue, cl_command_queue on, bool overwrites) {
  const auto progress = queue.state<QueueProgress>().shared_from_this();
  if (!overwrites) {
    zero_once([&](const Fences& before) {
      // Other queues will wait for the zeros. So those must not stand behind a user event, on which the program may not
      // have made them depend.
      if (const Turn turn(&queue, true);
          queue.keeps_order() && ((turn && !has_open_user_event()) || is_in_callback())) {
        Fences after{{progress, {}}};
        tooling::enqueue_zeros(slot_after(on, events_ahead(before, &queue), after[0].event.out()), handle, 0,
                               shape.first);
        return after;
      }
      return zero_apart(before);
    });
  }
  if (const std::vector<cl_event> waits = is_inherited_ ? events_ahead(fences(), &queue) : std::vector<cl_event>();
      !waits.empty())
    tooling::check(clEnqueueBarrierWithWaitList(on, static_cast<cl_uint>(waits.size()), waits.data(), nullptr), "wait");
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(users_, progress) == 0) {
    std::erase_if(users_, [](const auto& user) { return !user->is_open() && user->is_idle(); });
    users_.push_back(progress);
  }
  if (contents_ == Contents::own) prepared_for_ = queue.number;
}

void Allocation::disown() {
  forbid_reuse();
  zero_once([&](const Fences& before) { return zero_apart(before); });
  Fences passed = fences();
  for (cl_event event : events_ahead(passed, nullptr)) clWaitForEvents(1, &event);
  const std::lock_guard lock(mutex_);
  // `passed` still holds their events, which so end after the lock.
  fences_.clear();
}

bool Allocation::was_used() const {
  const std::lock_guard lock(mutex_);
  return !users_.empty();
}

void Allocation::note_mapped(const void* address, std::size_t bytes) {
  ++maps_;
  note_pinned(address, bytes);
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(addresses_, address) == 0) addresses_.push_back(address);
}

void Allocation::note_unmapped(const void* address) {
  --maps_;
  // The address of pinned memory stays valid, and programs go on using it.
  constexpr std::size_t most_kept = 64;
  const std::lock_guard lock(mutex_);
  if ((shape.second & CL_MEM_ALLOC_HOST_PTR) != 0 && addresses_.size() <= most_kept) return;
  std::erase(addresses_, address);
  note_pinned(address, 0);
}

std::optional<Fences> Allocation::retire() {
  std::unique_lock lock(mutex_);
  const auto users = users_;
  lock.unlock();
  // The driver has not given memory to a buffer that was never used.
  if (!may_be_reused_ || is_mapped() || !heap.wants(shape.first) || (users.empty() && !is_resident_))
    return std::nullopt;
  // Each use has followed those of the earlier owners.
  if (users.empty()) return fences();
  Fences after;
  for (const auto& user : users) {
    if (user->is_idle()) continue;
    const tooling::QueueHandle queue = user->queue();
    cl_event* event = after.emplace_back(Fence{user, {}}).event.out();
    if (!queue || clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, event) != CL_SUCCESS ||
        clFlush(queue.get()) != CL_SUCCESS)
      return std::nullopt;
  }
  // The next owner would depend on an event that is nothing to it.
  if (!after.empty() && has_open_user_event()) return std::nullopt;
  return after;
}

void disown_allocations(const SeenContext* context) {
  for (const auto& held : known<HeldMemory>().all()) {
    if (context && held->allocation->context.get() != context) continue;
    held->allocation->heap.stop_reusing();
    held->allocation->disown();
  }
}

void leave_memory_alone(SeenContext& context) {
  Heap* heap = Heap::of(context);
  if (!heap) return;
  heap->leave_alone();
  disown_allocations(&context);
}

}  // namespace wavecl::layer
