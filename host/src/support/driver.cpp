#include "support/driver.hpp"

#include <fmt/core.h>

namespace wavecl::detail {
namespace {

struct StatusText {
  cl_int status;
  const char* name;
  const char* remedy;
};

#define WAVECL_STATUS(name, remedy) \
  { name, #name, remedy }
constexpr const char* check_kernel = "A kernel may have accessed memory out of bounds: try `wavecl check`.";
constexpr const char* smaller_group = "The driver refuses this group for this kernel: use a smaller one.";
constexpr const char* same_context = "Pass a live object that was made in this context's native().";
constexpr StatusText status_texts[] = {
    WAVECL_STATUS(CL_DEVICE_NOT_AVAILABLE, "Another process may hold the device: choose another or try later."),
    WAVECL_STATUS(CL_COMPILER_NOT_AVAILABLE, "Install the driver's OpenCL compiler."),
    WAVECL_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, "Free some buffers, or work on smaller pieces."),
    WAVECL_STATUS(CL_OUT_OF_RESOURCES, "Use a smaller group or less local memory, and try `wavecl check` for faults."),
    WAVECL_STATUS(CL_OUT_OF_HOST_MEMORY, "Free some host memory, or work on smaller pieces."),
    WAVECL_STATUS(CL_IMAGE_FORMAT_MISMATCH, "Use images of the same format."),
    WAVECL_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, check_kernel),
    WAVECL_STATUS(CL_INVALID_COMMAND_QUEUE, check_kernel),
    WAVECL_STATUS(CL_INVALID_VALUE, "Check the sizes and objects passed."),
    WAVECL_STATUS(CL_INVALID_CONTEXT, same_context),
    WAVECL_STATUS(CL_INVALID_MEM_OBJECT, same_context),
    WAVECL_STATUS(CL_INVALID_SAMPLER, same_context),
    WAVECL_STATUS(CL_INVALID_PROGRAM, same_context),
    WAVECL_STATUS(CL_INVALID_KERNEL, same_context),
    WAVECL_STATUS(CL_INVALID_EVENT, same_context),
    WAVECL_STATUS(CL_INVALID_BUILD_OPTIONS, "Remove the options that this driver does not know."),
    WAVECL_STATUS(CL_INVALID_ARG_VALUE, "Check the argument against the kernel's parameter."),
    WAVECL_STATUS(CL_INVALID_ARG_SIZE, "Check the argument against the kernel's parameter."),
    WAVECL_STATUS(CL_INVALID_WORK_GROUP_SIZE, smaller_group),
    WAVECL_STATUS(CL_INVALID_WORK_ITEM_SIZE, smaller_group),
    WAVECL_STATUS(CL_INVALID_GLOBAL_WORK_SIZE, "Launch the range in several pieces."),
    WAVECL_STATUS(CL_INVALID_BUFFER_SIZE, "Split the data over several buffers."),
    WAVECL_STATUS(CL_INVALID_OPERATION, "The device does not support this: see `wavecl devices`."),
    {-9999, "an NVIDIA memory fault", check_kernel},
};
#undef WAVECL_STATUS

}  // namespace

void throw_driver_error(cl_int status, std::string_view action) {
  StatusText text{status, "an OpenCL error", "Check the driver's installation with `wavecl devices`."};
  for (const StatusText& known : status_texts) {
    if (known.status == status) text = known;
  }
  throw DriverError(fmt::format("Could not {}: {} ({}). {}", action, text.name, status, text.remedy), status);
}

}  // namespace wavecl::detail
