#include "layer/profile/profile_rows.hpp"

#include <fmt/core.h>

#include "layer/core/ledger.hpp"
#include "layer/core/pinned.hpp"
#include "layer/memory/heap.hpp"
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
                              {"pageable", is_pageable && profile.kind != DeviceKind::cpu},
                              {"staged", is_pageable && transfer.bytes >= tooling::Staging::least_piped_bytes &&
                                             stages_transfers(seen_device(device))}};
      });
}

Row& allocation_row(cl_context context, bool is_image, cl_mem_flags flags, std::size_t bytes) {
  const auto devices = tooling::query_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  const bool is_plain = devices.size() == 1 && (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) == 0;
  const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  const bool is_large = bytes >= least_filled_bytes;
  return row_for(std::tuple(devices.at(0), is_image, is_plain, copies, is_large), [&] {
    const tooling::FoundDevice& device = seen_device(devices[0]);
    return nlohmann::json{{"kind", "allocation"},
                          {"name", is_image ? "image" : "buffer"},
                          {"device", device.profile.name},
                          {"copies_host", copies},
                          {"reused", is_plain && !is_image && !copies && is_large && reuses_buffers(device)},
                          {"staged", is_plain && copies && is_large && stages_transfers(device)}};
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

}  // namespace wavecl::layer
