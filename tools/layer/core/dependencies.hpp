#pragma once

// Whether the layer may wait for the device, or ask about events, without getting in the program's way.

namespace wavecl::layer {

/// The program has a user event that it has not yet set. Any command may be waiting for it.
bool has_open_user_event();

/// The program has a callback on an event that has not yet returned. PoCL runs it under the event's lock.
bool has_pending_callback();
bool has_running_callback();
/// Whether this very thread is in one.
bool is_in_callback();

void hook_dependencies();

}  // namespace wavecl::layer
