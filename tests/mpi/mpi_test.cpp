#define DOCTEST_CONFIG_IMPLEMENT
#include <cmath>
#include <thread>

#include <wavecl/mpi.hpp>

#include "testing.hpp"

using namespace testing;

namespace {

const mpi::Communicator* world = nullptr;

WAVECL_STRUCT(Map, uint scale, shift;);

/// Even blocks; very uneven ones; and an empty block first, then last.
std::vector<mpi::Block> layouts(std::size_t n) {
  const auto rank = static_cast<std::size_t>(world->rank());
  const auto size = static_cast<std::size_t>(world->size());
  std::vector<mpi::Block> all{world->block(n)};
  for (const int form : {0, 1, 2}) {
    const auto edge = [&](std::size_t r) {
      return r == 0      ? 0
             : r == size ? n
                         : std::min(n, form == 0   ? r
                                       : form == 1 ? (r - 1) * (n / 3)
                                                   : r * (n / 2 + 1) * 2 / size + n / 2);
    };
    all.push_back({edge(rank), edge(rank + 1) - edge(rank)});
  }
  return all;
}

template <class T>
std::vector<T> slice(const std::vector<T>& all, mpi::Block block, std::size_t width = 1) {
  const auto part = std::span(all).subspan(block.first * width, block.count * width);
  return {part.begin(), part.end()};
}

template <class T>
void check_sort(const std::vector<T>& all, SortOrder order) {
  const Context& ctx = world->context();
  const auto whole = ctx.buffer(all);
  sort(ctx, whole, order);
  for (const mpi::Block block : layouts(all.size())) {
    const Buffer<T> sorted = mpi::sort(*world, ctx.buffer(slice(all, block)), order);
    const auto first = ctx.buffer(std::vector<std::uint64_t>{sorted.size()});
    CHECK(mpi::reduce(*world, first) == all.size());
    mpi::exclusive_scan(*world, first, first, 0);
    CHECK_SAME(sorted.read(), slice(whole.read(), {first.read()[0], sorted.size()}));
    CHECK(sorted.size() <= world->block(all.size(), 0).count * 9 / 8);
  }
}

}  // namespace

