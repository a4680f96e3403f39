#pragma once

#include "compiler/flat/writer.hpp"

namespace wavecl::detail {

/// Makes a kernel flat, with the same operations in the same order. It throws `Unread` at what flat code cannot say,
/// with the line. The methods for expressions and for statements have a file each.
class Flattener {
 public:
  Flattener(Tree& tree, Maker& make, Names& names, const Dialect& dialect)
      : tree_(tree), make_(make), names_(names), out_(make, names), dialect_(dialect) {}

  void run(Function& kernel);

 private:
  /// Where a `break`, a `continue` or a `return` goes.
  struct Target {
    std::string_view wanted;
    std::string_view label{};  ///< Empty until something jumps to it.
    Variable* result = nullptr;
    const Stmt* last = nullptr;  ///< The statement from which it is reached without a jump.
  };

  // Expressions. They write the effects, and return what is left.
  Expr* value(const Expr& source);
  Expr* value_as(const CType& type, const Expr& source) { return converted(type, value(source)); }
  Expr* converted(const CType& type, Expr* operand);
  Expr* truth(Expr* operand);
  /// A copy that keeps its value whatever is written next, and rounds alike.
  Expr* frozen(Expr* operand);
  std::vector<Expr*> values(std::span<Expr* const> sources);
  Expr* operation(const Expr& e);
  Expr* element(Expr* pointer, Expr* index);
  Expr* named(const Expr& e);
  Expr* logical(const Expr& e);
  Expr* choice(const Expr& e);
  /// These three return null unless the value `is_wanted`.
  Expr* assignment(const Expr& e, bool is_wanted);
  Expr* call(const Expr& e, bool is_wanted);
  Expr* inlined(const Expr& e, const Function& callee);
  void discard(const Expr& source);

  // Statements.
  void statement(const Stmt& s);
  void statements(const Stmt& s);
  Stmt* arm(const Stmt& s);
  void declaration(const Stmt& s);
  void share(const Stmt& s);
  void initialise(Expr* place, const CType& type, const Expr* source);
  void branch(const Stmt& s, std::size_t first);
  void when(const Expr& test, const std::function<void()>& yes);
  void loop(const Stmt& s);
  void selection(const Stmt& s);
  void leave(Target& target);
  /// Writes a block of what `fill` writes, at whose end the target is.
  void region(Target& target, const std::function<void()>& fill);
  void note_place(std::uint32_t token);

  Tree& tree_;
  Maker& make_;
  Names& names_;
  Writer out_;
  const Dialect dialect_;
  std::map<const Variable*, Expr*> meanings_;  ///< What stands for each variable, to be copied.
  std::vector<Stmt*> shared_;
  Target* break_ = nullptr;
  Target* continue_ = nullptr;
  Target* return_ = nullptr;
  std::size_t size_ = 0;
  std::size_t depth_ = 0;
  std::uint32_t line_ = 0;
};

}  // namespace wavecl::detail
