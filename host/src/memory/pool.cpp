#include "memory/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "device/simulator.hpp"
#include "memory/mailbox.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Sixteen sizes for each power of two: near sizes share blocks, and at most a sixteenth is wasted.
std::size_t size_class(std::size_t bytes) {
  return round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 16, 256));
}

/// Less than this is not counted as in flight. The limit on a queue's length bounds it.
constexpr std::size_t least_counted = 64 << 10;

/// Drops the commands that are known to have ended, from the back, and tells whether that was all of them.
bool have_ended(Commands& pending) {
  while (!pending.empty() && pending.back()->finished()) pending.pop_back();
  return pending.empty();
}

bool is_exhaustion(const DriverError& error) {
  return error.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.code() == CL_OUT_OF_RESOURCES ||
         error.code() == CL_OUT_OF_HOST_MEMORY;
}

}  // namespace

DeviceMemory::DeviceMemory(MemoryHandle memory) : handle(std::move(memory)) {
  static std::atomic<std::uint64_t> count{0};
  serial = ++count;
}

SubBuffers::~SubBuffers() {
  std::map<std::uint64_t, std::shared_ptr<DeviceMemory>, std::greater<>> newest_first;
  for (auto& [range, memory] : *this) newest_first[memory->serial].swap(memory);
  for (auto& [serial, memory] : newest_first) memory = nullptr;
}

Pool::Pool(Engine& engine) : engine_(engine), most_in_flight_(128 << 20), devices_(engine.device_count()) {
  for (std::size_t d = 0; d < devices_.size(); ++d)
    most_in_flight_ = std::min(most_in_flight_, engine.device(d).profile.global_bytes / 4);
}

void Pool::attach(Block& block, std::size_t device) const {
  if (block.memory.handle) return;
  const auto exclusive = lock_simulator(engine_.simulated());
  void* backing = block.svm ? block.svm.get() : block.host.get();
  block.memory =
      DeviceMemory(MemoryHandle::create("allocate a buffer", clCreateBuffer, engine_.device(device).context.get(),
                                        backing ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, block.capacity, backing));
}

Block Pool::try_allocate(std::size_t device, std::size_t bytes, bool svm) {
  const OpenDevice& owner = engine_.device(device);
  if (bytes > owner.profile.max_buffer_bytes || allocated(device) + bytes > owner.profile.global_bytes) return {};
  Block block;
  block.capacity = bytes;
  try {
    if (svm) {
      void* pointer = clSVMAlloc(owner.context.get(), CL_MEM_READ_WRITE, bytes, 0);
      if (!pointer) return {};
      block.svm = {static_cast<std::byte*>(pointer), [context = owner.context](void* p) {
                     if (!forked) clSVMFree(context.get(), p);
                   }};
    } else if (owner.profile.shares_host_memory) {
      block.host = allocate_host(bytes);
    }
    if (!block.host) attach(block, device);
  } catch (const OutOfMemoryError&) {
    return {};
  } catch (const DriverError& error) {
    if (!is_exhaustion(error)) throw;
    return {};
  }
  *devices_[device].allocated += bytes;
  block.charge = {nullptr, [total = devices_[device].allocated, bytes](void*) { *total -= bytes; }};
  return block;
}

Block Pool::allocate(std::size_t device, std::size_t bytes, bool svm) {
  const bool exact = svm || engine_.device(device).quirks.simulator;
  const std::size_t roomy =
      std::max(bytes, std::min(size_class(bytes), engine_.device(device).profile.max_buffer_bytes));
  if (Block block = try_allocate(device, exact ? bytes : roomy, svm); block.capacity != 0) return block;
  release();
  do {
    if (Block block = try_allocate(device, bytes, svm); block.capacity != 0) return block;
  } while (bytes <= engine_.device(device).profile.max_buffer_bytes && reclaim());
  refuse(device, bytes);
}

