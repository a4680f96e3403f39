#include "mpi/exchanges.hpp"

#include <fmt/core.h>

#include <cmath>

namespace wavecl::detail {
namespace {

std::chrono::duration<double> age(const Exchange& exchange) {
  return std::chrono::steady_clock::now() - exchange.started;
}

/// A thread that is busy may be the one to make the call.
bool process_has_idled(const Exchange& since) {
  return static_cast<double>(std::clock() - since.busy_at_start) / CLOCKS_PER_SEC < age(since).count() / 2;
}

}  // namespace

std::shared_ptr<Exchange> Exchanges::open(Channel::Kind kind, int peer) {
  const auto lock = lock_mpi();
  if (caller_ != std::this_thread::get_id()) caller_ = {};
  const Channel::Call call = channel.next(kind, peer);
  return open_[call] = std::make_shared<Exchange>(Exchange{call, nullptr, {}});
}

Event Exchanges::submit(const Context& ctx, std::string_view name, const std::shared_ptr<Exchange>& exchange,
                        const After& order) {
  const auto poll = [self = shared_from_this(), exchange] {
    const auto lock = lock_mpi();
    try {
      return self->advance(*exchange);
    } catch (const Error& error) {
      if (!exchange->requests.empty()) Channel::abandon(exchange->memory);
      self->channel.fail(error.what());
      throw;
    }
  };
  const Event event = RankHost::submit(ctx, name, poll, order);
  {
    const auto lock = lock_mpi();
    exchange->event = event;
  }
  // If what it depends on fails, it never starts. The other ranks must still hear.
  return RankHost::then(event, [self = shared_from_this(), call = exchange->call](const std::exception_ptr& failure) {
    const auto lock = lock_mpi();
    self->open_.erase(call);
    if (failure) self->channel.fail(RankHost::describe(failure));
  });
}

bool Exchanges::advance(Exchange& exchange) {
  if (exchange.next_step == 0) {
    channel.require_health();
    exchange.started = std::chrono::steady_clock::now();
  }
  std::vector<MPI_Request>& requests = exchange.requests;
  while (true) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
    if (!done) break;
    requests.clear();
    if (exchange.next_step == exchange.steps.size()) return true;
    exchange.steps[exchange.next_step++](requests);
  }
  channel.require_health();
  channel.require_partners(exchange.call);
  // Reading the process's clock costs a system call, so a short wait does without.
  if (exchange.busy_at_start == 0 && age(exchange) > patience / 16) exchange.busy_at_start = std::clock();
  if (age(exchange) > patience * std::exp2(exchange.rounds))
    send_probes(exchange, {channel.rank, exchange.call, ++exchange.rounds, {}});
  for (const Channel::Probe& probe : std::exchange(channel.probes, {})) follow(probe);
  return false;
}

void Exchanges::send_probes(const Exchange& from, Channel::Probe probe) {
  probe.awaited = channel.partner_of(from.call);
  for (const int peer : channel.peers_of(from.call)) channel.send_probe(peer, probe);
}

bool Exchanges::is_in_the_way(const Exchange& exchange, const Channel::Call& awaited) const {
  if (!channel.has_issued(awaited))
    return caller_ != std::thread::id() && RankHost::holds_up(exchange.event, caller_) && process_has_idled(exchange);
  const auto part = open_.find(awaited);
  return part != open_.end() && part->second->next_step == 0 && RankHost::holds_up(exchange.event, part->second->event);
}

void Exchanges::follow(const Channel::Probe& probe) {
  if (channel.has_issued(probe.awaited) && !open_.contains(probe.awaited)) return;
  for (const auto& [call, exchange] : open_) {
    // A short send ends without its receive, so one that has only just started proves nothing.
    if (exchange->requests.empty() || age(*exchange) < patience / 2 || !is_in_the_way(*exchange, probe.awaited))
      continue;
    if (probe.origin == channel.rank && probe.call == call) {
      throw Error(
          fmt::format("The ranks wait for each other. Rank {} waits in {}, whose other side cannot start before that "
                      "ends. Make the ranks' calls match, in an order that can run.",
                      channel.rank, Channel::describe(call)));
    }
    std::uint64_t& latest = exchange->passed_on[{probe.origin, probe.call}];
    if (latest >= probe.round) continue;
    latest = probe.round;
    send_probes(*exchange, probe);
  }
}

}  // namespace wavecl::detail
