#pragma once

/// @file
/// Events, and the order of commands.

#include <chrono>
#include <concepts>
#include <memory>
#include <utility>
#include <vector>

#include <wavecl/api.hpp>
#include <wavecl/opencl.hpp>

namespace wavecl {

namespace detail {
class Engine;
struct Command;
struct Internals;
}  // namespace detail

/// The completion of a command. A default-constructed event is already complete.
class WAVECL_API Event {
 public:
  Event() = default;

  /// Blocks until the command has ended. Throws `CommandError` if it, or a command whose result it needs, failed.
  void wait() const;
  /// Whether the command has ended, well or not. Does not block.
  bool done() const;
  /// Waits, then gives the time that the command ran: by the device's clock for device work.
  /// Needs `ContextOptions::profiling`.
  std::chrono::duration<double> duration() const;
  /// An OpenCL event that completes no earlier than the command, and fails if the command fails.
  cl::Event native() const;

 private:
  friend struct detail::Internals;
  cl_event create_handle() const;

  std::shared_ptr<detail::Engine> engine_;
  std::shared_ptr<detail::Command> command_;
};

/// Events that a command must follow. If one fails, so does the command.
struct After {
  std::vector<Event> events;  ///< In any order.
};

/// The last argument of any command. Events may come from any context; `Context::adopt` makes one of a `cl::Event`.
template <std::same_as<Event>... Events>
After after(const Events&... events) {
  return {{events...}};
}
/// As above, with a list made at run time.
inline After after(std::vector<Event> events) { return {std::move(events)}; }

}  // namespace wavecl
