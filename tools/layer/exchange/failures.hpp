#pragma once

// In place of an order's result, the cache may hold why there is none. That keeps a program from ordering it at every
// run.

#include <chrono>
#include <nlohmann/json.hpp>

#include "tooling/stores.hpp"

namespace wavecl::layer {

inline std::int64_t hours_now() {
  return std::chrono::duration_cast<std::chrono::hours>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// `why` completes "passed through: ".
inline tooling::CacheEntry failure_entry(const std::string& why, const std::string& device) {
  const nlohmann::json json{
      {"source", "<program>, not built"}, {"device", device}, {"failure", why}, {"hour", hours_now()}};
  return {json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), {}};
}

/// Nothing if the entry is none, or is a day old, since the cause may have passed.
inline std::optional<std::string> failure_in(const tooling::CacheEntry& entry) {
  const auto json = nlohmann::json::parse(entry.description, nullptr, false);
  if (!json.is_object() || !json.contains("failure") || hours_now() - json.value("hour", std::int64_t{0}) > 24)
    return std::nullopt;
  return json.value("failure", "");
}

}  // namespace wavecl::layer
