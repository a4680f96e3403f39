#include "launch/queue_scratch.hpp"

#include <bit>
#include <vector>

#include "memory/pool.hpp"

namespace wavecl::detail {

void QueueScratch::bind(const Slot& slot, Bound& memory, Bound& stamp) {
  auto* own = static_cast<QueueScratch*>(slot.kept->get());
  if (!own || own->last_stamp >= most_stamps.load(std::memory_order_relaxed)) {
    // The driver keeps the old one for the launches that still use it.
    std::vector<std::uint64_t> zeros(1 + stamped_words + zero_words + loose_words);
    DeviceMemory made(MemoryHandle::create("allocate the algorithms' memory", clCreateBuffer,
                                           query<cl_context>(clGetCommandQueueInfo, slot.queue, CL_QUEUE_CONTEXT),
                                           CL_MEM_COPY_HOST_PTR, zeros.size() * sizeof zeros[0], zeros.data()));
    *slot.kept = std::make_shared<QueueScratch>(QueueScratch{std::move(made.handle), made.serial});
    own = static_cast<QueueScratch*>(slot.kept->get());
  }
  memory = bound_word(std::bit_cast<std::uint64_t>(own->memory.get()), own->serial);
  stamp.word = ++own->last_stamp;
}

}  // namespace wavecl::detail
