#pragma once

#include <memory>
#include <string>

#include "compiler/flat/flat.hpp"

namespace wavecl::detail {

/// Gives out names that hide nothing. A copy gives out the same ones again, for a scope beside the first.
class Names {
 public:
  explicit Names(const Tree& tree);

  bool is_free(std::string_view name) const;
  /// The name itself if it is free, and otherwise with a number.
  std::string take(std::string_view wanted);

 private:
  std::shared_ptr<const std::set<std::string_view>> outer_;
  std::set<std::string, std::less<>> taken_;
  std::map<std::string, std::size_t, std::less<>> counts_;
};

/// Writes flat code, one statement after another, into the block that is open.
class Writer {
 public:
  Writer(Maker& maker, Names& names) : make(maker), names_(names) {}

  Maker& make;

  /// A block of what `fill` writes.
  template <class Fill>
  Stmt* block(const Fill& fill) {
    Stmt* made = make.block({});
    Stmt* outer = std::exchange(open_, made);
    fill();
    open_ = outer;
    return made;
  }
  /// Goes on in the block that it is given, and returns the one that was open.
  Stmt* open(Stmt* block) { return std::exchange(open_, block); }

  void add(Stmt* statement);
  /// The statements of a block, without its braces.
  void add_all(const Stmt& block);
  void assign(Expr* target, Expr* source) { add(make.evaluate(make.assign(target, source))); }
  void branch(Expr* test, Stmt* yes, Stmt* no = nullptr);
  /// Without a test, only a jump ends it.
  Stmt* loop(Expr* test, Stmt* body);
  void jump(std::string_view label);
  void label(std::string_view name) { add(make.statement({.kind = Stmt::Kind::label, .text = name})); }

  std::string_view name(std::string_view wanted) { return make.keep(names_.take(wanted)); }
  /// Of the type without its qualifiers.
  Variable* declare(std::string_view wanted, const CType& type, Expr* initial = nullptr);
  /// A new variable that has the value.
  Expr* hold(Expr* value, std::string_view wanted = "t") { return make.mention(declare(wanted, *value->type, value)); }

  Expr* number(std::int64_t value, Scalar scalar = Scalar::i32) {
    return make.number(static_cast<std::uint64_t>(value), number_type(scalar));
  }
  /// As a cast that is spelt, so that it holds wherever the value is put.
  Expr* as(const CType& type, Expr* value);
  /// The type of a private variable that can hold a value of this one. Throws `Unread` if there is none.
  const CType* plain(const CType& type);

 private:
  Names& names_;
  Stmt* open_ = nullptr;
};

/// As `rewrite_expressions` for a block, and what `rewrite` writes goes in front of the statement. The test of a loop
/// is left alone, since that would run only once.
void rewrite_in_turn(Stmt& block, Writer& out, const std::function<Expr*(const Expr&)>& rewrite);

}  // namespace wavecl::detail
