// Small helpers for algorithms that cut their input into ranges.
#ifndef WAVECL_SPANS_CL
#define WAVECL_SPANS_CL

typedef struct {
  ulong first, end;
} Run;

INLINE uint bit_width(ulong x) { return 64 - (uint)clz(x); }

// One of so many shares of `count` things.
INLINE Run share_among(ulong share, ulong shares, ulong count) {
  const ulong each = (count + shares - 1) / shares;
  return (Run){min(share * each, count), min((share + 1) * each, count)};
}
INLINE Run share_of(ulong group, ulong count) { return share_among(group, get_num_groups(0), count); }
INLINE Run own_share(ulong count) { return share_of(get_group_id(0), count); }

// For a loop whose few steps would cost less than setting up vectors.
#define SHORT_LOOP _Pragma("clang loop vectorize(disable) interleave(disable) unroll(disable)")

// Starts to fetch what lies so many bytes after a pointer into a CPU's second-level cache. The address need not be
// valid.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(pointer, bytes) __builtin_prefetch((const void*)((size_t)(pointer) + (bytes)), 0, 2)
#else
#define PREFETCH(pointer, bytes) (void)0
#endif

#endif
