// Which of the program's reads and writes are staged, and which thread does the host's share.

#include <deque>

#include "layer/core/dependencies.hpp"
#include "layer/core/pinned.hpp"
#include "layer/core/turn.hpp"
#include "layer/memory/allocation.hpp"
#include "layer/memory/boxes.hpp"
#include "layer/memory/direct_transfer.hpp"
#include "layer/memory/gated_transfer.hpp"

namespace wavecl::layer {
namespace {

/// The staged transfers of one queue. They run one after the other, so they share a ring, and those that do not block
/// share a thread. Each lasts only while there are transfers.
class TransferLine : public std::enable_shared_from_this<TransferLine> {
 public:
  static constexpr Feature feature = Feature::staging;

  /// The caller has the queue alone.
  std::shared_ptr<std::byte> ring(Heap& heap) {
    std::shared_ptr<std::byte> ring = ring_.lock();
    if (!ring) ring_ = ring = heap.staging()->take_ring();
    return ring;
  }

  /// Takes the transfer, unless no thread can be had.
  void post(std::unique_ptr<GatedTransfer>& transfer) {
    const std::lock_guard lock(mutex_);
    if (!has_thread_) has_thread_ = tooling::start_quiet_thread([self = shared_from_this()] { self->work(); });
    if (has_thread_) waiting_.push_back(std::move(transfer));
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      std::unique_ptr<GatedTransfer> transfer = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      transfer->run();
      transfer = nullptr;
      lock.lock();
    }
    has_thread_ = false;
  }

  std::weak_ptr<std::byte> ring_;
  std::mutex mutex_;
  std::deque<std::unique_ptr<GatedTransfer>> waiting_;
  bool has_thread_ = false;
};

/// What the calls that read and write have in common.
struct HostCall {
  cl_command_type type;
  cl_mem memory;
  bool blocks;
  tooling::Slot slot;
};

bool is_worth_staging(const HeldMemory& held, const tooling::BoxTransfer& box) {
  const Allocation& allocation = *held.allocation;
  return box.bytes() >= tooling::Staging::least_piped_bytes &&
         held.is_image == (box.kind == tooling::BoxTransfer::Kind::image) &&
         (allocation.shape.second & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) == 0 && !allocation.is_mapped() &&
         pinned_bytes(box.host) == 0 && allocation.heap.earns_pinning(box.bytes());
}

/// Drivers differ on what becomes of a command whose wait list fails. With no user event open, it will not.
bool is_sure_to_run(const tooling::Slot& slot) {
  return !has_open_user_event() && (slot.wait_count == 0) == (slot.waits == nullptr) &&
         std::none_of(slot.waits, slot.waits + slot.wait_count,
                      [](cl_event event) { return tooling::event_status(event) < 0; });
}

/// A user event slows all of a program's later commands on NVIDIA's driver, and a blocking call can do without: it
/// waits for the queue, and then has that alone. Nothing if another thread has used the queue meanwhile, or if a
/// callback may want to, since the driver may wait for that.
std::optional<bool> stage_directly(const HostCall& call, SeenQueue& queue, Heap& heap,
                                   const tooling::BoxTransfer& box) {
  const QueueProgress& progress = queue.state<QueueProgress>();
  const std::uint64_t commands = progress.count();
  tooling::EventHandle arrival;
  if (const Turn turn(&queue, true);
      !turn || !is_sure_to_run(call.slot) ||
      clEnqueueMarkerWithWaitList(call.slot.queue, call.slot.wait_count, call.slot.waits, arrival.out()) != CL_SUCCESS)
    return false;
  clFlush(call.slot.queue);
  if (tooling::await_event(arrival.get(), heap.device().quirks) != CL_COMPLETE) return false;
  const Turn turn(&queue, true);
  if (!turn || progress.count() != commands || has_pending_callback()) return std::nullopt;
  return run_directly(box, queue.state<TransferLine>().ring(heap), call.slot, call.type);
}

/// False if the driver is to get the call after all.
bool stage(const HostCall& call, const HeldMemory& held, const tooling::BoxTransfer& box) {
  SeenQueue* queue = known<SeenQueue>().find(call.slot.queue);
  Heap& heap = held.allocation->heap;
  if (!queue || queue->context != held.allocation->context || !queue->keeps_order() || is_in_callback() ||
      !is_worth_staging(held, box))
    return false;
  if (const std::optional<bool> is_done = call.blocks ? stage_directly(call, *queue, heap, box) : std::nullopt) {
    if (*is_done) count_staged(box.bytes());
    return *is_done;
  }
  std::unique_ptr<GatedTransfer> transfer;
  bool is_whole = false;
  {
    const Turn turn(queue, true);
    if (!turn || !is_sure_to_run(call.slot)) return false;
    auto& line = queue->state<TransferLine>();
    transfer = std::make_unique<GatedTransfer>(box, line.ring(heap), heap.device().quirks);
    if (!transfer->may_run_apart()) return false;
    is_whole = transfer->enqueue(queue->context->handle, call.slot, call.type, call.blocks);
    if (is_whole && !call.blocks) attempt([&] { line.post(transfer); });
  }
  if (is_whole) count_staged(box.bytes());
  if (!transfer) return true;
  const bool has_run = transfer->run();
  if (has_run || !is_whole) return is_whole;
  // The device has failed, and the driver says how.
  if (call.slot.event) hooked.clReleaseEvent(std::exchange(*call.slot.event, nullptr));
  return false;
}

template <class Describe>
bool try_staging(const HostCall& call, const Describe& describe) {
  const HeldMemory* held = known<HeldMemory>().find(call.memory);
  if (!held || held->bytes < tooling::Staging::least_piped_bytes || !held->allocation->heap.stages()) return false;
  bool is_staged = false;
  attempt([&] {
    if (const Box box = describe(held->bytes)) is_staged = stage(call, *held, *box);
  });
  return is_staged;
}

/// An upload only reads through the result.
std::byte* host_bytes(const void* host) { return static_cast<std::byte*>(const_cast<void*>(host)); }
template <class Pointer>
constexpr bool is_source = std::is_same_v<Pointer, const void*>;

}  // namespace