void Pool::refuse(std::size_t device, std::size_t bytes) const {
  const Profile& profile = engine_.device(device).profile;
  throw OutOfMemoryError(fmt::format(
      "{} bytes asked on {}, with at most {} free, and at most {} in one buffer. Free some buffers, or "
      "work on smaller pieces.",
      grouped(bytes), profile.name, grouped(profile.global_bytes - std::min(profile.global_bytes, allocated(device))),
      grouped(profile.max_buffer_bytes)));
}

std::optional<Pool::Spare> Pool::take_spare(std::size_t device, std::size_t bytes, bool busy_too) {
  // Reusing a block that is still in use orders commands that have nothing to do with each other. That is worth it
  // only when the block is large, or when enough of its size are in flight.
  constexpr std::size_t large_block = 32 << 20;
  constexpr std::size_t enough_in_flight = 4;
  const std::lock_guard lock(mutex_);
  const auto is_issued = [](const CommandPtr& command) { return command->is_on_queue() || command->finished(); };
  return devices_[device].spares.take(size_class(bytes), [&](const auto& choice) {
    Spare& chosen =
        !have_ended(choice.newest.pending) && have_ended(choice.oldest.pending) ? choice.oldest : choice.newest;
    const bool worth_waiting = busy_too && (bytes >= large_block || choice.count >= enough_in_flight);
    return chosen.pending.empty() || (worth_waiting && std::ranges::all_of(chosen.pending, is_issued)) ? &chosen
                                                                                                       : nullptr;
  });
}

Block Pool::take(std::size_t device, std::size_t bytes, Commands& pending) {
  std::optional<Spare> spare = take_spare(device, bytes, false);
  if (!spare) {
    engine_.refresh();
    spare = take_spare(device, bytes, true);
  }
  if (!spare && pace(bytes)) spare = take_spare(device, bytes, true);
  Block block = spare ? std::move(spare->block) : allocate(device, bytes, false);
  if (spare) pending = std::move(spare->pending);
  const Quirks& quirks = engine_.device(device).quirks;
  if (!spare) block.reusable = block.capacity == size_class(bytes) && !quirks.simulator && !quirks.avoids.reuse;
  const std::lock_guard lock(mutex_);
  DevicePool& pool = devices_[device];
  pool.spares.limit().note_taken(block.capacity, !spare, allocated(device) - pool.spares.bytes());
  return block;
}

Block Pool::take_untracked(std::size_t device, std::size_t bytes) {
  pace(bytes);
  Block block = allocate(device, bytes, engine_.device(device).profile.svm);
  attach(block, device);
  return block;
}

Block Pool::take_mailbox(std::size_t device) {
  DevicePool& pool = devices_[device];
  std::unique_lock lock(mutex_);
  if (pool.mailboxes.empty()) {
    if (pool.lacks_mailboxes) return {};
    lock.unlock();
    Block made = allocate_mailbox(engine_.device(device));
    lock.lock();
    pool.lacks_mailboxes = made.capacity == 0;
    return made;
  }
  Block block = std::move(pool.mailboxes.back());
  pool.mailboxes.pop_back();
  return block;
}

std::shared_ptr<std::byte> Pool::take_host(std::size_t bytes) {
  pace(bytes);
  while (true) {
    try {
      return host_.take(bytes);
    } catch (const OutOfMemoryError&) {
      if (!reclaim()) throw;
    }
  }
}

void Pool::note_flight(std::size_t bytes, const Commands& pending) {
  constexpr std::size_t most_flights = 4096;
  for (; !flights_.empty() && (have_ended(flights_.front().pending) || flights_.size() >= most_flights);
       flights_.pop_front())
    in_flight_ -= flights_.front().bytes;
  if (bytes < least_counted || pending.empty()) return;
  flights_.push_back({bytes, pending});
  in_flight_ += bytes;
}

bool Pool::await(const Commands& pending, std::chrono::seconds patience) {
  return std::ranges::all_of(pending,
                             [&](const CommandPtr& command) { return engine_.wait_patiently(command, patience); });
}

