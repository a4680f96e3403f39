// Ways for a process to end or to fork, each in a process of its own. The argument names one; a status of 0 is right.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include <wavecl/wavecl.hpp>

#include "adapt/adapter.hpp"

namespace {

using namespace wavecl;

/// PoCL compiles a kernel for its group size only when it runs, so this leaves a compiler at work.
void launch_new_kernel() {
  static const Context ctx({.cache_dir = ""});
  const std::string source = "kernel void k(global int* a) { a[0] = " + std::to_string(getpid()) + "; }";
  ctx.launch(ctx.compile(source).kernel("k"), {1}, ctx.buffer<int>(1));
}

/// Leaves the first variant of a kernel in the middle of its build.
void start_adapting(const Context& ctx) {
  const std::string source =
      "kernel void k(global uint* a, global uint* b, int n) { for (int i = 0; i < n; i++) "
      "a[get_global_id(0)] += b[i] * " +
      std::to_string(getpid()) + "; }";
  const Kernel kernel = ctx.compile(source).kernel("k");
  const auto a = ctx.buffer(std::vector<unsigned>(4096));
  const auto b = ctx.buffer(std::vector<unsigned>(4096));
  detail::adapter_of(ctx).policy().budget.note_used(1e6);
  alarm(120);
  while (detail::Adapter::builds(detail::built_kernel(kernel, 0)) == 0) ctx.launch(kernel, {4096}, a, b, 4096).wait();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

bool names_fork(const std::function<void()>& call) {
  try {
    call();
  } catch (const DeviceError& error) {
    return std::string_view(error.what()).find("fork") != std::string_view::npos;
  }
  return false;
}

int use_after_fork() {
  const Context ctx;
  const auto data = ctx.buffer(std::vector<int>(1000, 1));
  const Event event = transform(ctx, data, data, "2 * x");
  if (fork() == 0) {
    alarm(30);
    const bool refused = names_fork([&] { reduce(ctx, data); }) && names_fork([&] { data.read(); }) &&
                         names_fork([&] { event.wait(); }) && names_fork([&] { ctx.compile("kernel void k() {}"); }) &&
                         names_fork([&] { ctx.finish(); }) && names_fork([] { Context{}; });
    return refused ? 0 : 1;  // Through the destructors.
  }
  int status = 1;
  wait(&status);
  return status == 0 && reduce(ctx, data) == 2000 ? 0 : 1;
}

/// An exit handler that takes whatever small blocks `exit` has freed, and then calls the driver, which must leave them
/// alone.
void call_driver_late() {
  std::vector<std::vector<char>> blocks;
  blocks.reserve(6400);
  for (std::size_t i = 0; i < 6400; ++i) blocks.emplace_back(16 * (i % 64 + 1), 'x');
  cl_uint platforms = 0;
  clGetPlatformIDs(0, nullptr, &platforms);
  for (const auto& block : blocks) {
    if (block != std::vector<char>(block.size(), 'x')) std::_Exit(1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view way = argc >= 2 ? argv[1] : "";
  try {
    if (way == "fork") return use_after_fork();
    if (way.ends_with("-in-build")) {
      const Context ctx({.cache_dir = "", .adapt = "auto"});
      start_adapting(ctx);
      if (way == "exit-in-build") std::exit(0);
      if (way == "thread-exit-in-build") std::thread([] { std::exit(0); }).join();
      return 0;
    }
    if (way == "exit-on-thread") {
      launch_new_kernel();
      // The second argument is how many milliseconds the compiler gets first.
      std::this_thread::sleep_for(std::chrono::milliseconds(argc == 3 ? std::stoi(argv[2]) : 0));
      std::thread([] { std::exit(0); }).join();
    }
    if (way == "call-in-exit") {
      launch_new_kernel();
      return std::atexit(call_driver_late);
    }
    if (way != "launch-on-thread") return 2;
    std::thread(launch_new_kernel).join();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
