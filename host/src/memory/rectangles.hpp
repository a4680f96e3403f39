#pragma once

// Copies of boxes between pitched layouts. Each is tracked as the bytes from its first element to its last.

#include "memory/submission.hpp"

namespace wavecl::detail {

Event copy_box(Memory& memory, std::size_t device, const AnyBuffer& target, const RectLayout& target_layout,
               const AnyBuffer& source, const RectLayout& source_layout, const RectSize& box, const After& events);

}  // namespace wavecl::detail
