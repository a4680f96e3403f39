#pragma once

#include <map>
#include <set>

#include "compiler/analysis/kernel_info.hpp"
#include "compiler/analysis/open_behaviour.hpp"
#include "compiler/analysis/rounding.hpp"
#include "device/profile.hpp"

namespace wavecl::detail {

/// What a kernel does with its parameters and its queries, in the functions that it reaches.
struct KernelSurvey {
  std::set<std::size_t> changed;  ///< The parameters that it may assign to.
  /// Where an integer parameter may become a number, with the parameter's position.
  std::map<Expr*, std::size_t> mentions;
  /// A bit for each parameter that has one of those as a divisor. It must stay an argument if it is 0 or -1.
  std::uint64_t divisors = 0;
  /// A bit for each pointer whose data decides no address and no branch, so that the kernel can run on any.
  std::uint64_t inert = 0;
  /// The calls such as `get_global_size(1)`, with whether each only steers and so may become a number.
  std::map<Expr*, bool> queries;
  bool forges_pointer = false;  ///< It has one that may not come from a parameter.
  bool tests_for_infinity = false;
  bool has_real_assembly = false;
  bool accumulates = false;  ///< A loop adds to global memory, where `restrict` would let it add to a register.
  std::size_t tokens = 0;
};

/// What the passes ask about one kernel that has variants. The dear analyses run at the first question that needs them,
/// which must come before any pass has changed the tree. Each `against` completes "since ...", or is empty.
class Study {
 public:
  /// `options` are the driver's.
  Study(const Tree& tree, const Function& kernel, const KernelInfo& kernel_info, const Quirks& quirks,
        std::string_view options)
      : function(kernel), info(kernel_info), tree_(tree), quirks_(quirks), options_(options) {}

  const Function& function;
  const KernelInfo& info;

  const Quirks& quirks() const { return quirks_; }
  const KernelSurvey& survey() const { return deep().survey; }
  /// Against running a variant on copies of the arguments, as its comparison does.
  std::string against_comparing() const;
  /// Against telling the compiler anything more, with or without the values of the integers and the sizes.
  std::string against_telling(bool with_constants) const;
  /// Against moving its statements, and repeating them for several ids or turns.
  std::string against_repeating() const;
  std::string against_regrouping() const;
  /// Whether plain products and sums give the bits of the driver's `dot`.
  bool knows_dot() const;

 private:
  struct Deep {
    Rounding always;
    Rounding with_constants;
    std::optional<OpenBehaviour> open;
    KernelSurvey survey;
  };
  const Deep& deep() const;
  std::string against_licence(const Rounding& found) const;
  std::uint32_t function_with_vectors(const Rounding& found) const;
  std::string against_rounding(const Rounding& found) const;
  std::string against_open_behaviour() const;

  const Tree& tree_;
  const Quirks& quirks_;
  std::string options_;
  mutable std::optional<Deep> deep_;
};

}  // namespace wavecl::detail
