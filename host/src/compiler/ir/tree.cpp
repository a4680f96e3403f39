#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

Variable* Expr::root() const {
  const Expr* part = this;
  while (true) {
    const bool is_element = (part->is(Kind::subscript) || part->is(Kind::dereference)) &&
                            (*part)[0].as_written().type->is(CType::Kind::array);
    if (!is_element && !part->is(Kind::member) && !part->is(Kind::lanes)) break;
    part = &(*part)[0].as_written();
  }
  return part->is(Kind::variable) ? part->variable : nullptr;
}

std::optional<std::size_t> Expr::dimension() const {
  const std::int64_t named = operands.size() == 1 ? (*this)[0].constant.value_or(-1) : -1;
  return named >= 0 && named < 3 ? std::optional(static_cast<std::size_t>(named)) : std::nullopt;
}

const Function* Tree::find(std::string_view name) const {
  const auto definitions = outline.functions(name);
  return definitions.size() == 1 ? &function(*definitions[0]) : nullptr;
}

std::vector<const Function*> Tree::callees(const Expr& call) const {
  std::vector<const Function*> found;
  for (const Definition* definition : outline.functions(call.text)) {
    const Function& callee = function(*definition);
    if (!callee.body || callee.parameters.size() == call.operands.size()) found.push_back(&callee);
  }
  return found;
}

std::vector<const Function*> Tree::reachable(const Function& root) const {
  std::vector<const Function*> found;
  for (const Definition* definition : outline.reachable(*root.source)) found.push_back(&function(*definition));
  return found;
}

const Expr* value_of_block(const Stmt& block) {
  const bool has_value = !block.children.empty() && block.children.back()->is(Stmt::Kind::expression);
  return has_value ? block.children.back()->expressions[0] : nullptr;
}

}  // namespace wavecl::detail
