#include "memory/tasks.hpp"

#include <fmt/core.h>

#include "support/internals.hpp"

namespace wavecl::detail {

Event submit_host_task(Memory& memory, std::span<const Argument> uses,
                       std::function<void(std::span<const std::span<std::byte>>)> call, const After& events) {
  Submission submission(memory, "host task", CommandKind::host, 0, events);
  submission.request.foreign = true;
  std::vector<std::span<std::byte>> spans;
  for (const Argument& use : uses) {
    const auto& buffer = std::get<AnyBuffer>(Internals::value(use));
    spans.emplace_back();
    if (buffer.empty()) continue;
    spans.back() = {submission.use_on_host(buffer, Internals::access(use).value_or(Access::read_write)),
                    buffer.size_bytes()};
    Internals::storage(buffer)->host_in_use = true;
  }
  return submission.on_host([call = std::move(call), spans = std::move(spans)] { call(spans); });
}

Event submit_external_call(Memory& memory, std::size_t device, std::span<const Argument> uses,
                           std::function<void(cl_command_queue, std::span<const cl_mem>)> call, const After& events) {
  std::vector<AnyBuffer> buffers;
  std::vector<MemoryHandle> handles;
  // Shared, so that no part of it is moved or destroyed under the engine's lock.
  const auto shared_call = std::make_shared<decltype(call)>(std::move(call));
  Submission submission(memory, "external", CommandKind::external, device, events);
  submission.request.foreign = true;
  for (const Argument& use : uses) {
    const AnyBuffer& buffer = buffers.emplace_back(buffer_of(memory, use));
    MemoryHandle& handle = handles.emplace_back();
    if (buffer.empty()) continue;
    submission.use(buffer, Internals::access(use).value_or(Access::read_write));
    const auto* native = std::get_if<NativeMemory>(&Internals::value(use));
    try {
      handle = native && Internals::storage(buffer)->home == device ? MemoryHandle::share(native->handle)
                                                                    : submission.exact_buffer(buffer).handle;
    } catch (const ArgumentError& error) {
      throw ArgumentError(fmt::format("external, buffer {}: {}", handles.size() - 1, error.what()));
    }
  }
  return submission.on_device([shared_call, handles = std::move(handles), engine = &memory.engine()](const Slot& slot) {
    constexpr std::string_view action = "order an external call";
    std::vector<cl_mem> objects;
    objects.reserve(handles.size());
    for (const MemoryHandle& handle : handles) objects.push_back(handle.get());
    if (slot.wait_count != 0)
      check(clEnqueueBarrierWithWaitList(slot.queue, slot.wait_count, slot.waits, nullptr), action);
    try {
      const Engine::Callback scope(engine);
      (*shared_call)(slot.queue, objects);
    } catch (...) {
      // What it enqueued before it threw belongs to no command, so nothing later would wait for it.
      clFinish(slot.queue);
      throw;
    }
    if (slot.event) check(clEnqueueMarkerWithWaitList(slot.queue, 0, nullptr, slot.event), action);
  });
}

}  // namespace wavecl::detail
