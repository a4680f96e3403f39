#include <fmt/core.h>

#include "memory/images.hpp"
#include "memory/rectangles.hpp"
#include "memory/tasks.hpp"
#include "memory/transfers.hpp"
#include "runtime.hpp"
#include "schedule/event.hpp"
#include "support/files.hpp"
#include "support/math.hpp"
#include "support/settings.hpp"
#include "support/warning.hpp"
#include "tune/sandbox.hpp"

namespace wavecl {
namespace detail {
namespace {

std::string emulation(const ContextOptions& options) { return options.emulate.value_or(emulate_setting.get()); }

/// Every context of a process sees WAVECL_TRACE, so each after the first gets a file of its own.
std::filesystem::path trace_path(const ContextOptions& options) {
  if (options.trace) return *options.trace;
  static std::atomic<int> contexts{0};
  std::filesystem::path file = trace_setting.get();
  if (const int number = file.empty() ? 0 : ++contexts; number > 1) {
    file.replace_extension(fmt::format("{}{}", number, file.extension().string()));
  }
  return file;
}

}  // namespace

Runtime::Runtime(DeviceList opened, const ContextOptions& options, std::optional<AdaptMode> mode)
    : devices(std::move(opened)),
      cache_dir(options.cache_dir.value_or(default_cache_dir())),
      trace_file(trace_path(options)),
      engine(Engine::create(devices, options.profiling || !trace_file.empty(),
                            options.record_graph || !trace_file.empty())),
      programs(std::make_shared<Programs>(devices, cache_dir)),
      memory(std::make_shared<Memory>(engine)),
      tunings(cache_dir, options.tune.value_or(tune_setting.get())),
      adapter(mode ? *mode : Adapter::mode_named(options.adapt.value_or(adapt_setting.get())), cache_dir,
              tunings.uses_stored()),
      launcher(programs, memory, tunings, adapter) {
  for (std::size_t d = 0; d < devices->size(); ++d)
    adapter.policy().allocated.push_back(memory->pool().allocation_count(d));
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could make its warning throw.
Runtime::~Runtime() {
  if (forked) return;
  engine->quiesce();
  try {
    save_trace();
  } catch (const std::exception& error) {
    warn(fmt::format("The trace was not written. {}", error.what()));
  }
  adapter.close();
  programs->close();
  memory->close();
}

void Runtime::save_trace() const {
  if (trace_file.empty()) return;
  const Graph graph = engine->graph();
  replace_file(trace_file, trace_file.extension() == ".dot" ? graph.dot() : graph.chrome_trace());
}

Memory& memory_of(const Context& ctx) { return *Internals::runtime(ctx).memory; }
Programs& programs_of(const Context& ctx) { return *Internals::runtime(ctx).programs; }
const Launcher& launcher_of(const Context& ctx) { return Internals::runtime(ctx).launcher; }
Adapter& adapter_of(const Context& ctx) { return Internals::runtime(ctx).adapter; }
Strategies& strategies_of(const Context& ctx) { return Internals::runtime(ctx).strategies; }
Tunings& tunings_of(const Context& ctx) { return Internals::runtime(ctx).tunings; }

Context trial_context(const OpenDevice& device, const std::filesystem::path& cache_dir, bool adapts) {
  const ContextOptions options{.cache_dir = cache_dir, .trace = "", .tune = "off", .profiling = true};
  return Internals::context(std::make_shared<Runtime>(std::make_shared<const std::vector<OpenDevice>>(1, device),
                                                      options, adapts ? AdaptMode::exhaustive : AdaptMode::off));
}

}  // namespace detail

Context::Context(const ContextOptions& options)
    : runtime_(std::make_shared<detail::Runtime>(detail::open_devices(options.device, detail::emulation(options)),
                                                 options)) {}

Context::Context(cl_context existing, const ContextOptions& options)
    : runtime_(std::make_shared<detail::Runtime>(detail::open_devices(existing, detail::emulation(options)), options)) {
}

const Device& Context::device() const { return (*runtime_->devices)[device_]; }
std::size_t Context::device_count() const { return runtime_->devices->size(); }
cl_context Context::handle() const { return (*runtime_->devices)[device_].context.get(); }

Context Context::on(std::size_t index) const {
  if (index >= device_count()) {
    throw ArgumentError(
        fmt::format("Device {} was asked of a context that has {}. Name several when making it, as in "
                    "Context{{\"gpu,cpu\"}} or Context{{\"all\"}}.",
                    index, device_count()));
  }
  Context other = *this;
  other.device_ = index;
  return other;
}

Program Context::load(const std::filesystem::path& file, const BuildOptions& options) const {
  return runtime_->programs->load(file, options, device_);
}
Program Context::compile(std::string_view source, const BuildOptions& options) const {
  return runtime_->programs->get({"<source>", {}, std::string(source), options}, device_);
}
Program Context::adopt_program(cl_program program) const { return runtime_->programs->adopt(program, device_); }
Kernel Context::adopt_kernel(cl_kernel kernel) const {
  return adopt_program(detail::query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM))
      .kernel(detail::query_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
}

AnyBuffer Context::buffer(const Type& type, std::size_t count) const {
  return runtime_->memory->create(device_, type, count);
}
AnyBuffer Context::capture_bytes(const void* data, std::size_t bytes) const {
  return runtime_->memory->capture(device_, data, bytes);
}
AnyBuffer Context::wrap_bytes(void* memory, std::size_t bytes) const {
  return runtime_->memory->wrap(device_, memory, bytes);
}
AnyBuffer Context::adopt_memory(cl_mem memory) const { return runtime_->memory->adopt(memory); }
AnyBuffer Context::allocate_untracked(const Type& type, std::size_t count) const {
  return runtime_->memory->create_untracked(device_, type, count);
}
std::shared_ptr<void> Context::allocate_pinned(const Type& type, std::size_t count) const {
  detail::require_own_process();
  return runtime_->memory->staging(device_)->allocate_pinned(detail::saturating_product(type.size, count));
}
void Context::release_pool() const { runtime_->memory->tidy(true); }
std::size_t Context::allocated_bytes() const { return runtime_->memory->pool().allocated(device_); }

Event Context::launch_list(const Kernel& kernel, const Range& range, std::span<const Argument> arguments,
                           const After& order) const {
  return runtime_->launcher.launch(kernel, device_, range, arguments, order);
}
Plan Context::plan(const Kernel& kernel, const Range& range, const std::vector<Local>& locals) const {
  return runtime_->launcher.plan(kernel, device_, range, locals);
}
Event Context::fill_bytes(const AnyBuffer& target, const void* value, const After& order) const {
  return runtime_->launcher.fill(device_, target, value, order);
}
Event Context::copy(const AnyBuffer& target, const AnyBuffer& source, const After& order) const {
  return detail::copy_buffer(*runtime_->memory, device_, target, source, order);
}
Event Context::copy_rect(const AnyBuffer& target, const RectLayout& target_layout, const AnyBuffer& source,
                         const RectLayout& source_layout, const RectSize& box, const After& order) const {
  return detail::copy_box(*runtime_->memory, device_, target, target_layout, source, source_layout, box, order);
}
Event Context::submit_host(std::span<const Argument> uses, HostCall call, const After& order) const {
  return detail::submit_host_task(*runtime_->memory, uses, std::move(call), order);
}
Event Context::submit_external(std::span<const Argument> uses, ExternalCall call, const After& order) const {
  return detail::submit_external_call(*runtime_->memory, device_, uses, std::move(call), order);
}
Event Context::adopt_event(cl_event event) const { return detail::adopt_event(*runtime_->engine, event); }

std::size_t Context::image_elements(cl_mem image, const Type& type) {
  const std::size_t bytes = detail::image_bytes(image);
  if (bytes % type.size == 0) return bytes / type.size;
  throw ArgumentError(
      fmt::format("read_image: the image's {} bytes are not a whole number of {}. Read it as its pixel or "
                  "channel type.",
                  bytes, type.name()));
}
Event Context::write_pixels(cl_mem image, std::span<const std::byte> pixels, const After& order) const {
  return detail::write_image(*runtime_->memory, image, pixels, order);
}
void Context::read_pixels(cl_mem image, void* pixels, const After& order) const {
  detail::read_image(*runtime_->memory, image, pixels, order);
}
Event Context::write_region(cl_mem image, const ImageRegion& region, std::span<const std::byte> pixels,
                            std::size_t element, const RectLayout& layout, const After& order) const {
  return detail::write_image(*runtime_->memory, {"write_image", image, region, element}, pixels, layout, order);
}
void Context::read_region(cl_mem image, const ImageRegion& region, std::span<std::byte> pixels, std::size_t element,
                          const RectLayout& layout, const After& order) const {
  detail::read_image(*runtime_->memory, {"read_image", image, region, element}, pixels, layout, order);
}
Event Context::copy_region(cl_mem image, const ImageRegion& region, Access access, const AnyBuffer& buffer,
                           const RectLayout& layout, const After& order) const {
  return detail::copy_with_buffer(*runtime_->memory, {"copy_image", image, region, buffer.type().size}, access, buffer,
                                  layout, order);
}
Event Context::copy_pixels(cl_mem target, cl_mem source, const After& order) const {
  return detail::copy_image(*runtime_->memory, target, source, order);
}

void Context::finish() const {
  const std::exception_ptr failure = runtime_->engine->finish();
  runtime_->memory->pool().sweep();
  if (failure) std::rethrow_exception(failure);
}

Graph Context::graph() const { return runtime_->engine->graph(); }

}  // namespace wavecl
