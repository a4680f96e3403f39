#pragma once

#include "schedule/engine.hpp"

namespace wavecl::detail {

/// A command that ends when an OpenCL event of any context does.
Event adopt_event(Engine& engine, cl_event event);

/// A command that calls `call` with the failure of another, or with null, once that has ended. `event` is not empty.
Event when_ended(const Event& event, std::string_view name, Runner runner,
                 std::function<void(const std::exception_ptr&)> call);

/// An event for a command with nothing to do, which still follows `events`.
Event nothing_after(const After& events);

}  // namespace wavecl::detail
