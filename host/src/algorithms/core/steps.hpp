#pragma once

// The steps that most calls share, and all else that an algorithm's file needs of this folder.

#include "algorithms/core/elements.hpp"
#include "algorithms/core/strategy.hpp"
#include "schedule/event.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

/// The first `count` elements of an output. Throws `ArgumentError` if it has fewer.
AnyBuffer output_view(std::string_view call, const AnyBuffer& out, std::size_t count);

/// Throws `ArgumentError` for a buffer that no launch would take.
void check_usable(const Context& ctx, std::string_view call, const AnyBuffer& buffer);

/// `order`, and the device work that an algorithm from `in` to `out` must follow anyway. A first step that touches
/// only scratch memory would otherwise start on another queue, and the hop back costs more than the step.
After in_chain(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order);

/// Room for values on their way from one kernel to the next. Its type matches every parameter.
AnyBuffer scratch_for(const Context& ctx, const ElementType& element, std::size_t count);

/// Zeroed state for look_back.cl, with a word for the tile counter in front.
Buffer<std::uint64_t> look_back_state(const Context& ctx, std::size_t words, const After& order);

Event fill_with(const Context& ctx, const AnyBuffer& target, const HostValue& value, const After& order);

}  // namespace wavecl::detail
