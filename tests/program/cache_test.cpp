#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "program/answer.hpp"
#include "program/binary_cache.hpp"
#include "support/text.hpp"

using namespace testing;

namespace {

/// Calls `body` on a thread that file permissions bind, even if the tests run as root.
template <class Body>
auto without_privileges(const Body& body) {
  return std::async(std::launch::async,
                    [&] {
                      __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
                      std::array<__user_cap_data_struct, 2> none{};
                      REQUIRE(syscall(SYS_capset, &header, none.data()) == 0);
                      return body();
                    })
      .get();
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("the disk cache serves a second context, and damage costs only a rebuild") {
    const TempDir dir;
    const auto load = [&](const std::string& options = "") {
      const Context ctx({.cache_dir = dir.path / "cache"});
      const Program program =
          ctx.compile("typedef float real; kernel void answer(global real* out) { *out = 7; }", {.options = options});
      CHECK(answer(ctx, program) == 7);
      CHECK(program.kernel("answer").signature().parameters.at(0).type == type_of<float>());
      return program.from_cache();
    };
    CHECK_FALSE(load());
    CHECK(load());
    CHECK(std::filesystem::status(dir.path / "cache/binaries").permissions() == std::filesystem::perms::owner_all);
    const auto entry = files_in(dir.path / "cache/binaries").at(0);
    const std::string sound = slurp(entry);
    std::string changed = sound;
    changed[sound.size() * 3 / 4] ^= 1;
    for (const std::string& damaged : {sound.substr(0, sound.size() / 2), changed, std::string()}) {
      std::ofstream(entry, std::ios::binary) << damaged;
      CHECK_FALSE(load());
      CHECK(load());
    }
    CHECK_FALSE(load("-cl-mad-enable"));
  }

  TEST_CASE("a cache that cannot be used, or that others can write, is done without") {
    const TempDir dir;
    const auto run = [](const ContextOptions& options) {
      const Context ctx(options);
      const Program program = ctx.compile("kernel void answer(global float* out) { *out = 8; }");
      return answer(ctx, program) == 8 && !program.from_cache();
    };
    const Warnings warnings;
    CHECK(run({.cache_dir = dir.write("file", "") / "cache"}));
    CHECK(warnings.has("not cached"));
    CHECK(run({.cache_dir = dir.path}));
    std::filesystem::permissions(dir.path / "binaries", std::filesystem::perms::all);
    CHECK(run({.cache_dir = dir.path}));
    CHECK(warnings.has("Other users"));

    // A link to a full device takes the entry's place.
    std::filesystem::permissions(dir.path / "binaries", std::filesystem::perms::owner_all);
    const auto entry = files_in(dir.path / "binaries").at(0);
    std::filesystem::remove(entry);
    std::filesystem::create_symlink("/dev/full", entry);
    CHECK(run({.cache_dir = dir.path}));
    CHECK(warnings.has("No space left"));

    const ScopedVariable home("HOME", std::nullopt);
    const ScopedVariable xdg("XDG_CACHE_HOME", std::nullopt);
    const ScopedVariable own("WAVECL_CACHE_DIR", std::nullopt);
    CHECK((run({}) && run({})));
  }

  TEST_CASE("the cache evicts its oldest binaries, and never a tuning") {
    const TempDir dir;
    const ScopedVariable limit("WAVECL_CACHE_LIMIT", "2");
    const auto tuning = dir.write("tunings/kept.json", R"({"format": "wavecl-tunings", "version": 1, "results": []})");
    const std::array files{dir.write("binaries/" + detail::digest("old") + ".bin", std::string(1'200'000, 'x')),
                           dir.write("binaries/" + detail::digest("new") + ".bin", std::string(1'200'000, 'x'))};
    std::filesystem::permissions(dir.path / "binaries", std::filesystem::perms::owner_all);
    for (const auto& file : {tuning, files[0]})
      std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) - std::chrono::hours(1));
    Context({.cache_dir = dir.path}).compile(saxpy_source);
    CHECK_FALSE(std::filesystem::exists(files[0]));
    CHECK((std::filesystem::exists(files[1]) && std::filesystem::exists(tuning)));
  }

  TEST_CASE("a read-only cache serves what it has, and the rest runs uncached") {
    const TempDir dir;
    const auto from_cache = [&](int value) {
      const Context ctx({.cache_dir = dir.path});
      const Program program =
          ctx.compile("kernel void answer(global float* out) { *out = N; }", {.defines = {{"N", value}}});
      CHECK(answer(ctx, program) == static_cast<float>(value));
      return program.from_cache();
    };
    CHECK_FALSE(from_cache(1));
    using std::filesystem::perms;
    std::filesystem::permissions(dir.path / "binaries", perms::owner_read | perms::owner_exec);
    const Warnings warnings;
    CHECK(without_privileges([&] { return from_cache(1) && !from_cache(2) && !from_cache(2); }));
    CHECK(warnings.has("Permission denied"));
    std::filesystem::permissions(dir.path / "binaries", perms::owner_all);
  }
}

TEST_SUITE("host") {
  TEST_CASE("a process killed while it writes an entry leaves the old one whole, and blocks nobody") {
    const TempDir dir;
    const detail::BinaryCache cache(dir.path);
    const std::string key = detail::digest("key");
    const detail::CacheEntry longer{"{}", std::string(1 << 20, 'n')};
    cache.store(key, {"{}", "old"});
    const pid_t writer = fork();
    REQUIRE(writer >= 0);
    if (writer == 0) {
      std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
      const rlimit half{1 << 19, 1 << 19};
      setrlimit(RLIMIT_FSIZE, &half);
      cache.store(key, longer);
      _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(writer, &status, 0) == writer);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    CHECK(std::ranges::count(cache.files(), 1 << 19, &detail::BinaryCache::File::bytes) == 1);
    CHECK(cache.load(key).value().binary == "old");
    cache.store(key, longer);
    CHECK(cache.load(key).value().binary == longer.binary);
  }
}
