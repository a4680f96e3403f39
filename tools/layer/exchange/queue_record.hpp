#pragma once

#include <algorithm>

#include "tooling/stores.hpp"

namespace wavecl::layer {

/// Whether a command line has only ever held one queue at a time. It is kept, and forgotten, with the kernels' use.
class QueueRecord {
 public:
  QueueRecord(const std::filesystem::path& cache, std::string key) : store_(cache), key_(std::move(key)) {}

  bool has_only_one() const { return store_.load(key_).latest == 1; }
  void add_run(double most_queues) const {
    const double known = store_.load(key_).latest;
    if (const double now = std::min(most_queues, 2.0); now > known) store_.add(key_, now);
  }

 private:
  tooling::Usage store_;
  std::string key_;
};

}  // namespace wavecl::layer
