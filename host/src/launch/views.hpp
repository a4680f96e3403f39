#pragma once

// How a kernel gets a view that does not start where its buffer does.

#include <span>
#include <vector>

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

/// The copies that one launch gets in place of views. Both ways to make them return the arguments to launch with, which
/// last as long as this.
class ViewCopies {
 public:
  ViewCopies(Memory& memory, std::size_t device, const KernelInfo& kernel, const After& events)
      : memory_(memory), device_(device), kernel_(kernel), events_(events) {}

  /// For a simulator, which knows only the bounds of whole buffers: gives each view a buffer of exactly its bytes.
  std::span<const Argument> make_exact(std::span<const Argument> arguments);
  /// Copies the arguments at the positions in `copied`. Throws `ArgumentError` if the kernel could tell the difference.
  std::span<const Argument> make_aligned(std::span<const Argument> arguments, std::span<const std::size_t> copied);
  /// Copies back what the launch may have written, and returns the last command.
  Event copy_back(Event launch) const;

 private:
  bool writes(std::span<const Argument> arguments, std::size_t index) const;
  /// Fills `copy` from `view`, as far as the argument is touched, and returns the argument that stands for the copy.
  Argument replace(std::span<const Argument> arguments, std::size_t index, const AnyBuffer& view,
                   const AnyBuffer& copy);

  Memory& memory_;
  std::size_t device_;
  const KernelInfo& kernel_;
  const After& events_;
  std::vector<Argument> replaced_;
  std::vector<std::pair<AnyBuffer, AnyBuffer>> written_;  ///< Each view, and its copy.
};

}  // namespace wavecl::detail
