#include "layer/memory/heap.hpp"

#include <thread>
#include <unordered_set>

#include "layer/core/dependencies.hpp"
#include "layer/core/ledger.hpp"
#include "layer/memory/errand.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

struct Heaps {
  std::mutex mutex;
  std::vector<std::weak_ptr<Heap>> list;
  std::unordered_set<cl_mem> spares;
  bool is_swept = false;  ///< A thread does that, while there are spares.
};

std::vector<std::shared_ptr<Heap>> all_heaps() {
  std::vector<std::shared_ptr<Heap>> alive;
  Heaps& heaps = lasting<Heaps>();
  const std::lock_guard lock(heaps.mutex);
  alive.reserve(heaps.list.size());
  for (const auto& each : heaps.list) {
    if (auto heap = each.lock()) alive.push_back(std::move(heap));
  }
  return alive;
}

bool has_own_memory(const tooling::FoundDevice& device) {
  return device.profile.kind != DeviceKind::cpu && !device.profile.shares_host_memory && !device.quirks.simulator;
}

/// What a driver takes for a buffer of this size.
std::size_t footprint(std::size_t bytes) { return tooling::round_up(bytes, bytes > 1 << 20 ? 2 << 20 : 4096); }

void count(Row& row, std::size_t bytes) {
  std::atomic_ref(row.calls).fetch_add(1, std::memory_order_relaxed);
  std::atomic_ref(row.bytes).fetch_add(static_cast<double>(bytes), std::memory_order_relaxed);
}

}  // namespace

bool reuses_buffers(const tooling::FoundDevice& device) {
  return has_own_memory(device) && !device.quirks.avoids.reuse;
}
bool stages_transfers(const tooling::FoundDevice& device) {
  return has_own_memory(device) && !device.quirks.avoids.pinned;
}

bool is_spare(cl_mem memory) {
  Heaps& heaps = lasting<Heaps>();
  const std::lock_guard lock(heaps.mutex);
  return heaps.spares.contains(memory);
}

Heap* Heap::of(const SeenContext& context) {
  Heap& heap = context.state<Heap>();
  if (!heap.is_described_.load(std::memory_order_acquire)) {
    const auto devices = tooling::query_list<cl_device_id>(clGetContextInfo, context.handle, CL_CONTEXT_DEVICES);
    const tooling::FoundDevice* device = devices.size() == 1 ? &seen_device(devices[0]) : nullptr;
    Heaps& heaps = lasting<Heaps>();
    const std::lock_guard lock(heaps.mutex);
    if (!heap.is_described_ && device && (reuses_buffers(*device) || stages_transfers(*device))) {
      std::erase_if(heaps.list, [](const auto& each) { return each.expired(); });
      heaps.list.push_back(heap.weak_from_this());
      heap.context_ = context.handle;
      heap.device_ = device;
    }
    heap.is_described_ = true;
  }
  return heap.device_ ? &heap : nullptr;
}

template <class Drop>
bool Heap::free(const Drop& drop) {
  std::vector<SpareBuffer> dropped;  // They end after the lock.
  const std::lock_guard lock(mutex_);
  dropped = drop();
  return !dropped.empty();
}

bool Heap::empty_all() {
  bool has_freed = false;
  for (const auto& heap : all_heaps()) has_freed = heap->free([&] { return heap->cache_.drop_all(); }) || has_freed;
  return has_freed;
}

bool Heap::is_reusing() const { return is_reusing_ && !has_hidden_uses && reuses_buffers(*device_); }

bool Heap::wants(std::size_t bytes) {
  // Drivers cut small buffers from large ones, for less than zeroing costs. Keeping one can only save a wait.
  constexpr std::size_t least_dear = 1 << 20;
  if (!is_reusing() || bytes >= least_dear) return is_reusing();
  const std::lock_guard lock(mutex_);
  return device_->quirks.releases_wait && !std::ranges::all_of(queues_, &QueueProgress::is_idle);
}

void Heap::trim(std::size_t coming) {
  free([&] {
    constexpr std::size_t slack = 32 << 20;
    const std::size_t held = held_ + coming;
    const std::size_t peak = std::max(held, cache_.limit().most_in_use());
    const std::size_t most = std::min(peak + peak / 4 + slack, device_->profile.global_bytes / 2);
    return cache_.trim(most - std::min(most, held));
  });
}

