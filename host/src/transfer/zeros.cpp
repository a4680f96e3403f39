#include "transfer/zeros.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "support/math.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {

void write_zeros(std::byte* host, std::size_t bytes) {
  in_parallel(bytes, [&](std::size_t part, std::size_t parts) {
    const std::size_t share = divide_up(bytes, parts);
    std::memset(host + part * share, 0, std::min(share, bytes - part * share));
  });
}

// A kernel would cost a build, and NVIDIA's own fill has hung on a large buffer. So the driver fills only the start,
// and copies double that.
void enqueue_zeros(const Slot& slot, cl_mem memory, std::size_t offset, std::size_t bytes) {
  constexpr std::size_t most_filled = 256 << 20;
  constexpr std::array<std::uint32_t, 4> pattern{};
  std::size_t done = 0;
  while (done < bytes) {
    const std::size_t left = bytes - done;
    const bool copies = done >= most_filled;
    // A fill with a pattern of one byte is five times as slow, so the odd end of a long range gets its own.
    const std::size_t more = copies           ? std::min(done, left)
                             : left < 1 << 20 ? left
                                              : std::min(left - left % sizeof pattern, most_filled);
    cl_event* event = more == left ? slot.event : slot.earlier ? slot.earlier->emplace_back().out() : nullptr;
    const std::size_t at = offset + done;
    const std::size_t pattern_bytes = std::size_t{1} << std::countr_zero(at | more | sizeof pattern);
    const cl_int status =
        copies ? clEnqueueCopyBuffer(slot.queue, memory, memory, offset, at, more, 0, nullptr, event)
               : clEnqueueFillBuffer(slot.queue, memory, pattern.data(), pattern_bytes, at, more,
                                     done == 0 ? slot.wait_count : 0, done == 0 ? slot.waits : nullptr, event);
    // What has been enqueued would belong to no command. It has changed only bytes that hold nothing.
    if (status != CL_SUCCESS && done != 0) clFinish(slot.queue);
    check(status, "zero a buffer");
    done += more;
  }
}

}  // namespace wavecl::detail
