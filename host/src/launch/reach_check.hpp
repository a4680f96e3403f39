#pragma once

#include <mutex>

#include "compiler/analysis/reach.hpp"
#include "launch/binding.hpp"
#include "memory/intervals.hpp"

namespace wavecl::detail {

/// Sets the addresses that a kernel computes beside the memory that a launch gives it. It serves the launches of one
/// plan, from any thread, and works only when it meets integers that it has not seen lately.
class ReachCheck {
 public:
  /// `size` counts every work-item that runs.
  ReachCheck(std::size_t parameters, std::shared_ptr<const Addresses> addresses, const Size3& origin, const Size3& size,
             const Size3& group);

  /// The bytes of a view's buffer that the kernel may read through it: the view's own, and any halo around them.
  /// Throws `ArgumentError` if the kernel is certain to write outside the view, or to read outside the buffer.
  Interval check(std::size_t parameter, const AnyBuffer& view, std::span<const Bound> arguments) const;

 private:
  /// The lowest and the highest access that is certain.
  using Extremes = std::array<std::optional<Witness>, 2>;
  struct Reach {
    std::vector<std::uint64_t> integers;
    ByteRange any{0, 0};
    ByteRange reads{0, 0};  ///< Of the reads that have bounds.
    /// Of the reads and of the writes. They are looked for only once `any` has left a view.
    std::optional<std::array<Extremes, 2>> certain{};
  };
  struct Pointer {
    std::vector<const Address*> accesses;
    std::vector<std::size_t> integers;  ///< The parameters that those depend on.
    std::vector<Reach> recent;
    std::size_t oldest = 0;
    /// With no such parameters: the fewest bytes that have been found to hold all its accesses. It needs no lock.
    std::atomic<std::size_t> enough{SIZE_MAX};
  };

  Reach& reach_of(Pointer& pointer, std::span<const Bound> arguments) const;
  std::array<Extremes, 2> find_certain(const Pointer& pointer, std::span<const Bound> arguments) const;
  [[noreturn]] void refuse(const Witness& witness, bool is_write, const AnyBuffer& view) const;

  std::shared_ptr<const Addresses> addresses_;
  LaunchValues launch_;
  mutable std::mutex mutex_;
  mutable std::vector<Pointer> pointers_;  ///< By parameter.
};

}  // namespace wavecl::detail
