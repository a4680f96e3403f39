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

/// A driver aligns its own memory, but not the caller's that it uses in place.
bool is_misaligned_in_place(const Profile& profile, const KernelInfo& kernel, std::size_t parameter,
                            const AnyBuffer& view) {
  const Storage& storage = *Internals::storage(view);
  // A CPU that plays a card gets copies of wrapped memory, but a `cl::Buffer` stays the driver's.
  const bool is_in_place =
      profile.shares_host_memory || (storage.kind == Storage::Kind::adopted && !profile.emulated.empty());
  if (!storage.lent_host || !is_in_place) return false;
  constexpr std::size_t widest_load = 64;
  const std::size_t alignment = kernel.facts.unproven.empty() ? assumed_alignment(kernel, parameter) : widest_load;
  return (storage.address() + Internals::offset(view)) % std::min(alignment, widest_load) != 0;
}

bool is_same_view(const AnyBuffer& a, const AnyBuffer& b) {
  return a.same_start(b) && a.size_bytes() == b.size_bytes();
}

AnyBuffer touched_part(const Argument& argument, const AnyBuffer& view) {
  return Internals::part(argument) ? *Internals::part(argument) : view;
}

}  // namespace

ViewRoute route_of_view(const OpenDevice& device, const KernelInfo& kernel, std::size_t parameter,
                        const AnyBuffer& view, bool by_offset) {
  if (view.empty()) return ViewRoute::direct;
  if (is_misaligned_in_place(device.profile, kernel, parameter, view)) return ViewRoute::copy;
  const std::size_t offset = Internals::offset(view);
  if (offset == 0) return ViewRoute::direct;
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

bool ViewCopies::writes(std::span<const Argument> arguments, std::size_t index) const {
  return Internals::access(arguments[index]).value_or(kernel_.parameters[index].access) != Access::read;
}

Argument ViewCopies::replace(std::span<const Argument> arguments, std::size_t index, const AnyBuffer& view,
                             const AnyBuffer& copy) {
  const AnyBuffer touched = touched_part(arguments[index], view);
  const AnyBuffer part = copy.view(Internals::offset(touched) - Internals::offset(view), touched.size_bytes());
  copy_buffer(memory_, device_, part, touched, events_);
  if (!writes(arguments, index)) return read(copy.as(view.type()));
  written_.emplace_back(touched, part);
  return read_write(copy.as(view.type()));
}

std::span<const Argument> ViewCopies::make_aligned(std::span<const Argument> arguments,
                                                   std::span<const std::size_t> copied) {
  if (copied.empty()) return arguments;
  std::vector<AnyBuffer> views(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_memory(kind_of(kernel_.parameters[i], arguments[i]))) views[i] = buffer_of(memory_, arguments[i]);
  }
  const auto touched = [&](std::size_t i) { return touched_part(arguments[i], views[i]); };
  for (const std::size_t i : copied) {
    const auto refuse = [&](const std::string& reason) {
      const Profile& profile = memory_.engine().device(device_).profile;
      if (is_misaligned_in_place(profile, kernel_, i, views[i])) {
        throw ArgumentError(
            fmt::format("{}: the host's memory is less aligned than the kernel may assume, and it cannot be given a "
                        "copy, since {}. "
                        "Align the memory to {} bytes, or copy it with ctx.buffer().",
                        subject(kernel_, i), reason, profile.view_alignment));
      }
      throw ArgumentError(fmt::format(
          "{}: the view starts at byte {} of its buffer. The kernel may assume more alignment than that, and cannot be "
          "given a copy, since {}. Start the view at a multiple of {} bytes, or pass the whole buffer and an offset.",
          subject(kernel_, i), Internals::offset(views[i]), reason, profile.view_alignment));
    };
    if (Internals::storage(views[i])->kind == Storage::Kind::untracked && writes(arguments, i))
      refuse("WaveCL does not know which part of a DevicePtr it writes");
    for (std::size_t other = 0; other < views.size(); ++other) {
      if (touched(i).overlaps(touched(other)) && !is_same_view(views[i], views[other]) &&
          (writes(arguments, i) || writes(arguments, other)))
        refuse(fmt::format("it overlaps argument {}", other));
    }
  }

  // Arguments that are the same view share a copy, whichever of them needed it.
  std::vector<AnyBuffer> copies(arguments.size());
  for (const std::size_t i : copied) {
    const AnyBuffer copy = copies[i].empty() ? memory_.create_scratch(device_, {}, views[i].size_bytes()) : copies[i];
    for (std::size_t other = 0; other < views.size(); ++other) {
      if (is_same_view(views[i], views[other])) copies[other] = copy;
    }
  }
  std::vector<Argument> replaced(arguments.begin(), arguments.end());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!copies[i].empty()) replaced[i] = replace(arguments, i, views[i], copies[i]);
  }
  return replaced_ = std::move(replaced);
}

std::span<const Argument> ViewCopies::make_exact(std::span<const Argument> arguments) {
  std::map<std::size_t, AnyBuffer> views;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_memory(kind_of(kernel_.parameters[i], arguments[i]))) continue;
    const AnyBuffer view = buffer_of(memory_, arguments[i]);
    if (!view.empty() && Internals::storage(view)->kind != Storage::Kind::untracked) views[i] = view;
  }
  std::vector<Argument> replaced(arguments.begin(), arguments.end());
  std::map<std::pair<const Storage*, std::size_t>, AnyBuffer> copies;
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
    if (copy.empty()) copy = memory_.create_scratch(device_, {}, hull.end - hull.begin);
    replaced[i] = replace(arguments, i, view, copy.view(Internals::offset(view) - hull.begin, view.size_bytes()));
  }
  return replaced_ = std::move(replaced);
}

Event ViewCopies::copy_back(Event launch) const {
  // An aligned copy may be one of an exact copy, so the later ones go back first.
  for (auto each = written_.rbegin(); each != written_.rend(); ++each)
    launch = copy_buffer(memory_, device_, each->first, each->second, after(launch));
  return launch;
}

}  // namespace wavecl::detail
