#pragma once

#include <chrono>
#include <ctime>
#include <functional>
#include <map>

#include <wavecl/ranks.hpp>

#include "mpi/channel.hpp"

namespace wavecl::detail {

/// One send, receive or collective call of this rank.
struct Exchange {
  /// It posts requests, all of which end before the next step.
  using Step = std::function<void(std::vector<MPI_Request>&)>;

  Channel::Call call;
  std::shared_ptr<void> memory;  ///< What the requests point into.
  std::vector<Step> steps;

  Event event{};
  std::size_t next_step = 0;
  std::vector<MPI_Request> requests{};
  std::chrono::steady_clock::time_point started{};
  std::clock_t busy_at_start = 0;
  std::uint64_t rounds = 0;  ///< Of probes that it has sent.
  /// The latest round in which it has passed on a probe, by the rank and the call that began it.
  std::map<std::pair<int, Channel::Call>, std::uint64_t> passed_on{};
};

/// Carries a rank's exchanges through, as commands that the engine polls, and finds those that can never end.
///
/// An exchange that has waited for long sends a *probe* to the ranks that it waits for. If such a rank has not started
/// its own part, and cannot until some of its other exchanges end, it passes the probe on to the ranks that those wait
/// for. A probe that comes back to its exchange has gone round a circle of waits, which is a deadlock. A rank that is
/// merely slow reads its probes later, and drops them. (This is the edge chasing of Chandy, Misra and Haas.)
class Exchanges : public std::enable_shared_from_this<Exchanges> {
 public:
  explicit Exchanges(MPI_Comm ranks) : channel(ranks) {}

  /// Notes a call that is about to be made, and numbers it. Takes `lock_mpi`.
  std::shared_ptr<Exchange> open(Channel::Kind kind, int peer);
  /// Gives the exchange its `event`, and returns one that ends when all ranks have been told of any failure.
  Event submit(const Context& ctx, std::string_view name, const std::shared_ptr<Exchange>& exchange,
               const After& order);

  Channel channel;
  std::chrono::duration<double> patience{};

 private:
  bool advance(Exchange& exchange);
  void send_probes(const Exchange& from, Channel::Probe probe);
  void follow(const Channel::Probe& probe);
  /// Whether the part that another rank waits for cannot start until this exchange has ended.
  bool is_in_the_way(const Exchange& exchange, const Channel::Call& awaited) const;

  std::map<Channel::Call, std::shared_ptr<Exchange>> open_;
  std::thread::id caller_ = std::this_thread::get_id();  ///< Nobody's, once a second thread has made a call.
};

}  // namespace wavecl::detail
