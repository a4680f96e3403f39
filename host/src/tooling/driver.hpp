#pragma once

// The driver's objects, its devices and its compiler, for code that makes OpenCL calls of its own.

#include "device/avoidance.hpp"
#include "device/discovery.hpp"
#include "device/driver_events.hpp"
#include "program/adoption.hpp"
#include "program/compiler.hpp"
#include "support/process.hpp"

namespace wavecl::tooling {

using detail::check, detail::ContextHandle, detail::EventHandle, detail::KernelHandle, detail::MemoryHandle,
    detail::ProgramHandle, detail::QueueHandle, detail::query, detail::query_list, detail::query_text,
    detail::describe_device, detail::DeviceList, detail::discover_devices, detail::FoundDevice, detail::OpenDevice,
    detail::Quirks, detail::options_from_environment, detail::binary_of, detail::Compiler, detail::correct_defines,
    detail::fresh_name, detail::DriverEvents, detail::enqueue_timed, detail::event_status, detail::await_event,
    detail::is_avoided, detail::Slot, detail::forked, detail::watch_for_fork;

}  // namespace wavecl::tooling
