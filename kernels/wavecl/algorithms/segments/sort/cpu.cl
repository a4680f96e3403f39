// See merges.cl. A work-item sorts the pieces of its chunk one after another.
#include <wavecl/algorithms/segments/sort/merges.cl>
#include <wavecl/algorithms/sort/serial.cl>

KERNEL sort_tiles(SORT_PARAMETERS, global uint* progress, global ulong* found_bounds) {
  READ_CUTS;
  const Cuts cuts = CUTS_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const Run chunk = tile_run(cuts, tile);
    const Run entering = crossing(cuts, tile, 0), leaving = crossing(cuts, tile, 1);
    for (Piece piece = before_pieces(cuts, chunk); next_piece(cuts, &piece);) {
      const Run segment = piece.first < entering.end ? entering : piece.first >= leaving.first ? leaving : (Run){0, 0};
      const bool goes_away = merges_of(segment) % 2 != 0;
      const Run run = {piece.first, piece.end};
      if (run.end - run.first > !goes_away)
        sort_run(goes_away ? SPARE : HOME, goes_away ? HOME : SPARE, !goes_away, run, flip);
    }
  }
}

KERNEL merge_pieces(SORT_PARAMETERS, uint pass, uint shares, global uint* progress) {
  READ_CUTS;
  EACH_TASK(tile, tiles_of(n)) {
    for (uint side = 0; side < 2; ++side) {
      const Run segment = crossing(CUTS_PORT, tile, side);
      if (pass >= merges_of(segment)) continue;
      const Merge merge = merge_of(segment, tile, pass, HOME, SPARE);
      const Part part = part_between(split_at(merge, flip, merge.own.first), split_at(merge, flip, merge.own.end));
      MERGE_SERIALLY(flip, first_of(merge), second_of(merge), part, put_merged(merge, k, key, takes_second, i, j));
    }
  }
}
