#include "schedule/hazards.hpp"

#include <rapidcheck.h>

#include <atomic>
#include <set>
#include <thread>

#include "schedule/engine.hpp"
#include "testing.hpp"

using namespace testing;

// These use no driver, so they also run under ThreadSanitizer.
TEST_SUITE("tracker") {
  TEST_CASE("the hazard map finds what a byte-by-byte model finds") {
    CHECK(rc::check([] {
      constexpr std::size_t size = 24;
      detail::HazardMap<int> map;
      std::array<int, size> writers{};
      std::array<std::set<int>, size> readers;
      for (int command = 1; command < 40; ++command) {
        const auto begin = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, size));
        const auto end = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(begin + 1, size + 1));
        const auto access = *rc::gen::element(Access::read, Access::read, Access::write, Access::read_write);
        std::set<std::pair<int, bool>> found;
        std::set<std::pair<int, bool>> expected;
        map.find(begin, end, access, [&](int earlier, bool supplies_data) { found.emplace(earlier, supplies_data); });
        for (std::size_t i = begin; i < end; ++i) {
          if (writers[i] != 0) expected.emplace(writers[i], access != Access::write);
          if (access == Access::read) {
            readers[i].insert(command);
            continue;
          }
          for (const int reader : std::exchange(readers[i], {})) expected.emplace(reader, false);
          writers[i] = command;
        }
        RC_ASSERT(found == expected);
        access == Access::read ? map.read(begin, end, command, [](int) { return false; })
                               : map.write(begin, end, command);
      }
    }));
  }

  TEST_CASE("endless reads take bounded memory") {
    detail::HazardMap<int> map;
    for (int command = 1; command < 100'000; ++command)
      map.read(0, 8, command, [&](int earlier) { return earlier % 4 == command % 4; });
    CHECK(map.tokens().size() < 32);
  }

  TEST_CASE("threads that share a tracker and an engine never run conflicting tasks at once") {
    const auto engine = detail::Engine::create(std::make_shared<const std::vector<detail::OpenDevice>>(), false, false);
    detail::HazardMap<detail::CommandPtr> hazards;
    std::array<int, 16> cells{};
    std::array<int, 16> expected{};
    std::atomic<int> stale_reads{0};
    const auto submit = [&](unsigned seed) {
      std::mt19937 random(seed);
      for (int i = 0; i < 500; ++i) {
        const std::size_t cell = random() % cells.size();
        const bool writes = random() % 2 != 0;
        auto lock = engine->enter();
        detail::Order order{"task", CommandKind::host};
        hazards.find(cell, cell + 1, writes ? Access::read_write : Access::read,
                     [&](const auto& earlier, bool data) { order.follow(earlier, data); });
        const auto task = [&, cell, writes, wanted = expected[cell]] {
          stale_reads += cells[cell] != wanted;
          if (writes) ++cells[cell];
          return true;
        };
        expected[cell] += writes;
        const auto command = i % 5 == 0 ? engine->submit_polled(order, task, false) : engine->submit_host(order, task);
        writes ? hazards.write(cell, cell + 1, command)
               : hazards.read(cell, cell + 1, command, [](const auto& c) { return c->finished(); });
        if (i % 50 == 0) engine->wait(lock, command);
      }
    };
    { const std::array threads{std::jthread(submit, 1), std::jthread(submit, 2), std::jthread(submit, 3)}; }
    engine->quiesce();
    CHECK(stale_reads == 0);
    CHECK(cells == expected);
  }
}
