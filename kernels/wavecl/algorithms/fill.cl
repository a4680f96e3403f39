// Repeats a pattern of WORDS values of type WORD.

#if WORDS == 1
#define PATTERN WORD
#else
typedef struct {
  WORD words[WORDS];
} PATTERN;
#endif

kernel void fill(global WORD* memory, ulong offset, ulong count, PATTERN pattern) {
  global PATTERN* out = (global PATTERN*)(memory + offset);
  ulong i = get_global_id(0);
  if (i < count) out[i] = pattern;
  if (count <= get_global_size(0)) return;
  for (i += get_global_size(0); i < count; i += get_global_size(0)) out[i] = pattern;
}
