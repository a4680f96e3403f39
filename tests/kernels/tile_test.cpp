// The tile layer, as a kernel of the caller's own uses it.

#include "testing.hpp"

using namespace testing;

namespace {

constexpr std::size_t tile_length = std::size_t{64} * 6;

const char* const tile_source = R"(
#define TILE_GROUP 64
#define TILE_ITEMS 6
#define TILE_PACK 2
#include <wavecl/tile.cl>
TILE_POINTERS(uint)
TILE_POINTERS(uint2)

// The composition of maps x -> a x + b, which is not commutative.
#define TILE_NAME map
#define TILE_TYPE uint2
#define TILE_COMBINE(f, g) (uint2)((f).x * (g).x, (f).y * (g).x + (g).y)
#include <wavecl/tile/scan.cl>
#include <wavecl/tile/look_back.cl>
#include <wavecl/tile/end.cl>

#define TILE_NAME low
#define TILE_TYPE uint
#define TILE_CONTEXT uint
#define TILE_COMBINE(a, b) ((a) + (b))
#define TILE_BEFORE(a, b) (((a) ^ context) < ((b) ^ context))
#include <wavecl/tile/scan.cl>
#include <wavecl/tile/network.cl>
#include <wavecl/tile/end.cl>

TILE_KERNEL compose(global const uint2* in, global uint2* out, ulong n, global ulong* state) {
  local TileScan_map scratch;
  local uint number;
  local uint2 earlier;
  const uint tile = tile_claim(state, &number);
  const ulong first = (ulong)tile * TILE_SIZE;
  uint2 items[TILE_ITEMS];
  TILE_LOAD(items, in, first, tile_valid(first, n));
  const uint2 total = tile_scan_begin_map(items, false, &scratch);
  const uint2 prefix = tile_look_back_map(state, tile, total, &earlier);
  tile_scan_end_map(items, false, tile != 0, prefix, &scratch);
  TILE_STORE(items, out, first, tile_valid(first, n));
}

TILE_KERNEL alone(global const uint* in, global uint* sums, global uint* places, global uint* sorted, ulong n) {
  WAVE_SCRATCH_SMALL(scratch, TILE_GROUP);
  local TileScan_low scan;
  local TileRanks ranks;
  local uint stage[TILE_PADDED(TILE_SIZE)];
  const ulong first = get_group_id(0) * TILE_SIZE;
  const uint valid = tile_valid(first, n);
  uint items[TILE_ITEMS];
  TILE_LOAD(items, in, first, valid);
  tile_scan_exclusive_low(0, items, 5, &scan);
  TILE_STORE(items, sums, first, valid);

  TILE_LOAD_STRIPED(items, in, first, valid);
  TILE_EACH(k, TILE_ITEMS) {
    stage[TILE_PADDED(tile_striped_position(k))] = items[k];
    items[k] %= TILE_CLASSES;
  }
  tile_rank(items, valid, &ranks, scratch);
  TILE_STORE_STRIPED(items, places, first, valid);
  tile_sort_low(~0U, stage, valid);
  for (uint i = tile_item(); i < valid; i += TILE_GROUP) sorted[first + i] = stage[TILE_PADDED(i)];
}
)";

}  // namespace

TEST_SUITE("wave") {
  TEST_CASE("the tile layer scans, looks back, ranks and sorts, in full tiles and in the tail") {
    const Context& ctx = shared_context();
    if (ctx.profile().max_group_size < 64) return skip("it needs groups of 64");
    const Program program = ctx.compile(tile_source);
    for (const std::size_t n : {std::size_t{1}, tile_length, (simulated() ? 2 : 70) * tile_length + 101}) {
      CAPTURE(n);
      const std::size_t tiles = (n + tile_length - 1) / tile_length;
      const auto values = random_values<std::uint32_t>(n);
      auto sums = poison<std::uint32_t>(n + 1);
      auto places = sums;
      auto sorted = sums;
      const std::array got{ctx.buffer(sums), ctx.buffer(sums), ctx.buffer(sums)};
      ctx.launch(program.kernel("alone"), Range::groups(tiles), ctx.buffer(values), got[0], got[1], got[2], n);
      for (std::size_t first = 0; first < n; first += tile_length) {
        const auto tile = std::span(values).subspan(first, std::min(tile_length, n - first));
        std::exclusive_scan(tile.begin(), tile.end(), &sums[first], 5U);
        std::partial_sort_copy(tile.begin(), tile.end(), &sorted[first], &sorted[first + tile.size()], std::greater{});
        std::vector<std::uint32_t> order(tile.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return tile[i] % 256; });
        for (std::uint32_t place = 0; place < order.size(); ++place) places[first + order[place]] = place;
      }
      CHECK_SAME(got[0].read(), sums);
      CHECK_SAME(got[1].read(), places);
      CHECK_SAME(got[2].read(), sorted);

      if (!ctx.profile().forward_progress) continue;
      auto maps = random_values<std::uint32_t>(2 * n);
      for (std::uint32_t& word : maps) word |= 1;
      const auto out = poisoned<std::uint32_t>(ctx, 2 * n);
      ctx.launch(program.kernel("compose"), Range::groups(tiles), ctx.buffer(maps).as<cl_uint2>(), out.as<cl_uint2>(),
                 n, ctx.buffer(std::vector<std::uint64_t>(1 + 2 * tiles)));
      for (std::size_t k = 2; k < maps.size(); k += 2) {
        maps[k + 1] += maps[k - 1] * maps[k];
        maps[k] *= maps[k - 2];
      }
      CHECK_SAME(out.read(), maps);
    }
  }
}
