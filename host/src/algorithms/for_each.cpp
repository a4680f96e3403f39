#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "compiler/preprocess/lexer.hpp"

namespace wavecl::detail {

const Descriptor& for_each_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "for_each",
                                                       .folder = "for_each",
                                                       .knobs = {group_knob(), items_knob(4, {4, 8, 16}), chunk_knob()},
                                                       .least_pack = 2};
  return *descriptor;
}

Event for_each(const Context& ctx, std::size_t n, std::string_view statements, const Options& options) {
  const std::string_view call = "for_each";
  BufferList updated;
  for (const Binding& binding : options.bindings) {
    if (binding.kind == Binding::Kind::update) updated.push_back(binding.source.buffer);
  }
  if (updated.empty())
    throw ArgumentError(fmt::format("for_each: `{}` can change nothing. Bind a buffer with update.", statements));
  if (contains(statements, "return") &&
      std::ranges::any_of(lex(statements), [](const Token& token) { return token == "return"; }))
    throw ArgumentError(
        fmt::format("for_each: a `return` in `{}` would lose the changes. Leave with `break`.", statements));

  const Source all = make_lazy(call, element_of<bool>(), n, {}, statements, options.bindings);
  const Port port = Port::updating(call, all);
  check_apart(call, {}, updated);
  for (const AnyBuffer& buffer : updated) port.check_overlap(call, buffer, true);
  if (n == 0) return nothing_after(options.order);
  const Strategy strategy(ctx, {call, for_each_algorithm(), all, {&port}, {{"T", port.element()}}});
  return strategy.launch("for_each", strategy.groups_for_tiles(n), port, ArrayLength(all), options.order);
}

}  // namespace wavecl::detail
