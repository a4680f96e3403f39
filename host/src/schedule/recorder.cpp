#include "schedule/recorder.hpp"

#include <algorithm>

namespace wavecl::detail {

std::pair<std::chrono::steady_clock::time_point, std::chrono::steady_clock::time_point> run_time(
    const Command& command) {
  if (!command.events) return {command.started, std::max(command.started, command.stopped)};
  const EventHandle& last = command.events->last;
  const EventHandle& first = command.events->earlier.empty() ? last : command.events->earlier.front();
  const auto time = [](const EventHandle& event, cl_profiling_info what) {
    return std::chrono::nanoseconds(query<cl_ulong>(clGetEventProfilingInfo, event.get(), what));
  };
  const auto queued = time(first, CL_PROFILING_COMMAND_QUEUED);
  return {command.started + (time(first, CL_PROFILING_COMMAND_START) - queued),
          command.started + (time(last, CL_PROFILING_COMMAND_END) - queued)};
}

void Recorder::add(const CommandPtr& command, const Request& request, const Dependencies& after) {
  Graph::Node node;
  node.name = request.name;
  node.kind = request.kind;
  node.bytes = request.bytes;
  for (const Dependency& earlier : after) node.after.push_back(earlier->node);
  std::ranges::sort(node.after);
  node.after.erase(std::unique(node.after.begin(), node.after.end()), node.after.end());
  command->node = commands_.size();
  commands_.push_back(command);
  graph_.nodes.push_back(std::move(node));
}

Recorder::Snapshot Recorder::snapshot(bool profiling) const {
  Snapshot result{graph_, {}, epoch_};
  for (const CommandPtr& command : commands_) {
    result.untimed.nodes[command->node].lane = command->is_on_queue() ? command->queue->name
                                               : command->finished()  ? "host"
                                                                      : "";
    if (profiling && command->finished() && !command->failed()) result.timed.push_back(command);
  }
  return result;
}

Graph Recorder::Snapshot::graph() && {
  for (const CommandPtr& command : timed) {
    const auto [start, end] = run_time(*command);
    untimed.nodes[command->node].start = std::chrono::duration<double>(start - epoch).count();
    untimed.nodes[command->node].end = std::chrono::duration<double>(end - epoch).count();
  }
  return std::move(untimed);
}

}  // namespace wavecl::detail
