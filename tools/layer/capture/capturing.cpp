// `wavecl capture`: the first launch of each kernel is waited for, and its memory is saved before and after. The
// builder makes a capture of that draft once the program has ended.

#include <fmt/core.h>

#include <algorithm>

#include "layer/core/cache_folder.hpp"
#include "layer/core/dependencies.hpp"
#include "layer/core/ledger.hpp"
#include "layer/exchange/claims.hpp"
#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

namespace fs = std::filesystem;
using tooling::check;

struct CaptureState {
  static constexpr Feature feature = Feature::capture;

  std::mutex mutex;
  bool is_done = false;
};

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

/// One launch that is being captured. Its members throw `Error`, with the reason.
class Draft {
 public:
  Draft(SeenKernel& kernel, cl_command_queue queue, cl_device_id device, const Geometry& geometry)
      : queue_(queue), folder_(fs::path(out_setting.get()) / ("." + tooling::fresh_name())) {
    const auto arguments = kernel.resolved_arguments();
    arguments_.assign(arguments.begin(), arguments.end());
    // The builder takes orders of one age by their names, and the first of two namesakes should get the plain name.
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    order_ =
        new_order("capture", fmt::format("{:020}{}", now, folder_.filename().string()), device, *kernel.build->sources);
    order_.update({{"kernel", kernel.name}, {"geometry", geometry}, {"arguments", arguments_}, {"draft", folder_}});
    // The command removes what is left of it, however the program ends.
    ledger().add({{"kind", "draft"}, {"folder", folder_.filename()}});
    fs::create_directories(folder_);
  }

  /// Each buffer goes to a file of its position, with this extension.
  void save_memory(const char* extension) const {
    check(clFinish(queue_), "wait for the queue");
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const Memory& memory = arguments_[i].memory;
      if (memory.serial == 0 || memory.is_image) continue;
      std::string data(memory.bytes, '\0');
      read_whole(queue_, std::bit_cast<cl_mem>(arguments_[i].word()), data.size(), data.data());
      tooling::replace_file(folder_ / fmt::format("{}.{}", i, extension), data);
    }
  }

  void finish() const {
    save_memory("after");
    Orders(ledgers_setting.get()).place(order_, Urgency::awaited);
    ledger().add({{"kind", "captured"}, {"name", order_["kernel"]}, {"result", order_["result"]}});
  }

 private:
  cl_command_queue queue_;
  fs::path folder_;
  std::vector<RawArgument> arguments_;
  nlohmann::json order_;
};

bool claim(const std::string& what) { return layer::claim(ledgers_setting.get(), what); }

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
cl_int capture_launch(cl_command_queue handle, cl_kernel kernel, const Geometry& range, cl_uint wait_count,
                      const cl_event* waits, const Enqueue& enqueue) {
  const auto queue = known<SeenQueue>().find(handle);
  const auto seen = known<SeenKernel>().find(kernel);
  if (!queue || !seen || !range) return enqueue();
  auto& state = seen->state<CaptureState>();
  const std::unique_lock lock(state.mutex, std::try_to_lock);
  if (!lock || state.is_done) return enqueue();
  std::optional<Draft> draft;
  std::string identity;
  const bool is_ready = try_step(seen->name, [&] {
    // A later launch may be luckier.
    if (is_wanted(seen->name) && (has_open_user_event() || has_running_callback()))
      throw Error(
          "it was launched while a user event was open or a callback ran, when waiting for it could hang the program");
    state.is_done = true;
    if (!is_wanted(seen->name)) {
      if (claim("seen " + seen->name)) ledger().add({{"kind", "unwanted"}, {"name", seen->name}});
      return;
    }
    if (!seen->build->sources)
      throw Error(
          "its source has not been seen. If the program keeps binaries of its own, delete them, and capture it again");
    if (!claim(seen->name + seen->build->sources->digest)) return;
    identity = seen->name + seen->build->sources->digest;
    draft.emplace(*seen, handle, queue->device, range);
    if (wait_count != 0) check(clWaitForEvents(wait_count, waits), "wait for the events before it");
    draft->save_memory("before");
  });
  const cl_int status = enqueue();
  if (status != CL_SUCCESS && !identity.empty()) {
    // The launch that counts is the first that runs.
    attempt([&] { std::filesystem::remove(claim_file(ledgers_setting.get(), identity)); });
    state.is_done = false;
  } else if (is_ready && draft) {
    try_step(seen->name, [&] { draft->finish(); });
  }
  return status;
}

}  // namespace

void hook_capturing() {
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                               const std::size_t* origin, const std::size_t* size,
                                               const std::size_t* group, cl_uint wait_count, const cl_event* waits,
                                               cl_event* event) {
    return capture_launch(queue, kernel, Geometry::of(dimensions, origin, size, group), wait_count, waits, [&] {
      return next(queue, kernel, dimensions, origin, size, group, wait_count, waits, event);
    });
  });
  hook<WAVECL_CALL(clEnqueueTask)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                      const cl_event* waits, cl_event* event) {
    return capture_launch(queue, kernel, Geometry::of_task(), wait_count, waits,
                          [&] { return next(queue, kernel, wait_count, waits, event); });
  });
}

}  // namespace wavecl::layer
