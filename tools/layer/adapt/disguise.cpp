#include "layer/adapt/disguise.hpp"

#include "layer/core/registry.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

struct Disguise {
  tooling::EventHandle first;
  tooling::EventHandle last;  ///< Empty if the event is itself that of the last kernel.
};

}  // namespace

void disguise(cl_event event, std::vector<tooling::EventHandle> earlier) {
  const bool is_kernel =
      tooling::query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL;
  known<Disguise>().add(event, std::make_shared<Disguise>(
                                   Disguise{earlier.front(), is_kernel ? tooling::EventHandle{} : earlier.back()}));
}

void hook_disguises() {
  Registry<Disguise>::follow<WAVECL_CALL(clRetainEvent), WAVECL_CALL(clReleaseEvent)>();
  hook<WAVECL_CALL(clGetEventInfo)>([](auto next, cl_event event, cl_event_info what, auto... rest) {
    static constexpr cl_command_type launch = CL_COMMAND_NDRANGE_KERNEL;
    const bool is_disguised = what == CL_EVENT_COMMAND_TYPE && known<Disguise>().find(event);
    return is_disguised ? answer(&launch, sizeof launch, rest...) : next(event, what, rest...);
  });
  hook<WAVECL_CALL(clGetEventProfilingInfo)>([](auto next, cl_event event, cl_profiling_info what, auto... rest) {
    // The event itself says whether there are times at all.
    const cl_int status = next(event, what, rest...);
    const auto worn = status == CL_SUCCESS ? known<Disguise>().find(event) : nullptr;
    if (!worn) return status;
    const tooling::EventHandle& real = what <= CL_PROFILING_COMMAND_START ? worn->first : worn->last;
    if (real) next(real.get(), what, rest...);
    return status;
  });
}

}  // namespace wavecl::layer
