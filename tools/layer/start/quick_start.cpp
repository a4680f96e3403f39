// NVIDIA's driver opens eight connections to the device, so that as many queues can run side by side. A command line
// that has never held two queues at once gets one.

#include <dlfcn.h>
#include <unistd.h>

#include <fstream>
#include <list>
#include <sstream>

#include "layer/core/cache_folder.hpp"
#include "layer/core/ledger.hpp"
#include "layer/exchange/queue_record.hpp"

namespace wavecl::layer {
namespace {

const std::string& command_key() {
  static const auto* const key = [] {
    std::error_code ignored;
    std::ostringstream identity;
    identity << std::filesystem::read_symlink("/proc/self/exe", ignored) << std::filesystem::current_path(ignored)
             << std::ifstream("/proc/self/cmdline").rdbuf();
    return new std::string(tooling::digest(identity.str()));
  }();
  return *key;
}

bool is_nvidia(const void* inside) {
  Dl_info library{};
  return dladdr(inside, &library) != 0 && tooling::contains(library.dli_fname, "libnvidia-opencl");
}

/// Sets a variable for as long as it lives, so that the program's children do not get it. `setenv` may free the list
/// that another thread is reading, so this makes a new one and leaves the old.
class PassingVariable {
 public:
  PassingVariable(const char* name, const char* entry) : name_(name) {
    auto& list = lasting<std::list<std::vector<char*>>>().emplace_back();
    for (char** each = environ; each && *each; ++each) list.push_back(*each);
    list.insert(list.end(), {const_cast<char*>(entry), nullptr});
    std::atomic_ref(environ).store(list.data());
  }
  PassingVariable(const PassingVariable&) = delete;
  PassingVariable& operator=(const PassingVariable&) = delete;
  ~PassingVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

void count_queues() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static Row& row = ledger().add({{"kind", "queues"}, {"use", command_key()}});
  if (row.calls < 2) row.calls = known<SeenQueue>().all().size() > 1 ? 2 : 1;
}

}  // namespace

void start_driver_quickly(const void* inside, const std::function<void()>& list) {
  constexpr const char* name = "CUDA_DEVICE_MAX_CONNECTIONS";
  static std::atomic<bool> has_started{false};
  std::optional<PassingVariable> variable;
  if (is_nvidia(inside) && !has_started.exchange(true) && !std::getenv(name) &&
      !tooling::is_avoided("quick-start", tooling::avoid_setting.get()) &&
      QueueRecord(cache_folder(), command_key()).has_only_one()) {
    ledger().add({{"kind", "quick_start"}}).calls = 1;
    variable.emplace(name, "CUDA_DEVICE_MAX_CONNECTIONS=1");
  }
  list();
}

void hook_queue_count() {
  const auto count = [](cl_command_queue, cl_context, cl_device_id device, auto...) {
    if (!seen_device(device).quirks.connections_are_dear) return;
    count_queues();
  };
  after_creation<WAVECL_CALL(clCreateCommandQueue)>(count);
  after_creation<WAVECL_CALL(clCreateCommandQueueWithProperties)>(count);
}

}  // namespace wavecl::layer
