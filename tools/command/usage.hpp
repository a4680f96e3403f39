#pragma once

#include <wavecl/error.hpp>

namespace wavecl::cli {

/// The command was called wrongly. Like any `ArgumentError`, it makes the exit status 2.
class UsageError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

}  // namespace wavecl::cli
