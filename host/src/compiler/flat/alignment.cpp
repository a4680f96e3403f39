#include "compiler/flat/alignment.hpp"

#include <algorithm>
#include <bit>

namespace wavecl::detail {

std::size_t power_dividing(std::uint64_t value) { return std::size_t{1} << std::countr_zero(value | Alignment::most); }

Alignment::Alignment(Function& kernel, Given given) : given_(std::move(given)) {
  for (const Variable* parameter : kernel.parameters) {
    const Space space = parameter->type->is_pointer() ? parameter->type->inner->space() : Space::unstated;
    if (space == Space::global || space == Space::constant) variables_[parameter] = given_.pointers;
  }
  const Variables exposed = exposed_in(*work_of(kernel));
  each_statement(*work_of(kernel), [&](const Stmt& s) {
    for (const Variable* variable : s.variables) variables_[variable] = exposed.contains(variable) ? 1 : most;
  });
  for (bool has_learnt = true; std::exchange(has_learnt, false);) {
    const auto note = [&](const Variable* variable, std::size_t power) {
      const auto known = variables_.find(variable);
      if (known == variables_.end() || known->second <= power) return;
      known->second = power;
      has_learnt = true;
    };
    each_statement(*work_of(kernel), [&](const Stmt& s) {
      for (const Variable* variable : s.variables)
        note(variable, variable->initial ? of_value(*variable->initial) : most);
      if (const Expr* assignment = assignment_in(s))
        note((*assignment)[0].root(), &s == given_.widened ? power_dividing(given_.step) : of_value((*assignment)[1]));
    });
  }
}

std::size_t Alignment::of_value(const Expr& e) const {
  if (e.constant) return power_dividing(static_cast<std::uint64_t>(*e.constant));
  if (!e.type->is_pointer() && (!e.type->is_index())) return 1;
  if (e.is(Expr::Kind::variable)) return variables_.contains(e.variable) ? variables_.at(e.variable) : 1;
  if (e.is(Expr::Kind::address) || is_decay(e)) return of_place(e[0]);
  if (e.is(Expr::Kind::convert)) return of_value(e[0]);
  if (e.is(Expr::Kind::call)) return e.builtin->takes == Takes::dimension && given_.queries ? given_.queries(e) : 1;
  if (!e.is(Expr::Kind::binary)) return 1;
  if (e.type->is_pointer()) {
    const std::size_t size = e.type->inner->layout().value_or(Layout{1, 1}).size;
    const std::size_t pointer = e[0].type->is_pointer() ? 0 : 1;
    return std::min(of_value(e[pointer]), power_dividing(size * of_value(e[1 - pointer])));
  }
  if (e[0].type->is_pointer()) return 1;
  if (e.text == "+" || e.text == "-") return std::min(of_value(e[0]), of_value(e[1]));
  if (e.text == "*") return power_dividing(of_value(e[0]) * of_value(e[1]));
  return e.text == "<<" ? power_dividing(of_value(e[0]) << (e[1].constant.value_or(0) & 31)) : 1;
}

std::size_t Alignment::of_place(const Expr& e) const {
  if (!e.is(Expr::Kind::subscript)) return 1;
  return std::min(of_value(e[0]), power_dividing(e.type->layout().value_or(Layout{1, 1}).size * of_value(e[1])));
}

}  // namespace wavecl::detail
