#pragma once

// The bytes that the accesses of one launch reach.

#include <span>

#include <wavecl/device.hpp>

#include "compiler/analysis/affine.hpp"

namespace wavecl::detail {

struct LaunchValues {
  Size3 origin;
  Size3 size;  ///< Of the work-items that run.
  Size3 group;
  std::span<const std::uint64_t> arguments;  ///< By parameter. Only the integers count.
};

/// Counted from the pointer. The numbers are whole, and may be infinite.
struct ByteRange {
  double begin;
  double end;
};

/// All that an access may touch. Nothing if no work-item makes it.
std::optional<ByteRange> range_of(const Addresses& addresses, const Address& access, const LaunchValues& launch);

/// A work-item that is certain to make an access, and where.
struct Witness {
  Size3 id;
  ByteRange bytes;
  std::uint32_t line;
};
/// One whose address is as high as can be found, or as low. Nothing if none is certain.
std::optional<Witness> find_witness(const Addresses& addresses, const Address& access, const LaunchValues& launch,
                                    bool is_highest);

}  // namespace wavecl::detail
