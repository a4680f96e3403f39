#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace wavecl::detail {

/// Memory aligned for any OpenCL type, on huge pages when it is large. Throws `OutOfMemoryError`.
std::shared_ptr<std::byte> allocate_host(std::size_t bytes);

/// Calls `work(part, parts)` for each part of a copy of this size, on as many threads as pay off.
/// Throws what the first failing part threw, once all have returned.
void in_parallel(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work);

void parallel_copy(void* target, const void* source, std::size_t bytes);

}  // namespace wavecl::detail
