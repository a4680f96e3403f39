#pragma once

// The steps that most calls share, and all else that an algorithm's file needs of this folder.

#include "algorithms/core/elements.hpp"
#include "algorithms/core/strategy.hpp"
#include "schedule/event.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

/// The first `count` elements of an output. Throws `ArgumentError` if it has fewer.
AnyBuffer output_view(std::string_view call, const AnyBuffer& out, std::size_t count);

/// Throws `ArgumentError` if any of the ports reads one of the outputs, or if those overlap each other.
void check_apart(std::string_view call, const Ports& ports, std::span<const AnyBuffer> outputs);
inline void check_apart(std::string_view call, const Ports& ports, std::initializer_list<AnyBuffer> outputs) {
  check_apart(call, ports, std::span(outputs));
}
/// A buffer as elements that share a build with all others of their size. A lazy input stays as it is.
Source as_bits(const Source& source);
using BufferList = ShortList<AnyBuffer, 2>;
BufferList buffers_of(Arrays arrays);
std::vector<Source> with_first(const Source& first, Arrays rest);
/// Throws `ArgumentError` unless the integers of `out` can hold the number `greatest`.
void check_range(std::string_view call, const AnyBuffer& out, std::size_t greatest);

[[noreturn]] void refuse_foreign_buffer(std::string_view call);
/// Throws `ArgumentError` for a buffer that no launch would take.
inline void check_usable(const Memory& memory, std::string_view call, const ViewRef& view) {
  if (!view.empty() && &view.storage->memory() != &memory) refuse_foreign_buffer(call);
}
inline void check_usable(const Context& ctx, std::string_view call, const AnyBuffer& buffer) {
  check_usable(memory_of(ctx), call, buffer);
}

/// `order`, and the device work that an algorithm from `in` to `out` must follow anyway. A first step that touches
/// only scratch memory would otherwise start on another queue, and the hop back costs more than the step.
After in_chain(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order);

/// Unlike a caller's buffer, it does not start as zeros.
AnyBuffer scratch_buffer(const Context& ctx, const Type& type, std::size_t count);
template <class T>
Buffer<T> scratch_buffer(const Context& ctx, std::size_t count) {
  return scratch_buffer(ctx, type_of<T>(), count).template as<T>();
}
/// Room for values on their way from one kernel to the next. Its type matches every parameter.
AnyBuffer scratch_for(const Context& ctx, const ElementType& element, std::size_t count);

/// Whether the tiles of a scan may look back. How far one does varies from run to run, and with it the order in which
/// floats are added.
bool scan_looks_back(const Context& ctx, const ElementType& element, const Options& options);

/// Whether a group may wait for another, and then read what that has written with ordinary stores.
bool groups_can_pass_data(const Context& ctx);

/// The state for look_back.cl in a launch from `in` to `out`, with this many stamped words.
TileState look_back_state(const Context& ctx, std::size_t words, const AnyBuffer& in, const AnyBuffer& out,
                          const After& order);

/// Whether so many tiles should have their binary searches made by a launch beforehand.
bool searches_first(const Context& ctx, const Strategy& strategy, std::size_t tiles);

Event fill_with(const Context& ctx, const AnyBuffer& target, const HostValue& value, const After& order);

}  // namespace wavecl::detail
