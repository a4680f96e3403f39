#pragma once

#include <map>
#include <set>

#include "device/profile.hpp"
#include "program/description.hpp"
#include "support/math.hpp"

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
  /// A bit for each parameter that has a mention as a divisor. It must stay an argument if it is 0 or -1.
  std::uint64_t divisors = 0;
  /// A bit for each pointer whose data decides no address and no branch, so that the kernel can run on any.
  std::uint64_t inert = 0;
  std::set<std::size_t> changed{};  ///< The parameters that the kernel may assign to.
  /// A call such as `get_global_id(1)`.
  struct Query {
    std::string name;
    std::size_t dimension;
    Extent tokens;
    bool only_steers;  ///< It may become a number.
  };
  std::vector<Query> queries{};

  bool may_be_constant(std::size_t parameter, std::uint64_t value) const {
    return has_bit(integers, parameter) && !(has_bit(divisors, parameter) && (value == 0 || value == UINT64_MAX));
  }

  // These only guide the search.
  bool accumulates = false;  ///< A loop adds to global memory, where `restrict` would let it add to a register.
  std::size_t tokens = 0;    ///< Of the code that the kernel reaches.
};

/// For the cache. It keeps what a search needs, and not the positions that the rewriting does.
std::string format_legality(const Legality& legality, const std::string& source, const std::string& device);
std::optional<Legality> parse_legality(std::string_view text);

/// `analysis` is of `program`'s tokens, and `options` are the driver's.
Legality find_legality(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                       const Quirks& quirks, std::string_view options);

}  // namespace wavecl::detail
