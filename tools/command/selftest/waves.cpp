#include "command/selftest/waves.hpp"

#include <numeric>

#include "command/selftest/part.hpp"

namespace wavecl::selftest {
namespace {

/// A group's work-items, shared out among waves or other teams.
struct Teams {
  struct Place {
    std::size_t team;
    std::size_t lane;

    bool operator==(const Place&) const = default;
  };
  std::vector<Place> places;

  static Teams in_order(std::size_t group, std::size_t width) {
    Teams teams;
    for (std::size_t item = 0; item < group; ++item) teams.places.push_back({item / width, item % width});
    return teams;
  }
  const Place& place(std::size_t i) const { return places[i % places.size()]; }
  std::size_t count() const { return std::ranges::max(places, {}, &Place::team).team + 1; }
  /// What the team of work-item `i` of the range holds, lane by lane.
  template <class T>
  std::vector<T> held(const std::vector<T>& values, std::size_t i) const {
    std::vector<T> team(static_cast<std::size_t>(std::ranges::count(places, place(i).team, &Place::team)));
    for (std::size_t item = 0; item < places.size(); ++item) {
      if (places[item].team == place(i).team) team.at(places[item].lane) = values[i - i % places.size() + item];
    }
    return team;
  }
};

/// Only sub-groups in a group of several rows may lie as the driver likes.
Teams waves_of(const Context& ctx, const Program& program, const Size3& shape) {
  const std::size_t group = shape[0] * shape[1];
  const auto out = ctx.buffer(poison<std::uint32_t>(2 * group));
  ctx.launch(program.kernel("layout"), Range::groups(1, 1).local(shape[0], shape[1]), out);
  const std::vector<std::uint32_t> found = out.read();
  Teams waves;
  for (std::size_t item = 0; item < group; ++item) waves.places.push_back({found[2 * item], found[2 * item + 1]});
  const bool is_free = ctx.profile().wave_backend == WaveBackend::sub_groups && shape[1] > 1;
  const auto is_sound = [&](const Teams::Place& place) {
    const auto size = static_cast<std::size_t>(std::ranges::count(waves.places, place.team, &Teams::Place::team));
    return std::ranges::count(waves.places, place) == 1 && place.lane < size && size <= ctx.profile().wave_width;
  };
  if (is_free ? std::ranges::all_of(waves.places, is_sound)
              : waves.places == Teams::in_order(group, ctx.profile().wave_width).places) {
    return waves;
  }
  throw Error(
      fmt::format("A group of {}x{} is not made of waves of {}.", shape[0], shape[1], ctx.profile().wave_width));
}

template <class T>
std::vector<T> expected_folds(const std::vector<T>& values, const Teams& teams) {
  const auto total = [](std::span<const T> part, T init) { return std::accumulate(part.begin(), part.end(), init); };
  const auto first = [](std::span<const T> part) {
    const auto found = std::ranges::find_if(part, [](T x) { return x != 0; });
    return found == part.end() ? T{0} : *found;
  };
  std::vector<T> expected;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::vector<T> held = teams.held(values, i);
    const std::span team(held);
    const std::size_t lane = teams.place(i).lane;
    expected.insert(expected.end(), {team[(lane * 5 + 3) % team.size()], team.back(), total(team, 0),
                                     std::ranges::max(team), first(team), total(team.first(lane + 1), 0),
                                     total(team.first(lane), 3), first(team.first(lane + 1))});
  }
  return expected;
}

std::vector<std::uint64_t> expected_votes(const std::vector<int>& values, const Teams& waves) {
  const auto mask = [](std::span<const int> team, auto predicate) {
    std::uint64_t bits = 0;
    for (std::size_t lane = 0; lane < team.size(); ++lane) bits |= std::uint64_t{predicate(team[lane])} << lane;
    return bits;
  };
  const auto large = [](int x) { return x > 20; };
  const std::size_t group = waves.places.size();
  const Teams words = Teams::in_order(group, 64);
  std::vector<std::uint64_t> expected;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::vector<int> wave = waves.held(values, i);
    const auto all = std::span(values).subspan(i - i % group, group);
    const auto same = [&](int x) { return x == values[i]; };
    expected.insert(
        expected.end(),
        {wave.size() + 1000 * waves.place(i).team + 1000000 * waves.count(), std::ranges::count(wave, 1) != 0 ? 5U : 6U,
         mask(wave, large), mask(wave, same),
         static_cast<std::uint64_t>(std::ranges::count_if(std::span(wave).first(waves.place(i).lane), large)),
         static_cast<std::uint64_t>(std::ranges::count_if(all, large)) + (std::ranges::count(all, 1) != 0 ? 1000 : 0) +
             (std::ranges::count(all, 0) == 0 ? 2000 : 0),
         mask(words.held(values, i), large), mask(all.first(std::min<std::size_t>(64, group)), same)});
  }
  return expected;
}

