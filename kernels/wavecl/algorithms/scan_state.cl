// STATE is what a scan's tiles learn their prefixes from: look-back words, or the scanned totals of a first pass.
#if LOOK_BACK
#define PAYLOAD T
#define PAYLOAD_BITS T_BITS
#define PAYLOAD_COMBINE combine
#define PAYLOAD_IS_COUNT 0
#include <wavecl/algorithms/lookback.cl>
#define STATE ulong
#else
#define STATE T
#endif
