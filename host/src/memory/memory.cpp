#include "memory/memory.hpp"

#include <algorithm>

#include "device/simulator.hpp"
#include "memory/mailbox.hpp"
#include "memory/transfers.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/warning.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {

Memory::Memory(std::shared_ptr<Engine> engine) : engine_(std::move(engine)), pool_(std::make_shared<Pool>(*engine_)) {
  engine_->on_exhaustion = [pool = std::weak_ptr(pool_)] {
    if (const auto alive = pool.lock()) alive->release();
  };
  for (std::size_t d = 0; d < engine_->device_count(); ++d)
    staging_.push_back(std::make_shared<Staging>(engine_->device(d)));
}

Memory::~Memory() {
  if (forked) return;
  engine_->quiesce();
  // Something is still pending only if a host task dropped the context's last buffer.
  Commands pending;
  const std::shared_ptr<void> rest = pool_->surrender(pending);
  if (pending.empty()) return;
  try {
    engine_->submit_behind({.name = "release memory", .runner = Runner::worker, .run = [rest] {}}, pending);
  } catch (...) {
    warn("A context's memory was released while commands were pending. " + describe(std::current_exception()));
  }
}

std::size_t Memory::checked_bytes(std::size_t device, const Type& type, std::size_t count) {
  require_own_process();
  if (type.size == 0) throw ArgumentError("A buffer's element type has a size of 0. Use wavecl::type_of<T>().");
  const std::size_t bytes = saturating_product(type.size, count);
  for (std::size_t d = 0; d < engine_->device_count(); ++d) {
    if (bytes <= engine_->device(d).profile.max_buffer_bytes) return bytes;
  }
  pool_->refuse(device, bytes);
}

AnyBuffer Memory::create(std::size_t device, const Type& type, std::size_t count) {
  AnyBuffer buffer = create_scratch(device, type, count);
  if (!buffer.empty()) Internals::storage(buffer)->starts_as_zeros = true;
  return buffer;
}

AnyBuffer Memory::create_scratch(std::size_t device, const Type& type, std::size_t count) {
  const std::size_t bytes = checked_bytes(device, type, count);
  if (bytes == 0) return Internals::buffer(nullptr, 0, 0, type);
  return Internals::buffer(std::make_shared<Storage>(shared_from_this(), Storage::Kind::owned, device, bytes), 0, bytes,
                           type);
}

AnyBuffer Memory::create_result(std::size_t device, const Type& type) {
  const Quirks& quirks = engine_->device(device).quirks;
  const bool fits = checked_bytes(device, type, 1) <= mailbox_bytes;
  Block block = fits && quirks.writes_host_memory && !quirks.avoids.pinned ? pool_->take_mailbox(device) : Block{};
  if (block.capacity == 0) return create_scratch(device, type, 1);
  return Internals::buffer(
      std::make_shared<Storage>(shared_from_this(), Storage::Kind::mailbox, device, type.size, std::move(block)), 0,
      type.size, type);
}

AnyBuffer Memory::capture(std::size_t device, const void* data, std::size_t bytes) {
  AnyBuffer buffer = create(device, {}, bytes);
  if (bytes != 0) write_buffer(buffer, Internals::storage(buffer)->host_place(), data, true, {});
  return buffer;
}

AnyBuffer Memory::wrap(std::size_t device, void* data, std::size_t bytes) {
  if (checked_bytes(device, {}, bytes) == 0) return {};
  Block block;
  block.host = {std::shared_ptr<void>(), static_cast<std::byte*>(data)};
  block.capacity = bytes;
  auto storage = std::make_shared<Storage>(shared_from_this(), Storage::Kind::wrapped, device, bytes, std::move(block));
  engine_->locked([&] { wraps_.add(*storage); });
  return Internals::buffer(std::move(storage), 0, bytes);
}

AnyBuffer Memory::create_untracked(std::size_t device, const Type& type, std::size_t count) {
  const std::size_t bytes = checked_bytes(device, type, count);
  if (bytes == 0) return Internals::buffer(nullptr, 0, 0, type);
  engine_->enter();
  auto storage = std::make_shared<Storage>(shared_from_this(), Storage::Kind::untracked, device, bytes,
                                           pool_->take_untracked(device, bytes));
  storage->set_name("device memory");
  return Internals::buffer(std::move(storage), 0, bytes, type);
}

AnyBuffer Memory::adopt(cl_mem memory) {
  if (!memory) return {};
  const bool image = query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
  const std::size_t bytes = image ? 1 : query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
  // A sub-buffer, or an image made over a buffer, is tracked as that buffer's bytes.
  if (auto* parent = query<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    return image ? adopt(parent)
                 : adopt(parent).view(query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET), bytes);
  }
  const auto exclusive = lock_simulator(engine_->simulated());
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(memory); found != known_.end()) {
    if (auto storage = found->second.storage.lock())
      return Internals::buffer(storage, 0, std::min(bytes, storage->bytes));
  }
  auto* const context = query<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
  std::size_t device = 0;
  while (device < engine_->device_count() && engine_->device(device).context.get() != context) ++device;
  if (device == engine_->device_count()) {
    throw ArgumentError(
        "The OpenCL buffer or image belongs to another OpenCL context. Create it in ctx.native(), or make the "
        "wavecl::Context from that cl::Context.");
  }
  if (known_.size() >= next_sweep_) forget_idle();
  Block block;
  block.memory = DeviceMemory(MemoryHandle::share(memory));
  block.capacity = bytes;
  auto storage = std::make_shared<Storage>(shared_from_this(), Storage::Kind::adopted, device, bytes, std::move(block));
  storage->lent_host = query<std::byte*>(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR);
  storage->set_name(image ? "image" : "cl::Buffer");
  known_[memory] = {storage, storage};
  return Internals::buffer(std::move(storage), 0, bytes);
}

void Memory::publish(const AnyBuffer& buffer, cl_mem memory) {
  const auto exclusive = lock_simulator(engine_->simulated());
  const std::lock_guard lock(mutex_);
  if (known_.size() >= next_sweep_) forget_idle();
  known_[memory].storage = Internals::storage(buffer)->weak_from_this();
}

void Memory::forget_idle() {
  std::erase_if(known_, [this](const auto& entry) {
    const Known& known = entry.second;
    if (!known.kept) return known.storage.expired();
    // Its hazards matter for as long as the caller can still pass the object.
    cl_uint references = 0;
    clGetMemObjectInfo(entry.first, CL_MEM_REFERENCE_COUNT, sizeof references, &references, nullptr);
    return known.kept.use_count() == 1 && references == 1 &&
           std::ranges::all_of(engine_->locked([&] { return known.kept->pending(); }),
                               [](const CommandPtr& command) { return command->finished(); });
  });
  next_sweep_ = known_.size() + known_.size() / 4;
}

void Memory::tidy(bool spares) {
  require_own_process();
  engine_->refresh();
  const auto exclusive = lock_simulator(engine_->simulated());
  const std::lock_guard lock(mutex_);
  forget_idle();
  spares ? pool_->release() : pool_->sweep();
}

void Memory::close() {
  const auto exclusive = lock_simulator(engine_->simulated());
  const std::lock_guard lock(mutex_);
  known_.clear();
}

}  // namespace wavecl::detail
