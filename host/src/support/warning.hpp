#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace wavecl::detail {

/// Sends a message to the warning sink.
void warn(std::string_view message) noexcept;

/// The message of any exception.
std::string describe(const std::exception_ptr& error);

}  // namespace wavecl::detail
