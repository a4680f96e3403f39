#include "layer/memory/gated_transfer.hpp"

#include "layer/core/disguise.hpp"

namespace wavecl::layer {

using tooling::check;
using tooling::EventHandle;

constexpr std::string_view staging_action = "stage a transfer";

bool GatedTransfer::enqueue(cl_context context, const tooling::Slot& slot, cl_command_type type, bool blocks) noexcept {
  // A read ends with the host's last copy, so one more command waits for that. It is a read of one element, since
  // NVIDIA's driver has no times for a marker that waits for a user event.
  const std::size_t count = pipeline_.size() + (!transfer_.upload && (!blocks || slot.event) ? 1 : 0);
  const tooling::BoxPiece token{0, transfer_.element_bytes, {0, 0, 0}, {1, 1, 1}};
  const bool is_whole = attempt([&] {
    moves_.reserve(count);
    while (gates_.size() < count) gates_.push_back(EventHandle::create(staging_action, clCreateUserEvent, context));
    check(clEnqueueMarkerWithWaitList(slot.queue, slot.wait_count, slot.waits, begin_.out()), staging_action);
    for (std::size_t i = 0; i < count; ++i) {
      EventHandle move;
      check(transfer_.enqueue(slot.queue, i < pipeline_.size() ? pipeline_.piece(i) : token, pipeline_.slot(i),
                              gates_[i].get(), move.out()),
            staging_action);
      moves_.push_back(std::move(move));
    }
    if (!slot.event) return;
    disguise(moves_.back().get(), type, {moves_.front()});
    *slot.event = EventHandle(moves_.back()).release();
  });
  pipeline_.end_before(std::min(moves_.size(), pipeline_.size()));
  clFlush(slot.queue);
  return is_whole;
}

bool GatedTransfer::run() noexcept {
  std::size_t opened = 0;
  const auto open = [&](std::size_t index) {
    check(clSetUserEventStatus(gates_[opened++].get(), CL_COMPLETE), staging_action);
    return std::move(moves_[index]);
  };
  const bool has_run = attempt([&] {
    if (moves_.empty()) return;
    check(tooling::await_event(begin_.get(), quirks_), staging_action);
    pipeline_.run(open);
    if (opened == moves_.size()) return;
    const EventHandle last = open(opened);
    cl_event event = last.get();
    check(clWaitForEvents(1, &event), staging_action);
  });
  for (; opened < gates_.size(); ++opened) clSetUserEventStatus(gates_[opened].get(), CL_OUT_OF_RESOURCES);
  return has_run;
}

}  // namespace wavecl::layer
