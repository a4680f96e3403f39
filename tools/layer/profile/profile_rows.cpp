#include "layer/profile/profile_rows.hpp"

#include <fmt/core.h>

#include "layer/core/ledger.hpp"
#include "tooling/arguments.hpp"
#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

template <class Key>
struct RowsBy {
  std::mutex mutex;
  std::map<Key, Row*> rows;
};

/// `label` is called without the lock, and only for a new key.
template <class Key, class Label>
Row& row_for(const Key& key, const Label& label) {
  auto& all = lasting<RowsBy<Key>>();
  std::unique_lock lock(all.mutex);
  if (const auto found = all.rows.find(key); found != all.rows.end()) return *found->second;
  lock.unlock();
  const nlohmann::json made = label();
  lock.lock();
  Row*& row = all.rows[key];
  return *(row = row ? row : &ledger().add(made));
}

/// The row of a kernel's last launch.
struct LastRow {
  static constexpr Feature feature = Feature::profile;

  std::mutex mutex;
  Row* row = nullptr;
  cl_device_id device = nullptr;
  std::array<std::size_t, 4> shape{};
};

struct PinnedMemory {
  std::mutex mutex;
  std::map<const char*, std::size_t> blocks;
};

/// The work-items of the largest group that divides a range. A driver that is left to choose can do no better.
std::size_t largest_even_group(const Geometry& range, std::size_t limit) {
  std::size_t total = 1;
  for (const std::size_t size : range.size) {
    std::size_t side = std::min(size, limit / total);
    while (size % side != 0) --side;
    total *= side;
  }
  return total;
}

}  // namespace

Row& kernel_row(const SeenKernel& kernel, cl_device_id device, const Geometry& range) {
  const Size3& group = range.group;
  const std::array<std::size_t, 4> shape{static_cast<std::size_t>(std::bit_width(tooling::volume(range.size))),
                                         group[0], group[1], group[2]};
  auto& last = kernel.state<LastRow>();
  const std::unique_lock lock(last.mutex, std::try_to_lock);
  if (lock && last.row && last.device == device && last.shape == shape) return *last.row;
  Row& row = row_for(std::tuple(device, kernel.name, shape), [&] {
    const Profile& profile = seen_device(device).profile;
    const bool has_group = group[0] != 0;
    return nlohmann::json{{"kind", "kernel"},
                          {"name", kernel.name},
                          {"device", profile.name},
                          {"range", tooling::shape_text(range.size, range.dimensions)},
                          {"items", tooling::volume(range.size)},
                          {"group", has_group ? tooling::shape_text(group, range.dimensions) : ""},
                          {"group_items", has_group ? tooling::volume(group) : largest_even_group(range, 256)},
                          {"wave_width", profile.wave_width}};
  });
  if (lock) std::tie(last.row, last.device, last.shape) = std::tuple(&row, device, shape);
  return row;
}

Row& transfer_row(const Transfer& transfer, cl_device_id device) {
  const bool is_pageable = transfer.host && pinned_bytes(transfer.host) == 0;
  return row_for(
      std::tuple(device, transfer.name, static_cast<std::size_t>(std::bit_width(transfer.bytes)), is_pageable), [&] {
        const Profile& profile = seen_device(device).profile;
        // A CPU device shares the host's memory, so pinning gains it nothing.
        return nlohmann::json{{"kind", "transfer"},
                              {"name", transfer.name},
                              {"device", profile.name},
                              {"pageable", is_pageable && profile.kind != DeviceKind::cpu}};
      });
}

Row& build_row(cl_program program, const char* options) {
  const SeenProgram* seen = known<SeenProgram>().find(program);
  if (seen && seen->text.empty()) seen = nullptr;
  std::string kernels;
  attempt([&] { kernels = tooling::query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES).substr(0, 1000); });
  const std::string identity =
      tooling::digest(fmt::format("{}\n{}", seen ? seen->text : kernels, options ? options : ""));
  return row_for(identity, [&] {
    return nlohmann::json{
        {"kind", "build"}, {"name", kernels}, {"identity", identity}, {"from_source", seen != nullptr}};
  });
}

void note_pinned(const void* address, std::size_t bytes) {
  PinnedMemory& pinned = lasting<PinnedMemory>();
  const std::lock_guard lock(pinned.mutex);
  const auto* start = static_cast<const char*>(address);
  bytes != 0 ? void(pinned.blocks[start] = bytes) : void(pinned.blocks.erase(start));
}

std::size_t pinned_bytes(const void* address) {
  PinnedMemory& pinned = lasting<PinnedMemory>();
  const std::lock_guard lock(pinned.mutex);
  auto block = pinned.blocks.upper_bound(static_cast<const char*>(address));
  if (block == pinned.blocks.begin()) return 0;
  --block;
  return std::less<const void*>()(address, block->first + block->second) ? block->second : 0;
}

}  // namespace wavecl::layer
