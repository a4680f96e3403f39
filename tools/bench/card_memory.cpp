#include "bench/card_memory.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <future>

namespace wavecl::bench {

std::optional<double> peak_card_mebibytes(const std::function<void()>& work) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  const auto call = [](const char* name, auto... args) {
    auto* const function = reinterpret_cast<int (*)(decltype(args)...)>(library ? dlsym(library, name) : nullptr);
    return function && function(args...) == 0;
  };
  void* card = nullptr;
  if (!call("nvmlInit_v2") || !call("nvmlDeviceGetHandleByIndex_v2", 0U, &card)) return std::nullopt;
  const auto used = [&] {
    std::array<unsigned long long, 3> total_free_used{};
    call("nvmlDeviceGetMemoryInfo", card, total_free_used.data());
    return static_cast<double>(total_free_used[2]) / (1 << 20);
  };
  // The driver may still be freeing the memory of the process before.
  double least = used();
  double most = 0;
  std::future<void> running = std::async(std::launch::async, work);
  while (running.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    const double now = used();
    least = std::min(least, now);
    most = std::max(most, now);
  }
  running.get();
  call("nvmlShutdown");
  return std::max(most - least, 0.0);
}

}  // namespace wavecl::bench
