#pragma once

#include <mutex>
#include <nlohmann/json.hpp>

#include "layer/exchange/protocol.hpp"

namespace wavecl::layer {

/// What a process has to tell the command. It is a mapped file, so it is whole however the process ends.
/// Any thread may use it.
class Ledger {
 public:
  /// With `keeps_rows`, a row can be changed at any later time. Otherwise only until the next is added.
  Ledger(std::string extension, bool keeps_rows) : extension_(std::move(extension)), keeps_rows_(keeps_rows) {}

  Row& add(const nlohmann::json& label);

 private:
  void open_chunk();

  const std::string extension_;
  const bool keeps_rows_;
  std::mutex mutex_;
  char* chunk_ = nullptr;
  std::size_t used_ = 0;
  std::size_t chunks_ = 0;
  std::size_t rows_ = 0;
};

Ledger& ledger();

/// Adds a sentence to the report, once.
void note(std::string_view text) noexcept;

}  // namespace wavecl::layer
