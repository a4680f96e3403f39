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

  TEST_CASE("the hazards of short-lived views are forgotten once their commands are past, and no others") {
    detail::HazardMap<int> map;
    map.write(0, 200'000, -1);
    for (int command = 1; command < 100'000; ++command) {
      map.compact([&](int earlier) { return earlier > 0 && earlier < command - 10; });
      const std::size_t first = 2 * static_cast<std::size_t>(command);
      map.read(first, first + 1, command, [](int) { return false; });
    }
    CHECK(map.size() < 100);
    std::set<int> found;
    map.find(199'980, 199'981, Access::write, [&](int earlier, bool) { found.insert(earlier); });
    CHECK(found == std::set{-1, 99'990});
  }

  TEST_CASE("rows whose writers have ended merge under a reader of them all") {
    detail::HazardMap<int> map;
    std::size_t visits = 0;
    for (int step = 1; step <= 10'000; ++step) {
      const auto row = static_cast<std::size_t>(step);
      map.compact([&](int command) { return std::abs(command) < step - 4; });
      map.write(row, row + 1, step);
      map.find(0, row + 1, Access::read, [&](int, bool) { ++visits; });
      map.read(0, row + 1, -step, [](int) { return true; });
    }
    CHECK((map.size() < 100 && visits < 1'000'000));
  }

  TEST_CASE("threads that share a tracker and an engine never run conflicting tasks at once") {
    const auto engine = detail::Engine::create(std::make_shared<const std::vector<detail::OpenDevice>>(), false, false);
    detail::HazardMap<detail::CommandPtr> hazards;
    std::array<int, 16> cells{};
    std::array<int, 16> expected{};
    std::atomic<int> stale_reads{0};
    // A task learns what it should see when it is recorded, which is under the engine's lock.
    struct CellUse : detail::Tracker {
      detail::HazardMap<detail::CommandPtr>* hazards;
      std::size_t cell;
      bool writes;
      int* count;
      std::shared_ptr<int> wanted = std::make_shared<int>();

      bool gather(detail::Dependencies& after) override {
        hazards->find(cell, cell + 1, writes ? Access::read_write : Access::read,
                      [&](const detail::CommandPtr& earlier, bool data) {
                        after.push_back({&earlier, data});
                      });
        return true;
      }
      void record(const detail::CommandPtr& command) override {
        *wanted = std::exchange(*count, *count + writes);
        writes ? hazards->write(cell, cell + 1, command)
               : hazards->read(cell, cell + 1, command, [](const auto& earlier) { return earlier->finished(); });
      }
    };
    const auto submit = [&](unsigned seed) {
      std::mt19937 random(seed);
      for (int i = 0; i < 500; ++i) {
        CellUse use;
        use.hazards = &hazards;
        use.cell = random() % cells.size();
        use.writes = random() % 2 != 0;
        use.count = &expected[use.cell];
        const auto task = [&, cell = use.cell, writes = use.writes, wanted = use.wanted] {
          stale_reads += cells[cell] != *wanted;
          if (writes) ++cells[cell];
          return true;
        };
        using detail::Runner;
        const Runner runner =
            std::array{Runner::worker, Runner::worker, Runner::finder, Runner::poller, Runner::caller}[random() % 5];
        detail::Request request{.name = "task", .runner = runner, .run = task, .poll = task};
        const detail::CommandPtr command = engine->submit(request, {}, &use);
        if (runner == Runner::caller) {
          engine->await_turn(command);
          task();
          engine->close(command);
        }
        if (i % 50 == 0) engine->wait(command);
      }
    };
    { const std::array threads{std::jthread(submit, 1), std::jthread(submit, 2), std::jthread(submit, 3)}; }
    engine->quiesce();
    CHECK(stale_reads == 0);
    CHECK(cells == expected);
  }
}
