#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>

#include <wavecl/mpi.hpp>

#include "mpi/exchanges.hpp"

namespace wavecl::detail {

/// A communicator's commands. Data passes through pinned memory, by ordinary transfers before and after a command
/// that the engine polls; so a message waits only for its own data, and holds up only what needs it.
class Network final : public Ranks {
 public:
  /// Collective. If `open` throws on any rank, this throws on all.
  Network(MPI_Comm ranks, const std::function<Context(MPI_Comm)>& open);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() override;

  static Network& of(const mpi::Communicator& ranks) { return *ranks.network_; }
  const Context& context() const override { return *context_; }
  int rank() const override { return channel_.rank; }
  int size() const override { return channel_.size; }
  /// Throws `ArgumentError` if there is no such rank.
  void require_rank(int peer) const;

  Event send(const AnyBuffer& buffer, int to, const After& order) override;
  Event receive(const AnyBuffer& buffer, int from, const After& order) override;
  Event all_reduce(const AnyBuffer& buffer, Operation operation, const After& order);
  Words all_gather(const std::string& call, std::span<const std::uint64_t> own, std::vector<int> counts) override;
  Words all_to_all(const std::string& call, std::span<const std::uint64_t> own) override;
  /// Collective: waits for the commands of all ranks. With `matched`, every message so far must have its partner.
  void finish(bool matched);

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
  using Step = Exchange::Step;

  Event submit(std::string_view name, const std::shared_ptr<Exchange>& exchange, const After& order);
  /// `step` follows once all ranks have been found to make the same `call`.
  Event submit_collective(const std::string& call, std::shared_ptr<void> memory, const Step& step, After order);
  Words exchange_words(const std::string& call, std::span<const std::uint64_t> own, std::size_t total,
                       const std::function<int(const std::uint64_t*, std::uint64_t*, MPI_Request*)>& post);
  Staged stage(std::size_t bytes);
  void recycle(Staged memory, const Event& last_use);
  void fail(const std::exception_ptr& cause);

  std::shared_ptr<Exchanges> exchanges_;
  Channel& channel_;
  std::optional<Context> context_;
  int exceptions_ = std::uncaught_exceptions();
  std::mutex mutex_;
  Event last_collective_;
  std::deque<Event> pending_;
  std::map<std::size_t, std::deque<std::pair<Staged, Event>>> staged_;
};

}  // namespace wavecl::detail
