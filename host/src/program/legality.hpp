#pragma once

#include <map>
#include <set>

#include "device/profile.hpp"
#include "program/description.hpp"

namespace wavecl::detail {

/// How a kernel may be adapted to its launches and still give the same bits. It calls no OpenCL.
struct Legality {
  /// Each completes "since ...", and is empty if nothing speaks against that change.
  std::string against_restrict = "it was not studied";
  std::string against_constants = against_restrict;
  std::string against_sharing = against_restrict;  ///< Several ids for a work-item. That needs constants too.
  std::string against_regrouping = against_restrict;

  std::uint64_t pointers = 0;  ///< A bit for each parameter that gains from `restrict`.
  std::uint64_t integers = 0;  ///< A bit for each parameter that has `mentions`.
  /// The token positions at which an integer parameter may become a number, with the parameter's position.
  std::map<std::size_t, std::size_t> mentions{};
  std::set<std::size_t> changed{};  ///< The parameters that the kernel may assign to.
  /// A call such as `get_global_id(1)`.
  struct Query {
    std::string name;
    std::size_t dimension;
    Extent tokens;
  };
  std::vector<Query> queries{};

  // These only guide the search.
  bool accumulates = false;  ///< A loop adds to global memory, where `restrict` would let it add to a register.
  std::size_t tokens = 0;    ///< Of the code that the kernel reaches.
};

/// `analysis` is of `program`'s tokens, and `options` are the driver's.
Legality find_legality(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                       const Quirks& quirks, std::string_view options);

}  // namespace wavecl::detail
