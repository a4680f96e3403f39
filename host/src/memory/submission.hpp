#pragma once

#include <functional>
#include <vector>

#include <wavecl/argument.hpp>

#include "memory/memory.hpp"
#include "schedule/event.hpp"
#include "support/internals.hpp"
#include "support/short_list.hpp"

namespace wavecl::detail {

inline Interval interval_of(const AnyBuffer& buffer) {
  return {Internals::offset(buffer), Internals::offset(buffer) + buffer.size_bytes()};
}

/// Device work that is one callable, which borrows nothing.
template <class Enqueue>
class PlainWork : public DeviceWork {
 public:
  explicit PlainWork(Enqueue call) : call_(std::move(call)) {}
  void enqueue(const Slot& slot) const override { call_(slot); }
  std::unique_ptr<DeviceWork> detach() override { return std::make_unique<PlainWork>(std::move(call_)); }

 private:
  Enqueue call_;
};

/// Prepares one command, with the memory that it uses. Declare the uses, then call one of the functions that submit;
/// the transfers that the command needs go first, as commands of their own. Until that succeeds, no data has changed.
class Submission : Tracker {
 public:
  Submission(Memory& memory, std::string_view name, CommandKind kind, std::size_t device, const After& events);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission() override;

  /// Declares an access on the command's device to a buffer that has storage. In the block, the data starts at the
  /// buffer's offset. Throws `ArgumentError` for a buffer of another context, or untracked memory of another device.
  const Block& use(const AnyBuffer& buffer, Access access) {
    return use(*Internals::storage(buffer), interval_of(buffer), access);
  }
  const Block& use(Storage& storage, Interval range, Access access);
  cl_mem use_on_device(const AnyBuffer& buffer, Access access) { return use(buffer, access).memory.handle.get(); }
  /// As `use`, on the host. Returns the data's address.
  std::byte* use_on_host(const AnyBuffer& buffer, Access access) {
    return use_on_host(*Internals::storage(buffer), interval_of(buffer), access);
  }
  std::byte* use_on_host(Storage& storage, Interval range, Access access);
  /// As `Storage::exact_buffer` on the command's device, kept until the command has ended.
  const DeviceMemory& exact_buffer(const AnyBuffer& buffer);
  /// Keeps something alive until the command has ended. `bytes` is what it holds, if that is much.
  void keep(std::shared_ptr<void> owner, std::size_t bytes = 0) { kept_.emplace_back(std::move(owner), bytes); }

  Event on_device(DeviceWork& work);
  template <std::invocable<const Slot&> Enqueue>
  Event on_device(Enqueue enqueue) {
    PlainWork work(std::move(enqueue));
    return on_device(work);
  }
  /// For a copy of `request.bytes`, or with `request.foreign` a caller's task.
  Event on_host(std::function<void()> run);
  /// A transfer that the driver cannot do well alone becomes a host job that stages it.
  Event transfer(const Transfer& what);
  /// Waits for the command's turn and returns it open, for the caller to close.
  CommandPtr open();
  /// Waits for the command's turn, then does its work in this thread.
  Event here(const std::function<void()>& work);
  /// Whether `here` would not have to wait.
  bool clear_to_run();

  Request request;

 private:
  struct Use {
    enum class Role : std::uint8_t {
      access,
      arrival,  ///< The command is the transfer that makes these bytes current here.
      passing,  ///< The command gets the memory and touches none of it. It only has to end before the memory goes.
    };
    Storage* storage;
    std::size_t place;
    Interval range;
    Access access;
    Role role;
    bool pinned;
  };
  /// How things were before a command that would lose data if the driver refused it.
  struct Before {
    Storage* storage;
    Storage::Currency currency;
    std::uint64_t version;
  };

  void require_own(const Storage& storage, std::size_t place) const;
  void refuse_two_writers(const Storage& storage, Interval range) const;
  /// Returns false if an alias has the data on a device, from where it must first come back.
  bool gather_aliases(const Use& use, Dependencies& after);
  /// Submits the transfer, unless another thread has made it needless.
  void make_move(Storage& storage, const Storage::Move& move);
  /// Likewise.
  void make_zeros(Storage& storage, const Storage::Move& move);
  /// Null only for a transfer that has become needless.
  CommandPtr submit();
  void after_submitting(const CommandPtr& command);
  Event finish_submitting();
  Event event(CommandPtr command) const { return Internals::event(memory_.shared_engine(), std::move(command)); }

  bool gather(Dependencies& after) override;
  void record(const CommandPtr& command) override;
  bool withdraw() override;
  void confirm() override;

  Memory& memory_;
  Engine& engine_;
  const After& events_;
  ShortList<Use, 8> uses_;
  std::vector<std::pair<std::shared_ptr<void>, std::size_t>> kept_;
  Storage* lacking_ = nullptr;  ///< Set by `gather`, with the transfer that it needs.
  Storage::Move move_{};        ///< Or the one that this command makes.
  std::vector<Before> before_;
  std::vector<std::pair<Storage::Stale, std::size_t>> stale_;
  std::vector<Storage*> pinned_aliases_;
  bool is_move_ = false;
};

/// The buffer that an argument names, adopting it if it is an OpenCL object.
AnyBuffer buffer_of(Memory& memory, const Argument& argument);

/// The commands that have yet to write the buffer.
std::vector<Event> pending_writers(const AnyBuffer& buffer);
/// The device commands that a command from `in` to `out` would have to follow.
std::vector<Event> issued_before(Memory& memory, std::size_t device, const AnyBuffer& in, const AnyBuffer& out);

}  // namespace wavecl::detail
