#include "layer/core/ledger.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "layer/core/hooks.hpp"
#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

/// Null if the file cannot grow. The program may close any descriptor, so none is kept.
void* map_chunk(const std::string& file, std::size_t offset) {
  // Passing this limit would raise a signal in the program.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < offset + ledger_chunk) return nullptr;
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return nullptr;
  const auto at = static_cast<off_t>(offset);
  void* chunk = posix_fallocate(descriptor, at, ledger_chunk) == 0
                    ? mmap(nullptr, ledger_chunk, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, at)
                    : MAP_FAILED;
  close(descriptor);
  return chunk != MAP_FAILED ? chunk : nullptr;
}

}  // namespace

void Ledger::open_chunk() {
  // A process keeps its id through exec.
  static const auto* const stem =
      new std::string(fmt::format("{}/{}-{}", ledgers_setting.get(), getpid(), tooling::fresh_name()));
  void* chunk = map_chunk(*stem + extension_, chunks_ * ledger_chunk);
  if (!chunk) chunk = mmap(nullptr, ledger_chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (chunk == MAP_FAILED) throw std::bad_alloc();
  if (chunk_ && !keeps_rows_) munmap(chunk_, ledger_chunk);
  chunk_ = static_cast<char*>(chunk);
  used_ = 0;
  ++chunks_;
}

Row& Ledger::add(const nlohmann::json& label) {
  std::string text = label.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize(tooling::round_up(text.size(), sizeof(double)), ' ');
  const std::size_t bytes = sizeof(Row) + text.size();
  if (bytes > ledger_chunk) throw Error("A name is too long for the report.");
  const std::lock_guard lock(mutex_);
  if (!chunk_ || used_ + bytes > ledger_chunk) open_chunk();
  Row& row = *new (chunk_ + used_) Row{};
  row.number = static_cast<double>(rows_++);
  std::ranges::copy(text, chunk_ + used_ + sizeof(Row));
  std::atomic_signal_fence(std::memory_order_release);
  row.label_bytes = text.size();
  used_ += bytes;
  return row;
}

Ledger& ledger() {
  static auto* const instance = new Ledger(".ledger", true);
  return *instance;
}

void note(std::string_view text) noexcept {
  struct Notes {
    std::mutex mutex;
    std::set<std::string> said;
  };
  attempt([&] {
    constexpr std::size_t most_notes = 100;
    constexpr std::size_t longest = 2000;
    Notes& notes = lasting<Notes>();
    const std::string start(text.substr(0, longest));
    const std::lock_guard lock(notes.mutex);
    if (notes.said.size() < most_notes && notes.said.insert(start).second)
      ledger().add({{"kind", "note"}, {"text", start}});
  });
}

}  // namespace wavecl::layer
