#pragma once

#include <optional>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

/// A gather that is checked and built when it is made, so that it can be the last step of a call that changes data
/// before it. It borrows the arrays.
class Gather {
 public:
  /// With `Access::write`, every position must lie within `in`, and within any count of that.
  Gather(const Context& ctx, std::string_view call, Arrays in, const Source& positions, Arrays out, Access access);
  /// Takes each of these `rows_of` apart.
  Gather(const Context& ctx, std::string_view call, const Source& rows, Arrays out);

  Event run(const After& order) const;

 private:
  void prepare(const Context& ctx, std::string_view call, Arrays out);

  ArrayLength n_;
  Port input_;
  Port output_;
  std::optional<Strategy> strategy_;
};

/// Scratch arrays with the types, lengths and counts of these.
std::vector<Source> scratch_like(const Context& ctx, Arrays arrays);
/// Copies each array to its target, in one launch.
Event copy_arrays(const Context& ctx, std::string_view call, Arrays in, Arrays out, const ArrayLength& n,
                  const After& order);

}  // namespace wavecl::detail
