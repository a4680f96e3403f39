#include "memory/zeros.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "memory/host_memory.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

void write_zeros(std::byte* host, std::size_t bytes) {
  in_parallel(bytes, [&](std::size_t part, std::size_t parts) {
    const std::size_t share = divide_up(bytes, parts);
    std::memset(host + part * share, 0, std::min(share, bytes - part * share));
  });
}

// A kernel would cost a build, and NVIDIA's own fill has hung on a large buffer. So the driver fills only the start,
// and copies double that.
void enqueue_zeros(const Slot& slot, cl_mem memory, Interval range) {
  constexpr std::string_view action = "zero a buffer";
  constexpr std::size_t most_filled = 64 << 20;
  constexpr std::array<std::uint32_t, 1> pattern{};
  const std::size_t bytes = range.end - range.begin;
  const std::size_t pattern_bytes = std::size_t{1} << std::countr_zero(range.begin | bytes | sizeof pattern);
  const auto event_after = [&](std::size_t done) {
    return done == bytes ? slot.event : slot.earlier ? slot.earlier->emplace_back().out() : nullptr;
  };
  std::size_t done = std::min(bytes, most_filled);
  check(clEnqueueFillBuffer(slot.queue, memory, pattern.data(), pattern_bytes, range.begin, done, slot.wait_count,
                            slot.waits, event_after(done)),
        action);
  while (done < bytes) {
    const std::size_t more = std::min(done, bytes - done);
    const cl_int status = clEnqueueCopyBuffer(slot.queue, memory, memory, range.begin, range.begin + done, more, 0,
                                              nullptr, event_after(done + more));
    // What has been enqueued would belong to no command. It has changed only bytes that hold nothing.
    if (status != CL_SUCCESS) clFinish(slot.queue);
    check(status, action);
    done += more;
  }
}

}  // namespace wavecl::detail
