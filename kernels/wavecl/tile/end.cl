/// @file
/// Forgets the settings of the templates, so that they can be included again for another type or operation.
#undef TILE_NAME
#undef TILE_TYPE
#undef TILE_CONTEXT
#undef TILE_COMBINE
#undef TILE_BEFORE
#undef TILE_COUNTS
#undef TILE_STAMPED
#undef TILE_RESTARTS
#undef TILE_WINDOW
#undef TILE_FIRST
#undef TILE_SECOND
#undef TILE_POSITION
