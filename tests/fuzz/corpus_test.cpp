#include "fuzz/parsers.hpp"
#include "testing.hpp"

TEST_SUITE("host") {
  TEST_CASE("the fuzzer's seeds are accepted, and what it has found is refused") {
    const auto files = testing::files_in(testing::environment("WAVECL_SOURCE") + "/tests/fuzz/corpus");
    REQUIRE_FALSE(files.empty());
    for (const auto& file : files)
      CHECK_MESSAGE(testing::exercise_parser(testing::slurp(file)) == file.filename().string().starts_with("seed"),
                    file.string());
  }
}
