#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace wavecl::cli {

/// What to do about a wasteful branch or access of the checker's report, from the addresses that were seen.
std::string advice_for(const nlohmann::json& entry);

}  // namespace wavecl::cli
