#include "launch/views.hpp"

#include <fmt/core.h>

#include <bit>

#include "launch/binding.hpp"
#include "launch/planner.hpp"
#include "memory/transfers.hpp"

namespace wavecl::detail {
namespace {

/// What the kernel takes a pointer to be aligned to: by its type, and by what it is cast to.
std::size_t assumed_alignment(const KernelInfo& kernel, std::size_t parameter) {
  const Type& type = kernel.parameters[parameter].type;
  const std::size_t own = std::size_t{1} << std::countr_zero(type.size / type.extent | 128);
  return std::max(own, kernel.facts.parameters[parameter].use.alignment);
}

bool is_same_view(const AnyBuffer& a, const AnyBuffer& b) {
  return a.same_start(b) && a.size_bytes() == b.size_bytes();
}

}  // namespace

ViewRoute route_of_view(const OpenDevice& device, const KernelInfo& kernel, std::size_t parameter,
                        const AnyBuffer& view, bool by_offset) {
  const std::size_t offset = Internals::offset(view);
  if (offset == 0 || view.empty()) return ViewRoute::direct;
  const Storage& storage = *Internals::storage(view);
  const bool constant = kernel.parameters[parameter].kind == ParameterKind::constant;
  if (storage.kind == Storage::Kind::untracked && device.profile.svm && !constant) return ViewRoute::direct;
  const bool has_sub_buffer = offset % device.profile.view_alignment == 0;
  // The pool's block, which is up to a sixteenth longer than a buffer, must fit constant memory as a whole.
  const bool wants_exact = constant && storage.bytes + storage.bytes / 16 + 256 > device.profile.constant_bytes;
  if (by_offset && kernel.has_variants() && !wants_exact && offset % assumed_alignment(kernel, parameter) == 0)
    return ViewRoute::offset;
  return has_sub_buffer ? ViewRoute::sub_buffer : ViewRoute::copy;
}

Event launch_on_copies(Memory& memory, std::size_t device, const KernelInfo& kernel,
                       std::span<const Argument> arguments, std::span<const std::size_t> copied, const After& events,
                       const std::function<Event(std::span<const Argument>)>& launch) {
  std::vector<AnyBuffer> views(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_memory(kind_of(kernel.parameters[i], arguments[i]))) views[i] = buffer_of(memory, arguments[i]);
  }
  const auto writes = [&](std::size_t i) {
    return Internals::access(arguments[i]).value_or(kernel.parameters[i].access) != Access::read;
  };
  const auto touched = [&](std::size_t i) {
    return Internals::part(arguments[i]) ? *Internals::part(arguments[i]) : views[i];
  };
  for (const std::size_t i : copied) {
    const auto refuse = [&](const std::string& reason) {
      const Profile& profile = memory.engine().device(device).profile;
      throw ArgumentError(fmt::format(
          "{}: the view starts at byte {} of its buffer. The kernel may assume more alignment than that, and cannot be "
          "given a copy, since {}. Start the view at a multiple of {} bytes, or pass the whole buffer and an offset.",
          subject(kernel, i), Internals::offset(views[i]), reason, profile.view_alignment));
    };
    if (Internals::storage(views[i])->kind == Storage::Kind::untracked && writes(i))
      refuse("WaveCL does not know which part of a DevicePtr it writes");
    for (std::size_t other = 0; other < views.size(); ++other) {
      if (touched(i).overlaps(touched(other)) && !is_same_view(views[i], views[other]) && (writes(i) || writes(other)))
        refuse(fmt::format("it overlaps argument {}", other));
    }
  }

  // Arguments that are the same view share a copy, whichever of them needed it.
  std::vector<AnyBuffer> copies(arguments.size());
  for (const std::size_t i : copied) {
    const AnyBuffer copy = copies[i].empty() ? memory.create_scratch(device, {}, views[i].size_bytes()) : copies[i];
    for (std::size_t other = 0; other < views.size(); ++other) {
      if (is_same_view(views[i], views[other])) copies[other] = copy;
    }
  }
  const auto touched_of_copy = [&](std::size_t i) {
    return copies[i].view(Internals::offset(touched(i)) - Internals::offset(views[i]), touched(i).size_bytes());
  };
  std::vector<Argument> replaced(arguments.begin(), arguments.end());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (copies[i].empty()) continue;
    copy_buffer(memory, device, touched_of_copy(i), touched(i), events);
    const AnyBuffer typed = copies[i].as(views[i].type());
    replaced[i] = writes(i) ? Argument(read_write(typed)) : Argument(read(typed));
  }
  std::vector<Event> done{launch(replaced)};
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!copies[i].empty() && writes(i))
      done = {copy_buffer(memory, device, touched(i), touched_of_copy(i), after(done))};
  }
  return done[0];
}

std::optional<Event> launch_on_exact_copies(Memory& memory, std::size_t device, const KernelInfo& kernel,
                                            std::span<const Argument> arguments, const After& events,
                                            const std::function<Event(std::span<const Argument>)>& launch) {
  std::map<std::size_t, AnyBuffer> views;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_memory(kind_of(kernel.parameters[i], arguments[i]))) continue;
    const AnyBuffer view = buffer_of(memory, arguments[i]);
    if (!view.empty() && Internals::storage(view)->kind != Storage::Kind::untracked) views[i] = view;
  }
  const auto touched = [&](std::size_t i) {
    return Internals::part(arguments[i]) ? *Internals::part(arguments[i]) : views[i];
  };
  std::vector<Argument> replaced(arguments.begin(), arguments.end());
  std::map<std::pair<const Storage*, std::size_t>, AnyBuffer> copies;
  std::vector<std::pair<AnyBuffer, AnyBuffer>> written;
  for (const auto& [i, view] : views) {
    // Views that overlap, be it through others, must stay views of one copy.
    Storage* storage = Internals::storage(view);
    Interval hull = interval_of(view);
    for (std::size_t round = 0; round < views.size(); ++round) {
      for (const auto& other : views) {
        const Interval bytes = interval_of(other.second);
        if (Internals::storage(other.second) == storage && bytes.begin < hull.end && hull.begin < bytes.end)
          hull = {std::min(hull.begin, bytes.begin), std::max(hull.end, bytes.end)};
      }
    }
    if (hull.end - hull.begin == storage->bytes) continue;
    AnyBuffer& copy = copies[{storage, hull.begin}];
    if (copy.empty()) copy = memory.create_scratch(device, {}, hull.end - hull.begin);
    const AnyBuffer part = copy.view(Internals::offset(touched(i)) - hull.begin, touched(i).size_bytes());
    copy_buffer(memory, device, part, touched(i), events);
    const AnyBuffer typed = copy.view(Internals::offset(view) - hull.begin, view.size_bytes()).as(view.type());
    const bool writes = Internals::access(arguments[i]).value_or(kernel.parameters[i].access) != Access::read;
    replaced[i] = writes ? Argument(read_write(typed)) : Argument(read(typed));
    if (writes) written.emplace_back(touched(i), part);
  }
  if (copies.empty()) return std::nullopt;
  Event done = launch(replaced);
  for (const auto& [target, part] : written) done = copy_buffer(memory, device, target, part, after(done));
  return done;
}

}  // namespace wavecl::detail
