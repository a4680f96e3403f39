#include "command/selftest/part.hpp"
#include "command/selftest/waves.hpp"
#include "testing.hpp"

using namespace testing;

TEST_SUITE("wave") {
  TEST_CASE("wave and group calls agree with a sequential model, with partial waves and 2-D groups") {
    const Context& ctx = shared_context();
    CHECK_NOTHROW(selftest::wave_parts()[0].run(ctx));
    if (environment("WAVECL_TEST_TYPES") != "all") return;
    CHECK_NOTHROW(selftest::check_waves(ctx, type_of<int>(), {{1, 1, 1}, {256, 1, 1}}));
    for (const Type& type : {type_of<std::uint8_t>(), type_of<float>(), type_of<double>()}) {
      if (type.scalar != Scalar::f64 || ctx.profile().doubles)
        CHECK_NOTHROW(selftest::check_waves(ctx, type, {{128, 1, 1}}));
    }
  }

  TEST_CASE("sub-groups may be tiles of a group, as on Intel's GPUs") {
    const Profile& profile = shared_context().profile();
    if (profile.wave_backend != WaveBackend::sub_groups || !profile.platform.starts_with("Intel"))
      return skip("it needs Intel's sub-groups");
    // Each run of 16 work-items, as the device counts them, is told that it is a tile of 4x4.
    const char* tiled = R"(
      static size_t tiled_id(uint dimension) {
        const size_t item = get_local_id(1) * 64 + get_local_id(0), tile = item / 16;
        return dimension == 0 ? tile % 16 * 4 + item % 4 : dimension == 1 ? tile / 16 * 4 + item / 4 % 4 : 0;
      }
      #define get_local_id tiled_id
    )";
    CHECK(selftest::check_waves(shared_context(), type_of<int>(), {{64, 4, 1}}, tiled) == 1);
  }

  TEST_CASE("the back end is the one that this run is for") {
    const std::string wanted = environment("WAVECL_TEST_BACKEND");
    CHECK((wanted.empty() || wanted == to_string(shared_context().profile().wave_backend)));
  }
}
