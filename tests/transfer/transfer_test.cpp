// The parts of staging and of the cache of blocks that need no device.

#include <thread>

#include "testing.hpp"
#include "transfer/block_cache.hpp"
#include "transfer/crew.hpp"
#include "transfer/transfer.hpp"

using namespace wavecl::detail;

TEST_SUITE("host") {
  TEST_CASE("the pieces of a box cover it once, and copy just its bytes") {
    std::mt19937 engine(3);
    for (int round = 0; round < 200; ++round) {
      const std::size_t element = std::array<std::size_t, 4>{1, 1, 6, 16}.at(engine() % 4);
      const wavecl::Size3 size{1 + engine() % (round % 4 == 0 ? 9000 : 90), 1 + engine() % 9, 1 + engine() % 4};
      const std::size_t row = size[0] * element + engine() % 2 * 5;
      const Pitches pitches{row, row * (size[1] + engine() % 2)};
      std::vector<std::byte> host(pitches.slice * size[2] + 1);
      for (std::byte& each : host) each = static_cast<std::byte>(engine());
      std::vector<std::byte> back(host.size(), std::byte{0xDB});
      std::vector<std::byte> expected = back;
      const BoxTransfer up{true, nullptr, BoxTransfer::Kind::image, {}, size, &host[1], pitches, {}, element};
      BoxTransfer down = up;
      down.upload = false;
      down.host = &back[1];
      const std::size_t most = element + engine() % (1 + up.bytes());
      std::size_t covered = 0;
      for (const BoxPiece& piece : up.cut(most)) {
        REQUIRE((piece.start == covered && piece.bytes <= most));
        std::vector<std::byte> packed(piece.bytes);
        up.copy(piece.start, piece.bytes, packed.data());
        std::vector<std::byte> rows;
        for (std::size_t z = piece.origin[2]; z < piece.origin[2] + piece.size[2]; ++z) {
          for (std::size_t y = piece.origin[1]; y < piece.origin[1] + piece.size[1]; ++y) {
            const std::size_t at = 1 + z * pitches.slice + y * row + piece.origin[0] * element;
            std::copy_n(&host[at], piece.size[0] * element, std::back_inserter(rows));
            std::copy_n(&host[at], piece.size[0] * element, &expected[at]);
          }
        }
        REQUIRE(packed == rows);
        down.copy(piece.start, piece.bytes, packed.data());
        covered += piece.bytes;
      }
      REQUIRE((covered == up.bytes() && back == expected));
    }
  }

  TEST_CASE("the crew does each part once, for several callers at a time") {
    std::array<std::vector<int>, 3> counts;
    {
      std::vector<std::jthread> callers;
      callers.reserve(counts.size());
      for (std::vector<int>& own : counts) {
        callers.emplace_back([&own] {
          own.resize(50);
          for (int job = 0; job < 300; ++job) share_out(own.size(), [&](std::size_t part) { ++own[part]; });
        });
      }
    }
    for (const std::vector<int>& own : counts) CHECK(own == std::vector(50, 300));
  }

  TEST_CASE("the cache of blocks gives back by key, and drops the oldest first") {
    BlockCache<char, int> cache;
    for (const int number : {1, 2, 3, 4, 5}) cache.put(number % 2 == 0 ? 'e' : 'o', 100, number);
    const auto newest = [](const auto& choice) { return &choice.newest; };
    CHECK((cache.take('o', newest) == 5 && !cache.take('x', newest)));
    CHECK_FALSE(cache.take('e', [](const auto&) -> int* { return nullptr; }));
    CHECK(cache.trim(250) == std::vector{1, 2});
    CHECK(cache.drop_unused_since(std::chrono::steady_clock::now() - std::chrono::hours(1)).empty());
    CHECK((cache.bytes() == 200 && cache.drop_all() == std::vector{3, 4} && cache.bytes() == 0));
  }
}