TEST_CASE("messages are commands in the data flow, and meet in order") {
  const Context& ctx = world->context();
  const int next = (world->rank() + 1) % world->size();
  const int previous = (world->rank() + world->size() - 1) % world->size();
  for (const std::size_t n : {0, 1, 512, 513, 300'000}) {
    const auto slow = ctx.buffer(random_values<int>(n, static_cast<std::uint64_t>(world->rank())));
    const std::array got{poisoned<int>(ctx, n), poisoned<int>(ctx, n)};
    cl::UserEvent gate(ctx.native());
    transform(ctx, slow, slow, "~x", after(ctx.adopt(gate)));
    world->send(slow, next);
    world->send(ctx.buffer(std::vector<int>(n, 5)), next);
    for (const auto& buffer : got) world->receive(buffer, previous);
    // The second message is not held up by the first.
    CHECK_SAME(got[1].read(), std::vector<int>(n, 5));
    gate.setStatus(CL_COMPLETE);
    transform(ctx, got[0], got[0], "~x");
    CHECK_SAME(got[0].read(), random_values<int>(n, static_cast<std::uint64_t>(previous)));
  }
  world->finish();
}

TEST_CASE("all_reduce folds each element over the ranks") {
  const auto of_rank = [](int rank) { return small_values<float>(1000, 100, static_cast<std::uint64_t>(rank)); };
  auto sums = of_rank(0);
  auto greatest = sums;
  for (int rank = 1; rank < world->size(); ++rank) {
    std::ranges::transform(sums, of_rank(rank), sums.begin(), std::plus{});
    std::ranges::transform(greatest, of_rank(rank), greatest.begin(), [](float a, float b) { return std::max(a, b); });
  }
  const std::array buffers{world->context().buffer(of_rank(world->rank())),
                           world->context().buffer(of_rank(world->rank()))};
  world->all_reduce(buffers[0]);
  world->all_reduce(buffers[1], maximum);
  CHECK_SAME(buffers[1].read(), greatest);
  CHECK_SAME(buffers[0].read(), sums);
}

TEST_CASE_TEMPLATE("all_reduce gives what the local reduce gives: sums wrap, and NaN is passed over", T, std::int8_t,
                   std::uint8_t, std::int16_t, std::uint64_t, float) {
  const Context& ctx = world->context();
  constexpr std::size_t n = 1001;
  const auto ranks = static_cast<std::size_t>(world->size());
  auto all = std::is_integral_v<T> ? random_values<T>(ranks * n) : small_values<T>(ranks * n, 50);
  if constexpr (std::is_floating_point_v<T>)
    std::ranges::replace_if(
        all, [](T value) { return value < 20; }, NAN);
  for (const Operation operation : {sum, minimum, maximum}) {
    const auto expected = poisoned<T>(ctx, n);
    reduce_axis(ctx, ctx.buffer(all), expected, {ranks, n}, 0, operation);
    const auto own = ctx.buffer(slice(all, {static_cast<std::size_t>(world->rank()), 1}, n));
    world->all_reduce(own, operation);
    CHECK(std::ranges::equal(own.read(), expected.read(),
                             [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
  }
}

TEST_CASE("reduce and scan agree with one device, on uneven and empty blocks") {
  const Context& ctx = world->context();
  const char* first_nonzero = "a % 7 != 0 ? a : b";
  for (const std::size_t n : {0, 2, 50'001}) {
    const auto all = small_values<int>(n, 1000);
    const auto whole = ctx.buffer(all);
    const auto expected = poisoned<int>(ctx, n);
    for (const mpi::Block block : layouts(n)) {
      const auto in = ctx.buffer(slice(all, block));
      const auto out = poisoned<int>(ctx, block.count);
      CHECK(mpi::reduce(*world, in) == std::accumulate(all.begin(), all.end(), 0));
      CHECK(mpi::reduce(*world, in, "a ^ b", 0) == reduce(ctx, whole, "a ^ b", 0));
      inclusive_scan(ctx, whole, expected, first_nonzero);
      mpi::inclusive_scan(*world, in, out, first_nonzero);
      CHECK_SAME(out.read(), slice(expected.read(), block));
      exclusive_scan(ctx, whole, expected, 11);
      mpi::exclusive_scan(*world, in, in, 11);
      CHECK_SAME(in.read(), slice(expected.read(), block));
    }
  }
}

TEST_CASE("reduce and scan take lazy inputs, names, structs and a start value that counts once") {
  const Context& ctx = world->context();
  const auto all = small_values<std::uint32_t>(20'001, 1000);
  std::vector<Map> composed{{3, 4}};
  for (const std::uint32_t x : all)
    composed.push_back({composed.back().scale * (2 * x + 1), composed.back().shift * (2 * x + 1) + 7});
  for (const mpi::Block block : layouts(all.size())) {
    const auto in = ctx.buffer(slice(all, block));
    const auto weighted = lazy<std::uint64_t>(in, "x * (first + i)", let("first", block.first));
    std::uint64_t expected = 100;
    for (std::size_t i = 0; i < all.size(); ++i) expected += all[i] * i;
    CHECK(mpi::reduce(*world, weighted, "a + b", 100) == expected);
    const auto out = poisoned<Map>(ctx, block.count);
    mpi::exclusive_scan(*world, lazy<Map>(in, "(Map){2 * x + 1, k}", let("k", 7)), out, composed[0],
                        "(Map){a.scale * b.scale, a.shift * b.scale + b.shift}");
    CHECK_SAME(out.read(), slice(composed, block));
  }
}

TEST_CASE("sort agrees with one device, and is balanced on skewed keys") {
  auto skewed = random_values<int>(60'000);
  for (std::size_t i = 0; i < skewed.size(); ++i) skewed[i] = i % 10 != 0 ? -3 : skewed[i];
  check_sort(skewed, ascending);
  check_sort(std::vector<int>(10'000, 4), descending);
  check_sort(std::vector<int>{2, 1}, ascending);
  check_sort(std::vector<int>{}, ascending);
  auto reals = random_values<float>(20'000);
  for (std::size_t i = 0; i < reals.size(); i += 3) reals[i] = std::array{NAN, 0.0F, -0.0F, -INFINITY}[i % 4];
  check_sort(reals, descending);
}

TEST_CASE("the stencil gives one device's bits, also where blocks are thinner than the halo") {
  const Context& ctx = world->context();
  const Weights tall{{0, 0.1, 0}, {0.2, 0, 0}, {0, 0.3, 0.15}, {0, 0.05, 0}, {0.1, 0, 0.1}};
  constexpr std::size_t width = 37;
  // The tall grids exchange deep halos, once for several steps.
  for (const std::size_t height : {1, 4, 50, 800, 1300}) {
    const auto all = random_values<float>(width * height);
    for (const Boundary boundary : {Boundary::clamp, Boundary::wrap, Boundary::keep, Boundary::constant(3)}) {
      const auto expected = poisoned<float>(ctx, all.size());
      stencil(ctx, ctx.buffer(all), expected, {width, height}, tall, boundary, 7);
      for (const mpi::Block block : layouts(height)) {
        const auto out = poisoned<float>(ctx, block.count * width);
        mpi::stencil(*world, ctx.buffer(slice(all, block, width)), out, {width, block.count}, tall, boundary, 7);
        CHECK_SAME(out.read(), slice(expected.read(), block, width));
      }
    }
  }
}

TEST_CASE("an error on one rank reaches all, with its cause") {
  const Warnings quiet;
  const Context ctx;
  const mpi::Communicator ranks(MPI_COMM_WORLD, ctx);
  const bool culprit = ranks.rank() == ranks.size() - 1;
  const auto data = ctx.buffer(std::vector<int>(100'000, 1));
  const auto expect = [&](const std::string& cause, const std::function<void()>& body) {
    check_error<std::exception>([&] { ranks.run(body); }, {cause});
  };
  SUBCASE("an exception of the program's own") {
    expect("out of coffee",
           [&] { culprit ? throw std::runtime_error("out of coffee") : void(mpi::reduce(ranks, data)); });
  }
  SUBCASE("a failed command before a message") {
    expect("bad task", [&] {
      if (culprit) ctx.host_task(read_write(data), [](std::span<int>) { throw std::runtime_error("bad task"); });
      ranks.all_reduce(data);
    });
  }
  SUBCASE("a bad argument to an algorithm") {
    expect("the output has 3 elements", [&] { mpi::inclusive_scan(ranks, data, culprit ? ctx.buffer<int>(3) : data); });
  }
  SUBCASE("a message of the wrong size") {
    expect("sent 400000 bytes to a buffer of 40", [&] {
      if (culprit) ranks.send(data, 0);
      if (ranks.rank() == 0) ranks.receive(ctx.buffer<int>(10), ranks.size() - 1);
    });
  }
}

TEST_CASE("calls that do not match give an error on every rank") {
  if (world->size() == 1) return skip("it needs two ranks");
  const Warnings quiet;
  const Context ctx;
  const mpi::Communicator ranks(MPI_COMM_WORLD, ctx);
  const int rank = ranks.rank();
  const int next = (rank + 1) % ranks.size();
  const int previous = (rank + ranks.size() - 1) % ranks.size();
  const auto data = ctx.buffer(std::vector<int>(100'000, 1));
  const auto reals = ctx.buffer(std::vector<float>(100'000, 1));
  const auto expect = [&](std::initializer_list<std::string> parts, const std::function<void()>& body) {
    check_error([&] { ranks.run(body); }, parts);
  };
  SUBCASE("a skipped all_reduce") {
    expect({"Rank 0 calls all_reduce of 100000 int with sum", "rank 1 calls finish"}, [&] {
      if (rank != 1) ranks.all_reduce(data);
    });
  }
  SUBCASE("a skipped reduce") {
    expect({"mpi::reduce of int", "finish"}, [&] {
      if (rank != 1) mpi::reduce(ranks, data);
    });
  }
  SUBCASE("two operations") {
    expect({"with sum", "with maximum"}, [&] { mpi::reduce(ranks, data, rank == 1 ? maximum : sum); });
  }
  SUBCASE("two lengths") {
    expect({"of 5 int", "of 6 int"}, [&] { ranks.all_reduce(data.view(0, rank == 1 ? 6 : 5)); });
  }
  SUBCASE("two types") {
    expect({"sort of int", "sort of float"},
           [&] { rank == 1 ? void(mpi::sort(ranks, reals)) : void(mpi::sort(ranks, data)); });
  }
  SUBCASE("two first values") {
    expect({"0x1 ", "0x0 "}, [&] { mpi::exclusive_scan(ranks, data, data, rank == 1); });
  }
  SUBCASE("two masks") {
    expect({"mpi::stencil"}, [&] {
      mpi::stencil(ranks, reals, ctx.buffer<float>(100), {10, 10}, {rank + 1.0}, Boundary::wrap);
    });
  }
  SUBCASE("a receive with no send") {
    expect({"no partner"}, [&] {
      if (rank == 0) ranks.receive(data, 1);
    });
  }
  SUBCASE("a short send with no receive") {
    expect({"no partner"}, [&] {
      if (rank == 0) ranks.send(data.view(0, 1), 1);
    });
  }
  SUBCASE("a message of the wrong type") {
    expect({"sent float to a buffer of int"}, [&] {
      if (rank == 0) ranks.send(reals, 1);
      if (rank == 1) ranks.receive(data, 0).wait();
    });
  }
  SUBCASE("a wait for a message from a rank that is in a collective call") {
    expect({"wait for each other"},
           [&] { rank == 0 ? ranks.receive(data, 1).wait() : void(mpi::reduce(ranks, data)); });
  }
  SUBCASE("a long send with no receive, before finish") {
    check_error([&] { rank == 0 ? ranks.send(data, 1) : Event{}, ranks.finish(); }, {"wait for each other"});
  }
  SUBCASE("a ring in which each sends what it has yet to receive") {
    expect({"wait for each other"}, [&] { ranks.receive(data, previous), ranks.send(data, next); });
  }
}

TEST_CASE("ranks that are only slow, or send from another thread, are no deadlock") {
  const Context& ctx = world->context();
  const mpi::Communicator ranks(MPI_COMM_WORLD, ctx);
  const int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
  const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(600)); };
  const auto token = poisoned<int>(ctx, 1);
  const auto pass_on = [&] { ranks.send(ctx.buffer(std::vector{ranks.rank()}), (ranks.rank() + 1) % ranks.size()); };
  // Each waits for the one before, and the first is late.
  if (ranks.rank() == 0) pause(), pass_on();
  ranks.receive(token, previous).wait();
  if (ranks.rank() != 0) pass_on();
  // All wait at once, in threads that are not the ones to send.
  const Event received = ranks.receive(token, previous);
  const std::jthread listener([&] { received.wait(); });
  pause();
  pass_on();
  CHECK(token.read()[0] == previous);
  ranks.finish();
}

TEST_CASE("a message left unmatched at a communicator's end is reported, and does not reach the next one") {
  const Context ctx;
  for (const bool sends : {false, true}) {
    const Warnings warnings;
    const auto data = ctx.buffer(std::vector<int>(16, 1));
    {
      const mpi::Communicator ranks(MPI_COMM_WORLD, ctx);
      if (ranks.rank() == 0)
        sends ? ranks.send(data, ranks.size() - 1) : ranks.receive(ctx.buffer<int>(16), ranks.size() - 1);
    }
    if (sends || world->rank() != 0) CHECK(warnings.has("Make the ranks' calls match"));
    const mpi::Communicator ranks(MPI_COMM_WORLD, Context{});
    const auto fresh = ranks.context().buffer(std::vector<int>(16, 2));
    ranks.run([&] { ranks.all_reduce(fresh); });
    CHECK(fresh.read()[15] == 2 * ranks.size());
    if (!sends && ranks.rank() == 0) check_error([&] { ctx.finish(); }, {"without the send"});
  }
}

TEST_CASE("a rank that ends without its part, or has no device, hangs nobody") {
  const Warnings quiet;
  if (world->size() > 1) {
    const mpi::Communicator ranks;
    if (ranks.rank() == 0)
      check_error([&] { ranks.receive(ranks.context().buffer<int>(1), 1).wait(); }, {"Rank 1 ended without the send"});
  }
  check_error<DeviceError>([] { mpi::Communicator(MPI_COMM_WORLD, {.device = world->rank() == 0 ? "abacus" : ""}); },
                           {"Rank 0", "abacus"});
}

TEST_CASE("a communicator can be made while another's messages have yet to leave") {
  const Context& ctx = world->context();
  const auto data = poisoned<int>(ctx, 1);
  const int last = world->size() - 1;
  if (world->rank() == 0) {
    ctx.host_task(write(data), [](std::span<int> value) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      value[0] = 6;
    });
    world->send(data, last);
  }
  if (world->rank() == last) {
    const auto got = poisoned<int>(ctx, 1);
    world->receive(got, 0);
    CHECK(got.read()[0] == 6);
  }
  CHECK(mpi::Communicator(MPI_COMM_WORLD, ctx).size() == world->size());
}

TEST_CASE("blocks tile the whole, and a rank that does not exist has none") {
  std::size_t next = 0;
  for (int rank = 0; rank < world->size(); ++rank) {
    CHECK(world->block(100, rank).first == next);
    next += world->block(100, rank).count;
  }
  CHECK(next == 100);
  check_error<ArgumentError>([] { world->block(100, world->size()); }, {"There is no rank"});
}

TEST_CASE("the ranks of a node take turns over its devices") {
  const std::vector<Device> all = devices();
  const auto alike = std::ranges::count(all, world->context().profile().name,
                                        [](const Device& device) { return device.profile.name; });
  CHECK(world->context().device().index.back() - '0' == world->rank() % alike);
}

TEST_CASE("a message may pass 2^31 bytes" * doctest::test_suite("large")) {
  constexpr std::size_t n = (std::size_t{1} << 31) + 5;
  const mpi::Communicator ranks;
  const Context& ctx = ranks.context();
  if (n > ctx.profile().max_buffer_bytes || 8 * n > ctx.profile().global_bytes) return skip("the device is too small");
  const auto data = ctx.buffer<std::uint8_t>(n);
  ctx.fill(data, ranks.rank() == 0 ? 3 : 0);
  if (ranks.rank() == 0) ranks.send(data, 1, after(ctx.fill(data.view(n - 1, 1), 9)));
  if (ranks.rank() == 1) ranks.receive(data, 0);
  CHECK(reduce(ctx, data, minimum) == 3);
  CHECK(argmax(ctx, data) == n - 1);
  ranks.finish();
}

int main(int argc, char** argv) {
  try {
    const mpi::Environment environment;
    const mpi::Communicator ranks;
    world = &ranks;
    return run_tests(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
