#include "command/ticker.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace wavecl::cli {

Ticker::Ticker(std::string doing) {
  if (isatty(STDERR_FILENO) == 0) return;
  thread_ = std::thread([this, doing = std::move(doing)] {
    std::unique_lock lock(mutex_);
    for (int seconds = 1; !ended_.wait_for(lock, std::chrono::seconds(1), [this] { return has_ended_; }); ++seconds) {
      erase();
      std::fprintf(stderr, "%s: %d s", doing.c_str(), seconds);
      is_shown_ = true;
    }
    erase();
  });
}

Ticker::~Ticker() {
  std::unique_lock lock(mutex_);
  has_ended_ = true;
  ended_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void Ticker::erase() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
}

void Ticker::print(const std::string& line) {
  const std::lock_guard lock(mutex_);
  erase();
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace wavecl::cli
