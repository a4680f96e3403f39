#include "layer/memory/gated_transfer.hpp"

#include <chrono>

#include "layer/core/disguise.hpp"

namespace wavecl::layer {

using tooling::check;
using tooling::EventHandle;

bool GatedTransfer::enqueue(cl_context context, const tooling::Slot& slot, cl_command_type type) noexcept {
  constexpr std::string_view action = "stage a transfer";
  const bool is_whole = attempt([&] {
    moves_.reserve(pipeline_.size());
    while (gates_.size() <= pipeline_.size()) gates_.push_back(EventHandle::create(action, clCreateUserEvent, context));
    check(clEnqueueMarkerWithWaitList(slot.queue, slot.wait_count, slot.waits, begin_.out()), action);
    for (std::size_t i = 0; i < pipeline_.size(); ++i) {
      EventHandle move;
      check(pipeline_.enqueue(slot.queue, i, gates_[i].get(), move.out()), action);
      moves_.push_back(std::move(move));
    }
    cl_event last_gate = gates_.back().get();
    check(clEnqueueMarkerWithWaitList(slot.queue, 1, &last_gate, end_.out()), action);
    if (!slot.event) return;
    disguise(end_.get(), type, begin_, nanoseconds_);
    *slot.event = EventHandle(end_).release();
  });
  pipeline_.end_before(moves_.size());
  clFlush(slot.queue);
  return is_whole;
}

bool GatedTransfer::run() noexcept {
  std::size_t opened = 0;
  const bool has_run = attempt([&] {
    if (moves_.empty()) return;
    check(tooling::await_event(begin_.get(), quirks_), "stage a transfer");
    const auto start = std::chrono::steady_clock::now();
    pipeline_.run([&](std::size_t index) {
      check(clSetUserEventStatus(gates_[opened++].get(), CL_COMPLETE), "stage a transfer");
      return std::move(moves_[index]);
    });
    *nanoseconds_ = static_cast<cl_ulong>(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  });
  for (; opened < gates_.size(); ++opened)
    clSetUserEventStatus(gates_[opened].get(), has_run ? CL_COMPLETE : CL_OUT_OF_RESOURCES);
  return has_run;
}

}  // namespace wavecl::layer
