// The benchmarks that need mpirun. For weak scaling, give each rank one PoCL thread: see docs/performance.md.

#include <fmt/core.h>
#include <sys/resource.h>

#include <thread>

#include <wavecl/mpi.hpp>

#include "bench/harness.hpp"

namespace {

using namespace wavecl;
using bench::Bench;
using bench::Contender;

constexpr std::size_t side = 4096;

/// A barrier that leaves the cores to the ranks that are working.
void meet() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

/// Every rank must take the same number of turns, so no time limit may cut them short.
std::vector<double> race_together(const std::vector<Contender>& contenders) { return Bench::race(contenders, 1, 3); }

void measure_scaling(const mpi::Communicator& ranks, std::size_t steps) {
  const Context& ctx = ranks.context();
  const auto in = ctx.buffer(bench::random_reals(side * side));
  const auto out = ctx.buffer<float>(in.size());
  const auto alone = ctx.buffer<float>(in.size());
  const auto local = [&] { stencil(ctx, in, alone, {side, side}, Weights::five_point_mean(), Boundary::wrap, steps); };
  const auto finish = [&] { ctx.finish(), meet(); };
  const auto seconds =
      race_together({{"",
                      [&] {
                        mpi::stencil(ranks, in, out, {side, side}, Weights::five_point_mean(), Boundary::wrap, steps);
                      },
                      finish},
                     {"",
                      [&] {
                        if (ranks.rank() == 0) local();
                      },
                      finish},
                     {"", local, finish}});
  // All blocks are the same and the grid wraps, so each rank must get what one block gives by itself.
  bench::verify(out.read() == alone.read(), "the distributed stencil");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (ranks.rank() != 0) return;
  fmt::print("stencil, {0}x{0} a rank, {1} steps: {2:.1f} ms on {3} ranks, {4:.1f} ms on one: {5:.0f}% weak scaling\n",
             side, steps, seconds[0] * 1e3, ranks.size(), seconds[1] * 1e3, 100 * seconds[1] / seconds[0]);
  fmt::print("  the same ranks at once with no messages: {:.1f} ms, {:.0f}%\n", seconds[2] * 1e3,
             100 * seconds[1] / seconds[2]);
  fmt::print("  rank 0 holds {} MiB on the device and peaked at {} MiB resident\n", ctx.allocated_bytes() >> 20,
             usage.ru_maxrss >> 10);
}

void measure_one_rank(const mpi::Communicator& ranks) {
  const Context& ctx = ranks.context();
  const auto in = ctx.buffer(bench::random_words(side * side));
  const std::array out{ctx.buffer<std::uint32_t>(in.size()), ctx.buffer<std::uint32_t>(in.size())};
  const auto compare = [&](const char* name, const std::function<void()>& distributed,
                           const std::function<void()>& local) {
    const auto finish = [&] { ctx.finish(); };
    const auto seconds = Bench::race(
        {{"", distributed, finish, [&] { ctx.copy(out[0], in); }}, {"", local, finish, [&] { ctx.copy(out[1], in); }}},
        1, 41);
    bench::verify(out[0].read() == out[1].read(), name);
    fmt::print("{} on one rank: {:.3f} ms, {:.3f} times the local call's\n", name, seconds[0] * 1e3,
               seconds[0] / seconds[1]);
  };
  compare(
      "reduce", [&] { ctx.fill(out[0].view(0, 1), mpi::reduce(ranks, in)); },
      [&] { ctx.fill(out[1].view(0, 1), reduce(ctx, in)); });
  compare(
      "scan", [&] { mpi::inclusive_scan(ranks, in, out[0]); }, [&] { inclusive_scan(ctx, in, out[1]); });
  compare(
      "sort", [&] { mpi::sort(ranks, out[0]); }, [&] { sort(ctx, out[1]); });
}

void measure_link(const mpi::Communicator& ranks) {
  for (const std::size_t words : {std::size_t{1}, side * side}) {
    const auto data = ranks.context().buffer(bench::Words(words, static_cast<std::uint32_t>(ranks.rank() + 7)));
    const std::size_t trips = words == 1 ? 200 : 2;
    const auto bounce = [&] {
      for (std::size_t leg = 0; leg < 2 * trips && ranks.rank() < 2; ++leg) {
        (static_cast<int>(leg % 2) == ranks.rank() ? ranks.send(data, 1 - ranks.rank())
                                                   : ranks.receive(data, 1 - ranks.rank()))
            .wait();
      }
    };
    const double seconds = race_together({{"", bounce, meet}})[0] / static_cast<double>(2 * trips);
    bench::verify(ranks.rank() > 1 || data.read() == bench::Words(words, 7), "a message");
    if (ranks.rank() != 0) continue;
    fmt::print("a message of {} bytes, buffer to buffer: {:.1f} us, {:.3g} GB/s\n", data.size_bytes(), seconds * 1e6,
               1e-9 * static_cast<double>(data.size_bytes()) / seconds);
  }
}

void measure_idling(const mpi::Communicator& ranks) {
  const auto token = ranks.context().buffer(bench::Words{7});
  constexpr std::chrono::seconds pause{2};
  const std::clock_t before = std::clock();
  if (ranks.rank() == 1) {
    std::this_thread::sleep_for(pause);
    ranks.send(token, 0).wait();
  } else if (ranks.rank() == 0) {
    ranks.receive(token, 1).wait();
    fmt::print("a rank that waits for a message holds {:.1f}% of a core\n",
               100.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / pause.count());
  }
}

}  // namespace

int main() {
  try {
    const mpi::Environment environment;
    const mpi::Communicator ranks;
    if (ranks.rank() == 0) fmt::print("{} ranks on {}\n", ranks.size(), ranks.context().profile().name);
    ranks.run([&] {
      // A call copies its block in and out, which shows in the shorter one.
      for (const std::size_t steps : {100, 500}) measure_scaling(ranks, steps);
      ranks.size() == 1 ? measure_one_rank(ranks) : measure_link(ranks);
      if (ranks.size() > 1) measure_idling(ranks);
    });
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavecl-mpi-bench: %s\n", error.what());
    return 1;
  }
}
