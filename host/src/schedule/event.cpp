#include "schedule/event.hpp"

#include "support/internals.hpp"

namespace wavecl {

void Event::wait() const {
  if (!command_) return;
  {
    const auto lock = engine_->lock();
    if (command_->finished() && !command_->failure()) return;
  }
  auto lock = engine_->enter();
  engine_->wait(lock, command_);
}

bool Event::done() const {
  if (!command_) return true;
  const auto lock = engine_->lock();
  if (command_->lane && !command_->finished()) command_->lane->mark_for(command_->sequence);
  return engine_->poll(*command_);
}

std::chrono::duration<double> Event::duration() const {
  if (!command_) return {};
  auto lock = engine_->enter();
  return engine_->duration(lock, command_);
}

cl_event Event::create_handle() const {
  if (!command_) return nullptr;
  const auto lock = engine_->enter();
  if (command_->lane && !command_->finished()) {
    return detail::EventHandle(command_->lane->mark_for(command_->sequence).event).release();
  }
  // The command has no driver event, yet or any longer, so a user event stands in for it.
  const std::size_t device = command_->lane   ? command_->lane->device
                             : command_->held ? command_->held->order.device
                                              : 0;
  auto stand_in =
      detail::EventHandle::create("create an event", clCreateUserEvent, engine_->device(device).context.get());
  const auto settle = [stand_in, command = command_, engine = engine_.get()] {
    const auto guard = engine->lock();
    const cl_int status = command->failure() ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
    detail::check(clSetUserEventStatus(stand_in.get(), status), "complete an event");
  };
  if (command_->finished()) {
    settle();
  } else {
    detail::Order order{"native event", CommandKind::host};
    order.follow(command_, false);
    engine_->submit_host(order, settle);
  }
  return stand_in.release();
}

Event detail::nothing_after(const After& events) {
  for (const Event& event : events.events) {
    const std::shared_ptr<Engine>& engine = Internals::engine(event);
    if (!engine) continue;
    if (events.events.size() == 1) return event;
    const auto lock = engine->enter();
    Order order{"nothing", CommandKind::host};
    engine->follow(order, events);
    return engine->event(engine->submit_host(order, [] {}));
  }
  return {};
}

Event detail::adopt_event(Engine& engine, cl_event event) {
  if (!event) return {};
  if (cl_command_queue queue = query<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)) {
    check(clFlush(queue), "flush the event's queue");
  }
  // NVIDIA's driver blocks in the last release of a user event that never ended, so that one is failed first.
  const std::shared_ptr<_cl_event> handle(EventHandle::share(event).release(), [](cl_event held) {
    cl_uint references = 0;
    clGetEventInfo(held, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr);
    if (references == 1 && event_status(held) > CL_COMPLETE) clSetUserEventStatus(held, CL_INVALID_EVENT);
    clReleaseEvent(held);
  });
  const auto ended = [handle] {
    const cl_int status = event_status(handle.get());
    if (status < CL_COMPLETE) throw_driver_error(status, "complete an adopted OpenCL event");
    return status == CL_COMPLETE;
  };
  const auto lock = engine.enter();
  Order order{"OpenCL event", CommandKind::host};
  return engine.event(engine.submit_polled(order, ended, true));
}

}  // namespace wavecl