/// `scale` spreads the values over all the bytes of the type, and keeps their sums exact.
template <class T>
void check_shape(const Context& ctx, const Program& program, const Size3& shape, const Teams& waves, T scale) {
  const std::size_t group = waves.places.size();
  std::vector<T> values = random_numbers<T>(3 * group, 40);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i % 8 < 3 && i >= group ? T{0} : static_cast<T>(values[i] * scale);
  const auto check = [&]<class U>(const char* kernel, const std::vector<U>& expected) {
    const auto out = ctx.buffer(poison<U>(expected.size()));
    ctx.launch(program.kernel(kernel), Range::groups(3, 1).local(shape[0], shape[1]), ctx.buffer(values), out);
    expect(out.read(), expected, fmt::format("The kernel '{}', in groups of {}x{}", kernel, shape[0], shape[1]));
  };
  check("waves", expected_folds(values, waves));
  check("groups", expected_folds(values, Teams::in_order(group, group)));
  if constexpr (std::is_same_v<T, int>) check("votes", expected_votes(values, waves));
}

void check_wave_layer(const Context& ctx) {
  // AMD's back end on a CPU needs rows of whole waves, since sub-groups there end with their row.
  const bool stands_in = ctx.profile().wave_backend == WaveBackend::amdgcn && !is_card(ctx);
  check_waves(ctx, type_of<int>(), {{128, 1, 1}, {12, 1, 1}, stands_in ? Size3{64, 2, 1} : Size3{20, 5, 1}});
  check_waves(ctx, type_of<std::int64_t>(), {{128, 1, 1}});
}

}  // namespace

std::size_t check_waves(const Context& ctx, const Type& type, const std::vector<Size3>& shapes,
                        const std::string& prelude) {
  const Program program =
      ctx.compile(prelude + std::string(selftest_file("waves.cl").value()), {.defines = {{"T", type.name()}}});
  std::size_t out_of_order = 0;
  for (const Size3& shape : shapes) {
    const std::size_t group = shape[0] * shape[1];
    if (group > program.kernel("votes").signature().max_group_size) continue;
    const Teams waves = waves_of(ctx, program, shape);
    out_of_order += waves.places == Teams::in_order(group, ctx.profile().wave_width).places ? 0 : 1;
    switch (type.scalar) {
      case Scalar::u8: check_shape<std::uint8_t>(ctx, program, shape, waves, 3); break;
      case Scalar::i64: check_shape<std::int64_t>(ctx, program, shape, waves, 0x100000001); break;
      case Scalar::f32: check_shape<float>(ctx, program, shape, waves, 0.25F); break;
      case Scalar::f64: check_shape<double>(ctx, program, shape, waves, 1 + 0x1p-35); break;
      default: check_shape<int>(ctx, program, shape, waves, 1);
    }
  }
  return out_of_order;
}

std::vector<Part> wave_parts() { return {{"waves", check_wave_layer, {"WAVECL_AVOID=waves"}}}; }

}  // namespace wavecl::selftest