std::optional<SpareBuffer> Heap::take(const BufferShape& shape) {
  std::unique_lock lock(mutex_);
  // A busy buffer ties two queues together, unless the driver's release would have done so anyway.
  const bool has_one_queue = std::ranges::count_if(queues_, &QueueProgress::is_open) <= 1;
  std::optional<SpareBuffer> spare = cache_.take(shape, [&](const Cache::Choice& choice) {
    return has_one_queue || choice.newest.fences.empty() ? &choice.newest : &choice.oldest;
  });
  lock.unlock();
  const auto is_passed = [](const Fence& fence) { return tooling::event_status(fence.event.get()) == CL_COMPLETE; };
  if (spare && !has_one_queue && !device_->quirks.releases_wait && !std::ranges::all_of(spare->fences, is_passed))
    put(shape, *std::exchange(spare, std::nullopt));
  lock.lock();
  cache_.limit().note_taken(footprint(shape.first), !spare, held_ + footprint(shape.first));
  lock.unlock();
  if (spare) {
    spare->listing = nullptr;
  } else {
    trim(footprint(shape.first));
  }
  return spare;
}

void Heap::put(const BufferShape& shape, SpareBuffer spare) {
  Heaps& heaps = lasting<Heaps>();
  spare.listing = nullptr;
  spare.listing = {spare.memory.get(), [](cl_mem memory) {
                     const std::lock_guard lock(lasting<Heaps>().mutex);
                     lasting<Heaps>().spares.erase(memory);
                   }};
  {
    const std::lock_guard lock(heaps.mutex);
    heaps.spares.insert(spare.memory.get());
    if (!heaps.is_swept) heaps.is_swept = Errand() && tooling::start_quiet_thread(sweep_until_empty);
  }
  {
    const std::lock_guard lock(mutex_);
    if (is_reusing_) cache_.put(shape, footprint(shape.first), std::move(spare));
  }
  trim(0);
}

void Heap::sweep_until_empty() {
  constexpr std::chrono::seconds longest_unused{2};
  Heaps& heaps = lasting<Heaps>();
  for (bool goes_on = true; goes_on;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    const Errand errand;
    if (!errand) return;
    attempt([&] {
      for (const auto& heap : all_heaps())
        heap->free([&] { return heap->cache_.drop_unused_since(Cache::Clock::now() - longest_unused); });
    });
    const std::lock_guard lock(heaps.mutex);
    goes_on = heaps.is_swept = !heaps.spares.empty();
  }
}

void Heap::note_held(std::size_t bytes) {
  held_ += footprint(bytes);
  attempt([&] { trim(0); });
}

void Heap::note_released(std::size_t bytes) { held_ -= footprint(bytes); }

void Heap::note_queue(QueueProgress& queue) {
  const std::lock_guard lock(mutex_);
  std::erase_if(queues_, [](const auto& each) { return !each->is_open(); });
  queues_.push_back(queue.shared_from_this());
}

void Heap::wait_as_release_would() {
  if (!device_->quirks.releases_wait || is_in_callback() || has_open_user_event()) return;
  std::vector<std::shared_ptr<QueueProgress>> busy;
  std::unique_lock lock(mutex_);
  std::ranges::copy_if(queues_, std::back_inserter(busy), &QueueProgress::uses_host);
  lock.unlock();
  for (const auto& progress : busy) {
    const std::uint64_t count = progress->count();
    if (const auto queue = progress->queue(); queue && clFinish(queue.get()) == CL_SUCCESS)
      progress->note_finished(count);
  }
}

std::shared_ptr<tooling::Staging> Heap::staging() {
  std::unique_lock lock(mutex_);
  if (staging_) return staging_;
  lock.unlock();
  auto made =
      std::make_shared<tooling::Staging>(tooling::OpenDevice{*device_, tooling::ContextHandle::share(context_)});
  const std::lock_guard again(mutex_);
  if (!staging_ && !is_left_alone_) staging_ = made;
  return made;
}

void Heap::stop_reusing() {
  is_reusing_ = false;
  free([&] { return cache_.drop_all(); });
}

void Heap::leave_alone() {
  is_left_alone_ = true;
  stop_reusing();
  std::shared_ptr<tooling::Staging> last;
  const std::lock_guard lock(mutex_);
  last = std::move(staging_);
}

void count_reused(std::size_t bytes) noexcept {
  attempt([&] {
    static Row& row = ledger().add({{"kind", "reused"}});
    count(row, bytes);
  });
}

void count_staged(std::size_t bytes) noexcept {
  attempt([&] {
    static Row& row = ledger().add({{"kind", "staged"}});
    count(row, bytes);
  });
}

}  // namespace wavecl::layer
