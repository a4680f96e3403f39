#include "transfer/staging.hpp"

#include "device/simulator.hpp"
#include "transfer/host_memory.hpp"
#include "transfer/pipeline.hpp"

namespace wavecl::detail {
namespace {

bool gains_from_pinning(const OpenDevice& device) {
  return device.profile.kind != DeviceKind::cpu && !device.quirks.simulator && !device.quirks.avoids.pinned;
}

}  // namespace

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

template <class Spare>
Spare Staging::take(std::vector<Spare>& spares) {
  const std::lock_guard lock(mutex_);
  if (spares.empty()) return {};
  Spare spare = std::move(spares.back());
  spares.pop_back();
  return spare;
}

std::shared_ptr<std::byte> Staging::take_ring() {
  std::shared_ptr<std::byte> ring = take(rings_);
  if (!ring) ring = map_pinned(Pipeline::ring_bytes);
  return {ring.get(), [ring, self = shared_from_this()](std::byte*) mutable {
            // A weak pointer would keep these two.
            const auto home = std::move(self);
            if (forked) return;
            const std::lock_guard lock(home->mutex_);
            home->rings_.push_back(std::move(ring));
          }};
}

void Staging::run_apart(const std::function<void(cl_command_queue)>& work) {
  const auto exclusive = lock_simulator(device_.quirks);
  QueueHandle queue = take(queues_);
  if (!queue)
    queue = QueueHandle::create("create a command queue", clCreateCommandQueue, device_.context.get(), device_.id, 0);
  try {
    work(queue.get());
  } catch (...) {
    // A queue that has failed is dropped, once it has nothing in flight.
    clFinish(queue.get());
    throw;
  }
  check(clFinish(queue.get()), "transfer data");
  const std::lock_guard lock(mutex_);
  queues_.push_back(std::move(queue));
}

void Staging::run_in_pieces(const BoxTransfer& transfer, bool is_barred) {
  constexpr std::string_view action = "transfer data";
  const Pipeline pipeline(transfer, take_ring());
  MemoryHandle waystation = is_barred ? take(waystations_) : MemoryHandle();
  if (is_barred && !waystation)
    waystation = MemoryHandle::create(action, clCreateBuffer, device_.context.get(), 0, Pipeline::slot_bytes, nullptr);
  run_apart([&](cl_command_queue queue) {
    pipeline.run([&](std::size_t index) {
      EventHandle event;
      if (const BoxPiece& piece = pipeline.piece(index); is_barred) {
        Transfer{true, waystation.get(), 0, pipeline.slot(index), piece.bytes}.enqueue(queue, CL_FALSE);
        check(clEnqueueCopyBuffer(queue, waystation.get(), transfer.memory, 0, transfer.origin[0] + piece.start,
                                  piece.bytes, 0, nullptr, event.out()),
              action);
      } else {
        check(transfer.enqueue(queue, piece, pipeline.slot(index), nullptr, event.out()), action);
      }
      check(clFlush(queue), action);
      return event;
    });
  });
  const std::lock_guard lock(mutex_);
  if (waystation) waystations_.push_back(std::move(waystation));
}

void Staging::run(const Transfer& transfer) {
  if (transfer.bytes >= least_piped_bytes && !is_direct(transfer)) {
    run_in_pieces(BoxTransfer::of(transfer));
  } else {
    run_apart([&](cl_command_queue queue) { transfer.enqueue(queue, CL_TRUE); });
  }
}

}  // namespace wavecl::detail
