#include "layer/memory/direct_transfer.hpp"

#include "layer/core/disguise.hpp"

namespace wavecl::layer {

bool run_directly(const tooling::BoxTransfer& transfer, std::shared_ptr<std::byte> ring, const tooling::Slot& slot,
                  cl_command_type type) {
  constexpr std::string_view action = "stage a transfer";
  const tooling::Pipeline pipeline(transfer, std::move(ring));
  tooling::EventHandle first;
  tooling::EventHandle last;
  const auto move = [&](const tooling::BoxPiece& piece, std::size_t index) {
    tooling::EventHandle event;
    tooling::check(transfer.enqueue(slot.queue, piece, pipeline.slot(index), nullptr, event.out()), action);
    tooling::check(clFlush(slot.queue), action);
    if (!first) first = event;
    return last = event;
  };
  const bool has_run = attempt([&] {
    pipeline.run([&](std::size_t index) { return move(pipeline.piece(index), index); });
    if (!slot.event) return;
    // A read ends with the host's last copy, so its event is that of a later command.
    if (!transfer.upload) move({0, transfer.element_bytes, {0, 0, 0}, {1, 1, 1}}, 0);
    tooling::check(clFinish(slot.queue), action);
    disguise(last.get(), type, {first});
    *slot.event = last.release();
  });
  if (!has_run) clFinish(slot.queue);
  return has_run;
}

}  // namespace wavecl::layer
