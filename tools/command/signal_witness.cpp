#include "command/signal_witness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>

namespace wavecl::cli {
namespace {

struct Sighting {
  int number;
  std::chrono::steady_clock::time_point time;
};

}  // namespace

SignalWitness::SignalWitness(const sigset_t& watched) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  const pid_t parent = getpid();
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // So that `killall wavecl` does not look like a signal to the group.
    prctl(PR_SET_NAME, "signal-witness");
    while (getppid() == parent) {
      const int number = sigwaitinfo(&watched, nullptr);
      const Sighting sighting{number, std::chrono::steady_clock::now()};
      // A full pipe has only what nobody has asked about.
      [[maybe_unused]] const auto written = ::write(ends[1], &sighting, sizeof sighting);
    }
    _exit(0);
  }
  close(ends[1]);
  reports_ = ends[0];
}

SignalWitness::~SignalWitness() {
  if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
  if (reports_ >= 0) close(reports_);
}

bool SignalWitness::has_seen(int number) const {
  using namespace std::chrono_literals;
  // A service manager signals a group's processes one after another.
  constexpr int patience_ms = 100;
  const auto start = std::chrono::steady_clock::now();
  pollfd source{reports_, POLLIN, 0};
  for (Sighting sighting{};
       process_ > 0 && poll(&source, 1, patience_ms) > 0 && ::read(reports_, &sighting, sizeof sighting) > 0;) {
    if (sighting.number == number && sighting.time > start - 200ms) return true;
  }
  return false;
}

}  // namespace wavecl::cli
