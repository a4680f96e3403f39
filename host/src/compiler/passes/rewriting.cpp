#include "compiler/passes/rewriting.hpp"

#include <fmt/core.h>

namespace wavecl::detail {

void Rewriting::prepend(const std::vector<Stmt*>& statements) {
  std::vector<Stmt*>& body = kernel.body->children;
  // Some pragmas must stay first in their block.
  const bool has_opening = !body.empty() && body[0]->is(Stmt::Kind::empty) && body[0]->text.empty();
  body.insert(body.begin() + (has_opening ? 1 : 0), statements.begin(), statements.end());
}

Variable* Rewriting::displace_parameter(std::size_t position, std::string_view new_name) {
  Variable* own = kernel.parameters[position];
  kernel.parameters[position] = make.variable(make.keep(fmt::format("{}{}", new_name, position)), own->type);
  CType type = *own->type;
  type.qualifiers.is_restrict = type.stated.is_restrict = false;
  own->type = make.type(type);
  return own;
}

Variable* Rewriting::add_parameter(const std::string& name) {
  return kernel.parameters.emplace_back(make.variable(make.keep(name), number_type(Scalar::u64)));
}

Expr* Rewriting::global_id(std::size_t dimension) {
  return make.call("get_global_id", {make.number(dimension, number_type(Scalar::i32))});
}

}  // namespace wavecl::detail
