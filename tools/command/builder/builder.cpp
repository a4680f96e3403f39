#include "command/builder/builder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "command/builder/worker.hpp"
#include "command/process.hpp"
#include "command/usage.hpp"
#include "layer/exchange/failures.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

namespace fs = std::filesystem;
using layer::Orders, layer::Urgency;
using namespace std::chrono_literals;

/// The sole right to a folder or a file. It ends with its process, however that does.
class SoleUse {
 public:
  SoleUse(const fs::path& folder, bool waits) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    is_held_ = descriptor_ >= 0 && flock(descriptor_, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
  }
  SoleUse(const SoleUse&) = delete;
  SoleUse& operator=(const SoleUse&) = delete;
  ~SoleUse() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  explicit operator bool() const { return is_held_; }

 private:
  int descriptor_;
  bool is_held_;
};

fs::path running_file(const fs::path& cache) { return cache / "running"; }

/// Tells the builder that somebody has begun to wait for all the orders.
fs::path hurry_file(const Orders& orders) { return orders.folder() / "hurry"; }

bool is_anything_awaited(const Orders& orders) {
  const std::vector<fs::path> files = orders.waiting();
  return fs::exists(hurry_file(orders)) || (!files.empty() && Orders::urgency_of(files[0]) == Urgency::awaited);
}

constexpr auto longest_wait = 30s;

fs::file_time_type::duration age(const fs::path& file) {
  std::error_code gone;
  const fs::file_time_type time = fs::last_write_time(file, gone);
  return gone ? fs::file_time_type::duration::max() : fs::file_time_type::clock::now() - time;
}

/// Whether idle cores have not been enough for a CPU device's order. One that may gain much has then outlasted the run
/// that placed it. Short runs leave enough time idle, and would suffer most.
bool is_starved(const BuilderTask& task, Urgency urgency, fs::file_time_type::duration waited) {
  if (urgency == Urgency::patient) return waited > 2 * longest_wait;
  return urgency == Urgency::pressing &&
         (waited > longest_wait || waited > std::max<decltype(waited)>(age(running_file(task.cache)), 5s));
}

bool has_orders(const Orders& orders) { return !orders.waiting().empty() || !orders.taken().empty(); }

void fail(const BuilderTask& task, const fs::path& file, const std::string& why) {
  try {
    store_failure(Orders::read(file), task, why);
  } catch (const std::exception&) {
    // It is damaged, or of another release. A program that still wants it orders it again.
  }
  fs::remove(file);
}

/// With the lock.
void work_off(BuilderTask task) {
  const Orders orders(task.parent);
  tooling::make_private_folder(orders.folder());
  // A builder before this one was stopped.
  for (const fs::path& file : orders.taken()) Orders::put_back(file);
  for (auto files = orders.waiting(); !files.empty(); files = orders.waiting()) {
    if (fs::remove(hurry_file(orders))) task.is_awaited = true;
    if (!is_due(task, files[0])) {
      std::this_thread::sleep_for(20ms);
      continue;
    }
    const ScratchFolder scratch;
    const Urgency urgency = Orders::urgency_of(files[0]);
    const auto placed = fs::file_time_type::clock::now() - std::min<fs::file_time_type::duration>(age(files[0]), 1h);
    const auto has_starved = [&] { return is_starved(task, urgency, fs::file_time_type::clock::now() - placed); };
    BuilderTask own = task;
    own.is_awaited = task.is_awaited || has_starved();
    Spawn worker{own.command(), {}, "/dev/null", "/dev/null"};
    worker.command.insert(worker.command.end(),
                          {files[0].filename().string().substr(0, Orders::batch_length), scratch.path()});
    const auto is_outdone = [&] { return !own.is_awaited && (is_anything_awaited(orders) || has_starved()); };
    if (!own.is_awaited && urgency != Urgency::awaited) {
      // It gets only idle cores, and cannot be given its priority back. So a quicker one takes over when that matters.
      worker.limit = 1h;
      worker.is_unwanted = is_outdone;
    }
    std::string why;
    try {
      worker.environment = Orders::read(files[0]).at("setup").at("environment");
      const int status = run_process(worker);
      if (status == out_of_time && is_outdone()) {
        for (const fs::path& file : orders.taken()) Orders::put_back(file);
      } else if (status != 0) {
        why = "the process that builds for WaveCL ended with status " + std::to_string(status);
      }
    } catch (const std::exception& error) {
      why = error.what();
    }
    if (why.empty()) continue;
    const std::vector<fs::path> taken = orders.taken();
    fail(task, taken.empty() ? files[0] : taken[0], why);
  }
}

}  // namespace

bool is_due(const BuilderTask& task, const fs::path& order) {
  const Urgency urgency = Orders::urgency_of(order);
  if (task.is_awaited || urgency <= Urgency::now) return true;
  const fs::path mark = running_file(task.cache);
  // Short runs may follow each other without end. One of them then pays for a hundred.
  const bool is_overdue = age(order) > longest_wait;
  if (!fs::exists(mark) || SoleUse(mark, false)) return age(mark) > 250ms || is_overdue;
  return urgency != Urgency::later && (is_overdue || (urgency == Urgency::soon && age(mark) > 3s));
}

std::vector<std::string> BuilderTask::command() const {
  return {fs::read_symlink("/proc/self/exe"), "builder", parent, cache, is_awaited ? "awaited" : "-"};
}

RunningMark::RunningMark(const fs::path& cache)
    : descriptor_(cache.empty() ? -1 : open(running_file(cache).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ >= 0 && flock(descriptor_, LOCK_SH) == 0) futimens(descriptor_, nullptr);
}

RunningMark::~RunningMark() {
  if (descriptor_ < 0) return;
  futimens(descriptor_, nullptr);
  // A child that has been forked meanwhile has the descriptor too.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

void start_builder(const BuilderTask& task) {
  const Orders orders(task.parent);
  // The lock ends with the condition, before the builder starts.
  const bool is_needed = has_orders(orders) && SoleUse(orders.folder(), false);
  if (is_needed) start_detached(task.command());
}

std::size_t finish_orders(BuilderTask task) {
  task.is_awaited = true;
  const Orders orders(task.parent);
  const std::size_t count = orders.waiting().size() + orders.taken().size();
  if (count == 0) return 0;
  tooling::replace_file(hurry_file(orders), "");
  const SoleUse lock(orders.folder(), true);
  fs::remove(hurry_file(orders));
  work_off(task);
  return count;
}

int builder_command(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3 && arguments.size() != 5)
    throw UsageError(
        "`wavecl builder` is for WaveCL's own use. `wavecl cache finish` runs the builds that are waiting.");
  const BuilderTask task{arguments[0], arguments[1], arguments[2] == "awaited"};
  if (arguments.size() == 5) return work_on_batch(task, arguments[3], arguments[4]);
  // An order that comes just as the lock is let go would find no builder.
  for (const Orders orders(task.parent); has_orders(orders);) {
    const SoleUse lock(orders.folder(), false);
    if (!lock) break;
    work_off(task);
  }
  return 0;
}

}  // namespace wavecl::cli
