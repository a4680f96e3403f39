#pragma once

// Flat code is the part of OpenCL C that is left once helpers are inlined and expressions have no effects:
//
//   - A statement is a block, the declaration of one variable, an assignment, a call, an `if` with blocks as its arms,
//     a `while`, or a `goto` to the label that ends a block around it.
//   - Only a whole statement, or the whole source of an assignment, may be a call that has an effect.
//   - All operands may be evaluated: what could fault has been taken out of `&&`, `||` and `?:`.
//   - Variables have names of their own. There is no `bool`, and `*p` is `p[0]`.
//
// The body of a flat kernel has the declarations that all ids share, and then one block with its work.

#include <functional>
#include <map>
#include <set>

#include "compiler/ir/maker.hpp"

namespace wavecl::detail {

using Variables = std::set<const Variable*>;

inline Stmt*& work_of(Function& kernel) { return kernel.body->children.back(); }

/// One number that is no vector.
inline bool is_scalar(const CType& type) { return type.is(CType::Kind::number) && !type.is_vector(); }
inline bool is_decay(const Expr& e) { return e.is(Expr::Kind::convert) && e[0].type->is(CType::Kind::array); }
inline bool is_part(const Expr& e) { return e.is(Expr::Kind::member) || e.is(Expr::Kind::lanes); }
/// What it is a member or a lane of, in the end; or itself.
const Expr& whole_of(const Expr& e);
/// Null unless the statement is one.
Expr* assignment_in(const Stmt& s);
/// The lanes of its operand that a `lanes` expression names. Empty if they are computed.
std::vector<std::size_t> lanes_of(const Expr& e);

bool has_effect(const Expr& call);
/// Whether this operation, apart from its operands, is safe only for the ids that reach it.
bool may_fault(const Expr& e);
/// Whether it changes memory that other work-items see, or waits for them.
bool acts_outside(const Stmt& s);
/// The product that a compiler may fuse if this is an operand of a sum, be it negated. Otherwise null.
const Expr* product_in(const Expr& e);
/// Whether a built-in function gives each lane of a vector the bits that it gives a scalar.
bool is_lanewise(std::string_view function);
/// The name of such a function for another width, which differs if the name has a type in it.
std::string name_for_width(const Expr& call, std::size_t width);

bool are_same(const Expr& a, const Expr& b);
Variables mentioned_in(const Expr& e);
/// Those that it assigns to, whole or in part.
Variables assigned_in(const Stmt& s);
/// Those to which it makes a pointer, other than to index an array.
Variables exposed_in(const Stmt& s);
/// The labels outside it that it jumps to.
std::set<std::string_view> exits_of(const Stmt& s);

/// The same operation on other operands of the same types.
Expr* with_operands(Maker& make, const Expr& e, std::span<Expr* const> operands);
/// A copy, in which `replace` may give another expression for each part. It gives null to have the part copied.
Expr* copy_of(Maker& make, const Expr& e, const std::function<Expr*(const Expr&)>& replace = {});
/// Gives each expression that stands directly in one of the statements to `rewrite`, which returns its successor.
void rewrite_expressions(Stmt& s, const std::function<Expr*(const Expr&)>& rewrite);

}  // namespace wavecl::detail
