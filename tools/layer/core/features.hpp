#pragma once

// The layer's features. Each has a folder, hooks the calls that concern it, and keeps a state of its own with the
// objects that the core follows.

#include <array>
#include <functional>
#include <memory>
#include <string_view>

#include "tooling/adapting.hpp"

namespace wavecl::layer {

enum class Feature : std::uint8_t { profile, capture, adapt, cache, memory, staging, count };

void hook_profiling();
void hook_capturing();
void hook_adapting();
void hook_program_cache();
void hook_queue_count();
/// Reusing memory has three parts, since other hooks must stand between them.
void hook_allocations();
void hook_staging();
void hook_memory_uses();

struct SeenContext;
/// Lets go of the spare buffers and the pinned memory of a context, for good.
void leave_memory_alone(SeenContext& context);

/// Calls `list`, in which a driver starts. `inside` is any address in its library.
void start_driver(const void* inside, const std::function<void()>& list);
void start_driver_quickly(const void* inside, const std::function<void()>& list);
void time_driver_start(const std::function<void()>& list);

/// Turns on the core, and the features of one of the commands.
void hook_features(std::string_view mode);

/// An object with which each feature may keep a state. Any thread may ask for one.
class WithStates {
 public:
  /// A feature has one type of state for each type of object, which names the `feature`.
  template <class State>
  State& state() const {
    return states_[static_cast<std::size_t>(State::feature)].get([] { return std::make_shared<State>(); });
  }

 private:
  mutable std::array<tooling::Attachment, static_cast<std::size_t>(Feature::count)> states_;
};

}  // namespace wavecl::layer
