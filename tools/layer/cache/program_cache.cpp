// The binary cache, for a program that builds from source. A `cl_program` cannot be given a binary after it is made, so
// a second one stands in for it: kernels come from that, and the answers to queries are put together from both.

#include <chrono>

#include "layer/core/cache_folder.hpp"
#include "layer/core/ledger.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"
#include "tooling/stores.hpp"

namespace wavecl::layer {
namespace {

using tooling::ProgramHandle;

struct Substitute {
  ProgramHandle given;  ///< The program's own, which is not built. Its kernels keep it alive.
  ProgramHandle built;
  cl_device_id device;
  std::string options;
  std::string log;
};

/// It lasts while the program or one of its kernels is held.
struct CachedProgram {
  static constexpr Feature feature = Feature::cache;

  std::shared_ptr<Substitute> substitute;
  bool driver_has_built = false;
};

/// The programs that have one, which a kernel can name after the program has released its own reference.
struct Substitutes {
  std::mutex mutex;
  std::map<cl_program, std::weak_ptr<Substitute>> of;
};
std::atomic<bool> has_substitutes{false};

/// Null if the driver has built the program itself.
std::shared_ptr<Substitute> substitute_for(cl_program program) {
  if (!has_substitutes) return nullptr;
  Substitutes& all = lasting<Substitutes>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.of.find(program);
  return found != all.of.end() ? found->second.lock() : nullptr;
}

const Substitute* substitute_for(const SeenKernel* kernel) {
  return has_substitutes && kernel && kernel->program ? kernel->program->state<CachedProgram>().substitute.get()
                                                      : nullptr;
}

/// One build that the cache could serve. Its members throw `Error`.
class CacheableBuild {
 public:
  static std::optional<CacheableBuild> of(cl_program program) {
    const SeenProgram* seen = known<SeenProgram>().find(program);
    // A program that the driver has built before may have kernels.
    if (!seen || seen->text.empty() || std::exchange(seen->state<CachedProgram>().driver_has_built, true))
      return std::nullopt;
    auto build = build_of(program);
    if (!build || !build->sources || !build->sources->doubt.empty() || build->devices.size() != 1 ||
        cache_folder().empty() || tooling::query<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) != 1)
      return std::nullopt;
    const tooling::Quirks& quirks = seen_device(build->devices[0]).quirks;
    if (quirks.simulator || quirks.avoids.program_cache) return std::nullopt;
    return CacheableBuild(program, std::move(build));
  }

  bool serve() {
    const auto entry = binary_cache().load(key_);
    is_in_cache_ = entry.has_value();
    const auto description = entry ? tooling::parse_description(entry->description) : std::nullopt;
    if (!description) return false;
    const tooling::OpenDevice open{seen_device(device()), tooling::ContextHandle::share(build_->context->handle)};
    ProgramHandle built = tooling::Compiler{open, "<program>", build_->sources->options}.from_binary(entry->binary);
    if (!built) return false;
    auto& state = known<SeenProgram>().find(program_)->state<CachedProgram>();
    state = {std::make_shared<Substitute>(Substitute{ProgramHandle::share(program_), std::move(built), device(),
                                                     build_->sources->options, description->log})};
    static Row& row = ledger().add({{"kind", "cached"}});
    Substitutes& all = lasting<Substitutes>();
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.of, [](const auto& each) { return each.second.expired(); });
    all.of[program_] = state.substitute;
    has_substitutes = true;
    ++row.calls;
    return true;
  }

  /// A source earns its binary by the builds that the driver's own cache has not made quick.
  void note_built(double seconds) const {
    constexpr double least_seconds = 0.015;
    constexpr double price = 0.04;
    constexpr std::size_t most_sources = 1024;
    static std::atomic<std::size_t> sources{0};
    const bool is_eager = adapt_mode() == tooling::AdaptMode::eager;
    if (is_in_cache_ || (seconds < least_seconds && !is_eager) || ++sources > most_sources) return;
    const double earlier = tooling::Usage(cache_folder()).load(key_).total;
    // A first build says nothing of the later ones.
    const double counted = earlier == 0 ? least_seconds : seconds;
    ledger().add({{"kind", "built"}, {"use", key_}}).seconds = counted;
    if (!is_eager && earlier + counted < price) return;
    // Such a driver generates code for every kernel of a binary, which takes long for the many that may never run.
    if (seen_device(device()).quirks.binaries_compile_all &&
        tooling::query<std::size_t>(clGetProgramInfo, program_, CL_PROGRAM_NUM_KERNELS) > 3)
      return;
    nlohmann::json order = new_order("binary", key_, device(), *build_->sources);
    order["log"] = tooling::query_text(clGetProgramBuildInfo, program_, device(), CL_PROGRAM_BUILD_LOG);
    Orders(cache_folder()).place(order, Urgency::later);
  }

 private:
  CacheableBuild(cl_program program, std::shared_ptr<SeenBuild> build)
      : program_(program),
        build_(std::move(build)),
        key_(result_key("binary", seen_device(device()), build_->sources->digest)) {}
  cl_device_id device() const { return build_->devices[0]; }

