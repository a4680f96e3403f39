#include "memory/submission.hpp"

#include <fmt/core.h>

#include "support/internals.hpp"
#include "transfer/zeros.hpp"

namespace wavecl::detail {

AnyBuffer buffer_of(Memory& memory, const Argument& argument) {
  if (const auto* buffer = std::get_if<AnyBuffer>(&Internals::value(argument))) return *buffer;
  if (const auto* native = std::get_if<NativeMemory>(&Internals::value(argument))) return memory.adopt(native->handle);
  throw ArgumentError(
      "wavecl::read, write and read_write take a buffer or an image. Let the callable capture other values.");
}

std::vector<Event> issued_before(Memory& memory, std::size_t device, const AnyBuffer& in, const AnyBuffer& out) {
  std::vector<Event> events;
  memory.engine().locked([&] {
    Dependencies found;
    for (const AnyBuffer* buffer : {&in, &out}) {
      if (buffer->empty() || &Internals::storage(*buffer)->memory() != &memory) continue;
      Internals::storage(*buffer)->find_hazards(device, interval_of(*buffer),
                                                buffer == &in ? Access::read : Access::write, found);
    }
    for (const Dependency& earlier : found) {
      if (earlier->is_on_queue() && !earlier->failed())
        events.push_back(Internals::event(memory.shared_engine(), *earlier.command));
    }
  });
  return events;
}

std::vector<Event> pending_writers(const AnyBuffer& buffer) {
  std::vector<Event> events;
  if (buffer.empty()) return events;
  const Storage& storage = *Internals::storage(buffer);
  Memory& memory = storage.memory();
  memory.engine().locked([&] {
    Dependencies found;
    storage.find_hazards(storage.place_to_read(interval_of(buffer)), interval_of(buffer), Access::read, found);
    for (const Dependency& earlier : found) {
      if (!earlier->finished()) events.push_back(Internals::event(memory.shared_engine(), *earlier.command));
    }
  });
  return events;
}

Submission::Submission(Memory& memory, std::string_view name, CommandKind kind, std::size_t device, const After& events)
    : request{name, kind, device}, memory_(memory), engine_(memory.engine()), events_(events) {
  engine_.enter();
}

Submission::~Submission() {
  for (const Use& use : uses_) {
    if (use.pinned) use.storage->unpin_host();
  }
  for (Storage* alias : pinned_aliases_) alias->unpin_host();
}

void Submission::require_own(const Storage& storage, std::size_t place) const {
  if (&storage.memory() != &memory_) {
    throw ArgumentError(fmt::format(
        "'{}' belongs to another wavecl::Context. Copy it through the host, or put both devices in one context.",
        storage.name()));
  }
  if (storage.kind != Storage::Kind::untracked || place == storage.home) return;
  throw ArgumentError(
      fmt::format("The DevicePtr was allocated on device {} of the context, and only that device can "
                  "use it. Copy it with ctx.copy, or use a Buffer.",
                  storage.home));
}

/// Each has a copy of its own on the device, and only one of those could come back.
void Submission::refuse_two_writers(const Storage& storage, Interval range) const {
  for (const Use& use : uses_) {
    const Storage& other = *use.storage;
    const bool both_in_place = use.place == other.host_place() && request.device == storage.host_place();
    if (use.access == Access::read || other.kind != Storage::Kind::wrapped || &other == &storage || both_in_place)
      continue;
    if (other.address() + use.range.begin < storage.address() + range.end &&
        storage.address() + range.begin < other.address() + use.range.end) {
      throw ArgumentError(
          "it wraps memory that another argument wraps too, and both may be written. Wrap the memory once, and pass "
          "views of that buffer.");
    }
  }
}

const Block& Submission::use(Storage& storage, Interval range, Access access) {
  if (&storage.memory() != &memory_ || request.device != storage.home) require_own(storage, request.device);
  if (storage.kind == Storage::Kind::wrapped && access != Access::read) refuse_two_writers(storage, range);
  const Block& block = storage.on_device(request.device);
  uses_.push_back(range.begin == range.end
                      ? Use{&storage, request.device, {0, storage.bytes}, Access::read, Use::Role::passing, false}
                      : Use{&storage, request.device, range, access, Use::Role::access, false});
  return block;
}

std::byte* Submission::use_on_host(Storage& storage, Interval range, Access access) {
  require_own(storage, storage.host_place());
  std::byte* const data = storage.pin_host();
  uses_.push_back({&storage, storage.host_place(), range, access, Use::Role::access, true});
  return data + range.begin;
}

const DeviceMemory& Submission::exact_buffer(const AnyBuffer& buffer) {
  const std::shared_ptr<DeviceMemory> exact =
      Internals::storage(buffer)->exact_buffer(request.device, interval_of(buffer));
  if (exact.use_count() != 0) keep(exact);
  return *exact;
}

bool Submission::gather_aliases(const Use& use, Dependencies& after) {
  use.storage->each_alias(use.range, [&](Storage& alias, Interval shared) {
    if (use.place == use.storage->host_place()) alias.find_hazards(alias.host_place(), shared, use.access, after);
    const auto move = is_move_ || lacking_ ? std::nullopt : alias.next_move(alias.host_place(), shared);
    if (!move) return;
    pinned_aliases_.push_back(lacking_ = &alias);
    alias.pin_wrapped();
    move_ = *move;
  });
  return !lacking_;
}

bool Submission::gather(Dependencies& after) {
  lacking_ = nullptr;
  for (const Use& use : uses_) {
    request.routine = request.routine && use.storage->has_data_at(use.place);
    if (use.role == Use::Role::passing) continue;
    if (!use.storage->aliases.empty() && !gather_aliases(use, after)) return false;
    if (use.role == Use::Role::arrival) {
      if (!use.storage->still_needs(move_)) return false;
    } else if (use.access != Access::write && !use.storage->is_only_at(use.place) && !is_move_) {
      if (const auto move = use.storage->next_move(use.place, use.range)) {
        lacking_ = use.storage;
        move_ = *move;
        return false;
      }
    }
    use.storage->find_hazards(use.place, use.range, use.access, after);
  }
  return true;
}

void Submission::record(const CommandPtr& command) {
  const bool may_be_refused = command->state() == Command::State::placed;
  // Reads first: where one command both reads and writes the same bytes, the write stands.
  for (const Use& use : uses_) {
    if (use.access == Access::read) use.storage->record(use.place, use.range, use.access, command);
  }
  for (const Use& use : uses_) {
    if (use.access == Access::read) continue;
    Storage& storage = *use.storage;
    if (may_be_refused && use.access == Access::write && !storage.is_only_at(use.place) &&
        !storage.is_current(use.place, use.range))
      before_.push_back({&storage, storage.currency(), 0});
    use.role == Use::Role::arrival ? storage.record_arrival(use.place, use.range, command)
                                   : storage.record(use.place, use.range, use.access, command);
  }
  for (Before& before : before_) before.version = before.storage->version();
}

bool Submission::withdraw() {
  // Another thread's command may by now count on what this one was to write.
  if (std::ranges::any_of(before_, [](const Before& before) { return before.version != before.storage->version(); }))
    return false;
  for (; !before_.empty(); before_.pop_back()) before_.back().storage->restore(std::move(before_.back().currency));
  return true;
}

void Submission::confirm() {
  for (const Use& use : uses_) {
    if (std::optional<Storage::Stale> stale = use.storage->drop_stale_copy())
      stale_.emplace_back(std::move(*stale), use.storage->bytes);
  }
}

void Submission::make_zeros(Storage& storage, const Storage::Move& move) {
  const After none;
  const bool on_host = move.to == storage.host_place();
  const std::string name = storage.name();
  Submission zeroing(memory_, name, on_host ? CommandKind::host : CommandKind::fill, on_host ? 0 : move.to, none);
  const std::size_t bytes = zeroing.request.bytes = move.range.end - move.range.begin;
  std::byte* const host = on_host ? storage.pin_host() + move.range.begin : nullptr;
  zeroing.is_move_ = true;
  zeroing.move_ = move;
  zeroing.uses_.push_back({&storage, move.to, move.range, Access::write, Use::Role::arrival, on_host});
  if (on_host) {
    zeroing.on_host([host, bytes] { write_zeros(host, bytes); });
  } else {
    cl_mem memory = storage.on_device(move.to).memory.handle.get();
    zeroing.on_device([memory, range = move.range](const Slot& slot) {
      enqueue_zeros(slot, memory, range.begin, range.end - range.begin);
    });
  }
}

void Submission::make_move(Storage& storage, const Storage::Move& move) {
  if (move.from == Storage::nowhere) return make_zeros(storage, move);
  const After none;
  const bool upload = move.from == storage.host_place();
  const std::string name = storage.name();
  Submission transfer(memory_, name, upload ? CommandKind::upload : CommandKind::download, upload ? move.to : move.from,
                      none);
  cl_mem memory = storage.on_device(transfer.request.device).memory.handle.get();
  std::byte* const host = storage.pin_host() + move.range.begin;
  transfer.is_move_ = true;
  transfer.move_ = move;
  transfer.uses_.push_back({&storage, move.from, move.range, Access::read, Use::Role::access, true});
  transfer.uses_.push_back({&storage, move.to, move.range, Access::write, Use::Role::arrival, false});
  transfer.transfer({upload, memory, move.range.begin, host, move.range.end - move.range.begin});
}

CommandPtr Submission::submit() {
  const After events = events_.events.empty() ? After{} : engine_.own_events(events_);
  for (bool released = false;;) {
    try {
      if (CommandPtr command = engine_.submit(request, events.events, this)) return command;
    } catch (const DriverError& error) {
      // Some drivers allocate only now.
      if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
      if (!std::exchange(released, true)) {
        memory_.pool().release();
      } else if (!memory_.pool().reclaim()) {
        std::size_t bytes = 0;
        for (const Use& use : uses_) bytes += use.storage->bytes;
        memory_.pool().refuse(request.device, bytes);
      }
      continue;
    }
    if (!lacking_) return nullptr;
    make_move(*lacking_, move_);
  }
}

void Submission::after_submitting(const CommandPtr& command) {
  for (auto& [owner, bytes] : kept_) memory_.pool().keep_until(std::move(owner), {command}, bytes);
  for (auto& [stale, bytes] : stale_)
    memory_.pool().keep_until(std::move(stale.memory), std::move(stale.pending), bytes);
  // The data of an adopted object goes back to it.
  for (const Use& use : uses_) {
    Storage& storage = *use.storage;
    if (storage.kind != Storage::Kind::adopted || use.place == storage.home || is_move_) continue;
    while (const auto move = engine_.locked([&] { return storage.next_move(storage.home, {0, storage.bytes}); }))
      make_move(storage, *move);
    engine_.locked([&] { storage.trust_home_alone(); });
  }
}

Event Submission::finish_submitting() {
  CommandPtr command = submit();
  if (command) after_submitting(command);
  return event(std::move(command));
}

Event Submission::on_device(DeviceWork& work) {
  request.runner = Runner::device;
  request.work = &work;
  return finish_submitting();
}

Event Submission::on_host(std::function<void()> run) {
  // Waking a worker takes longer than a small copy.
  request.runner = request.foreign || request.bytes > Staging::small_bytes ? Runner::worker : Runner::finder;
  request.run = std::move(run);
  return finish_submitting();
}

Event Submission::transfer(const Transfer& what) {
  request.bytes = what.bytes;
  const std::shared_ptr<Staging>& stager = memory_.staging(request.device);
  if (!stager->is_direct(what)) {
    request.runner = Runner::worker;
    request.run = [stager, what] { stager->run(what); };
    return finish_submitting();
  }
  // A small transfer gains less from a queue of its own than the hop between queues costs.
  if (what.bytes > Staging::small_bytes) request.traffic = what.upload ? Traffic::upload : Traffic::download;
  return on_device(
      [what](const Slot& slot) { what.enqueue(slot.queue, CL_FALSE, slot.wait_count, slot.waits, slot.event); });
}

bool Submission::clear_to_run() {
  const auto is_clear = [this] {
    Dependencies after;
    return gather(after) && std::ranges::all_of(after, [](const Dependency& earlier) {
             return earlier->finished() && !(earlier.supplies_data && earlier->failed());
           });
  };
  if (engine_.locked(is_clear)) return true;
  engine_.refresh();
  return engine_.locked(is_clear);
}

CommandPtr Submission::open() {
  request.runner = Runner::caller;
  CommandPtr command = submit();
  try {
    after_submitting(command);
  } catch (...) {
    engine_.await_turn(command);
    engine_.close(command, std::current_exception());
    throw;
  }
  engine_.await_turn(command);
  return command;
}

Event Submission::here(const std::function<void()>& work) {
  CommandPtr command = open();
  try {
    work();
  } catch (...) {
    engine_.close(command, std::current_exception());
    throw;
  }
  engine_.close(command);
  return event(std::move(command));
}

}  // namespace wavecl::detail
