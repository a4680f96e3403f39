#include "transfer/streaming.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace wavecl::detail {

#ifdef __x86_64__
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t page_bytes = 4096;

void stream_line(std::byte* target, const std::byte* source) {
  auto* const to = reinterpret_cast<__m128i*>(target);
  const auto* const from = reinterpret_cast<const __m128i*>(source);
  for (std::size_t i = 0; i < line_bytes / sizeof(__m128i); ++i) _mm_stream_si128(to + i, _mm_loadu_si128(from + i));
}

/// Writes past the caches. The processor fetches ahead only within a page, so several pages go side by side.
void stream(std::byte* target, const std::byte* source, std::size_t bytes) {
  constexpr std::size_t side_by_side = 4 * page_bytes;
  if (bytes < page_bytes) {
    std::memcpy(target, source, bytes);
    return;
  }
  std::size_t done = -reinterpret_cast<std::uintptr_t>(target) % line_bytes;
  std::memcpy(target, source, done);
  for (; done + side_by_side <= bytes; done += side_by_side) {
    for (std::size_t line = done; line < done + page_bytes; line += line_bytes) {
      for (std::size_t at = line; at < done + side_by_side; at += page_bytes) stream_line(target + at, source + at);
    }
  }
  for (; done + line_bytes <= bytes; done += line_bytes) stream_line(target + done, source + done);
  std::memcpy(target + done, source + done, bytes - done);
  _mm_sfence();
}

struct Instructions {
  bool flush = false;
  bool demote = false;
};

const Instructions& instructions() {
  static const Instructions known = [] {
    std::array<unsigned, 4> words{};
    __get_cpuid_count(7, 0, &words[0], &words[1], &words[2], &words[3]);
    return Instructions{(words[1] & bit_CLFLUSHOPT) != 0, (words[2] & bit_CLDEMOTE) != 0};
  }();
  return known;
}

[[gnu::target("clflushopt")]] void flush(const std::byte* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += line_bytes) _mm_clflushopt(const_cast<std::byte*>(start + at));
}

/// Moves lines to the cache that all cores and devices share, which saves the way through memory.
[[gnu::target("cldemote")]] void demote(const std::byte* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += line_bytes) _cldemote(const_cast<std::byte*>(start + at));
}

}  // namespace

void stream_to_pinned(std::byte* pinned, const std::byte* source, std::size_t bytes) {
  if (instructions().demote) {
    std::memcpy(pinned, source, bytes);
    demote(pinned, bytes);
  } else {
    stream(pinned, source, bytes);
  }
}

void stream_from_pinned(std::byte* target, const std::byte* pinned, std::size_t bytes) {
  stream(target, pinned, bytes);
  if (instructions().demote) {
    demote(pinned, bytes);
  } else if (instructions().flush && bytes >= page_bytes) {
    flush(pinned, bytes);
  }
}
#else
void stream_to_pinned(std::byte* pinned, const std::byte* source, std::size_t bytes) {
  std::memcpy(pinned, source, bytes);
}

void stream_from_pinned(std::byte* target, const std::byte* pinned, std::size_t bytes) {
  std::memcpy(target, pinned, bytes);
}
#endif

}  // namespace wavecl::detail
