#include "device/wave_probe.hpp"

#include <algorithm>
#include <array>

#include "support/settings.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

bool compiles_wave64(cl_device_id device) {
  // A build would slow down every start, and only these variables change the width.
  constexpr std::array settings{Setting{"GPU_ENABLE_WAVE32_MODE"}, Setting{"AMD_OCL_BUILD_OPTIONS"},
                                Setting{"AMD_OCL_BUILD_OPTIONS_APPEND"}};
  if (std::ranges::all_of(settings, [](const Setting& setting) { return setting.get().empty(); })) return false;
  constexpr std::string_view action = "learn the width of a wave";
  const auto context = ContextHandle::create(action, clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  const char* source = wave32_probe;
  const auto program = ProgramHandle::create(action, clCreateProgramWithSource, context.get(), 1, &source, nullptr);
  return clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr) != CL_SUCCESS &&
         contains(query_text(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG), "wavefrontsize32");
}

}  // namespace wavecl::detail
