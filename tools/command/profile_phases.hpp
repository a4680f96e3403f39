#pragma once

// The whole time of a profiled program, by what the host was doing or waiting for.

#include "command/interpose.hpp"

namespace wavecl::cli {

inline constexpr std::array phase_names{"start", "build", "allocate", "transfer", "kernel", "host", "exit"};

/// The report's `seconds`, `phases` and `adapt_saves`.
nlohmann::json account_for_process(const std::vector<ProcessLedger>& processes, const Ending& ending);

}  // namespace wavecl::cli
