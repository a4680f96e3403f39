#pragma once

#include <chrono>
#include <vector>

#include "schedule/command.hpp"

namespace wavecl::detail {

/// Keeps every command of a context, to show as a graph or a trace.
class Recorder {
 public:
  /// Gives the command its id.
  void add(const CommandPtr& command, const Order& order);
  /// Times are filled in for finished commands if `profiling`.
  Graph graph(bool profiling) const;

 private:
  std::chrono::steady_clock::time_point epoch_ = std::chrono::steady_clock::now();
  Graph graph_;
  std::vector<CommandPtr> commands_;
};

/// When a finished command ran, on the host's clock. Device times are placed by the moment of the enqueue.
std::pair<std::chrono::steady_clock::time_point, std::chrono::steady_clock::time_point> run_time(
    const Command& command);

}  // namespace wavecl::detail
