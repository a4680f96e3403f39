#include "memory/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Sixteen sizes for each power of two: near sizes share blocks, and at most a sixteenth is wasted.
std::size_t size_class(std::size_t bytes) {
  return round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 16, 256));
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

Views::~Views() {
  std::map<std::uint64_t, MemoryHandle, std::greater<>> newest_first;
  for (auto& [range, view] : *this) newest_first[view.serial] = std::move(view.handle);
  for (auto& [serial, handle] : newest_first) handle = {};
}

Pool::Pool(Engine& engine) : engine_(engine), devices_(engine.device_count()) {}

bool Pool::settled(std::vector<CommandPtr>& pending) {
  while (!pending.empty() && engine_.poll(*pending.back())) pending.pop_back();
  return pending.empty();
}

void Pool::attach(Block& block, std::size_t device) const {
  if (block.memory.handle) return;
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
      block.svm = {static_cast<std::byte*>(pointer),
                   [context = owner.context](void* p) { clSVMFree(context.get(), p); }};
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

Block Pool::allocate(Engine::Lock& lock, std::size_t device, std::size_t bytes, bool svm) {
  const bool exact = svm || engine_.device(device).quirks.simulator;
  const std::size_t roomy =
      std::max(bytes, std::min(size_class(bytes), engine_.device(device).profile.max_buffer_bytes));
  if (Block block = try_allocate(device, exact ? bytes : roomy, svm); block.capacity != 0) return block;
  release();
  std::vector<CommandPtr> running;
  for (const Kept& kept : kept_) running.insert(running.end(), kept.pending.begin(), kept.pending.end());
  for (const CommandPtr& command : running) {
    // A held command may be waiting for this very caller.
    if (command->state == Command::State::issued) engine_.wait_quietly(lock, command);
  }
  release();
  Block block = try_allocate(device, bytes, svm);
  if (block.capacity == 0) refuse(device, bytes);
  return block;
}

void Pool::refuse(std::size_t device, std::size_t bytes) const {
  const Profile& profile = engine_.device(device).profile;
  throw OutOfMemoryError(
      fmt::format("{} bytes asked on {}, with at most {} free, and at most {} in one buffer. Free some buffers, or "
                  "work on smaller pieces.",
                  grouped(bytes), profile.name, grouped(profile.global_bytes - allocated(device)),
                  grouped(profile.max_buffer_bytes)));
}

Block Pool::take(Engine::Lock& lock, std::size_t device, std::size_t bytes, std::vector<CommandPtr>& pending) {
  // Reusing a block that is still in use orders commands that have nothing to do with each other. That is worth it
  // only when the block is large, or when enough of its size are in flight.
  constexpr std::size_t large_block = 32 << 20;
  constexpr std::size_t enough_in_flight = 4;
  DevicePool& pool = devices_[device];
  if (const auto found = pool.spares.find(size_class(bytes)); found != pool.spares.end()) {
    std::deque<Spare>& spares = found->second;
    const auto issued = [](const Spare& spare) {
      return std::ranges::none_of(spare.pending, [](const CommandPtr& c) { return c->state == Command::State::held; });
    };
    auto chosen = spares.end();
    if (!spares.empty() && settled(spares.back().pending)) {
      --chosen;
    } else if (!spares.empty() && settled(spares.front().pending)) {
      chosen = spares.begin();
    }
    const bool worth_waiting = !spares.empty() && (bytes >= large_block || spares.size() >= enough_in_flight);
    if (chosen == spares.end() && worth_waiting && issued(spares.back())) --chosen;
    if (chosen != spares.end()) {
      Spare spare = std::move(*chosen);
      spares.erase(chosen);
      pool.spare_bytes -= spare.block.capacity;
      pending = std::move(spare.pending);
      return std::move(spare.block);
    }
  }
  Block block = allocate(lock, device, bytes, false);
  block.reusable = block.capacity == size_class(bytes) && !engine_.device(device).quirks.simulator;
  return block;
}

Block Pool::take_untracked(Engine::Lock& lock, std::size_t device, std::size_t bytes) {
  Block block = allocate(lock, device, bytes, engine_.device(device).profile.svm);
  attach(block, device);
  return block;
}

void Pool::give_back(std::size_t device, Block block, std::vector<CommandPtr> pending) {
  constexpr std::size_t most_views = 16;
  if (!block.reusable || block.views.size() > most_views) {
    return keep_until(std::make_shared<Block>(std::move(block)), std::move(pending));
  }
  DevicePool& pool = devices_[device];
  if (pool.spare_bytes + block.capacity > engine_.device(device).profile.global_bytes / 4) release();
  pool.spare_bytes += block.capacity;
  const std::size_t capacity = block.capacity;
  pool.spares[capacity].push_back({std::move(block), std::move(pending)});
}

void Pool::sweep_some() {
  // Two looks for each entry added keep the list short.
  for (int look = 0; look < 2 && !kept_.empty(); ++look) {
    settled(kept_.front().pending) ? kept_.pop_front() : kept_.splice(kept_.end(), kept_, kept_.begin());
  }
}

void Pool::keep_until(std::shared_ptr<void> owner, std::vector<CommandPtr> pending) {
  sweep_some();
  if (!settled(pending)) kept_.push_back({std::move(owner), std::move(pending)});
}

void Pool::sweep() {
  kept_.remove_if([this](Kept& kept) { return settled(kept.pending); });
}

void Pool::release() {
  for (DevicePool& pool : devices_) {
    for (auto& [capacity, spares] : std::exchange(pool.spares, {})) {
      for (Spare& spare : spares)
        kept_.push_back({std::make_shared<Block>(std::move(spare.block)), std::move(spare.pending)});
    }
    pool.spare_bytes = 0;
  }
  sweep();
  host_.release();
}

std::shared_ptr<void> Pool::surrender(Order& order) {
  release();
  for (const Kept& kept : kept_) {
    for (const CommandPtr& command : kept.pending) order.follow(command, false);
  }
  return std::make_shared<std::list<Kept>>(std::move(kept_));
}

}  // namespace wavecl::detail