  cl_program program_;
  std::shared_ptr<SeenBuild> build_;
  std::string key_;
  bool is_in_cache_ = false;
};

/// Ends the standing in, before the program is built again. That fails while it has kernels, as with any driver.
bool drop_substitute(cl_program program) {
  const auto substitute = substitute_for(program);
  if (!substitute) return true;
  // The registry holds it, and so does each of its kernels.
  const auto seen = known<SeenProgram>().share(program);
  if (!seen || seen.use_count() > 2) return false;
  seen->state<CachedProgram>().substitute = nullptr;
  return true;
}

void serve_builds() {
  hook<WAVECL_CALL(clBuildProgram)>([](auto next, cl_program program, cl_uint count, const cl_device_id* devices,
                                       const char* options, auto notify, void* data) {
    if (!drop_substitute(program)) return CL_INVALID_OPERATION;
    std::optional<CacheableBuild> build;
    bool is_served = false;
    if ((count == 0) == (devices == nullptr) && (notify || !data))
      attempt([&] { is_served = (build = CacheableBuild::of(program)) && build->serve(); });
    if (is_served && notify) notify(program, data);
    if (is_served) return CL_SUCCESS;
    const auto start = std::chrono::steady_clock::now();
    const cl_int status = next(program, count, devices, options, notify, data);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (build && status == CL_SUCCESS) attempt([&] { build->note_built(time.count()); });
    return status;
  });
  hook<WAVECL_CALL(clCompileProgram)>([](auto next, cl_program program, auto... rest) {
    if (!drop_substitute(program)) return CL_INVALID_OPERATION;
    if (const SeenProgram* seen = known<SeenProgram>().find(program))
      attempt([&] { seen->state<CachedProgram>().driver_has_built = true; });
    return next(program, rest...);
  });
  const auto from_built = [](auto next, cl_program program, auto... rest) {
    const auto substitute = substitute_for(program);
    return next(substitute ? substitute->built.get() : program, rest...);
  };
  hook<WAVECL_CALL(clCreateKernel)>(from_built);
  hook<WAVECL_CALL(clCreateKernelsInProgram)>(from_built);
}

void hook_program_queries() {
  hook<WAVECL_CALL(clGetProgramInfo)>(
      [](auto next, cl_program program, cl_program_info what, std::size_t room, void* value, std::size_t* size) {
        const auto substitute = substitute_for(program);
        if (!substitute || what == CL_PROGRAM_SOURCE) return next(program, what, room, value, size);
        cl_program built = substitute->built.get();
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
    const auto substitute = substitute_for(program);
    if (!substitute) return next(program, device, what, room, value, size);
    if (device != substitute->device || (what != CL_PROGRAM_BUILD_LOG && what != CL_PROGRAM_BUILD_OPTIONS))
      return next(substitute->built.get(), device, what, room, value, size);
    const std::string& text = what == CL_PROGRAM_BUILD_LOG ? substitute->log : substitute->options;
    return answer(text.c_str(), text.size() + 1, room, value, size);
  });
}

/// A binary has lost what the source says of a kernel, so for such a query the driver builds the source after all.
tooling::KernelHandle kernel_from_source(const SeenKernel& kernel) {
  const Substitute& substitute = *substitute_for(&kernel);
  cl_program program = substitute.given.get();
  cl_build_status status = CL_BUILD_NONE;
  clGetProgramBuildInfo(program, substitute.device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
  if (status != CL_BUILD_SUCCESS) clBuildProgram(program, 0, nullptr, substitute.options.c_str(), nullptr, nullptr);
  return tooling::KernelHandle(clCreateKernel(program, kernel.name.c_str(), nullptr));
}

void hook_kernel_queries() {
  hook<WAVECL_CALL(clGetKernelInfo)>([](auto next, cl_kernel kernel, cl_kernel_info what, auto... rest) {
    const auto seen = known<SeenKernel>().find(kernel);
    if (!substitute_for(seen)) return next(kernel, what, rest...);
    if (cl_program given = substitute_for(seen)->given.get(); what == CL_KERNEL_PROGRAM)
      return answer(static_cast<const void*>(&given), sizeof given, rest...);
    const auto twin = what == CL_KERNEL_ATTRIBUTES ? kernel_from_source(*seen) : tooling::KernelHandle{};
    return next(twin ? twin.get() : kernel, what, rest...);
  });
  hook<WAVECL_CALL(clGetKernelArgInfo)>([](auto next, cl_kernel kernel, auto... rest) {
    const auto seen = known<SeenKernel>().find(kernel);
    const auto twin = substitute_for(seen) ? kernel_from_source(*seen) : tooling::KernelHandle{};
    return next(twin ? twin.get() : kernel, rest...);
  });
}

}  // namespace

void hook_program_cache() {
  serve_builds();
  hook_program_queries();
  hook_kernel_queries();
}

}  // namespace wavecl::layer
