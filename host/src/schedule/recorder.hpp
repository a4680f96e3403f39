#pragma once

#include <chrono>
#include <vector>

#include "schedule/command.hpp"

namespace wavecl::detail {

/// Keeps every command of a context, to show as a graph or a trace.
class Recorder {
 public:
  /// The graph at one moment. It gets its times from the driver, so that is done apart, without the engine's lock.
  struct Snapshot {
    Graph graph() &&;

    Graph untimed;
    std::vector<CommandPtr> timed;
    std::chrono::steady_clock::time_point epoch;
  };

  /// Gives the command its node.
  void add(const CommandPtr& command, const Request& request, const Dependencies& after);
  void annotate(const Command& command, std::string note) { graph_.nodes[command.node].adaptation = std::move(note); }
  /// Commands that have ended well get times if `profiling`.
  Snapshot snapshot(bool profiling) const;

 private:
  std::chrono::steady_clock::time_point epoch_ = std::chrono::steady_clock::now();
  Graph graph_;
  std::vector<CommandPtr> commands_;
};

/// When a finished command ran, on the host's clock. Device times are placed by the moment of the enqueue.
std::pair<std::chrono::steady_clock::time_point, std::chrono::steady_clock::time_point> run_time(
    const Command& command);

}  // namespace wavecl::detail
