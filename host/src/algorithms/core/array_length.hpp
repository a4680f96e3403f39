#pragma once

#include <wavecl/erased.hpp>

#include "launch/own_kernel.hpp"

namespace wavecl::detail {

/// One `ulong` on the device, or null.
using DeviceCount = std::shared_ptr<const AnyBuffer>;

/// The length of an array. Among a launch's arguments it stands for the `LENGTH` of kernels/wavecl/algorithms/tasks.cl.
struct ArrayLength {
  ArrayLength(std::size_t size = 0, DeviceCount on_device = {}) : most(size), count(std::move(on_device)) {}
  ArrayLength(const Source& source) : most(source.size), count(source.count) {}

  std::size_t most;
  DeviceCount count;  ///< Without one, the length is `most`.

  /// The source, with this count in place of its own.
  Source of(Source source) const {
    source.count = count;
    return source;
  }
  /// With a copy of the count, if a call is to write its result over that.
  ArrayLength apart_from(const Context& ctx, const AnyBuffer* result, const After& order) const;
  /// Another length, of at most `size`, which the device works out as an expression of this one, `n`, and of `unit`.
  ArrayLength derived(const Context& ctx, std::size_t size, std::string_view expression, std::uint64_t unit,
                      const After& order) const;
  /// Waits for the count.
  std::size_t read(const After& order = {}) const;

  void add_arguments(OwnLaunch& launch) const;
};

/// The count of arrays that go together, of which either may have none. Throws `ArgumentError` if they have two.
DeviceCount common_count(std::string_view call, const DeviceCount& first, const DeviceCount& second);
/// The length of two inputs, such as "keys" and "values". Throws `ArgumentError` unless they are equally long.
ArrayLength common_length(std::string_view call, std::string_view first_name, const ArrayLength& first,
                          std::string_view second_name, const ArrayLength& second);
/// An input, with the count of the output that it goes to element for element, if that has one.
inline Source with_count_of(std::string_view call, const Source& in, const Source& out) {
  return ArrayLength(in.size, common_count(call, in.count, out.count)).of(in);
}
/// That of the members of a zip.
ArrayLength zip_length(std::string_view call, Arrays arrays);

}  // namespace wavecl::detail
