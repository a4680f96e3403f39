#pragma once

#include "schedule/engine.hpp"

namespace wavecl::detail {

/// A command that ends when an OpenCL event of any context does.
Event adopt_event(Engine& engine, cl_event event);

/// An event for a command with nothing to do, which still follows `events`.
Event nothing_after(const After& events);

}  // namespace wavecl::detail
