#include "command/builder/worker.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "layer/exchange/failures.hpp"
#include "layer/exchange/protocol.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"
#include "tooling/formats.hpp"
#include "tooling/sources.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

namespace fs = std::filesystem;
using layer::Orders, layer::Urgency;
using namespace std::chrono_literals;

/// Makes this process's loader find the program's driver and no other.
void enter_setup(const nlohmann::json& setup, const fs::path& scratch) {
  std::vector<std::string> unwanted{"OCL_ICD_FILENAMES", "OPENCL_LAYERS", layer::mode_setting.name};
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(tooling::split(*entry, '=')[0]);
    if (layer::is_part_of_setup(name, {}) && !setup["environment"].contains(name)) unwanted.push_back(name);
  }
  for (const std::string& name : unwanted) unsetenv(name.c_str());
  fs::create_directory(scratch / "vendors");
  tooling::replace_file(scratch / "vendors/driver.icd", setup["driver"].get<std::string>() + "\n");
  setenv("OCL_ICD_VENDORS", (scratch / "vendors/").c_str(), 1);
  // Processes that build one source in one of PoCL's caches disturb each other.
  setenv("POCL_CACHE_DIR", (scratch / "pocl").c_str(), 1);
}

/// A context of this process would then keep the program, or the next one, from making its own.
bool has_exclusive_card() {
  void* cuda = dlopen("libcuda.so.1", RTLD_NOW);
  const auto find = [&]<class Function>(Function*, const char* name) {
    return reinterpret_cast<Function*>(cuda ? dlsym(cuda, name) : nullptr);
  };
  auto* const start = find(static_cast<int (*)(unsigned)>(nullptr), "cuInit");
  auto* const ask = find(static_cast<int (*)(int*, int, int)>(nullptr), "cuDeviceGetAttribute");
  if (!start || !ask || start(0) != 0) return false;
  constexpr int compute_mode = 20;
  for (int card = 0, mode = 0; ask(&mode, compute_mode, card) == 0; ++card) {
    if (mode != 0) return true;
  }
  return false;
}

tooling::DeviceList open_device(const nlohmann::json& setup, bool is_program_over) {
  for (const tooling::FoundDevice& found : tooling::discover_devices(tooling::emulate_setting.get())) {
    const Profile& profile = found.profile;
    if (setup["platform"] != profile.platform || setup["device"] != profile.name || setup["version"] != profile.driver)
      continue;
    if (!is_program_over && (profile.vendor == "nvidia" || profile.emulated.starts_with("nvidia")) &&
        has_exclusive_card())
      throw Error("the card admits only one process, so nothing can be built beside the program");
    const tooling::ContextHandle context =
        tooling::ContextHandle::create("create a context", clCreateContext, nullptr, 1, &found.id, nullptr, nullptr);
    return std::make_shared<const std::vector<tooling::OpenDevice>>(1, tooling::OpenDevice{found, context});
  }
  throw Error("the process that builds for WaveCL did not find its device");
}

/// A search orders one variant after another, and opening a device takes longer than building one.
std::optional<fs::path> next_order(const BuilderTask& task, const std::string& batch) {
  const Urgency urgency = Orders::urgency_of(batch);
  const bool lingers = !task.is_awaited && (urgency == Urgency::awaited || urgency == Urgency::soon);
  for (const auto start = std::chrono::steady_clock::now();; std::this_thread::sleep_for(5ms)) {
    const std::vector<fs::path> files = Orders(task.parent).waiting();
    if (!files.empty())
      return files[0].filename().string().starts_with(batch) && is_due(task, files[0]) ? std::optional(files[0])
                                                                                       : std::nullopt;
    if (!lingers || std::chrono::steady_clock::now() - start > 500ms) return std::nullopt;
  }
}

}  // namespace

fs::path capture_outcome(const fs::path& parent, const std::string& result) { return parent / (result + ".outcome"); }

void store_failure(const nlohmann::json& order, const BuilderTask& task, const std::string& why) {
  if (order.at("what") == "capture")
    return tooling::replace_file(capture_outcome(task.parent, order["result"]), layer::to_bytes({{"why", why}}));
  tooling::BinaryCache(task.cache).store(order.at("result"), layer::failure_entry(why, order.at("setup").at("device")));
}

std::shared_ptr<tooling::ProgramState> build_in(const Workbench& bench, const fs::path& folder,
                                                const BuildOptions& options) try {
  // With relative paths, the same source is the same to the cache in whichever folder it lies.
  fs::current_path(folder);
  const auto program = std::make_shared<tooling::ProgramState>(
      bench.programs, tooling::SourceSpec{.name = "<program>",
                                          .folder = {},
                                          .bytes = tooling::read_file(tooling::capture_source, SIZE_MAX),
                                          .options = options,
                                          .quiet = true,
                                          .is_never_run = true});
  program->build(0);
  return program;
} catch (const BuildError&) {
  throw Error("WaveCL cannot build its source");
}

int work_on_batch(const BuilderTask& task, const std::string& batch, const fs::path& scratch) {
  // Even at a low priority it would cost a program on a CPU device a sixth of its speed, so it takes only idle cores.
  const bool is_awaited = task.is_awaited || Orders::urgency_of(batch) == Urgency::awaited;
  if (const sched_param none{}; !is_awaited) sched_setscheduler(0, SCHED_IDLE, &none);
  const std::map<std::string, void (*)(const Workbench&, const nlohmann::json&)> makers{
      {"study", make_study}, {"variant", make_variant}, {"binary", make_binary}, {"capture", make_capture}};
  Workbench bench{task, scratch, nullptr};
  bool has_entered = false;
  while (const auto file = next_order(task, batch)) {
    const fs::path taken = Orders::take(*file);
    const nlohmann::json order = Orders::read(taken);
    // A compiler that never ends fails its order.
    constexpr unsigned most_seconds = 600;
    if (is_awaited) alarm(most_seconds);
    try {
      if (!std::exchange(has_entered, true)) enter_setup(order.at("setup"), scratch);
      if (!bench.programs)
        bench.programs =
            std::make_shared<tooling::Programs>(open_device(order["setup"], order["what"] == "capture"), task.cache);
      makers.at(order["what"])(bench, order);
    } catch (const std::exception& error) {
      // Whoever has removed the cache does not want it made again.
      if (fs::exists(taken)) store_failure(order, task, error.what());
    }
    fs::remove(taken);
  }
  // Nothing is gained by the driver's own, slow, ending.
  _exit(0);
}

}  // namespace wavecl::cli
