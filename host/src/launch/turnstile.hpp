#pragma once

#include <functional>
#include <memory>
#include <string>

#include <wavecl/device.hpp>

#include "device/driver_events.hpp"

namespace wavecl::detail {

/// Keeps launches of one kernel from running side by side unless they have the same shape, for a driver with
/// `Quirks::shapes_collide`. It works on the driver's queues, in every context of the process, so no command is held
/// behind the host for it.
class Turnstile {
 public:
  struct Shape {
    Size3 global;
    Size3 group;
    bool shifted;
    bool operator==(const Shape&) const = default;
  };

  /// `kernel` is the same for all builds that the driver could take for one.
  explicit Turnstile(std::string kernel);
  Turnstile(const Turnstile&) = delete;
  Turnstile& operator=(const Turnstile&) = delete;
  ~Turnstile();

  /// Calls `enqueue` with the waits that it needs added. Events cannot cross OpenCL contexts, so it blocks for those.
  void pass(const Slot& slot, const Shape& shape, const std::function<void(const Slot&)>& enqueue) const;

 private:
  struct Launches;
  struct Registry;
  static Registry& registry();

  std::string kernel_;
  std::shared_ptr<Launches> launches_;
};

}  // namespace wavecl::detail
