// Particles drift on a ring, age faster in a crowd, die, and are born. Their number stays on the device, so a step
// reads nothing back. All is in integers, so that the host's plain simulation must give the very same particles.

#include <algorithm>
#include <iostream>

#include <wavecl/wavecl.hpp>

constexpr std::uint32_t cells = 4096;
constexpr std::uint32_t cell_width = 1 << 20;  // The ring is all the numbers of 32 bits.
constexpr std::uint32_t reach = cell_width / 2;
constexpr std::uint32_t births = 2000;
constexpr std::uint32_t lifetime = 100;
constexpr int steps = 40;

// The particles are sorted by cell, and `starts` tells where each cell's begin.
constexpr const char* source = R"(
  kernel void grow_older(global const uint* position, global const uint* starts, global uint* age) {
    const uint own = position[get_global_id(0)];
    uint crowd = 0;
    for (uint side = 0; side < 3; ++side) {
      const uint cell = (own / CELL_WIDTH + CELLS - 1 + side) % CELLS;
      for (uint other = starts[cell]; other < starts[cell + 1]; ++other) crowd += position[other] - own + REACH < 2 * REACH;
    }
    age[get_global_id(0)] += 4 + crowd;
  })";

struct Particle {
  std::uint32_t position;
  std::int32_t velocity;
  std::uint32_t age;
};

/// It compares each particle with all that are near, and needs no cells.
std::vector<Particle> simulate_on_host() {
  std::vector<Particle> all;
  for (std::uint32_t step = 0; step < steps; ++step) {
    for (std::uint32_t id = step * births; id < (step + 1) * births; ++id)
      all.push_back({id * id * 0x9E3779B9U, static_cast<std::int32_t>(id * 7919 % 2'000'001) - 1'000'000, 0});
    std::vector<std::int64_t> line;
    for (Particle& p : all) {
      p.position += p.velocity;
      for (const std::int64_t turn : {-1, 0, 1}) line.push_back(p.position + turn * (std::int64_t{1} << 32));
    }
    std::ranges::sort(line);
    const auto place = [&](std::int64_t x) { return std::ranges::lower_bound(line, x); };
    for (Particle& p : all)
      p.age += 4 + (place(std::int64_t{p.position} + reach) - place(std::int64_t{p.position} - reach));
    std::stable_sort(all.begin(), all.end(), [](const Particle& a, const Particle& b) {
      return a.position / cell_width < b.position / cell_width;
    });
    std::erase_if(all, [](const Particle& p) { return p.age > lifetime; });
  }
  return all;
}

int main() try {
  using namespace wavecl;
  constexpr std::size_t capacity = 1 << 20;
  const Context ctx;
  const BuildOptions constants{.defines = {{"CELLS", cells}, {"CELL_WIDTH", cell_width}, {"REACH", reach}}};
  const Kernel grow_older = ctx.compile(source, constants).kernel("grow_older");
  const auto count = ctx.buffer<std::uint64_t>(1);
  const auto position = ctx.buffer<std::uint32_t>(capacity).first(count);
  const auto velocity = ctx.buffer<std::int32_t>(capacity).first(count);
  const auto age = ctx.buffer<std::uint32_t>(capacity).first(count);
  const auto cell = ctx.buffer<std::uint16_t>(capacity).first(count);
  const auto starts = ctx.buffer<std::uint32_t>(cells + 1);
  const auto particles = zip(position, velocity, age);

  for (std::uint32_t step = 0; step < steps; ++step) {
    // The newborn go behind the others. Any for which there is no room are dropped.
    const auto id = lazy<std::uint32_t>(births, "first + i", let("first", step * births));
    const auto newborn =
        zip(lazy<std::uint32_t>(id, "x * x * 0x9E3779B9U"),
            lazy<std::int32_t>(id, "(int)(x * 7919 % 2000001) - 1000000"), lazy<std::uint32_t>(id, "0"));
    transform(ctx, count, count, "x + births", let("births", births));
    scatter(ctx, newborn,
            lazy<std::uint64_t>(births, "*count - births + i", let("count", count), let("births", births)), particles);

    for_each(ctx, capacity, "p += v; c = p / width;", update("p", position), update("c", cell), each("v", velocity),
             let("width", cell_width));
    sort_by_key(ctx, cell, particles);
    lower_bound(ctx, cell, lazy<std::uint16_t>(cells + 1, "i"), starts);
    ctx.launch(grow_older, Range::counted(count, capacity), position, starts, age);
    remove_if_into(ctx, particles, count, "age > lifetime", each("age", age), let("lifetime", lifetime));
  }

  const std::vector<Particle> expected = simulate_on_host();
  const bool right = std::ranges::equal(position.read(), expected, {}, {}, &Particle::position) &&
                     std::ranges::equal(velocity.read(), expected, {}, {}, &Particle::velocity) &&
                     std::ranges::equal(age.read(), expected, {}, {}, &Particle::age);
  std::cout << count.read()[0] << " of " << steps * births << " particles are alive, and the host "
            << (right ? "agrees" : "disagrees") << ".\n";
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
