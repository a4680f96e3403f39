#pragma once

#include <map>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// In which loops each variable surely changes from one round to the next. A set of loops is a word, with a bit for
/// each.
class LoopChanges {
 public:
  /// The loops past the 63rd, and those that `goto` makes, share a bit that no variable has.
  static constexpr std::uint64_t nameless = std::uint64_t{1} << 63;

  void survey(Stmt& body);
  std::uint64_t bit_of(const Stmt& loop) const { return bits_.at(&loop); }
  std::uint64_t varying(const Variable& variable) const;

 private:
  struct Changes {
    std::uint64_t updating = 0;   ///< The loops in which it is updated, as by `++`.
    std::uint64_t resetting = 0;  ///< Those in which it is assigned.
  };
  void survey(Stmt& s, std::uint64_t innermost, std::uint64_t enclosing);
  void survey(Expr& e, std::uint64_t innermost, std::uint64_t enclosing);

  std::map<const Stmt*, std::uint64_t> bits_;
  std::map<const Variable*, Changes> changes_;
};

}  // namespace wavecl::detail
