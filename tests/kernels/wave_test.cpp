#include "testing.hpp"

using namespace testing;

namespace {

constexpr const char* wave_source = R"(
#include <wavecl/group.cl>

// Keeps its left operand unless that is zero, so it shows the order of a fold.
#define FIRST(a, b) ((a) != 0 ? (a) : (b))
GROUP_DEFINE(first, T, FIRST)

#define BEGIN                                                  \
  WAVE_SCRATCH(s, 256);                                        \
  const size_t i = get_group_id(0) * group_size() + group_item(); \
  const T x = in[i];                                           \
  out += 8 * i;

kernel void votes(global const T* in, global ulong* out) {
  BEGIN
  out[0] = wave_lane() + 1000 * wave_id() + 1000000 * wave_count();
  out[1] = wave_any(x == 1, s) + 2 * wave_all(x != 1, s) + 4 * wave_all(x < 100, s);
  out[2] = wave_ballot(x > 20, s);
  out[3] = wave_match((uint)x << 20, s);
  out[4] = wave_rank(out[2]);
  out[5] = group_count(x > 20, s) + 1000 * group_any(x == 1, s) + 2000 * group_all(x > 0, s);
  out[6] = group_ballot(x > 20, group_item() / 64, s);
  out[7] = group_match((uint)x, 0, s);
}

kernel void waves(global const T* in, global T* out) {
  BEGIN
  out[0] = wave_shuffle(x, (wave_lane() * 5 + 3) % wave_size(), s);
  out[1] = wave_broadcast(x, wave_size() - 1, s);
  out[2] = wave_reduce_add(x, s);
  out[3] = wave_reduce_max(x, s);
  out[4] = wave_reduce_first(x, s);
  out[5] = wave_scan_inclusive_add(x, s);
  out[6] = wave_scan_exclusive_add(x, (T)3, s);
  out[7] = wave_scan_inclusive_first(x, s);
}

kernel void groups(global const T* in, global T* out) {
  BEGIN
  out[0] = group_shuffle(x, (group_item() * 5 + 3) % group_size(), s);
  out[1] = group_broadcast(x, group_size() - 1, s);
  out[2] = group_reduce_add(x, s);
  out[3] = group_reduce_max(x, s);
  out[4] = group_reduce_first(x, s);
  out[5] = group_scan_inclusive_add(x, s);
  out[6] = group_scan_exclusive_add(x, (T)3, s);
  out[7] = group_scan_inclusive_first(x, s);
})";

/// The wave or the group that holds item `i`.
template <class T>
std::span<const T> team_of(const std::vector<T>& values, std::size_t i, std::size_t group, std::size_t width) {
  const std::size_t start = i % group / width * width;
  return std::span(values).subspan(i / group * group + start, std::min(width, group - start));
}

template <class T>
std::vector<T> expected_folds(const std::vector<T>& values, std::size_t group, std::size_t width) {
  const auto total = [](std::span<const T> part, T init) { return std::accumulate(part.begin(), part.end(), init); };
  const auto first = [](std::span<const T> part) {
    const auto found = std::ranges::find_if(part, [](T x) { return x != 0; });
    return found == part.end() ? T{0} : *found;
  };
  std::vector<T> expected;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto team = team_of(values, i, group, width);
    const std::size_t lane = i % group % width;
    expected.insert(expected.end(), {team[(lane * 5 + 3) % team.size()], team.back(), total(team, 0),
                                     std::ranges::max(team), first(team), total(team.first(lane + 1), 0),
                                     total(team.first(lane), 3), first(team.first(lane + 1))});
  }
  return expected;
}

std::vector<std::uint64_t> expected_votes(const std::vector<int>& values, std::size_t group, std::size_t width) {
  const auto mask = [](std::span<const int> team, auto predicate) {
    std::uint64_t bits = 0;
    for (std::size_t lane = 0; lane < team.size(); ++lane) bits |= std::uint64_t{predicate(team[lane])} << lane;
    return bits;
  };
  const auto large = [](int x) { return x > 20; };
  std::vector<std::uint64_t> expected;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto wave = team_of(values, i, group, width);
    const auto all = team_of(values, i, group, group);
    const std::size_t lane = i % group % width;
    const auto same = [&](int x) { return x == values[i]; };
    expected.insert(
        expected.end(),
        {lane + 1000 * (i % group / width) + 1000000 * ((group + width - 1) / width),
         std::ranges::count(wave, 1) != 0 ? 5U : 6U, mask(wave, large), mask(wave, same),
         static_cast<std::uint64_t>(std::ranges::count_if(wave.first(lane), large)),
         static_cast<std::uint64_t>(std::ranges::count_if(all, large)) + (std::ranges::count(all, 1) != 0 ? 1000 : 0) +
             (std::ranges::count(all, 0) == 0 ? 2000 : 0),
         mask(team_of(values, i, group, 64), large), mask(all.first(std::min<std::size_t>(64, group)), same)});
  }
  return expected;
}

template <class T>
void check_wave_layer(const std::vector<Size3>& shapes, T scale) {
  const Context& ctx = shared_context();
  const Program program = ctx.compile(wave_source, {.defines = {{"T", type_of<T>().name()}}});
  const std::size_t width = ctx.profile().wave_width;
  for (const Size3& shape : shapes) {
    const std::size_t group = shape[0] * shape[1];
    if (group > program.kernel("votes").signature().max_group_size) continue;
    INFO(type_of<T>().name(), " in groups of ", shape[0], "x", shape[1]);
    auto values = small_values<T>(3 * group, 40);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = i % 8 < 3 && i >= group ? T{0} : static_cast<T>(values[i] * scale);
    const Range range = Range::groups(3, 1).local(shape[0], shape[1]);
    for (const bool whole_group : {false, true}) {
      const auto out = poisoned<T>(ctx, 8 * values.size());
      ctx.launch(program.kernel(whole_group ? "groups" : "waves"), range, ctx.buffer(values), out);
      CHECK_SAME(out.read(), expected_folds(values, group, whole_group ? group : width));
    }
    if constexpr (std::is_same_v<T, int>) {
      const auto out = poisoned<std::uint64_t>(ctx, 8 * values.size());
      ctx.launch(program.kernel("votes"), range, ctx.buffer(values), out);
      CHECK_SAME(out.read(), expected_votes(values, group, width));
    }
  }
}

}  // namespace

TEST_SUITE("wave") {
  TEST_CASE("wave and group calls agree with a sequential model, with partial waves and 2-D groups") {
    check_wave_layer<int>({{128, 1, 1}, {12, 1, 1}, {20, 5, 1}}, 1);
    check_wave_layer<std::int64_t>({{128, 1, 1}}, 0x100000001);
    if (environment("WAVECL_TEST_TYPES") != "all") return;
    check_wave_layer<int>({{1, 1, 1}, {256, 1, 1}}, 1);
    check_wave_layer<std::uint8_t>({{128, 1, 1}}, 3);
    check_wave_layer<float>({{128, 1, 1}}, 0.25F);
    if (shared_context().profile().doubles) check_wave_layer<double>({{128, 1, 1}}, 1 + 0x1p-35);
  }
}
