#include "layer/core/disguise.hpp"

#include "layer/core/registry.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

struct Disguise {
  cl_command_type type;
  tooling::EventHandle first;
  tooling::EventHandle last;  ///< Empty if the event is itself that of the last command of that type.
};

}  // namespace

void disguise(cl_event event, cl_command_type type, std::vector<tooling::EventHandle> earlier) {
  const bool is_of_type = tooling::query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == type;
  known<Disguise>().add(event, std::make_shared<Disguise>(Disguise{
                                   type, earlier.front(), is_of_type ? tooling::EventHandle{} : earlier.back()}));
}

void hook_disguises() {
  Registry<Disguise>::follow<WAVECL_CALL(clRetainEvent), WAVECL_CALL(clReleaseEvent)>();
  hook<WAVECL_CALL(clGetEventInfo)>([](auto next, cl_event event, cl_event_info what, auto... rest) {
    const Disguise* worn = what == CL_EVENT_COMMAND_TYPE ? known<Disguise>().find(event) : nullptr;
    return worn ? answer(&worn->type, sizeof worn->type, rest...) : next(event, what, rest...);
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
