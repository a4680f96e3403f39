#include "layer/core/dependencies.hpp"

#include <set>

#include "layer/core/hooks.hpp"

namespace wavecl::layer {
namespace {

struct UserEvents {
  std::mutex mutex;
  std::set<cl_event> open;
};
std::atomic<std::size_t> open_user_events{0};
std::atomic<std::size_t> pending_callbacks{0};
std::atomic<std::size_t> running_callbacks{0};
thread_local int own_callbacks = 0;

struct Callback {
  void(CL_CALLBACK* function)(cl_event, cl_int, void*);
  void* data;
};

void CL_CALLBACK call_back(cl_event event, cl_int status, void* data) {
  const std::unique_ptr<Callback> callback(static_cast<Callback*>(data));
  ++running_callbacks;
  ++own_callbacks;
  callback->function(event, status, callback->data);
  --own_callbacks;
  --running_callbacks;
  --pending_callbacks;
}

}  // namespace

bool has_open_user_event() { return open_user_events != 0; }
bool has_pending_callback() { return pending_callbacks != 0; }
bool has_running_callback() { return running_callbacks != 0; }
bool is_in_callback() { return has_running_callback() && own_callbacks != 0; }

void hook_dependencies() {
  hook<WAVECL_CALL(clCreateUserEvent)>([](auto next, auto... args) {
    cl_event event = next(args...);
    if (!event) return event;
    UserEvents& events = lasting<UserEvents>();
    const std::lock_guard lock(events.mutex);
    ++open_user_events;
    attempt([&] { events.open.insert(event); });
    return event;
  });
  hook<WAVECL_CALL(clSetUserEventStatus)>([](auto next, cl_event event, cl_int outcome) {
    const cl_int status = next(event, outcome);
    UserEvents& events = lasting<UserEvents>();
    const std::lock_guard lock(events.mutex);
    if (status == CL_SUCCESS) open_user_events -= events.open.erase(event);
    return status;
  });
  hook<WAVECL_CALL(clSetEventCallback)>([](auto next, cl_event event, cl_int when, auto function, void* data) {
    auto* callback = function ? new (std::nothrow) Callback{function, data} : nullptr;
    if (!callback) return next(event, when, function, data);
    ++pending_callbacks;
    const cl_int status = next(event, when, call_back, callback);
    if (status == CL_SUCCESS) return status;
    --pending_callbacks;
    delete callback;
    return status;
  });
}

}  // namespace wavecl::layer
