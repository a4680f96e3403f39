#pragma once

// A launch as a program gave it to the driver, before anything is known of its kernel's parameters.

#include <nlohmann/json.hpp>

#include "tooling/adapting.hpp"

namespace wavecl::layer {

/// The sizes of `clEnqueueNDRangeKernel`.
struct Geometry {
  std::size_t dimensions = 0;  ///< Zero if they are empty or malformed.
  Size3 origin{0, 0, 0};
  Size3 size{1, 1, 1};
  Size3 group{0, 0, 0};  ///< Zeros if the driver is to choose.

  static Geometry of(cl_uint dimensions, const std::size_t* origin, const std::size_t* size, const std::size_t* group) {
    if (dimensions < 1 || dimensions > 3 || !size) return {};
    Geometry given{dimensions, {0, 0, 0}, {1, 1, 1}, group ? Size3{1, 1, 1} : Size3{}};
    for (cl_uint d = 0; d < dimensions; ++d) {
      if (size[d] == 0 || (group && group[d] == 0)) return {};
      given.size[d] = size[d];
      if (origin) given.origin[d] = origin[d];
      if (group) given.group[d] = group[d];
    }
    return given;
  }
  /// That of `clEnqueueTask`.
  static Geometry of_task() { return {1, {0, 0, 0}, {1, 1, 1}, {1, 1, 1}}; }

  explicit operator bool() const { return dimensions != 0; }
  bool operator==(const Geometry&) const = default;
  /// Throws `Error` if it is too large.
  Range range() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Geometry, dimensions, origin, size, group)

/// A buffer, a sub-buffer or an image. Those of different owners never overlap.
struct Memory {
  std::uint64_t serial = 0;  ///< Zero if there is none.
  std::uint64_t owner = 0;   ///< Zero if it is the program's own memory, whose address is then `begin`.
  std::uintptr_t begin = 0;
  std::size_t bytes = 0;
  bool is_image = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, serial, owner, begin, bytes, is_image)

/// As it was last given to `clSetKernelArg`.
struct RawArgument {
  bool is_set = false;
  bool is_null = false;
  std::size_t size = 0;
  std::string bytes{};
  Memory memory{};  ///< If the bytes are its handle.

  /// The first bytes, as a number or a handle.
  std::uint64_t word() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RawArgument, is_set, is_null, size, bytes, memory)

/// The arguments of a launch, as the library passes them.
struct BoundArguments {
  /// Throws `Error`, with the reason, if one is of a kind that WaveCL cannot follow. The raw ones must outlive it.
  BoundArguments(const tooling::KernelInfo& info, std::span<const RawArgument> arguments);
  tooling::Passed passed() const { return {{values.begin(), values.size()}, {regions.begin(), regions.size()}}; }

  tooling::BoundList values;
  tooling::ShortList<tooling::Region, 8> regions;
};

}  // namespace wavecl::layer
