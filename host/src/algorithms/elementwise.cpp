#include <fmt/core.h>

#include "algorithms/strategy.hpp"

namespace wavecl::detail {

Event transform(const Context& ctx, const AnyBuffer& first, const AnyBuffer* second, const AnyBuffer& out,
                std::string_view expression, const After& order) {
  if (second && second->size() != first.size()) {
    throw ArgumentError(fmt::format("transform: the inputs have {} and {} elements. Pass views of the same length.",
                                    first.size(), second->size()));
  }
  const AnyBuffer& other = second ? *second : first;
  const AnyBuffer target = output_view("transform", out, first.size());
  check_overlap("transform", first, target, true);
  check_overlap("transform", other, target, true);
  check_usable(ctx, "transform", {&first, second, &target});
  if (first.empty()) return nothing_after(order);
  const Strategy strategy(ctx, {"transform",
                                "transform",
                                "transform",
                                "transform",
                                out.type(),
                                {{"A", first.type().name()},
                                 {"B", other.type().name()},
                                 {"BINARY", second != nullptr},
                                 {"EXPRESSION", std::string(expression)}},
                                expression});
  return strategy.launch("transform", strategy.tiles(first.size()), read(first), read(other), first.size(),
                         write(target), order);
}

Event reverse(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order) {
  const Type bits = unsigned_type(in.type().size);
  const AnyBuffer target = output_view("reverse", out, in.size());
  check_overlap("reverse", in, target, true);
  check_usable(ctx, "reverse", {&in, &target});
  if (in.empty()) return nothing_after(order);
  const auto local_bytes = [&](std::size_t group, std::size_t items) { return 2 * group * items * bits.size; };
  const Strategy strategy(ctx, {"reverse", "reverse", "reverse", "reverse", bits, {}, {}, 1, local_bytes});
  return strategy.launch("reverse", strategy.tiles((in.size() + 1) / 2), read(in.as(bits)), in.size(),
                         write(target.as(bits)), order);
}

}  // namespace wavecl::detail
