#pragma once

#include <functional>
#include <span>

#include "memory/submission.hpp"

namespace wavecl::detail {

/// A caller's code on the host, with the address of each buffer.
Event submit_host_task(Memory& memory, std::span<const Argument> uses,
                       std::function<void(std::span<const std::span<std::byte>>)> call, const After& events);

/// A caller's code that enqueues on a queue, with the driver object of each buffer.
Event submit_external_call(Memory& memory, std::size_t device, std::span<const Argument> uses,
                           std::function<void(cl_command_queue, std::span<const cl_mem>)> call, const After& events);

}  // namespace wavecl::detail
