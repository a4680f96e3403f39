#include "memory/transfers.hpp"

#include <fmt/core.h>

#include "support/internals.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {
namespace {

/// A copy between the caller's memory and a buffer at one place.
class HostCopy {
 public:
  HostCopy(const AnyBuffer& buffer, std::size_t place, bool upload, const After& events)
      : submission(Internals::storage(buffer)->memory(), "", upload ? CommandKind::upload : CommandKind::download, 0,
                   events),
        storage_(*Internals::storage(buffer)),
        name_(storage_.name()),
        transfer_{upload, nullptr, Internals::offset(buffer), nullptr, buffer.size_bytes()} {
    const Access access = upload ? Access::write : Access::read;
    const auto place_to_read = [&] { return storage_.place_to_read(interval_of(buffer)); };
    if (place == any_place)
      place = upload ? storage_.preferred_device() : storage_.memory().engine().locked(place_to_read);
    submission.request.name = name_;
    submission.request.bytes = buffer.size_bytes();
    if (place == storage_.memory().engine().device_count()) {
      submission.request.kind = CommandKind::host;
    } else {
      submission.request.device = place;
    }
    if (place == storage_.host_place()) {
      in_place_ = submission.use_on_host(buffer, access);
    } else {
      transfer_.memory = submission.use_on_device(buffer, access);
    }
  }

  /// Whether the engine can run it later at no more cost than a copy of the caller's bytes.
  bool is_small_upload() const { return !in_place_ && transfer_.bytes <= Staging::small_bytes; }

  Event now(std::byte* host) { return submission.here(work(host)); }
  Event later(std::byte* host) {
    transfer_.host = host;
    return in_place_ ? submission.on_host(work(host)) : submission.transfer(transfer_);
  }

  Submission submission;

 private:
  std::function<void()> work(std::byte* host) {
    transfer_.host = host;
    if (!in_place_)
      return [stager = storage_.memory().staging(submission.request.device), t = transfer_] { stager->run(t); };
    return [data = in_place_, t = transfer_] {
      parallel_copy(t.upload ? data : t.host, t.upload ? t.host : data, t.bytes);
    };
  }

  Storage& storage_;
  std::string name_;
  Transfer transfer_;
  std::byte* in_place_ = nullptr;
};

}  // namespace

Event write_buffer(const AnyBuffer& buffer, std::size_t place, const void* source, bool capture, const After& events) {
  // An upload only reads through this pointer.
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(source));
  if (!capture) return HostCopy(buffer, place, true, events).later(bytes);
  if (events.events.empty()) {
    HostCopy copy(buffer, place, true, events);
    if (!copy.is_small_upload() && copy.submission.clear_to_run()) return copy.now(bytes);
  }
  const std::shared_ptr<std::byte> captured =
      Internals::storage(buffer)->memory().pool().take_host(buffer.size_bytes());
  parallel_copy(captured.get(), source, buffer.size_bytes());
  HostCopy copy(buffer, place, true, events);
  copy.submission.keep(captured, buffer.size_bytes());
  return copy.later(captured.get());
}

Event read_buffer(const AnyBuffer& buffer, void* target, bool blocking, const After& events) {
  HostCopy copy(buffer, any_place, false, events);
  if (!blocking) return copy.later(static_cast<std::byte*>(target));
  Event event = copy.now(static_cast<std::byte*>(target));
  Internals::storage(buffer)->memory().pool().sweep_some();
  return event;
}

Event copy_buffer(Memory& memory, std::size_t device, const AnyBuffer& target, const AnyBuffer& source,
                  const After& events) {
  if (target.type() != source.type() && target.type().scalar != Scalar::untyped &&
      source.type().scalar != Scalar::untyped) {
    throw ArgumentError(
        fmt::format("copy: the target holds {} and the source {}. Use as<T>() to copy the bytes, or "
                    "wavecl::transform to convert.",
                    target.type().name(), source.type().name()));
  }
  if (target.size_bytes() < source.size_bytes()) {
    throw ArgumentError(
        fmt::format("copy: the target has {} elements and the source {}. Copy a view of the source, or "
                    "use a larger target.",
                    target.size(), source.size()));
  }
  if (source.empty() || target.same_start(source)) return nothing_after(events);
  const AnyBuffer written = target.as(Type{}).view(0, source.size_bytes());
  if (written.overlaps(source))
    throw ArgumentError("copy: the target and the source overlap. Copy through another buffer.");
  const Storage& to = *Internals::storage(target);
  const Storage& from = *Internals::storage(source);
  const bool to_fixed = to.kind == Storage::Kind::untracked;
  const bool from_fixed = from.kind == Storage::Kind::untracked;
  if (to_fixed && from_fixed && to.home != from.home) {
    const AnyBuffer relay = memory.create(from.home, {}, source.size_bytes());
    copy_buffer(memory, from.home, relay, source, events);
    return copy_buffer(memory, to.home, written, relay, {});
  }
  Submission submission(memory, "copy", CommandKind::copy,
                        to_fixed     ? to.home
                        : from_fixed ? from.home
                                     : device,
                        events);
  submission.request.bytes = source.size_bytes();
  cl_mem source_memory = submission.use_on_device(source, Access::read);
  cl_mem target_memory = submission.use_on_device(written, Access::write);
  return submission.on_device([=, from_offset = Internals::offset(source), to_offset = Internals::offset(target),
                               bytes = source.size_bytes()](const Slot& slot) {
    check(clEnqueueCopyBuffer(slot.queue, source_memory, target_memory, from_offset, to_offset, bytes, slot.wait_count,
                              slot.waits, slot.event),
          "copy a buffer");
  });
}

}  // namespace wavecl::detail
