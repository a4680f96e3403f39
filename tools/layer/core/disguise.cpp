#include "layer/core/disguise.hpp"

#include "layer/core/registry.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

struct Disguise {
  cl_command_type type;
  tooling::EventHandle first;
  tooling::EventHandle last{};  ///< Empty if the event is itself that of the last kernel.
  std::shared_ptr<const std::atomic<cl_ulong>> nanoseconds{};
};

/// NVIDIA's driver has no times for a marker that has waited for a user event.
cl_int time_by_host(cl_event event, const Disguise& worn, cl_profiling_info what, std::size_t room, void* value,
                    std::size_t* size) {
  if (tooling::event_status(event) != CL_COMPLETE) return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_int status = clGetEventProfilingInfo(worn.first.get(), what, room, value, size);
  if (status != CL_SUCCESS || what < CL_PROFILING_COMMAND_START) return status;
  cl_ulong time = 0;
  clGetEventProfilingInfo(worn.first.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
  if (what != CL_PROFILING_COMMAND_START) time += *worn.nanoseconds;
  return answer(&time, sizeof time, room, value, size);
}

}  // namespace

void disguise(cl_event event, std::vector<tooling::EventHandle> earlier) {
  const bool is_kernel =
      tooling::query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL;
  known<Disguise>().add(event,
                        std::make_shared<Disguise>(Disguise{CL_COMMAND_NDRANGE_KERNEL, earlier.front(),
                                                            is_kernel ? tooling::EventHandle{} : earlier.back()}));
}

void disguise(cl_event event, cl_command_type type, tooling::EventHandle before,
              std::shared_ptr<const std::atomic<cl_ulong>> nanoseconds) {
  known<Disguise>().add(event,
                        std::make_shared<Disguise>(Disguise{type, std::move(before), {}, std::move(nanoseconds)}));
}

void hook_disguises() {
  Registry<Disguise>::follow<WAVECL_CALL(clRetainEvent), WAVECL_CALL(clReleaseEvent)>();
  hook<WAVECL_CALL(clGetEventInfo)>([](auto next, cl_event event, cl_event_info what, auto... rest) {
    const Disguise* worn = what == CL_EVENT_COMMAND_TYPE ? known<Disguise>().find(event) : nullptr;
    return worn ? answer(&worn->type, sizeof worn->type, rest...) : next(event, what, rest...);
  });
  hook<WAVECL_CALL(clGetEventProfilingInfo)>([](auto next, cl_event event, cl_profiling_info what, auto... rest) {
    const Disguise* worn = known<Disguise>().find(event);
    if (worn && worn->nanoseconds) return time_by_host(event, *worn, what, rest...);
    // The event itself says whether there are times at all.
    const cl_int status = next(event, what, rest...);
    if (!worn || status != CL_SUCCESS) return status;
    const tooling::EventHandle& real = what <= CL_PROFILING_COMMAND_START ? worn->first : worn->last;
    if (real) next(real.get(), what, rest...);
    return status;
  });
}

}  // namespace wavecl::layer
