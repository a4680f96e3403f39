#include "schedule/event.hpp"

#include "support/internals.hpp"
#include "support/process.hpp"

namespace wavecl {

void Event::wait() const {
  if (!command_) return;
  detail::require_own_process();
  engine_->wait(command_);
}

bool Event::done() const {
  if (!command_) return true;
  detail::require_own_process();
  return engine_->poll(command_, true);
}

std::chrono::duration<double> Event::duration() const {
  return command_ ? engine_->duration(command_) : std::chrono::duration<double>{};
}

cl_event Event::create_handle() const {
  if (!command_) return nullptr;
  engine_->enter();
  if (detail::EventHandle event = engine_->driver_event(command_)) return event.release();
  // The command has no driver event, yet or any longer, so a user event stands in for it.
  auto user_event = detail::EventHandle::create("create an event", clCreateUserEvent,
                                                engine_->device(engine_->device_of(*command_)).context.get());
  const auto complete = [user_event](const std::exception_ptr& failure) {
    const cl_int status = failure ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
    detail::check(clSetUserEventStatus(user_event.get(), status), "complete an event");
  };
  detail::when_ended(*this, "native event", command_->finished() ? detail::Runner::finder : detail::Runner::worker,
                     complete);
  return user_event.release();
}

Event detail::when_ended(const Event& event, std::string_view name, Runner runner,
                         std::function<void(const std::exception_ptr&)> call) {
  const std::shared_ptr<Engine>& engine = Internals::engine(event);
  const CommandPtr& command = Internals::command(event);
  const auto run = [call = std::move(call), command, owner = engine.get()] {
    call(owner->locked([&] { return command->failure(); }));
  };
  return Internals::event(engine, engine->submit_behind({.name = name, .runner = runner, .run = run}, {&command, 1}));
}

Event detail::nothing_after(const After& events) {
  for (const Event& event : events.events) {
    if (const std::shared_ptr<Engine>& engine = Internals::engine(event))
      return events.events.size() == 1 ? event : engine->submit({"nothing"}, events);
  }
  return {};
}

Event detail::adopt_event(Engine& engine, cl_event event) {
  if (!event) return {};
  engine.enter();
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
  return engine.submit(
      {.name = "OpenCL event", .runner = Runner::poller, .foreign = true, .abandonable = true, .poll = ended}, {});
}

}  // namespace wavecl
