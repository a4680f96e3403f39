#include "launch/fill.hpp"

#include <bit>

#include "launch/launcher.hpp"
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

Event Launcher::fill(std::size_t device, const AnyBuffer& target, const void* value, const After& events) const {
  if (target.empty()) return nothing_after(events);
  Storage& storage = *Internals::storage(target);
  if (storage.kind == Storage::Kind::untracked && &storage.memory() == memory_.get()) device = storage.home;
  const Interval bytes = interval_of(target);
  const auto [pattern, defines, count] =
      plan_fill({static_cast<const char*>(value), target.type().size}, bytes, starts_aligned(storage));
  const Kernel kernel = programs_->builtin("wavecl/algorithms/fill.cl", defines, device).kernel("fill");
  const std::size_t group = std::bit_floor(std::min<std::size_t>(kernel.signature().max_group_size, 256));
  constexpr std::size_t most_items = std::size_t{1} << 30;
  const Range range = Range{std::min(count, most_items)}.local(group).padded();
  Submission submission(*memory_, "fill", CommandKind::fill, device, events);
  submission.request.bytes = target.size_bytes();
  Dispatch dispatch;
  dispatch.prepared =
      prepare({kernel, built_kernel(kernel, device), device, range, {}, false, {}, &events}, dispatch.owner);
  const DeviceMemory& memory = submission.use(target, Access::write).memory;
  dispatch.bound.push_back(bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial));
  dispatch.bound.push_back(bound_word(bytes.begin));
  dispatch.bound.push_back(bound_word(bytes.end));
  dispatch.bound.push_back({Bound::Form::bytes, pattern.size(), std::bit_cast<std::uint64_t>(pattern.data())});
  return submission.on_device(dispatch);
}

}  // namespace wavecl::detail
