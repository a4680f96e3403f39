#include "command/ticker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "testing.hpp"

TEST_SUITE("command") {
  TEST_CASE("a long search shows its progress on a terminal, and leaves no trace of it") {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
    const int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    REQUIRE(screen >= 0);
    std::string shown;
    const auto read_through = [&](std::string_view end) {
      pollfd wanted{terminal, POLLIN, 0};
      for (char next = 0; !shown.ends_with(end) && poll(&wanted, 1, 30'000) == 1 && read(terminal, &next, 1) == 1;)
        shown += next;
    };
    const int errors = dup(STDERR_FILENO);
    dup2(screen, STDERR_FILENO);
    {
      const wavecl::cli::Ticker ticker("Tuning");
      read_through(" s");
    }
    read_through("\r\033[K");
    dup2(errors, STDERR_FILENO);
    for (const int file : {errors, screen, terminal}) close(file);
    CHECK(shown == "Tuning: 1 s\r\033[K");
  }
}
