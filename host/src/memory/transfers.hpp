#pragma once

#include <span>

#include "memory/submission.hpp"

namespace wavecl::detail {

/// Leaves the choice of place to the buffer.
inline constexpr std::size_t any_place = SIZE_MAX;

/// Replaces the contents of a buffer that is not empty, at `place`. With `capture`, `source` is free on return.
Event write_buffer(const AnyBuffer& buffer, std::size_t place, const void* source, bool capture, const After& events);
Event read_buffer(const AnyBuffer& buffer, void* target, bool blocking, const After& events);
Event copy_buffer(Memory& memory, std::size_t device, const AnyBuffer& target, const AnyBuffer& source,
                  const After& events);

}  // namespace wavecl::detail
