#pragma once

#include "layer/core/ledger.hpp"

namespace wavecl::layer {

/// What the launches of one row of the report have in common.
struct RowLabel {
  std::string kernel;
  std::string device;
  std::string range;  ///< The first of those of its size. Empty if WaveCL has not looked at them.
  std::string how;
  std::string use{};  ///< The key of the record to which their time is added; or nothing.

  auto operator<=>(const RowLabel&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// There is one for each label, up to a limit. All later ones share one.
inline Row& adapted_row(RowLabel label) {
  constexpr std::size_t most_rows = 4096;
  struct Rows {
    std::mutex mutex;
    std::map<RowLabel, Row*> by_label;
  };
  static auto* const rows = new Rows;
  const std::lock_guard lock(rows->mutex);
  if (rows->by_label.size() >= most_rows && !rows->by_label.contains(label))
    label = {"(others)", "", "", "too many to list"};
  Row*& row = rows->by_label[label];
  if (!row)
    row = &ledger().add({{"kind", "adapted"},
                         {"name", label.kernel},
                         {"device", label.device},
                         {"range", label.range},
                         {"how", label.how},
                         {"use", label.use}});
  return *row;
}

}  // namespace wavecl::layer
