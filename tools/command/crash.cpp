#include "command/crash.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace wavecl::cli {
namespace {

std::string crash_message;

void on_crash(int) {
  // Every thread of the device may fault at once.
  static std::atomic<bool> has_crashed{false};
  while (has_crashed.exchange(true)) pause();
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, crash_message.data(), crash_message.size());
  _exit(1);
}

}  // namespace

void explain_crashes(const std::string& message) {
  crash_message = message;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) std::signal(number, on_crash);
}

}  // namespace wavecl::cli
