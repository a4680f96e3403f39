#pragma once

#include <set>
#include <string>

#include "compiler/ir/types.hpp"

namespace wavecl::detail {

/// The functions through which code with vectors of ids reaches memory. Each is written the first time it is named.
class LaneHelpers {
 public:
  enum class Kind : std::uint8_t {
    load,          ///< `(pointer)`
    store,         ///< `(pointer, values)`
    masked_load,   ///< `(pointer, mask)`
    masked_store,  ///< `(pointer, values, mask)`
    gather,        ///< `(pointer, indices, mask)`
    scatter,       ///< `(pointer, indices, values, mask)`
  };

  explicit LaneHelpers(std::size_t lanes) : lanes_(lanes) {}

  std::string_view name(Kind kind, Scalar scalar, Space space, Scalar index = Scalar::i32);
  /// With `wavecl_any(mask)`.
  std::string source() const;

 private:
  std::size_t lanes_;
  std::set<std::string> names_;
  std::string source_;
};

}  // namespace wavecl::detail
