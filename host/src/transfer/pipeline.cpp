#include "transfer/pipeline.hpp"

#include <algorithm>
#include <array>

namespace wavecl::detail {

// Nothing overlaps with the first piece or the last, so a short transfer gets small ones.
Pipeline::Pipeline(const BoxTransfer& transfer, std::shared_ptr<std::byte> ring)
    : transfer_(transfer),
      ring_(std::move(ring)),
      pieces_(transfer.cut(std::clamp(transfer.bytes() / 4, slot_bytes / 2, slot_bytes))) {}

void Pipeline::run(const std::function<EventHandle(std::size_t)>& start) const {
  std::array<EventHandle, slots> flights;
  for (std::size_t next = 0; next < size() + slots; ++next) {
    EventHandle& flight = flights[next % slots];
    if (next >= slots) {
      cl_event event = flight.get();
      check(clWaitForEvents(1, &event), "transfer data");
      if (!transfer_.upload) transfer_.copy(piece(next - slots), slot(next));
    }
    if (next >= size()) continue;
    if (transfer_.upload) transfer_.copy(piece(next), slot(next));
    flight = start(next);
  }
}

}  // namespace wavecl::detail
