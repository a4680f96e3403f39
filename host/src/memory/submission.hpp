#pragma once

#include <functional>
#include <vector>

#include <wavecl/argument.hpp>

#include "memory/memory.hpp"
#include "schedule/event.hpp"
#include "support/internals.hpp"
#include "support/recycled.hpp"

namespace wavecl::detail {

/// One command on its way to the engine, with the memory that it uses. It holds the engine's lock while it lives.
/// Declare the uses, then call one of the functions that submit. Until that succeeds, no data has changed.
class Submission {
 public:
  Submission(Memory& memory, std::string_view name, CommandKind kind, std::size_t device, const After& events);

  /// Declares an access to a buffer that has storage, and gives it memory at `place`.
  /// Throws `ArgumentError` for a buffer of another context, or untracked memory of another device.
  Storage& use(const AnyBuffer& buffer, std::size_t place, Access access);
  /// As `use`, on the command's device. Returns the driver's buffer, in which the data starts at `offset(buffer)`.
  cl_mem use_on_device(const AnyBuffer& buffer, Access access);
  /// As `use`, on the host. Returns the data's address.
  std::byte* use_on_host(const AnyBuffer& buffer, Access access);
  /// Keeps something alive until the command has ended.
  void keep(std::shared_ptr<void> owner) { kept_.push_back(std::move(owner)); }

  template <class Enqueue>
  Event on_device(Enqueue&& enqueue) {
    Lane* const chain = chained_lane();
    if (!chain) prepare();
    CommandPtr command;
    try {
      command = chain ? engine_.submit_chained(*chain, enqueue)
                      : engine_.submit_device(order, std::forward<Enqueue>(enqueue));
    } catch (const DriverError& error) {
      // Some drivers allocate only now. A failed submission has not consumed `enqueue`.
      if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
      command = retry(enqueue);
    }
    return commit(std::move(command));
  }
  Event on_host(std::function<void()> run);
  Event polled(std::function<bool()> poll);
  Event transfer(const Transfer& what);
  /// Waits for the command's turn and returns it open, for the caller to close.
  CommandPtr open();
  /// Waits for the command's turn, then does its work in this thread, without the lock.
  Event here(const std::function<void()>& work);
  /// Whether `here` would not have to wait.
  bool clear_to_run();

  Engine::Lock lock;
  Order order;

 private:
  struct Use {
    Storage* storage;
    std::size_t place;
    Interval range;
    Access access;
  };
  [[noreturn]] void refuse(const Storage& storage) const;
  /// The lane of a kernel that has its data in place and only continues a chain, as in a loop. Otherwise null.
  Lane* chained_lane() const;
  void prepare();
  CommandPtr retry(const std::function<void(const Slot&)>& enqueue);
  Event commit(CommandPtr command);

  Memory& memory_;
  Engine& engine_;
  const After& events_;
  std::vector<Use> uses_;
  std::vector<std::shared_ptr<void>> kept_;
  bool prepared_ = false;
  Recycled<Use> recycled_uses_{uses_};
  Recycled<Dependency> recycled_order_{order.after};
};

inline Interval interval_of(const AnyBuffer& buffer) {
  return {Internals::offset(buffer), Internals::offset(buffer) + buffer.size_bytes()};
}

/// The buffer that an argument names, adopting it if it is an OpenCL object.
AnyBuffer buffer_of(Memory& memory, const Argument& argument);

}  // namespace wavecl::detail
