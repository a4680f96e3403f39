#pragma once

// The cache folder that the command has named, and the orders that the layer leaves in it.

#include "layer/core/drivers.hpp"
#include "layer/core/objects.hpp"
#include "layer/exchange/orders.hpp"
#include "tooling/adapting.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {

/// Empty if there is none.
inline const std::filesystem::path& cache_folder() {
  static const auto* const folder = new std::filesystem::path(cache_setting.get());
  return *folder;
}

inline const tooling::BinaryCache& binary_cache() {
  static const auto* const cache = new tooling::BinaryCache(cache_folder());
  return *cache;
}

inline tooling::AdaptMode adapt_mode() {
  static const tooling::AdaptMode mode = tooling::Adapter::mode_named(tooling::adapt_setting.get());
  return mode;
}

/// The fields that every order has.
inline nlohmann::json new_order(std::string_view what, const std::string& result, cl_device_id device,
                                const Sources& sources) {
  return {{"what", what},
          {"result", result},
          {"setup", setup_of(seen_device(device), driver_file(device))},
          {"sources", sources}};
}

}  // namespace wavecl::layer
