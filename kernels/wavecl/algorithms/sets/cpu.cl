// As gpu.cl without look-back. No branch depends on the data, so each step waits for the one before. A work-item
// therefore walks two chunks side by side.
#include <wavecl/algorithms/sets/rule.cl>
#include <wavecl/algorithms/spans.cl>

typedef struct {
  Split at, end;
  ulong place, limit;  // In the output.
} Walk;

INLINE ulong safe_steps(Walk walk) {
  return min(min(walk.end.first - walk.at.first, walk.end.second - walk.at.second), walk.limit - walk.place);
}

// With `writes` it stores its element, and the next step overwrites that unless it is kept.
INLINE void take_step(Inputs in, uint keeps, const bool writes, Output out, Walk* walk) {
  const T a = tile_get(in.first, walk->at.first), b = tile_get(in.second, walk->at.second);
  const bool takes_first = !before(in.order, b, a), takes_second = !takes_first | !before(in.order, a, b);
  if (writes) tile_put(out, walk->place, either(b, a, takes_first));
  walk->place += step_keeps(keeps, takes_first, takes_second);
  walk->at.first += takes_first;
  walk->at.second += takes_second;
}

INLINE void finish_walk(Inputs in, uint keeps, const bool writes, Output out, Walk* walk) {
  while (safe_steps(*walk) != 0) take_step(in, keeps, writes, out, walk);
  const ulong room = walk->limit - walk->place;
  const ulong firsts = min(step_keeps(keeps, true, false) * (walk->end.first - walk->at.first), room);
  const ulong seconds = min(step_keeps(keeps, false, true) * (walk->end.second - walk->at.second), room - firsts);
  for (ulong k = 0; writes && k < firsts; ++k) tile_put(out, walk->place + k, tile_get(in.first, walk->at.first + k));
  walk->place += firsts;
  for (ulong k = 0; writes && k < seconds; ++k)
    tile_put(out, walk->place + k, tile_get(in.second, walk->at.second + k));
  walk->place += seconds;
}

INLINE void take_walks(Inputs in, uint keeps, const bool writes, Output out, Walk* walks) {
  Walk left = walks[0], right = walks[1];
  for (ulong steps; (steps = min(safe_steps(left), safe_steps(right))) != 0;) {
    for (; steps != 0; --steps) {
      take_step(in, keeps, writes, out, &left);
      take_step(in, keeps, writes, out, &right);
    }
  }
  walks[0] = left;
  walks[1] = right;
  SHORT_LOOP for (uint k = 0; k < 2; ++k) finish_walk(in, keeps, writes, out, walks + k);
}

KERNEL walk(INPUTS, OUTPUT(restrict), uint keeps, ulong room, global ulong* state, uint stamp, global ulong* total) {
  TAKE_INPUTS(in);
  const ulong tiles = (first_length + second_length + STRIDE - 1) / STRIDE;
  total_of_nothing(tiles, total);
  EACH_TASK(pair, (tiles + 1) / 2) {
    const ulong first_tile = 2 * pair;
    Walk walks[2];
    SHORT_LOOP for (ulong tile = first_tile; tile < first_tile + 2; ++tile) {
      const Part part = own_part(in, tile);
      const ulong limit = total ? min(state[min(tile, tiles - 1)], room) : ULONG_MAX;
      const Split end = {part.start.first + part.first, part.start.second + part.second};
      walks[tile % 2] = (Walk){part.start, end, total && tile != 0 ? min(state[tile - 1], limit) : 0, limit};
    }
    if (total) {
      take_walks(in, keeps, true, OUTPUT_PORT, walks);
      if (first_tile == 0) *total = min(state[tiles - 1], room);
    } else {
      take_walks(in, keeps, false, OUTPUT_PORT, walks);
      for (ulong tile = first_tile; tile < min(first_tile + 2, tiles); ++tile) state[tile] = walks[tile % 2].place;
    }
  }
}
