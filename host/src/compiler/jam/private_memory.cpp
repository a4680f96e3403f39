#include "compiler/jam/private_memory.hpp"

namespace wavecl::detail {
namespace {

const CType* with_innermost_copies(Maker& make, const CType* type, std::size_t ids) {
  const bool is_array = type->is(CType::Kind::array);
  return make.type({.kind = CType::Kind::array,
                    .inner = is_array ? with_innermost_copies(make, type->inner, ids) : type,
                    .length = is_array ? type->length : ids});
}

/// The variable of which it is an element, through subscripts alone; or null.
const Variable* array_of(const Expr& e) {
  if (e.is(Expr::Kind::variable)) return e.variable;
  return e.is(Expr::Kind::subscript) && is_decay(e[0]) ? array_of(e[0][0]) : nullptr;
}

}  // namespace

std::size_t multiply_private_memory(Stmt& code, Maker& make, Variable* place, std::size_t ids) {
  const Variables exposed = exposed_in(code);
  std::map<const Variable*, Variable*> copies;
  std::size_t bytes = 0;
  each_statement(code, [&](Stmt& s) {
    for (std::size_t i = 0; s.is(Stmt::Kind::block) && i < s.children.size(); ++i) {
      Variable* own = s.children[i]->is(Stmt::Kind::declaration) ? s.children[i]->variables[0] : nullptr;
      if (!own || (!exposed.contains(own) && !own->type->is(CType::Kind::array))) continue;
      if (!own->type->layout()) throw Unread{"a private variable whose size only the driver knows"};
      bytes += own->type->layout().value_or(Layout{}).size;
      const CType* type = exposed.contains(own)
                              ? make.type({.kind = CType::Kind::array, .inner = own->type, .length = ids})
                              : with_innermost_copies(make, own->type, ids);
      s.children[i] = make.declare(copies[own] = make.variable(own->name, type));
      if (own->initial)
        s.children.insert(s.children.begin() + static_cast<std::ptrdiff_t>(i) + 1,
                          make.evaluate(make.assign(make.mention(own), own->initial)));
    }
  });
  if (copies.empty()) return 0;
  const std::function<Expr*(const Expr&)> own_copy = [&](const Expr& e) -> Expr* {
    const Variable* root = array_of(e);
    if (!copies.contains(root)) return nullptr;
    Expr* whole = e.is(Expr::Kind::variable) ? make.mention(copies.at(root))
                                             : make.subscript(own_copy(e[0][0]), copy_of(make, e[1], own_copy));
    const bool is_own = exposed.contains(root) ? e.is(Expr::Kind::variable) : !e.type->is(CType::Kind::array);
    return is_own ? make.subscript(whole, make.mention(place)) : whole;
  };
  rewrite_expressions(code, [&](const Expr& e) { return copy_of(make, e, own_copy); });
  return bytes;
}

}  // namespace wavecl::detail
