#include "memory/staging.hpp"

#include <array>
#include <cstring>

#include "device/simulator.hpp"
#include "memory/host_memory.hpp"
#include "schedule/driver_events.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t piece_bytes = 2 << 20;

bool gains_from_pinning(const OpenDevice& device) {
  return device.profile.kind != DeviceKind::cpu && !device.quirks.simulator && !device.quirks.avoids.pinned;
}

}  // namespace

void Transfer::enqueue(cl_command_queue queue, cl_bool blocking, cl_uint wait_count, const cl_event* waits,
                       cl_event* event) const {
  if (upload) {
    check(clEnqueueWriteBuffer(queue, memory, blocking, offset, bytes, host, wait_count, waits, event), "upload data");
  } else {
    check(clEnqueueReadBuffer(queue, memory, blocking, offset, bytes, host, wait_count, waits, event), "download data");
  }
}

std::shared_ptr<std::byte> Staging::map_pinned(std::size_t bytes) {
  constexpr std::string_view action = "allocate pinned memory";
  std::unique_lock lock(mutex_);
  if (!mapping_) mapping_ = QueueHandle::create(action, clCreateCommandQueue, device_.context.get(), device_.id, 0);
  const QueueHandle queue = mapping_;
  lock.unlock();
  const auto memory =
      MemoryHandle::create(action, clCreateBuffer, device_.context.get(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  cl_int status = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue.get(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                    nullptr, nullptr, &status);
  check(status, action);
  return {static_cast<std::byte*>(mapped), [queue, memory](std::byte* pointer) {
            if (forked) return;
            clEnqueueUnmapMemObject(queue.get(), memory.get(), pointer, 0, nullptr, nullptr);
            clFinish(queue.get());
          }};
}

std::shared_ptr<std::byte> Staging::allocate_pinned(std::size_t bytes) {
  if (bytes == 0 || !gains_from_pinning(device_)) return allocate_host(bytes);
  const std::shared_ptr<std::byte> memory = map_pinned(bytes);
  std::shared_ptr<std::byte> result(memory.get(), [memory, bytes, self = shared_from_this()](std::byte* start) {
    if (forked) return;
    const std::lock_guard lock(self->mutex_);
    self->pinned_.erase(start + bytes);
  });
  const std::lock_guard lock(mutex_);
  pinned_[memory.get() + bytes] = memory.get();
  return result;
}

bool Staging::is_direct(const Transfer& transfer) const {
  if (!gains_from_pinning(device_) || (transfer.upload && transfer.bytes <= small_bytes)) return true;
  const std::lock_guard lock(mutex_);
  const auto found = pinned_.lower_bound(transfer.host + transfer.bytes);
  return found != pinned_.end() && std::less_equal{}(found->second, transfer.host);
}

Staging::Channel Staging::take_channel() {
  {
    const std::lock_guard lock(mutex_);
    if (!channels_.empty()) {
      Channel channel = std::move(channels_.back());
      channels_.pop_back();
      return channel;
    }
  }
  return {QueueHandle::create("create a command queue", clCreateCommandQueue, device_.context.get(), device_.id, 0),
          {}};
}

void Staging::run_part(Channel& channel, const Transfer& transfer, std::size_t part, std::size_t parts) {
  if (!channel.pieces) channel.pieces = map_pinned(2 * piece_bytes);
  struct Flight {
    EventHandle event;
    std::size_t start = 0;
    std::size_t bytes = 0;
  };
  std::array<Flight, 2> flights;
  const auto land = [&](std::size_t slot) {
    const Flight flight = std::exchange(flights[slot], {});
    if (!flight.event) return;
    check(await_event(flight.event.get(), device_.quirks), "transfer data");
    if (!transfer.upload)
      std::memcpy(transfer.host + flight.start, channel.pieces.get() + slot * piece_bytes, flight.bytes);
  };
  std::size_t slot = 0;
  for (std::size_t start = part * piece_bytes; start < transfer.bytes; start += parts * piece_bytes, slot ^= 1) {
    land(slot);
    const Transfer piece{transfer.upload, transfer.memory, transfer.offset + start,
                         channel.pieces.get() + slot * piece_bytes, std::min(piece_bytes, transfer.bytes - start)};
    if (transfer.upload) std::memcpy(piece.host, transfer.host + start, piece.bytes);
    flights[slot] = {{}, start, piece.bytes};
    piece.enqueue(channel.queue.get(), CL_FALSE, 0, nullptr, flights[slot].event.out());
    check(clFlush(channel.queue.get()), "transfer data");
  }
  land(slot);
  land(slot ^ 1);
}

void Staging::run(const Transfer& transfer) {
  const auto exclusive = lock_simulator(device_.quirks);
  const bool direct = transfer.bytes <= small_bytes || is_direct(transfer);
  in_parallel(direct ? 0 : transfer.bytes, [&](std::size_t part, std::size_t parts) {
    Channel channel = take_channel();
    // A channel that fails is dropped, once it has nothing in flight.
    try {
      direct ? transfer.enqueue(channel.queue.get(), CL_TRUE) : run_part(channel, transfer, part, parts);
    } catch (const Error&) {
      clFinish(channel.queue.get());
      throw;
    }
    const std::lock_guard lock(mutex_);
    channels_.push_back(std::move(channel));
  });
}

}  // namespace wavecl::detail
