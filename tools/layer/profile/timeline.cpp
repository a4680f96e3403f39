#include "layer/profile/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <deque>

#include "layer/core/dependencies.hpp"
#include "layer/core/ledger.hpp"

namespace wavecl::layer {
namespace {

struct Awaited {
  tooling::EventHandle event;
  cl_device_id device;
  Row* row;
  double weight;
  std::size_t untimed;  ///< The commands of the process so far that had no event.
  double enqueued;
};

struct Ended {
  Awaited command;
  std::size_t queue;
  cl_ulong queued = 0;
  cl_ulong start = 0;
  cl_ulong end = 0;
};

struct DeviceClock {
  Row* row = nullptr;
  cl_ulong origin = 0;
  double origin_seconds = 0;
  std::size_t untimed = 0;

  double seconds(cl_ulong time) const {
    return origin_seconds + static_cast<double>(static_cast<std::int64_t>(time - origin)) * 1e-9;
  }
};

struct Timeline {
  static constexpr std::size_t most_awaited = 4096;
  const bool wants_spans = !spans_setting.get().empty();

  std::mutex mutex;  ///< Also for the rows.
  std::map<std::size_t, std::deque<Awaited>> queues;
  std::size_t awaited = 0;
  std::size_t untimed = 0;
  std::size_t spans = 0;
  Ledger span_ledger{".spans", false};

  std::mutex reading;  ///< Only its holder takes commands out, and uses the clocks.
  std::map<cl_device_id, DeviceClock> clocks;

  void add_span(const Row& row, double track, double begin, double end) {
    if (!wants_spans || spans > most_spans) return;
    if (++spans > most_spans) return note("The trace has only the first 1,000,000 commands of a process.");
    Row& span = span_ledger.add(nlohmann::json::object());
    span.refers = row.number;
    span.calls = track;
    span.begin = begin;
    span.end = end;
  }

  std::vector<Ended> take_ended() {
    std::vector<Ended> ended;
    std::unique_lock lock(mutex);
    for (auto queue = queues.begin(); queue != queues.end();) {
      for (auto& commands = queue->second; !commands.empty(); commands.pop_front(), --awaited) {
        cl_event event = commands.front().event.get();
        lock.unlock();
        const bool has_ended = tooling::event_status(event) <= CL_COMPLETE;
        lock.lock();
        if (!has_ended) break;
        ended.push_back({std::move(commands.front()), queue->first});
      }
      queue = queue->second.empty() ? queues.erase(queue) : std::next(queue);
    }
    return ended;
  }

  void add(const Ended& ended) {
    const Awaited& command = ended.command;
    DeviceClock& clock = clocks[command.device];
    if (!clock.row) {
      clock = {&ledger().add({{"kind", "device"}, {"name", seen_device(command.device).profile.name}}),
               ended.queued != 0 ? ended.queued : ended.start, command.enqueued, command.untimed};
      clock.row->begin = clock.row->end = clock.seconds(ended.start);
    }
    const double begin = clock.seconds(ended.start);
    const double end = clock.seconds(ended.end);
    const std::lock_guard lock(mutex);
    command.row->timed += command.weight;
    command.row->seconds += command.weight * (end - begin);
    Row& device = *clock.row;
    // A gap is certain only if every command around it was timed.
    if (std::exchange(clock.untimed, command.untimed) == command.untimed && begin - device.end > device.gap) {
      device.gap = begin - device.end;
      device.refers = command.row->number;
    }
    device.seconds += command.weight * std::max(0.0, end - std::max(begin, device.end));
    device.end = std::max(device.end, end);
    add_span(*command.row, static_cast<double>(ended.queue + 1), begin, end);
  }
};

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double count_command(Row& row, double bytes) {
  constexpr double short_seconds = 50e-6;
  constexpr double one_in = 61;
  Timeline& timeline = lasting<Timeline>();
  const std::lock_guard lock(timeline.mutex);
  ++row.calls;
  row.bytes += bytes;
  // In these rows, `gap` counts the commands since the last that was timed.
  ++row.gap;
  const bool is_short = row.timed >= 16 && row.seconds < short_seconds * row.timed && !timeline.wants_spans;
  const bool has_room = timeline.awaited < (timeline.wants_spans ? most_spans : Timeline::most_awaited);
  if (has_room && (!is_short || row.gap >= one_in)) return std::exchange(row.gap, 0);
  ++timeline.untimed;
  return 0;
}

void uncount_command(Row& row, double bytes) {
  const std::lock_guard lock(lasting<Timeline>().mutex);
  --row.calls;
  row.bytes -= bytes;
}

void await_time(tooling::EventHandle event, const SeenQueue& queue, Row& row, double weight) {
  Timeline& timeline = lasting<Timeline>();
  Awaited command{std::move(event), queue.device, &row, weight, 0, seconds_now()};
  std::unique_lock lock(timeline.mutex);
  command.untimed = timeline.untimed;
  timeline.queues[queue.number].push_back(std::move(command));
  const bool is_due = ++timeline.awaited % 32 == 0;
  lock.unlock();
  if (is_due && !has_pending_callback()) read_times();
}

bool is_awaited(cl_event event) {
  Timeline& timeline = lasting<Timeline>();
  const std::lock_guard lock(timeline.mutex);
  return std::ranges::any_of(timeline.queues, [&](const auto& queue) {
    return std::ranges::any_of(queue.second, [&](const Awaited& command) { return command.event.get() == event; });
  });
}

void read_times() noexcept {
  Timeline& timeline = lasting<Timeline>();
  const std::unique_lock reading(timeline.reading, std::try_to_lock);
  if (!reading || has_running_callback()) return;
  attempt([&] {
    std::vector<Ended> ended = timeline.take_ended();
    for (Ended& each : ended) {
      const auto read = [&](cl_profiling_info what, cl_ulong& time) {
        return clGetEventProfilingInfo(each.command.event.get(), what, sizeof time, &time, nullptr) == CL_SUCCESS;
      };
      if (!read(CL_PROFILING_COMMAND_START, each.start) || !read(CL_PROFILING_COMMAND_END, each.end)) each.start = 0;
      if (!timeline.clocks.contains(each.command.device)) read(CL_PROFILING_COMMAND_QUEUED, each.queued);
    }
    std::erase_if(ended, [](const Ended& each) { return each.start == 0 || each.end < each.start; });
    std::ranges::sort(ended, {}, &Ended::start);
    for (const Ended& each : ended) timeline.add(each);
  });
}

void add_host_time(Row& row, double begin, double end) {
  Timeline& timeline = lasting<Timeline>();
  const std::lock_guard lock(timeline.mutex);
  row.timed = ++row.calls;
  row.seconds += end - begin;
  timeline.add_span(row, 0, begin, end);
}

}  // namespace wavecl::layer
