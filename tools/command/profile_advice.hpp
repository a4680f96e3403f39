#pragma once

#include <nlohmann/json.hpp>

namespace wavecl::cli {

/// What a profile's kernels, transfers and builds suggest, as a list with a `kind` and a `text` for each.
nlohmann::json advise_on_profile(const nlohmann::json& report);

}  // namespace wavecl::cli
