// The costs are those of one id, in units of about a cycle. Only their ratios are used. The factors were fitted to
// sweeps of the benchmark's kernels on an AVX-512 processor and on NVIDIA's Hopper.

#include "adapt/jam_model.hpp"

#include <algorithm>
#include <cmath>

#include <wavecl/occupancy.hpp>

#include "support/math.hpp"

namespace wavecl::detail {
namespace {

/// A tally as it comes out for one tile.
struct Workshare {
  double columns;
  double rows;
  double ids;
  double plain;  ///< The operations that are no accesses.
  double serial;
  double calls;
  double adjacent;
  double strided;
  double scattered;
  double shared_along;
  bool loops;
};

const JamTally& tally_for(const JamShape& shape, const JamCase& of) {
  return of.legality.tallies.at(shape.along == 1 ? 1 : 0);
}

double real(std::uint64_t count) { return static_cast<double>(count); }

Workshare share_of(const JamShape& shape, const JamCase& of) {
  const JamTally& tally = tally_for(shape, of);
  const double ids = real(volume(shape.tile));
  const double columns = real(shape.tile.at(shape.along));
  const double saved = 1 - columns / ids;
  const double strided_shared = real(std::min(tally.strided, tally.shared_across));
  const double adjacent_shared = std::min(real(tally.adjacent), real(tally.shared_across) - strided_shared);
  return {columns,
          ids / columns,
          ids,
          std::max(real(tally.operations) - real(tally.adjacent + tally.strided + tally.scattered), 1.0),
          real(tally.serial),
          real(tally.calls),
          real(tally.adjacent) - adjacent_shared * saved,
          real(tally.strided) - strided_shared * saved,
          real(tally.scattered),
          real(tally.shared_along) / columns,
          of.kernel.facts.has_loops};
}

/// The share of the ids that lie in tiles which the range cuts off.
double share_at_edges(const JamShape& shape, const JamCase& of) {
  double inside = 1;
  for (std::size_t d = 0; d < 3; ++d) inside *= 1 - real(of.ids.size[d] % shape.tile[d]) / real(of.ids.size[d]);
  return 1 - inside;
}

double work_items(const JamShape& shape, const JamCase& of) {
  return real(volume(of.ids.size)) / real(volume(shape.tile));
}

/// Whether a launch takes far longer than code of this cost would, even with all its arrays coming from memory.
bool is_slower_than(double cost, const JamCase& of) {
  constexpr double cycles_a_second = 2.5e9;
  constexpr double launch_seconds = 15e-6;
  const double units = real(of.profile.compute_units);
  const double bytes_a_second = 10e9 * std::min(units, 4.0);
  const auto arrays = std::ranges::count(of.kernel.parameters, ParameterKind::global, &Parameter::kind);
  const double bytes = static_cast<double>(arrays) * real(of.legality.tallies[0].widest_access);
  const double seconds_an_id = std::max(cost / units / cycles_a_second, bytes / bytes_a_second);
  return of.seconds > 2 * (launch_seconds + seconds_an_id * real(volume(of.ids.size)));
}

/// As written, a driver puts work-items into lanes only if they have no loop, and nothing that a vector cannot do.
double cpu_cost_as_written(const JamCase& of) {
  const Workshare work = share_of({}, of);
  const JamTally& tally = of.legality.tallies[0];
  const double scalar =
      0.3 * work.plain + 20 * work.calls + (work.loops ? 2 : 1) * (work.adjacent + work.strided) + work.scattered;
  const bool has_lanes =
      !work.loops && !of.kernel.facts.synchronises && tally.serial + tally.strided + tally.scattered == 0;
  // Even then it often does not, which only the time shows.
  return has_lanes && !is_slower_than(scalar / 12, of) ? scalar / 12 : scalar;
}

double cpu_cost(const Jamming& jam, const JamCase& of) {
  const JamShape& shape = jam.shape;
  const JamTally& tally = tally_for(shape, of);
  const Workshare work = share_of(shape, of);
  const double native = real(std::clamp<std::size_t>(of.profile.wave_width, 4, 16));
  const double lanes = std::min(real(shape.lanes), native);
  // Each row of a tile takes whole cache lines and pages, the more so the longer it is.
  const double streaming = work.adjacent * ((tally.widest_access > 8 && !work.loops ? 5 : 0.7) / lanes +
                                            (work.loops ? 1.2 : 1) / work.columns);
  double cost = 0.15 * work.plain * (1 / lanes + 1 / work.ids) + work.serial + 11 * work.calls + streaming +
                work.strided * (jam.ahead > 1 ? 0.5 : 1.5) + 3 * work.scattered + 0.5 * work.shared_along +
                20 / work.ids;
  if (tally.carried_bytes != 0) cost += 0.2 * work.plain / work.ids;
  if (tally.masked_turns != 0) cost *= 1.5 + work.ids / 24;
  const double register_bytes = native == 16 ? 2048 : 64 * native;
  cost *= 1 + std::max(0.0, real(tally.carried_bytes + tally.private_bytes) * work.ids / register_bytes - 0.55);
  cost *= 1 + 3 * share_at_edges(shape, of) +
          (tally.clamps != 0 ? 8 : 2) * work.columns / real(of.ids.size.at(shape.along));
  cost *= std::max(1.0, 2 * real(of.profile.compute_units) / work_items(shape, of));
  // Long code is slow to build, and falls out of the instruction cache.
  return cost * (1 + real(tally.size * jam.ahead) * work.ids / real(shape.lanes) / 900);
}

/// A guess at a work-item's registers: its ids' own variables, and the loads that are in flight.
std::size_t gpu_registers(const Jamming& jam, const JamCase& of) {
  const JamTally& tally = tally_for(jam.shape, of);
  const std::size_t ids = volume(jam.shape.tile);
  const std::size_t columns = jam.shape.tile.at(jam.shape.along);
  const std::size_t loads = ids == 1 ? 1 : columns + ids / columns;
  return 24 + ids * (1 + (tally.carried_bytes + tally.private_bytes) / 4) + loads * jam.ahead;
}

/// Whether a few waves would still be resident, so that the compiler has no cause to spill.
bool keeps_to_registers(const Jamming& jam, const JamCase& of) {
  const std::size_t registers = gpu_registers(jam, of);
  constexpr std::size_t most_of_any_card = 200;
  const std::size_t group = std::max<std::size_t>(volume(jam.group), 1);
  return registers <= most_of_any_card && occupancy(of.profile, {group, registers + registers / 4}).groups != 0;
}

double gpu_cost(const Jamming& jam, const JamCase& of) {
  const JamShape& shape = jam.shape;
  const JamTally& tally = tally_for(shape, of);
  const Workshare work = share_of(shape, of);
  const double wide_turns = jam.ahead >= 4 && of.is_aligned ? 0.4 : 1;
  const bool is_stencil = tally.shared_across == 0 && tally.adjacent >= 6 && of.ids.dimensions > 1;
  double adjacent = work.adjacent;
  if (is_stencil) {
    // Its rows have most of their loads in common, and so have neighbours, though those make a wave's loads longer.
    adjacent *= (0.5 + 0.5 / std::min(work.rows, 4.0)) * std::pow(work.columns, shape.spread              ? 0.1
                                                                                : tally.widest_access < 4 ? -0.2
                                                                                                          : 0.05);
  } else if (!shape.spread) {
    const bool is_wide = of.is_aligned && tally.widest_access <= 4 && !of.kernel.facts.synchronises;
    adjacent *= std::pow(work.columns, is_wide ? -0.5 : 0.7);
  }
  // A wave runs along dimension 0, so rows along another need a group that is narrow there.
  const double apart = shape.along == 0 ? 8 : 4;
  double cost = 0.05 * work.plain * (0.6 + 0.4 / work.ids) + 2 * work.calls + adjacent +
                apart * work.strided * wide_turns + 8 * work.scattered + work.shared_along * wide_turns + 3 / work.ids;
  if (work.ids > 1 && (tally.masked_turns != 0 || tally.private_bytes * volume(shape.tile) > 48)) cost *= 2.5;
  if (work.ids > 1 && of.kernel.facts.synchronises)
    cost *= 1.15 * std::sqrt(std::min(work.ids, real(tally.shared_along + 1)));
  // Few ids cannot hide the wait for memory unless their loads run ahead, and few work-items leave units idle.
  const double units = real(of.profile.compute_units);
  const double in_flight = real(volume(of.ids.size)) * real(jam.ahead) / (4096 * units);
  cost /= std::pow(std::min(in_flight, 1.0), 0.2) * std::min(work_items(shape, of) / (384 * units), 1.0);
  return cost * (1 + real(gpu_registers(jam, of)) / 1000 + work.ids / 150);
}

bool is_cpu(const JamCase& of) { return of.profile.kind == DeviceKind::cpu; }

Size3 default_group(const Jamming& jam, const JamCase& of) {
  const JamShape& shape = jam.shape;
  if (is_cpu(of)) {
    // A work-item that does little costs more in a group of its own.
    constexpr std::size_t several = 8;
    const bool is_light = !of.kernel.facts.has_loops &&
                          of.ids.size.at(shape.along) >= several * shape.tile.at(shape.along) &&
                          work_items(shape, of) >= real(16 * several * of.profile.compute_units);
    Size3 group{1, 1, 1};
    group.at(shape.along) = is_light ? several : 1;
    return group;
  }
  const std::size_t wave = of.profile.wave_width;
  const std::size_t most = std::min<std::size_t>(256, of.kernel.safe_group_size);
  const bool are_few = work_items(shape, of) < real(256 * of.profile.compute_units);
  if (of.ids.dimensions == 1 || of.ids.size[1] == 1) return {std::min(are_few ? wave : most, most), 1, 1};
  const JamTally& tally = tally_for(shape, of);
  const bool shares_both_ways = tally.shared_along != 0 && tally.shared_across != 0;
  const std::size_t width = std::min(shape.along != 0 ? 4 : shares_both_ways ? 16 : wave, most);
  return {width, std::max<std::size_t>((are_few || shape.along != 0 ? most / 2 : most) / width, 1), 1};
}

/// Whether the driver can build it in reasonable time, and the device has room for it.
bool is_affordable(const Jamming& jam, const JamCase& of) {
  const JamTally& tally = tally_for(jam.shape, of);
  const std::size_t copies = volume(jam.shape.tile) / jam.shape.lanes * jam.ahead;
  constexpr std::size_t longest_code = 6000;
  constexpr std::size_t most_private_bytes = 1 << 16;
  // A CPU's compiler is slow and unsure with barriers, and a work-item that has the whole group needs none.
  if (is_cpu(of) && of.kernel.facts.synchronises && volume(jam.group) != 1) return false;
  return tally.size * copies <= longest_code && tally.private_bytes * volume(jam.shape.tile) <= most_private_bytes &&
         (is_cpu(of) || keeps_to_registers(jam, of));
}

std::vector<JamForecast> by_gain(const std::vector<Jamming>& wanted, const JamCase& of) {
  std::vector<JamForecast> found;
  for (const Jamming& each : wanted) {
    const Jamming jam = fitted(each, of);
    if (jam.is_on() && is_affordable(jam, of) && std::ranges::count(found, jam, &JamForecast::jamming) == 0)
      found.push_back({jam, forecast_gain(jam, of)});
  }
  std::ranges::stable_sort(found, std::greater{}, &JamForecast::gain);
  return found;
}

std::vector<Jamming> all_jammings(const JamCase& of) {
  std::vector<Jamming> all;
  const auto add = [&](std::size_t along, std::size_t columns, std::size_t rows, std::size_t ahead, bool spread) {
    Jamming jam{{{1, 1, 1}, along, is_cpu(of) ? std::min<std::size_t>(columns, 16) : 1, spread}, ahead};
    jam.shape.tile.at(along) = columns;
    jam.shape.tile.at(1 - along) = rows;
    all.push_back(jam);
  };
  for (std::size_t along = 0; along < std::min<std::size_t>(of.ids.dimensions, 2); ++along) {
    for (std::size_t rows = 1; rows <= (is_cpu(of) ? 16 : along == 0 ? 8 : 4); rows *= 2) {
      for (std::size_t columns = is_cpu(of) ? 4 : 1; columns <= (is_cpu(of) ? 256 : 4); columns *= 2) {
        add(along, columns, rows, 1, false);
        if (!is_cpu(of) || of.legality.tallies.at(along).strided >= JamTally::turns)
          add(along, columns, rows, 4, false);
        if (is_cpu(of) || along != 0 || columns == 1) continue;
        add(along, columns, rows, 1, true);
        add(along, columns, rows, 4, true);
      }
    }
  }
  if (is_cpu(of) && Jam::keeps_groups(of.kernel.facts)) {
    for (const std::size_t lanes : {16, 8, 4}) all.push_back({{of.ids.group, 0, lanes}});
  }
  for (std::size_t ahead = 16; ahead <= Jamming::most_ahead && !is_cpu(of); ahead *= 2) add(0, 1, 1, ahead, false);
  return all;
}

}  // namespace

Jamming fitted(Jamming jamming, const JamCase& of) {
  JamShape& shape = jamming.shape;
  const Ids& ids = of.ids;
  if (!of.legality.against<Flatten>().empty() || !shape.is_valid()) return {};
  if (!of.legality.can_run_ahead) jamming.ahead = 1;
  shape.spread = shape.spread && shape.tile[0] > 1;
  if (volume(shape.tile) == 1 && jamming.ahead == 1) return {};
  const bool keeps_groups = Jam::keeps_groups(of.kernel.facts);
  for (std::size_t d = 0; d < 3; ++d) {
    if (shape.tile[d] > ids.size[d] || (keeps_groups && ids.group[d] % shape.tile[d] != 0)) return {};
    if (keeps_groups) jamming.group[d] = ids.group[d] / shape.tile[d];
  }
  if (of.kernel.facts.synchronises && !of.may_keep_barriers && volume(jamming.group) != 1) return {};
  if (!jamming.is_on()) jamming.group = default_group(jamming, of);
  return jamming;
}

double forecast_gain(const Jamming& jamming, const JamCase& of) {
  return is_cpu(of) ? cpu_cost_as_written(of) / cpu_cost(jamming, of) : gpu_cost({}, of) / gpu_cost(jamming, of);
}

std::vector<JamForecast> promising_jammings(const JamCase& of) {
  constexpr std::size_t most = 2;
  constexpr double least_gain = 1.05;
  std::vector<JamForecast> chosen;
  for (const JamForecast& each : by_gain(all_jammings(of), of)) {
    // The search gets to the neighbours of a winner by itself.
    const auto is_near = [&](const JamForecast& other) {
      return std::ranges::count(nearby_jammings(other.jamming, of), each.jamming) != 0;
    };
    if (chosen.size() == most || each.gain < least_gain) break;
    if (std::ranges::none_of(chosen, is_near)) chosen.push_back(each);
  }
  return chosen;
}

std::vector<Jamming> nearby_jammings(const Jamming& from, const JamCase& of) {
  std::vector<Jamming> wanted;
  const auto add = [&](const auto& change) {
    Jamming jam = from;
    change(jam);
    if (jam.shape.lanes > 1) jam.shape.lanes = std::min<std::size_t>(jam.shape.tile.at(jam.shape.along), 16);
    if (jam.ahead >= 1 && jam.ahead <= Jamming::most_ahead && jam.is_on() && volume(jam.group) != 0)
      wanted.push_back(jam);
  };
  const std::size_t sides = std::min<std::size_t>(of.ids.dimensions, 2);
  for (std::size_t d = 0; d < sides; ++d) {
    add([&](Jamming& jam) { jam.shape.tile.at(d) *= 2; });
    add([&](Jamming& jam) { jam.shape.tile.at(d) /= 2; });
  }
  if (!is_cpu(of)) {
    add([](Jamming& jam) { jam.shape.spread = !jam.shape.spread; });
    add([](Jamming& jam) { jam.ahead *= jam.ahead == 1 ? 4 : 2; });
    add([](Jamming& jam) { jam.ahead /= jam.ahead == 4 ? 4 : 2; });
    if (sides == 2) add([](Jamming& jam) { jam.group = {jam.group[0] / 4, jam.group[1] * 4, 1}; });
    if (sides == 2) add([](Jamming& jam) { jam.group = {jam.group[0] * 2, jam.group[1] / 2, 1}; });
    // Where work-items are few, a part of a wave on each unit beats whole waves on some.
    const bool is_small = volume(from.group) <= of.profile.wave_width;
    if (volume(from.group) >= of.profile.wave_width)
      add([&](Jamming& jam) { jam.group.at(sides - 1) /= is_small ? 4 : 2; });
  }
  std::vector<Jamming> found;
  // One that is forecast to be much slower is not worth its build.
  const double least = forecast_gain(from, of) / (is_cpu(of) ? 1.25 : 1.6);
  for (const JamForecast& each : by_gain(wanted, of)) {
    if (each.jamming != from && each.gain >= least) found.push_back(each.jamming);
  }
  return found;
}

}  // namespace wavecl::detail