void hook_staging() {
  const auto bytes = []<class Host>(auto next, cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                    std::size_t offset, std::size_t count, Host host, auto... rest) {
    constexpr cl_command_type type = is_source<Host> ? CL_COMMAND_WRITE_BUFFER : CL_COMMAND_READ_BUFFER;
    const bool is_staged = try_staging({type, buffer, blocks != 0, {queue, rest...}}, [&](std::size_t size) {
      return box_of_bytes({is_source<Host>, buffer, offset, host_bytes(host), count}, size);
    });
    return is_staged ? CL_SUCCESS : next(queue, buffer, blocks, offset, count, host, rest...);
  };
  hook<WAVECL_CALL(clEnqueueWriteBuffer)>(bytes);
  hook<WAVECL_CALL(clEnqueueReadBuffer)>(bytes);

  const auto rectangle = []<class Host>(auto next, cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                        const std::size_t* origin, const std::size_t* host_origin,
                                        const std::size_t* region, std::size_t row, std::size_t slice,
                                        std::size_t host_row, std::size_t host_slice, Host host, auto... rest) {
    constexpr cl_command_type type = is_source<Host> ? CL_COMMAND_WRITE_BUFFER_RECT : CL_COMMAND_READ_BUFFER_RECT;
    const bool is_staged = try_staging({type, buffer, blocks != 0, {queue, rest...}}, [&](std::size_t size) {
      return box_of_rectangle(is_source<Host>, buffer, size, {origin, {row, slice}},
                              {host_origin, {host_row, host_slice}}, region, host_bytes(host));
    });
    return is_staged ? CL_SUCCESS
                     : next(queue, buffer, blocks, origin, host_origin, region, row, slice, host_row, host_slice, host,
                            rest...);
  };
  hook<WAVECL_CALL(clEnqueueWriteBufferRect)>(rectangle);
  hook<WAVECL_CALL(clEnqueueReadBufferRect)>(rectangle);

  const auto pixels = []<class Host>(auto next, cl_command_queue queue, cl_mem image, cl_bool blocks,
                                     const std::size_t* origin, const std::size_t* region, std::size_t row,
                                     std::size_t slice, Host host, auto... rest) {
    constexpr cl_command_type type = is_source<Host> ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_READ_IMAGE;
    const bool is_staged = try_staging({type, image, blocks != 0, {queue, rest...}}, [&](std::size_t) {
      return box_of_image(is_source<Host>, image, origin, region, {row, slice}, host_bytes(host));
    });
    return is_staged ? CL_SUCCESS : next(queue, image, blocks, origin, region, row, slice, host, rest...);
  };
  hook<WAVECL_CALL(clEnqueueWriteImage)>(pixels);
  hook<WAVECL_CALL(clEnqueueReadImage)>(pixels);
}

}  // namespace wavecl::layer
