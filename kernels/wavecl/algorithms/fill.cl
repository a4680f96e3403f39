// Repeats a pattern over the bytes from `begin` to `end`.

#ifndef WORDS

// The pattern's size divides 16, and `pattern` is what an aligned block of 16 bytes gets.
kernel void fill(global uint4* memory, ulong begin, ulong end, uint4 pattern) {
  for (ulong block = begin / 16 + get_global_id(0); 16 * block < end; block += get_global_size(0)) {
    if (16 * block >= begin && 16 * block + 16 <= end) {
      memory[block] = pattern;
      continue;
    }
    for (ulong at = max(16 * block, begin); at < min(16 * block + 16, end); ++at) {
      const uint word = at % 16 < 8 ? (at % 8 < 4 ? pattern.x : pattern.y) : (at % 8 < 4 ? pattern.z : pattern.w);
      ((global uchar*)memory)[at] = word >> at % 4 * 8;
    }
  }
}

#else

typedef struct {
  WORD words[WORDS];
} Pattern;

kernel void fill(global uchar* memory, ulong begin, ulong end, Pattern pattern) {
  global Pattern* out = (global Pattern*)(memory + begin);
  for (ulong i = get_global_id(0); i < (end - begin) / sizeof pattern; i += get_global_size(0)) out[i] = pattern;
}

#endif