bool Pool::pace(std::size_t bytes) {
  // Two pieces are always allowed, however large, so that one can be filled while the other is used.
  constexpr std::size_t always_allowed = 2;
  bool waited = false;
  while (bytes >= least_counted) {
    std::unique_lock lock(mutex_);
    note_flight(0, {});
    if (in_flight_ <= most_in_flight_ || flights_.size() <= always_allowed) break;
    const Flight oldest = std::move(flights_.front());
    flights_.pop_front();
    in_flight_ -= oldest.bytes;
    lock.unlock();
    waited = await(oldest.pending, std::chrono::seconds(1)) || waited;
  }
  if (waited) sweep();
  return waited;
}

bool Pool::reclaim() {
  std::vector<Commands> waits;
  {
    const std::lock_guard lock(mutex_);
    for (const Kept& kept : kept_) waits.push_back(kept.pending);
  }
  // What is only behind the device is sure to come. A caller's code gets longer here than in `pace`, since the
  // alternative is an error.
  for (const auto patience : {std::chrono::seconds(0), std::chrono::seconds(10)}) {
    if (std::ranges::none_of(waits, [&](const Commands& pending) { return await(pending, patience); })) continue;
    release();
    return true;
  }
  return false;
}

void Pool::give_back(std::size_t device, Block block, Commands pending) {
  constexpr std::size_t most_sub_buffers = 16;
  const std::size_t capacity = block.capacity;
  if (block.is_mailbox && have_ended(pending)) {
    const std::lock_guard lock(mutex_);
    return devices_[device].mailboxes.push_back(std::move(block));
  }
  if (!block.reusable || block.sub_buffers.size() > most_sub_buffers)
    return keep_until(std::make_shared<Block>(std::move(block)), std::move(pending), capacity);
  std::unique_lock lock(mutex_);
  DevicePool& pool = devices_[device];
  if (pool.spares.bytes() + capacity > engine_.device(device).profile.global_bytes / 4) {
    lock.unlock();
    release();
    lock.lock();
  }
  have_ended(pending);
  note_flight(capacity, pending);
  pool.spares.put(capacity, capacity, {std::move(block), std::move(pending)});
  std::vector<Spare> surplus = pool.spares.trim();
  if (surplus.empty()) return;
  retire(std::move(surplus));
  lock.unlock();
  sweep();
}

void Pool::retire(std::vector<Spare> spares) {
  for (Spare& spare : spares)
    kept_.push_back({std::make_shared<Block>(std::move(spare.block)), std::move(spare.pending)});
}

void Pool::keep_until(std::shared_ptr<void> owner, Commands pending, std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    have_ended(pending);
    note_flight(bytes, pending);
    kept_.insert(pending.empty() ? kept_.begin() : kept_.end(), {std::move(owner), std::move(pending)});
  }
  // Looking at more than were added keeps the list short.
  sweep(3);
}

void Pool::sweep(std::size_t looks) {
  std::list<Kept> done;
  {
    const std::lock_guard lock(mutex_);
    const bool all = looks >= kept_.size();
    for (auto next = kept_.begin(); next != kept_.end() && looks-- > 0;) {
      const auto entry = next++;
      if (have_ended(entry->pending)) {
        done.splice(done.end(), kept_, entry);
      } else if (!all) {
        kept_.splice(kept_.end(), kept_, entry);
      }
    }
  }
  const auto exclusive = lock_simulator(engine_.simulated() && !done.empty());
  done.clear();
}

void Pool::release() {
  {
    const std::lock_guard lock(mutex_);
    for (DevicePool& pool : devices_) retire(pool.spares.drop_all());
  }
  sweep();
  host_.release();
}

std::shared_ptr<void> Pool::surrender(Commands& pending) {
  release();
  const std::lock_guard lock(mutex_);
  for (const Kept& kept : kept_) pending.insert(pending.end(), kept.pending.begin(), kept.pending.end());
  return std::make_shared<std::list<Kept>>(std::move(kept_));
}

}  // namespace wavecl::detail
