#pragma once

#include <optional>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

/// The host's side of kernels/wavecl/algorithms/segments/cuts.cl. Among a launch's arguments it stands for `CUTS`.
class Cuts {
 public:
  /// The segments of `n` elements. Throws `ArgumentError` if they cannot be that.
  /// Offsets that are `trusted` are WaveCL's own, and need no check.
  Cuts(const Context& ctx, std::string_view call, const Segments& segments, const ArrayLength& n, const After& order,
       bool trusted = false);

  /// Not known for keys.
  std::size_t segments() const { return offsets_.most - 1; }
  /// The elements. Keys may have given them a count.
  ArrayLength& length() { return n_; }
  Ports ports() const;
  /// Adds its lengths, ports, types and defines.
  void add_to(Recipe& recipe) const;
  /// The most tiles that one segment can have elements in. For `overhang`, see segments/sort/merges.cl.
  std::size_t most_tiles(const Strategy& strategy, std::size_t overhang = 0) const;

  /// Comes before the call's launches. It has the offsets checked, and makes those launches fail if any decrease. And
  /// it launches the search for each tile's first offset, where that pays.
  void prepare(const Context& ctx, Strategy& strategy, std::size_t tiles, const AnyBuffer& in, const AnyBuffer& out,
               const After& order);
  /// Later launches get the first offset of each tile from here.
  void use_bounds(AnyBuffer bounds) { bounds_ = std::move(bounds); }
  void add_arguments(OwnLaunch& launch) const;

 private:
  /// The command that fails if offsets decrease. It is empty if they are known not to.
  Event check(const Context& ctx, const Strategy& strategy, const After& order) const;
  Event check_anew(const Context& ctx, const Strategy& strategy, const After& order) const;

  std::string_view call_;
  ArrayLength n_;
  std::size_t length_;
  ArrayLength offsets_;
  std::optional<Port> port_;
  std::optional<Port> equality_;
  bool needs_check_ = false;
  bool finds_bounds_ = false;
  AnyBuffer bounds_;
};

/// The `RECORDS` of segments/records.cl, which are null for no tiles.
struct Records {
  Records(const Context& ctx, const ElementType& element, std::size_t tiles);
  void add_arguments(OwnLaunch& launch) const;

  AnyBuffer folds;
  AnyBuffer notes;
};

/// The size of an element with its count of cuts, the `Flagged` of segments/records.cl.
std::size_t flagged_bytes(const ElementType& element);
/// The stamped words that one takes.
inline std::size_t flagged_words(const ElementType& element) { return flagged_bytes(element) / 4; }

}  // namespace wavecl::detail
