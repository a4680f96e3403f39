#include "command/builder/builder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/builder/worker.hpp"
#include "command/process.hpp"
#include "command/usage.hpp"
#include "layer/exchange/failures.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

namespace fs = std::filesystem;
using layer::Orders;

/// The right to work off a folder of orders. It ends with its process, however that does.
class FolderLock {
 public:
  FolderLock(const Orders& orders, bool waits)
      : descriptor_(open(orders.folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    is_held_ = descriptor_ >= 0 && flock(descriptor_, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  explicit operator bool() const { return is_held_; }

 private:
  int descriptor_;
  bool is_held_;
};

void fail(const BuilderTask& task, const fs::path& file, const std::string& why) {
  try {
    store_failure(Orders::read(file), task, why);
  } catch (const std::exception&) {
    // It is damaged, or of another release. A program that still wants it orders it again.
  }
  fs::remove(file);
}

/// With the lock.
void work_off(const BuilderTask& task) {
  const Orders orders(task.parent);
  tooling::make_private_folder(orders.folder());
  // A builder before this one was stopped.
  for (const fs::path& file : orders.taken()) Orders::put_back(file);
  for (auto files = orders.waiting(task.least); !files.empty(); files = orders.waiting(task.least)) {
    const ScratchFolder scratch;
    Spawn worker{task.command(), {}, "/dev/null", "/dev/null"};
    worker.command.insert(worker.command.end(),
                          {files[0].filename().string().substr(0, Orders::batch_length), scratch.path()});
    std::string why;
    try {
      worker.environment = Orders::read(files[0]).at("setup").at("environment");
      const int status = run_process(worker);
      if (status != 0) why = "the process that builds for WaveCL ended with status " + std::to_string(status);
    } catch (const std::exception& error) {
      why = error.what();
    }
    if (why.empty()) continue;
    const std::vector<fs::path> taken = orders.taken();
    fail(task, taken.empty() ? files[0] : taken[0], why);
  }
}

}  // namespace

std::vector<std::string> BuilderTask::command() const {
  return {fs::read_symlink("/proc/self/exe"), "builder", parent, cache, {static_cast<char>(least)}};
}

void start_builder(const BuilderTask& task) {
  const Orders orders(task.parent);
  if (!(orders.waiting(task.least).empty() && orders.taken().empty()) && FolderLock(orders, false))
    start_detached(task.command());
}

std::size_t finish_orders(const BuilderTask& task) {
  const Orders orders(task.parent);
  const std::size_t count = orders.waiting(task.least).size() + orders.taken().size();
  if (count == 0) return 0;
  const FolderLock lock(orders, true);
  work_off(task);
  return count;
}

int builder_command(const std::vector<std::string>& arguments) {
  if ((arguments.size() != 3 && arguments.size() != 5) || arguments[2].size() != 1)
    throw UsageError(
        "`wavecl builder` is for WaveCL's own use. `wavecl cache finish` runs the builds that are waiting.");
  BuilderTask task{arguments[0], arguments[1], static_cast<layer::Urgency>(arguments[2][0])};
  if (arguments.size() == 5) return work_on_batch(task, arguments[3], arguments[4]);
  // An order that comes just as the lock is let go would find no builder.
  for (const Orders orders(task.parent); !(orders.waiting(task.least).empty() && orders.taken().empty());) {
    const FolderLock lock(orders, false);
    if (!lock) break;
    work_off(task);
  }
  return 0;
}

}  // namespace wavecl::cli
