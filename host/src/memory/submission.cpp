#include "memory/submission.hpp"

#include <fmt/core.h>

#include "support/internals.hpp"

namespace wavecl::detail {

AnyBuffer buffer_of(Memory& memory, const Argument& argument) {
  if (const auto* buffer = std::get_if<AnyBuffer>(&Internals::value(argument))) return *buffer;
  if (const auto* native = std::get_if<NativeMemory>(&Internals::value(argument))) return memory.adopt(native->handle);
  throw ArgumentError(
      "wavecl::read, write and read_write take a buffer or an image. Let the callable capture other values.");
}

Submission::Submission(Memory& memory, std::string_view name, CommandKind kind, std::size_t device, const After& events)
    : lock(memory.engine().enter()),
      order{name, kind, device},
      memory_(memory),
      engine_(memory.engine()),
      events_(events) {}

void Submission::refuse(const Storage& storage) const {
  if (&storage.memory() != &memory_) {
    throw ArgumentError(fmt::format(
        "'{}' belongs to another wavecl::Context. Copy it through the host, or put both devices in one context.",
        storage.name));
  }
  throw ArgumentError(
      fmt::format("The DevicePtr was allocated on device {} of the context, and only that device can "
                  "use it. Copy it with ctx.copy, or use a Buffer.",
                  storage.home));
}

Storage& Submission::use(const AnyBuffer& buffer, std::size_t place, Access access) {
  Storage& storage = *Internals::storage(buffer);
  if (&storage.memory() != &memory_ || (storage.kind == Storage::Kind::untracked && place != storage.home))
    refuse(storage);
  const Interval range = interval_of(buffer);
  if (!storage.is_whole_at(place)) storage.allocate_route(lock, place, range, access);
  // A kernel that gets a buffer and touches none of it changes nothing. It only has to end before the memory goes.
  uses_.push_back(buffer.empty() ? Use{&storage, place, {0, storage.bytes}, Access::read}
                                 : Use{&storage, place, range, access});
  return storage;
}

cl_mem Submission::use_on_device(const AnyBuffer& buffer, Access access) {
  Storage& storage = use(buffer, order.device, access);
  return storage.view(order.device, {0, storage.bytes}, false).handle.get();
}

std::byte* Submission::use_on_host(const AnyBuffer& buffer, Access access) {
  Storage& storage = use(buffer, Internals::storage(buffer)->host_place(), access);
  return storage.at(storage.host_place()).block.host.get() + Internals::offset(buffer);
}

Lane* Submission::chained_lane() const {
  if (order.kind != CommandKind::kernel || !events_.events.empty()) return nullptr;
  Chain chain;
  for (const Use& use : uses_) {
    if (!use.storage->is_whole_at(use.place)) return nullptr;
    use.storage->each_hazard(use.place, use.range, use.access,
                             [&](const CommandPtr& command, bool) { chain.follow(*command); });
  }
  Lane* lane = chain.lane();
  return lane && engine_.may_chain(order, *lane) ? lane : nullptr;
}

void Submission::prepare() {
  if (std::exchange(prepared_, true)) return;
  for (const Use& use : uses_) {
    if (use.access != Access::write && !use.storage->is_whole_at(use.place))
      use.storage->make_current(use.place, use.range);
  }
  for (const Use& use : uses_) use.storage->find_hazards(use.place, use.range, use.access, order);
  if (!events_.events.empty()) engine_.follow(order, events_);
}

CommandPtr Submission::retry(const std::function<void(const Slot&)>& enqueue) {
  prepare();
  memory_.pool().release();
  try {
    return engine_.submit_device(order, enqueue);
  } catch (const DriverError& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    std::size_t bytes = 0;
    for (const Use& use : uses_) bytes += use.storage->bytes;
    memory_.pool().refuse(order.device, bytes);
  }
}

Event Submission::commit(CommandPtr command) {
  // Reads first: where one command both reads and writes the same bytes, the write stands.
  for (const bool reads : {true, false}) {
    for (const Use& use : uses_) {
      if ((use.access == Access::read) == reads) use.storage->record(use.place, use.range, use.access, command);
    }
  }
  for (std::shared_ptr<void>& owner : kept_) memory_.pool().keep_until(std::move(owner), {command});
  for (const Use& use : uses_) use.storage->settle(use.place);
  engine_.throttle(lock, *command);
  return engine_.event(std::move(command));
}

Event Submission::on_host(std::function<void()> run) {
  prepare();
  return commit(engine_.submit_host(order, std::move(run)));
}

Event Submission::polled(std::function<bool()> poll) {
  prepare();
  return commit(engine_.submit_polled(order, std::move(poll), false));
}

Event Submission::transfer(const Transfer& what) {
  prepare();
  return commit(memory_.submit_transfer(order, what));
}

bool Submission::clear_to_run() {
  prepare();
  return engine_.clear_to_run(order);
}

CommandPtr Submission::open() {
  prepare();
  CommandPtr command = engine_.open(order);
  try {
    commit(command);
  } catch (...) {
    engine_.await_turn(lock, command);
    engine_.close(command, std::current_exception());
    throw;
  }
  engine_.await_turn(lock, command);
  return command;
}

Event Submission::here(const std::function<void()>& work) {
  CommandPtr command = open();
  std::exception_ptr cause;
  lock.unlock();
  try {
    work();
  } catch (...) {
    cause = std::current_exception();
  }
  lock.lock();
  engine_.close(command, cause);
  if (cause) std::rethrow_exception(cause);
  return engine_.event(std::move(command));
}

}  // namespace wavecl::detail
