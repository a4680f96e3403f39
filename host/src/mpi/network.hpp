#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>

#include <wavecl/mpi.hpp>

#include "mpi/channel.hpp"

namespace wavecl::detail {

/// A communicator's commands. Data passes through pinned memory, by ordinary transfers before and after a command
/// that the engine's watcher polls; so a message waits only for its own data, and holds up only what needs it.
class Network {
 public:
  /// Collective. If `open` throws on any rank, this throws on all.
  Network(MPI_Comm ranks, const std::function<Context(MPI_Comm)>& open);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  static Network& of(const mpi::Communicator& ranks) { return *ranks.network_; }
  const Context& context() const { return *context_; }
  int rank() const { return channel_->rank; }
  int size() const { return channel_->size; }
  /// Throws `ArgumentError` if there is no such rank.
  void require_rank(int peer) const;

  Event send(const AnyBuffer& buffer, int to, const After& order);
  Event receive(const AnyBuffer& buffer, int from, const After& order);
  Event all_reduce(const AnyBuffer& buffer, Operation operation, const After& order);
  /// Collective and blocking: every rank's values, of which each gives the same number, in the order of the ranks.
  std::vector<std::uint64_t> all_gather(std::span<const std::uint64_t> own);
  /// As `all_gather`, where `counts` says how many each rank gives.
  std::vector<std::uint64_t> all_gather(std::span<const std::uint64_t> own, const std::vector<int>& counts);
  /// Collective and blocking: gives one value to each rank, and returns the one from each.
  std::vector<std::uint64_t> all_to_all(std::span<const std::uint64_t> own);

  /// Calls `body`, and tells all ranks of what it throws.
  template <class Body>
  auto shared_failure(const Body& body) {
    try {
      return body();
    } catch (...) {
      fail(std::current_exception());
      throw;
    }
  }

 private:
  using Staged = HostMemory<std::byte>;
  /// One step of an operation: it posts requests, all of which end before the next step.
  using Step = std::function<void(std::vector<MPI_Request>&)>;
  struct Exchange {
    std::string_view name;
    Channel::Count partner;  ///< What the other side must issue.
    int peer;
    std::uint64_t number;
    std::shared_ptr<void> memory;  ///< What the requests point into.
    std::vector<Step> steps;
  };

  Event submit(Exchange exchange, const After& order);
  Event submit_collective(std::string_view name, std::shared_ptr<void> memory, std::vector<Step> steps, After order);
  std::vector<std::uint64_t> exchange_words(
      std::span<const std::uint64_t> own, std::size_t total,
      const std::function<int(const std::uint64_t*, std::uint64_t*, MPI_Request*)>& post);
  std::uint64_t number(Channel::Count count, int peer);
  Staged stage(std::size_t bytes);
  void recycle(Staged memory, const Event& last_use);
  void fail(const std::exception_ptr& cause);

  std::shared_ptr<Channel> channel_;
  std::optional<Context> context_;
  int exceptions_ = std::uncaught_exceptions();
  std::recursive_mutex mutex_;
  Event last_collective_;
  std::deque<Event> pending_;
  std::map<std::size_t, std::deque<std::pair<Staged, Event>>> staged_;
};

}  // namespace wavecl::detail
