#include "launch/fill.hpp"

#include <bit>

#include "support/driver.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

FillPlan plan_fill(std::string_view value, Interval range, bool aligned) {
  constexpr std::size_t block = 16;
  if (aligned && block % value.size() == 0) {
    std::string pattern(block, 0);
    for (std::size_t i = 0; i < block; ++i) pattern[(range.begin + i) % block] = value[i % value.size()];
    return {pattern, {}, divide_up(range.end, block) - range.begin / block};
  }
  // The widest words that the value's size and the position allow. Short values go several at a time.
  std::string pattern(value);
  const std::size_t bytes = range.end - range.begin;
  while (pattern.size() < block && bytes % (2 * pattern.size()) == 0) pattern += pattern;
  const auto word_bits =
      static_cast<std::size_t>(std::countr_zero(pattern.size() | range.begin | (aligned ? block : 1)));
  const std::array word_types{"uchar", "ushort", "uint", "ulong", "uint4"};
  return {
      pattern, {{"WORD", word_types.at(word_bits)}, {"WORDS", pattern.size() >> word_bits}}, bytes / pattern.size()};
}

bool starts_aligned(Storage& storage) {
  if (storage.kind != Storage::Kind::adopted) return storage.kind != Storage::Kind::wrapped;
  cl_mem memory = storage.on_device(storage.home).memory.handle.get();
  return std::bit_cast<std::uintptr_t>(query<void*>(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR)) % 16 == 0;
}

}  // namespace wavecl::detail
