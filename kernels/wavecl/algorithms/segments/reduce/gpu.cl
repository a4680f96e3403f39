// reduce_segments, or with BY_KEY reduce_by_key. A group folds the pieces of segments in its tile, as rows.cl describes.
// Only a segment that began in an earlier tile needs more, which lead.cl adds.
#include <wavecl/algorithms/segments/marks.cl>
#include <wavecl/algorithms/segments/records.cl>
#include <wavecl/algorithms/segments/reduce/lead.cl>

#if BY_KEY
#include <wavecl/algorithms/segments/reduce/by_key.cl>
#else
#include <wavecl/algorithms/segments/reduce/by_offsets.cl>
#endif
