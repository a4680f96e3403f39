// `wavecl capture`: the first launch of each kernel is waited for, and saved with its memory before and after.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/capture.hpp"
#include "cli/capture_seal.hpp"
#include "cli/values.hpp"
#include "layer/capture_sources.hpp"
#include "layer/dependencies.hpp"
#include "layer/ledger.hpp"

namespace wavecl::layer {
namespace {

using cli::Capture;
using tooling::check;

std::string claim_file(const std::string& what) {
  return fmt::format("{}/{}.claim", ledgers_setting.get(), tooling::digest(what));
}

/// Whether this is the first to ask for it, in any of the program's processes.
bool claim(const std::string& what) {
  const int descriptor = open(claim_file(what).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return descriptor >= 0 && close(descriptor) == 0;
}

/// Different kernels may have one name, and what the user has touched is never replaced.
std::string claim_folder(const std::string& kernel) {
  constexpr int most_namesakes = 16;
  for (int number = 1; number <= most_namesakes; ++number) {
    std::string name = number == 1 ? kernel : fmt::format("{}.{}", kernel, number);
    const std::filesystem::path folder = std::filesystem::path(out_setting.get()) / name;
    if (claim(name) && (!exists(symlink_status(folder)) || cli::is_untouched_capture(folder))) return name;
  }
  throw Error(
      fmt::format("its {} folders hold other kernels of this name, or files of yours. Move some, or use another --out",
                  most_namesakes));
}

void read_whole(cl_command_queue queue, cl_mem buffer, std::size_t bytes, char* into) {
  tooling::MemoryHandle copy;
  if ((tooling::query<cl_mem_flags>(clGetMemObjectInfo, buffer, CL_MEM_FLAGS) &
       (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    copy = tooling::MemoryHandle::create("copy a buffer", clCreateBuffer,
                                         tooling::query<cl_context>(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT),
                                         CL_MEM_READ_WRITE, bytes, nullptr);
    check(clEnqueueCopyBuffer(queue, buffer, copy.get(), 0, 0, bytes, 0, nullptr, nullptr), "copy a buffer");
    check(clFinish(queue), "copy a buffer");
  }
  check(clEnqueueReadBuffer(queue, copy ? copy.get() : buffer, CL_TRUE, 0, bytes, into, 0, nullptr, nullptr),
        "read a buffer");
}

/// As an array of the parameter's numbers, or else of bytes.
cli::Array array_for(std::string data, const Type& type) {
  const bool has_numbers = (type.is_integer() || type.is_float()) && data.size() % type.size == 0;
  return cli::to_array(std::move(data), has_numbers ? type : type_of<std::uint8_t>());
}

/// One launch that is being captured. Its members throw `Error`, with the reason.
class Capturer {
 public:
  Capturer(const SeenKernel& kernel, cl_command_queue queue, cl_device_id device, const Range& range)
      : queue_(queue),
        study_(std::make_shared<Study>(std::make_shared<Site>(kernel.build->handle, device), kernel.build)) {
    study_->complete();
    const tooling::KernelInfo& info = study_->kernel(kernel.name).info;
    if (info.facts.has_state && info.facts.unproven.empty()) throw Error("it uses program-scope variables");
    const Profile& profile = study_->site->device().profile;
    capture_ = {info.name, profile.name, profile.driver, {}, range};
    const BoundArguments bound(info, kernel);
    for (std::size_t i = 0; i < info.parameters.size(); ++i) add_argument(info.parameters[i], kernel.arguments[i]);
    lay_out(info, bound);
  }

  void read(bool after) {
    check(clFinish(queue_), "wait for the queue");
    std::map<std::size_t, std::string> contents;
    for (const auto& [index, handle] : buffers_) {
      const Capture::Argument& argument = capture_.arguments[index];
      std::string& data = contents[argument.memory];
      data.resize(std::max(data.size(), argument.offset + argument.bytes));
      read_whole(queue_, handle, argument.bytes, &data[argument.offset]);
    }
    for (auto& [index, data] : contents) {
      Capture::Memory& memory = capture_.memories[index];
      if (after && data == memory.before.data) continue;
      (after ? memory.after.emplace() : memory.before) = array_for(std::move(data), types_[index]);
    }
  }

  /// Returns the name of its folder.
  std::string save() {
    namespace fs = std::filesystem;
    // An earlier capture stays until this one is whole.
    const fs::path draft = fs::path(out_setting.get()) / ("." + tooling::fresh_name());
    std::string name;
    try {
      fs::create_directories(draft);
      capture_.build = copy_sources(*study_, draft);
      cli::write_capture(capture_, draft);
      cli::seal_capture(draft);
      name = claim_folder(capture_.kernel);
      fs::remove_all(draft.parent_path() / name);
      fs::rename(draft, draft.parent_path() / name);
    } catch (...) {
      std::error_code ignored;
      fs::remove_all(draft, ignored);
      throw;
    }
    return name;
  }

 private:
  using Kind = Capture::Argument::Kind;

  void add_argument(const Parameter& parameter, const SeenKernel::Argument& given) {
    const Kind kind = parameter.kind == ParameterKind::value   ? Kind::value
                      : parameter.kind == ParameterKind::local ? Kind::local
                                                               : Kind::null;
    capture_.arguments.push_back({parameter.name, kind, given.size, capture_.memories.size()});
    if (kind == Kind::value) capture_.memories.push_back({parameter.name, array_for(given.bytes, parameter.type)});
  }

  /// Buffers that overlap go into one memory.
  void lay_out(const tooling::KernelInfo& info, const BoundArguments& bound) {
    std::vector<tooling::Region> regions(bound.regions.begin(), bound.regions.end());
    std::ranges::stable_sort(regions, {}, [](const tooling::Region& each) {
      return std::pair(reinterpret_cast<std::uintptr_t>(each.owner), each.begin);
    });
    std::optional<tooling::Region> hull;
    for (const tooling::Region& region : regions) {
      const Parameter& parameter = info.parameters[region.parameter];
      if (!hull || hull->owner != region.owner || hull->end <= region.begin) {
        hull = region;
        types_[capture_.memories.size()] = parameter.type;
        capture_.memories.push_back({parameter.name, {}});
      }
      hull->end = std::max(hull->end, region.end);
      const std::size_t memory = capture_.memories.size() - 1;
      if (types_[memory] != parameter.type) types_[memory] = {};
      capture_.arguments[region.parameter] = {parameter.name, Kind::buffer, region.end - region.begin, memory,
                                              region.begin - hull->begin};
      buffers_[region.parameter] = std::bit_cast<cl_mem>(bound.values[region.parameter].word);
    }
  }

  cl_command_queue queue_;
  std::shared_ptr<Study> study_;
  Capture capture_;
  std::map<std::size_t, cl_mem> buffers_;  ///< By parameter.
  std::map<std::size_t, Type> types_;      ///< By memory.
};

bool is_wanted(const std::string& kernel) {
  static const auto* const list = new std::string(kernels_setting.get());
  const auto names = tooling::split(*list, ',');
  return list->empty() || std::ranges::count(names, kernel) != 0;
}

/// Runs `step`, and says in the ledger why it has failed, if it has.
template <class Step>
bool try_step(const std::string& kernel, const Step& step) noexcept {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    attempt([&] {
      if (claim(kernel + error.what())) ledger().add({{"kind", "missed"}, {"name", kernel}, {"why", error.what()}});
    });
    return false;
  }
}

template <class Enqueue>
cl_int capture_launch(cl_command_queue handle, cl_kernel kernel, const std::optional<Range>& range, cl_uint wait_count,
                      const cl_event* waits, const Enqueue& enqueue) {
  const auto queue = known<SeenQueue>().find(handle);
  const auto seen = known<SeenKernel>().find(kernel);
  if (!queue || !seen || !range) return enqueue();
  const std::unique_lock lock(seen->mutex, std::try_to_lock);
  if (!lock || seen->is_captured) return enqueue();
  std::optional<Capturer> capturer;
  std::string identity;
  const bool is_ready = try_step(seen->name, [&] {
    // A later launch may be luckier.
    if (is_wanted(seen->name) && (has_open_user_event() || has_running_callback()))
      throw Error(
          "it was launched while a user event was open or a callback ran, when waiting for it could hang the program");
    seen->is_captured = true;
    if (!is_wanted(seen->name)) {
      if (claim("seen " + seen->name)) ledger().add({{"kind", "unwanted"}, {"name", seen->name}});
      return;
    }
    if (!seen->build) throw Error("its program is a binary or was linked, so there is no one source");
    if (!claim(seen->name + seen->build->sources.digest)) return;
    identity = seen->name + seen->build->sources.digest;
    capturer.emplace(*seen, handle, queue->device, *range);
    if (wait_count != 0) check(clWaitForEvents(wait_count, waits), "wait for the events before it");
    capturer->read(false);
  });
  const cl_int status = enqueue();
  if (status != CL_SUCCESS && !identity.empty()) {
    // The launch that counts is the first that runs.
    attempt([&] { std::filesystem::remove(claim_file(identity)); });
    seen->is_captured = false;
  } else if (is_ready && capturer) {
    try_step(seen->name, [&] {
      capturer->read(true);
      ledger().add({{"kind", "captured"}, {"name", seen->name}, {"folder", capturer->save()}});
    });
  }
  return status;
}

}  // namespace

void hook_capturing() {
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                               const std::size_t* origin, const std::size_t* size,
                                               const std::size_t* group, cl_uint wait_count, const cl_event* waits,
                                               cl_event* event) {
    return capture_launch(queue, kernel, range_of(dimensions, origin, size, group), wait_count, waits, [&] {
      return next(queue, kernel, dimensions, origin, size, group, wait_count, waits, event);
    });
  });
  hook<WAVECL_CALL(clEnqueueTask)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                      const cl_event* waits, cl_event* event) {
    return capture_launch(queue, kernel, task_range(), wait_count, waits,
                          [&] { return next(queue, kernel, wait_count, waits, event); });
  });
}

}  // namespace wavecl::layer
