// Each position belongs to one work-item, which reads all that the statements name there before it writes any.

KERNEL for_each(STATEMENTS(), LENGTH(n)) {
  READ_LENGTH(n);
  const Statements statements = STATEMENTS_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    if (first + TILE_SIZE <= n && tile_is_aligned(statements, first)) {
#pragma nounroll
      for (uint k = 0; k < ITEMS; k += PACK) update_pack(statements, first + tile_position(k));
    } else {
#pragma nounroll
      for (uint i = tile_item(); i < tile_valid(first, n); i += GROUP) update_one(statements, first + i);
    }
  }
}
