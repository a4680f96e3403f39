#pragma once

// The list of the passes. A variant is one kernel in a program of its own, after those of them that it turns on. It is
// never a kernel that calls the original: AMD's compiler aborts the process if it cannot inline that call.

#include "compiler/passes/constants.hpp"
#include "compiler/passes/counted_ids.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/hide_integers.hpp"
#include "compiler/passes/jam.hpp"
#include "compiler/passes/keep_sums.hpp"
#include "compiler/passes/known_range.hpp"
#include "compiler/passes/mask.hpp"
#include "compiler/passes/narrow_ids.hpp"
#include "compiler/passes/offsets.hpp"
#include "compiler/passes/restrict.hpp"
#include "compiler/passes/run_ahead.hpp"
#include "compiler/passes/spell_dots.hpp"
#include "compiler/passes/split_values.hpp"
#include "compiler/passes/stated_group.hpp"

namespace wavecl::detail {

/// By default it is the kernel as written. Its parameters are the kernel's, and then those that the passes add.
struct Variant {
  Offsets offsets{};
  Mask mask{};
  NarrowIds narrow_ids{};
  StatedGroup group{};
  Restrict restricted{};
  Constants constants{};
  KnownRange range{};
  Flatten flat{};
  HideIntegers hidden{};
  KeepSums sums{};
  SpellDots dots{};
  SplitValues split{};
  RunAhead ahead{};
  Jam jam{};
  CountedIds counted{};

  /// Calls `visit` with each pass, in the order in which they run. What a later one adds comes first in the kernel.
  template <class Self, class Visit>
  static void each_pass(Self& self, const Visit& visit) {
    std::apply(
        [&](auto&... pass) { (visit(pass), ...); },
        std::tie(self.restricted, self.constants, self.range, self.offsets, self.flat, self.hidden, self.sums,
                 self.dots, self.split, self.ahead, self.jam, self.narrow_ids, self.mask, self.counted, self.group));
  }
  /// Calls `visit` with each parameter of each pass.
  template <class Self, class Visit>
  static void each_field(Self& self, const Visit& visit) {
    each_pass(self, [&](auto& pass) { std::apply([&](auto&... field) { (visit(field), ...); }, pass.fields(pass)); });
  }

  /// Turns on the passes that shape the code for `Jam`. The cost model's tally is taken after them.
  void prepare_for_jamming(bool has_lanes) {
    flat.is_done = true;
    sums.are_kept = is_on(restricted);
    dots.are_spelt = split.are_split = has_lanes;
  }
  /// Whether it holds only for launches of one kind.
  bool adapts() const { return is_on(restricted) || is_on(constants) || is_on(range) || is_on(flat); }
  auto operator<=>(const Variant&) const = default;  // NOLINT(modernize-use-nullptr)
  /// Differs for different variants.
  std::string key() const;
};

}  // namespace wavecl::detail
