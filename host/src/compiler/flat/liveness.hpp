#pragma once

#include "compiler/flat/flat.hpp"

namespace wavecl::detail {

/// Which variables of flat code may still be read before they are set again.
class Liveness {
 public:
  explicit Liveness(const Stmt& work);

  /// For a block, a branch or a loop.
  const Variables& before(const Stmt& s) const { return before_.at(&s); }
  const Variables& after(const Stmt& s) const { return after_.at(&s); }
  const Variables& at(std::string_view label) const { return labels_.at(label); }

 private:
  /// Turns what is live after the statement into what is live before it.
  void visit(const Stmt& s, Variables& live);

  std::map<const Stmt*, Variables> before_;
  std::map<const Stmt*, Variables> after_;
  std::map<std::string_view, Variables> labels_;
  bool has_learnt_ = true;
};

}  // namespace wavecl::detail
