#include "layer/stand_in.hpp"

#include <fmt/core.h>

#include "layer/ledger.hpp"
#include "layer/study.hpp"

namespace wavecl::layer {
namespace {

using tooling::ProgramHandle;

/// They last while the program or one of its kernels is held.
struct StandIns {
  std::mutex mutex;
  std::map<cl_program, std::weak_ptr<StandIn>> of;
};

std::string binary_key(const Sources& sources, const tooling::OpenDevice& device) {
  const Profile& profile = device.profile;
  return tooling::digest(fmt::format("as given\n{}\n{}\n{}\n{}\n{}", profile.platform, profile.name, profile.driver,
                                     tooling::options_from_environment(device.quirks), sources.digest));
}

tooling::Compiler compiler_for(const tooling::OpenDevice& device, const Sources& sources) {
  return {device, "<program>", sources.options};
}

/// Null if the cache cannot serve this build.
std::shared_ptr<StandIn> from_cache(cl_program program, const SeenBuild& build) {
  const auto devices = tooling::query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  if (devices.size() != 1 || devices != build.devices || !build.sources.doubt.empty() || build.context->is_left_alone)
    return nullptr;
  const tooling::OpenDevice device{seen_device(devices[0]), tooling::ContextHandle::share(build.handle)};
  const auto entry = tooling::BinaryCache(tooling::default_cache_dir()).load(binary_key(build.sources, device));
  const auto description = entry ? tooling::parse_description(entry->description) : std::nullopt;
  ProgramHandle built = description ? compiler_for(device, build.sources).from_binary(entry->binary) : ProgramHandle{};
  if (!built) return nullptr;
  return std::make_shared<StandIn>(
      StandIn{ProgramHandle::share(program), std::move(built), device.id, build.sources, description->log});
}

/// Ends the standing in, before the program is built again. That fails while it has kernels, as with any driver.
bool drop_stand_in(cl_program program) {
  const std::weak_ptr<StandIn> stand_in = stand_in_for(program);
  if (stand_in.expired()) return true;
  const auto seen = known<SeenProgram>().find(program);
  if (!seen || stand_in.use_count() > 1) return false;
  seen->stand_in = nullptr;
  return true;
}

bool try_cache(cl_program program) {
  const auto seen = known<SeenProgram>().find(program);
  // A program that the driver has built before may have kernels.
  const auto build = seen && !seen->driver_has_built ? build_of(program) : nullptr;
  const auto made = build ? from_cache(program, *build) : nullptr;
  if (!made) return false;
  StandIns& all = lasting<StandIns>();
  const std::lock_guard lock(all.mutex);
  static Row& row = ledger().add({{"kind", "cached"}});
  std::erase_if(all.of, [](const auto& entry) { return entry.second.expired(); });
  all.of[program] = seen->stand_in = made;
  ++row.calls;
  return true;
}

void hook_builds() {
  hook<WAVECL_CALL(clBuildProgram)>([](auto next, cl_program program, cl_uint count, const cl_device_id* devices,
                                       const char* options, auto notify, void* data) {
    if (!drop_stand_in(program)) return CL_INVALID_OPERATION;
    const bool is_valid = (count == 0) == (devices == nullptr) && (notify || !data);
    bool is_cached = false;
    if (is_valid) attempt([&] { is_cached = try_cache(program); });
    if (is_cached && notify) notify(program, data);
    if (is_cached) return CL_SUCCESS;
    if (const auto seen = known<SeenProgram>().find(program)) seen->driver_has_built = true;
    return next(program, count, devices, options, notify, data);
  });
  hook<WAVECL_CALL(clCompileProgram)>([](auto next, cl_program program, auto... rest) {
    if (!drop_stand_in(program)) return CL_INVALID_OPERATION;
    if (const auto seen = known<SeenProgram>().find(program)) seen->driver_has_built = true;
    return next(program, rest...);
  });
  const auto from_built = [](auto next, cl_program program, auto... rest) {
    const auto stand_in = stand_in_for(program);
    return next(stand_in ? stand_in->built.get() : program, rest...);
  };
  hook<WAVECL_CALL(clCreateKernel)>(from_built);
  hook<WAVECL_CALL(clCreateKernelsInProgram)>(from_built);
}

void hook_program_queries() {
  hook<WAVECL_CALL(clGetProgramInfo)>(
      [](auto next, cl_program program, cl_program_info what, std::size_t room, void* value, std::size_t* size) {
        const auto stand_in = stand_in_for(program);
        if (!stand_in || what == CL_PROGRAM_SOURCE) return next(program, what, room, value, size);
        cl_program built = stand_in->built.get();
        const cl_int status = next(built, what, room, value, size);
        if (cl_uint own = 0; what == CL_PROGRAM_REFERENCE_COUNT && status == CL_SUCCESS && value) {
          next(program, what, sizeof own, &own, nullptr);
          *static_cast<cl_uint*>(value) += own - 2;
        }
        return status;
      });
  hook<WAVECL_CALL(clGetProgramBuildInfo)>([](auto next, cl_program program, cl_device_id device,
                                              cl_program_build_info what, std::size_t room, void* value,
                                              std::size_t* size) {
    const auto stand_in = stand_in_for(program);
    if (!stand_in) return next(program, device, what, room, value, size);
    if (device != stand_in->device || (what != CL_PROGRAM_BUILD_LOG && what != CL_PROGRAM_BUILD_OPTIONS))
      return next(stand_in->built.get(), device, what, room, value, size);
    const std::string& text = what == CL_PROGRAM_BUILD_LOG ? stand_in->log : stand_in->sources.options;
    return answer(text.c_str(), text.size() + 1, room, value, size);
  });
}

/// A binary has lost what the source says of a kernel, so for such a query the driver builds the source after all.
tooling::KernelHandle kernel_from_source(const SeenKernel& kernel) {
  const StandIn& stand_in = *kernel.stand_in;
  cl_program program = stand_in.given.get();
  cl_build_status status = CL_BUILD_NONE;
  clGetProgramBuildInfo(program, stand_in.device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
  if (status != CL_BUILD_SUCCESS)
    clBuildProgram(program, 0, nullptr, stand_in.sources.options.c_str(), nullptr, nullptr);
  return tooling::KernelHandle(clCreateKernel(program, kernel.name.c_str(), nullptr));
}

void hook_kernel_queries() {
  hook<WAVECL_CALL(clGetKernelInfo)>([](auto next, cl_kernel kernel, cl_kernel_info what, auto... rest) {
    const auto seen = known<SeenKernel>().find(kernel);
    if (!seen || !seen->stand_in) return next(kernel, what, rest...);
    if (cl_program given = seen->stand_in->given.get(); what == CL_KERNEL_PROGRAM)
      return answer(static_cast<const void*>(&given), sizeof given, rest...);
    const auto twin = what == CL_KERNEL_ATTRIBUTES ? kernel_from_source(*seen) : tooling::KernelHandle{};
    return next(twin ? twin.get() : kernel, what, rest...);
  });
  hook<WAVECL_CALL(clGetKernelArgInfo)>([](auto next, cl_kernel kernel, auto... rest) {
    const auto seen = known<SeenKernel>().find(kernel);
    const auto twin = seen && seen->stand_in ? kernel_from_source(*seen) : tooling::KernelHandle{};
    return next(twin ? twin.get() : kernel, rest...);
  });
}

void store_binary(const Study& study, const std::string& log) {
  const tooling::OpenDevice& device = study.site->device();
  const tooling::BinaryCache& cache = study.site->programs->cache();
  const std::string key = binary_key(study.sources, device);
  if (!cache.writable() || device.quirks.simulator || !study.has_program() || cache.load(key)) return;
  const auto& description = study.program().build(0).description;
  if (!study.program().builder(0).whole_is_cheaper(description, 1)) return;
  // docs/formats.md says why a build that is stored must be unlike any other on some drivers.
  const std::string more = device.quirks.builds_collide ? "-w -D" + tooling::fresh_name() : "-w";
  const ProgramHandle built = compiler_for(device, study.sources).compile(study.sources.text, more, {}).program;
  const std::string binary = tooling::binary_of(built.get(), device.id);
  tooling::Description logged;
  logged.log = log;
  if (!binary.empty() && study.sources.is_current())
    cache.store(key, {tooling::format_description(logged, "<program>, as given", device.profile.name), binary});
}

}  // namespace

std::shared_ptr<StandIn> stand_in_for(cl_program program) {
  StandIns& all = lasting<StandIns>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.of.find(program);
  return found != all.of.end() ? found->second.lock() : nullptr;
}

std::function<void()> binary_storer(const std::shared_ptr<Study>& study, cl_kernel kernel) {
  auto* const program = tooling::query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  const std::string log =
      tooling::query_text(clGetProgramBuildInfo, program, study->site->device().id, CL_PROGRAM_BUILD_LOG);
  return [study, log] { attempt([&] { store_binary(*study, log); }); };
}

void hook_binary_cache() {
  hook_builds();
  hook_program_queries();
  hook_kernel_queries();
}

}  // namespace wavecl::layer
