#include "mpi/channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <thread>

#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Waits with the lock released between looks, since the other ranks may first need messages that this one has yet
/// to post.
void await(std::unique_lock<std::recursive_mutex>& lock, const std::function<bool()>& done) {
  while (!done()) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    lock.lock();
  }
}

MPI_Comm private_copy(MPI_Comm ranks) {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(ranks, &copy));
  check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN));
  return copy;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_mpi() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(fmt::format("An MPI call failed: {}. Check the ranks' arguments and the network.", text.data()));
}

Channel::Channel(MPI_Comm ranks) {
  auto lock = lock_mpi();
  int started = 0;
  int ended = 0;
  int level = MPI_THREAD_SINGLE;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended)
    throw ArgumentError(
        "MPI is not running. Make a wavecl::mpi::Environment first, and let it outlive the communicator.");
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_SERIALIZED) {
    throw ArgumentError(
        "WaveCL calls MPI from its own thread, which needs MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE. "
        "Use MPI_Init_thread, or a wavecl::mpi::Environment, in place of MPI_Init.");
  }
  if (ranks == MPI_COMM_NULL)
    throw ArgumentError("The communicator is MPI_COMM_NULL. Pass one that this rank belongs to.");
  // Once every rank is here, none waits for another's earlier messages, so setting up may block inside MPI.
  MPI_Request arrival = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(ranks, &arrival));
  await(lock, [&] {
    int done = 0;
    check_mpi(MPI_Test(&arrival, &done, MPI_STATUS_IGNORE));
    return done != 0;
  });
  data = private_copy(ranks);
  notices_ = private_copy(ranks);
  MPI_Comm_rank(data, &rank);
  MPI_Comm_size(data, &size);
  int* bound = nullptr;
  int found = 0;
  if (MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found) == MPI_SUCCESS && found)
    most_tags_ = static_cast<std::uint64_t>(*bound);
  issued_.resize(static_cast<std::size_t>(size));
  ended_.resize(static_cast<std::size_t>(size));
}

std::vector<int> Channel::peers_of(const Call& call) const {
  std::vector<int> peers(call.kind == collectives ? static_cast<std::size_t>(size) : 1);
  std::iota(peers.begin(), peers.end(), call.peer);
  return peers;
}

Channel::Call Channel::partner_of(const Call& call) const {
  return call.kind == collectives ? call : Call{call.kind == sends ? receives : sends, rank, call.number};
}

std::string Channel::describe(const Call& call) {
  if (call.kind == collectives) return "a collective call";
  return fmt::format("message {} {} rank {}", call.number + 1, call.kind == sends ? "to" : "from", call.peer);
}

void Channel::post(int peer, Notice notice, std::string bytes) {
  if (has_left_) return;
  for (int done = 0; !outbox_.empty(); outbox_.pop_front()) {
    check_mpi(MPI_Test(&outbox_.front().request, &done, MPI_STATUS_IGNORE));
    if (!done) break;
  }
  Posted& posted = outbox_.emplace_back(Posted{std::move(bytes), MPI_REQUEST_NULL});
  check_mpi(MPI_Isend(posted.bytes.data(), static_cast<int>(posted.bytes.size()), MPI_BYTE, peer,
                      static_cast<int>(notice), notices_, &posted.request));
}

void Channel::send_probe(int peer, const Probe& probe) { post(peer, Notice::probe, bytes_of(probe)); }

void Channel::fail(const std::string& cause) {
  // Short enough to be sent at once, without the receiver's help.
  constexpr std::size_t longest = 2000;
  if (failure_) return;
  failure_ = fmt::format("Rank {} failed: {}", rank, cause.substr(0, longest));
  for (int peer = 0; peer < size; ++peer) {
    if (peer != rank) post(peer, Notice::failure, *failure_);
  }
}

void Channel::read_notices() {
  while (true) {
    int waiting = 0;
    int length = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, notices_, &waiting, &status));
    if (!waiting) return;
    MPI_Get_count(&status, MPI_BYTE, &length);
    std::string bytes(static_cast<std::size_t>(length), '\0');
    check_mpi(MPI_Recv(bytes.data(), length, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, notices_, MPI_STATUS_IGNORE));
    switch (static_cast<Notice>(status.MPI_TAG)) {
      case Notice::failure: failure_ = failure_.value_or(bytes); break;
      case Notice::ended:
        std::memcpy(&ended_[static_cast<std::size_t>(status.MPI_SOURCE)].emplace(), bytes.data(), sizeof(Counts));
        break;
      case Notice::left: ++ranks_left_; break;
      case Notice::probe: std::memcpy(&probes.emplace_back(), bytes.data(), sizeof(Probe)); break;
    }
  }
}

void Channel::require_health() {
  read_notices();
  if (failure_) throw Error(*failure_);
}

void Channel::require_partners(const Call& call) const {
  const Kind kind = partner_of(call).kind;
  for (const int peer : peers_of(call)) {
    const std::optional<Counts>& ended = ended_[static_cast<std::size_t>(peer)];
    if (!ended || call.number < (*ended)[kind]) continue;
    throw Error(fmt::format("Rank {} ended without the {} that rank {} waits for. Make the ranks' calls match.", peer,
                            std::array{"send", "receive", "collective call"}.at(kind), rank));
  }
}

void Channel::require_matched(int peer, std::uint64_t its_sends, std::uint64_t its_receives) const {
  const auto require = [](int from, std::uint64_t sent, int to, std::uint64_t received) {
    if (sent == received) return;
    throw Error(
        fmt::format("A message has no partner: rank {} made {} sends to rank {}, which made {} receives from it. "
                    "Make the ranks' calls match.",
                    from, sent, to, received));
  };
  require(rank, issued(sends, peer), peer, its_receives);
  require(peer, its_sends, rank, issued(receives, peer));
}

void Channel::abandon(std::shared_ptr<void> memory) {
  static auto* const kept = new std::vector<std::shared_ptr<void>>;
  kept->push_back(std::move(memory));
}

void Channel::end_calls() {
  auto lock = lock_mpi();
  failed_before_end_ = failure_.has_value();
  for (int peer = 0; peer < size; ++peer)
    post(peer, Notice::ended, bytes_of(Counts{issued(sends, peer), issued(receives, peer), issued(collectives, 0)}));
  await(lock, [this] {
    read_notices();
    return std::ranges::none_of(ended_, std::logical_not{});
  });
}

std::optional<std::string> Channel::leave() {
  auto lock = lock_mpi();
  try {
    for (int peer = 0; peer < size; ++peer) {
      const Counts counts = ended_[static_cast<std::size_t>(peer)].value_or(Counts{});
      require_matched(peer, counts[sends], counts[receives]);
    }
  } catch (const Error& error) {
    fail(error.what());
  }
  for (int peer = 0; peer < size; ++peer) post(peer, Notice::left, {});
  has_left_ = true;
  await(lock, [this] {
    read_notices();
    return ranks_left_ == size;
  });
  return failed_before_end_ ? std::nullopt : failure_;
}

Channel::~Channel() {
  const auto lock = lock_mpi();
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended) return;
  for (Posted& posted : outbox_) MPI_Wait(&posted.request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&notices_);
  // After a failure it may hold messages that nobody will take, which a later communicator must not inherit.
  if (!failure_) MPI_Comm_free(&data);
}

}  // namespace wavecl::detail
