#pragma once

// How a kernel gets a view that does not start where its buffer does.

#include <functional>

#include "memory/memory.hpp"
#include "program/description.hpp"

namespace wavecl::detail {

enum class ViewRoute : std::uint8_t {
  direct,      ///< It starts with its buffer, or is SVM.
  offset,      ///< A variant takes the whole buffer and the view's offset.
  sub_buffer,  ///< For a kernel that has no such variant, where the driver allows one.
  copy,        ///< The kernel gets an aligned copy, since nothing else would be right.
};

/// `by_offset` says whether the kernel's variant with offsets may be used. It calls no OpenCL.
ViewRoute route_of_view(const OpenDevice& device, const KernelInfo& kernel, std::size_t parameter,
                        const AnyBuffer& view, bool by_offset);

/// Copies the `arguments` at the positions in `copied`, has `launch` run on the copies, and copies back what it may
/// have written. Throws `ArgumentError` if the kernel could tell the difference.
Event launch_on_copies(Memory& memory, std::size_t device, const KernelInfo& kernel,
                       std::span<const Argument> arguments, std::span<const std::size_t> copied, const After& events,
                       const std::function<Event(std::span<const Argument>)>& launch);

/// For a simulator, which knows only the bounds of whole buffers: gives each view a buffer of exactly its bytes, and
/// has `launch` run on those. Returns nothing, and does nothing, if every argument already has one.
std::optional<Event> launch_on_exact_copies(Memory& memory, std::size_t device, const KernelInfo& kernel,
                                            std::span<const Argument> arguments, const After& events,
                                            const std::function<Event(std::span<const Argument>)>& launch);

}  // namespace wavecl::detail
