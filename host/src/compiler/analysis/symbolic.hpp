#pragma once

#include <map>

#include "compiler/analysis/affine.hpp"
#include "compiler/ir/types.hpp"

namespace wavecl::detail {

/// An integer, or the place of an object.
struct Symbolic {
  static constexpr std::size_t no_pointer = SIZE_MAX;

  MaybeSum sum{};
  /// Otherwise it is the sum only after that has wrapped around into its type.
  bool is_exact = false;
  std::size_t parameter = no_pointer;  ///< The pointer from which the sum counts bytes.
};

/// What is known if a condition holds, and if it does not.
struct Condition {
  struct Side {
    std::vector<Guard> guards;
    bool is_whole = false;  ///< The guards are all there is to it.
  };
  Side holds;
  Side fails;
};

/// C's integer arithmetic on symbolic values. It adds the symbols that it needs.
class SymbolicArithmetic {
 public:
  explicit SymbolicArithmetic(std::vector<AffineSymbol>& symbols) : symbols_(symbols) {}

  /// Nothing if an operand is missing, or there are too many symbols.
  Symbolic symbol(AffineSymbol wanted, std::initializer_list<MaybeSum> operands = {});
  MaybeSum exact(const Symbolic& value, const CType& type);
  Symbolic convert(const Symbolic& value, const CType& from, const CType& to);
  /// Both are of this type, unless it is a shift.
  Symbolic operate(std::string_view mark, const Symbolic& a, const Symbolic& b, const CType& type);
  Condition compare(std::string_view mark, const Symbolic& a, const Symbolic& b, const CType& type);

 private:
  std::vector<AffineSymbol>& symbols_;
  std::vector<std::size_t> depths_;
  std::map<AffineSymbol, std::size_t> numbers_;
};

/// Whether symbolic values of this type are followed.
inline bool is_followed(const CType& type) { return type.is_integer() && !type.is_vector() && !type.is_bool; }

}  // namespace wavecl::detail
