#include "schedule/recorder.hpp"

#include <algorithm>

namespace wavecl::detail {

std::pair<std::chrono::steady_clock::time_point, std::chrono::steady_clock::time_point> run_time(
    const Command& command) {
  if (!command.event) return {command.started, std::max(command.started, command.stopped)};
  const auto time = [&](cl_profiling_info what) {
    const EventHandle& event =
        command.first_event && what != CL_PROFILING_COMMAND_END ? command.first_event : command.event;
    return std::chrono::nanoseconds(query<cl_ulong>(clGetEventProfilingInfo, event.get(), what));
  };
  const auto queued = time(CL_PROFILING_COMMAND_QUEUED);
  return {command.started + (time(CL_PROFILING_COMMAND_START) - queued),
          command.started + (time(CL_PROFILING_COMMAND_END) - queued)};
}

void Recorder::add(const CommandPtr& command, const Order& order) {
  Graph::Node node;
  node.name = order.name;
  node.kind = order.kind;
  node.bytes = order.bytes;
  for (const Dependency& dependency : order.after) node.after.push_back(dependency.command->id);
  std::ranges::sort(node.after);
  node.after.erase(std::unique(node.after.begin(), node.after.end()), node.after.end());
  command->id = commands_.size();
  commands_.push_back(command);
  graph_.nodes.push_back(std::move(node));
}

Graph Recorder::graph(bool profiling) const {
  Graph result = graph_;
  for (std::size_t i = 0; i < commands_.size(); ++i) {
    const Command& command = *commands_[i];
    Graph::Node& node = result.nodes[i];
    node.lane = command.lane ? command.lane->name : command.finished() ? "host" : "";
    if (!profiling || !command.finished() || command.failure()) continue;
    const auto [start, end] = run_time(command);
    node.start = std::chrono::duration<double>(start - epoch_).count();
    node.end = std::chrono::duration<double>(end - epoch_).count();
  }
  return result;
}

}  // namespace wavecl::detail
