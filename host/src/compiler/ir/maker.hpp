#pragma once

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// Thrown at code that is not understood.
struct Unread {
  std::string what;
};

/// Makes a tree's nodes by the rules of OpenCL C: it works out each type and constant, and puts in each conversion.
/// The parser and the passes both use it. It throws `Unread` at operands that it has no rule for.
class Maker {
 public:
  using Operands = std::span<Expr* const>;

  explicit Maker(Tree& tree) : tree_(tree) {}

  /// Whether a product may be fused with the sum that it is written into, as `FP_CONTRACT` says.
  bool may_fuse = true;

  std::string_view keep(std::string_view text);

  const CType* type(const CType& like);
  const CType* pointer_to(const CType* inner) { return type({.kind = CType::Kind::pointer, .inner = inner}); }
  const CType* qualified(const CType* plain, const Qualifiers& more);

  Variable* variable(std::string_view name, const CType* type, Expr* initial = nullptr);
  void initialise(Variable& variable, Expr* value);

  Expr* node(Expr::Kind kind, const CType* type, Operands operands = {}, std::string_view text = {});
  Expr* node(Expr::Kind kind, const CType* type, std::initializer_list<Expr*> operands, std::string_view text = {}) {
    return node(kind, type, Operands(operands.begin(), operands.size()), text);
  }
  Expr* literal(std::string_view text, bool has_single_constants = false);
  /// A literal of an integer type, with a cast where no suffix gives that.
  Expr* number(std::uint64_t bits, const CType* type);
  Expr* mention(Variable* variable);

  /// An operand, in which an array is a pointer.
  Expr* value(Expr* operand);
  /// As by an assignment.
  Expr* converted(Expr* operand, const CType* to);
  Expr* cast(const CType* to, Expr* operand);
  Expr* vector(const CType* type, std::vector<Expr*> parts);
  Expr* compound(const CType* type, Expr* list);
  Expr* statements(Stmt* body);

  Expr* unary(std::string_view mark, Expr* operand);
  Expr* binary(std::string_view mark, Expr* left, Expr* right);
  Expr* assign(Expr* target, Expr* source);
  /// `mark` is as `+` for `+=`. Without a source it is `++` or `--`.
  Expr* update(std::string_view mark, Expr* target, Expr* source);
  Expr* choice(Expr* test, Expr* yes, Expr* no);
  Expr* subscript(Expr* whole, Expr* index);
  Expr* member(Expr* whole, std::string_view name);
  /// Of a built-in function, or of one that is not known.
  Expr* call(std::string_view name, std::vector<Expr*> arguments);

  Stmt* statement(Stmt like) { return &tree_.statements.emplace_back(std::move(like)); }
  Stmt* evaluate(Expr* expression) { return statement({.kind = Stmt::Kind::expression, .expressions = {expression}}); }
  Stmt* declare(Variable* variable) { return statement({.kind = Stmt::Kind::declaration, .variables = {variable}}); }
  Stmt* block(std::vector<Stmt*> children) {
    return statement({.kind = Stmt::Kind::block, .children = std::move(children)});
  }
  Stmt* return_if(Expr* test);

 private:
  Expr* conversion(Expr* operand, const CType* to);
  Expr* promoted(Expr* operand);
  /// The usual arithmetic conversions, of one operand.
  Expr* balanced(Expr* operand, const CType* common);
  Expr* as_offset(Expr* index);
  Expr* pointer_arithmetic(std::string_view mark, Expr* left, Expr* right);
  void note_fusion(Expr& sum, const CType& computed_in) const;
  void type_list(Expr& list, const CType* type);
  /// Returns the type that the numbers have in common.
  const CType* convert_arguments(Takes takes, std::vector<Expr*>& arguments);

  Tree& tree_;
};

/// The type in which an operator computes with two numbers.
const CType* common_type(const CType& a, const CType& b);
/// That of a comparison between two of this type.
const CType* truth_type(const CType& compared);
bool is_comparison(std::string_view mark);
/// The product that a sum or an update is fused with.
const Expr& fused_product(const Expr& sum);

}  // namespace wavecl::detail
