#pragma once

#include "compiler/flat/flat.hpp"

namespace wavecl::detail {

/// The powers of two that divide the integers and the addresses of flat code.
class Alignment {
 public:
  struct Given {
    std::size_t pointers = 1;  ///< Divides each `global` or `constant` parameter.
    /// Divides what a query of an id or a size answers.
    std::function<std::size_t(const Expr& call)> queries{};
    /// This step of a counter is taken to add a multiple of `step`.
    const Stmt* widened = nullptr;
    std::size_t step = 1;
  };
  /// No more than this is told apart.
  static constexpr std::size_t most = 1024;

  Alignment(Function& kernel, Given given);

  std::size_t of_value(const Expr& e) const;
  std::size_t of_place(const Expr& e) const;

 private:
  Given given_;
  std::map<const Variable*, std::size_t> variables_;
};

/// The greatest power of two that divides it, up to `Alignment::most`.
std::size_t power_dividing(std::uint64_t value);

}  // namespace wavecl::detail
