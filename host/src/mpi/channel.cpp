#include "mpi/channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <thread>

#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

constexpr int failure_notice = 0;
constexpr int end_notice = 1;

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

void Channel::post(int peer, int kind, std::string bytes) {
  const std::string& kept = outbox_.emplace_back(std::move(bytes));
  check_mpi(MPI_Isend(kept.data(), static_cast<int>(kept.size()), MPI_BYTE, peer, kind, notices_,
                      &posted_.emplace_back(MPI_REQUEST_NULL)));
}

void Channel::fail(const std::string& cause) {
  // Short enough to be sent at once, without the receiver's help.
  constexpr std::size_t longest = 2000;
  if (failure_) return;
  failure_ = fmt::format("Rank {} failed: {}", rank, cause.substr(0, longest));
  for (int peer = 0; peer < size; ++peer) {
    if (peer != rank) post(peer, failure_notice, *failure_);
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
    if (status.MPI_TAG == end_notice) {
      std::memcpy(ended_[static_cast<std::size_t>(status.MPI_SOURCE)].emplace().data(), bytes.data(), sizeof(Counts));
    } else if (!failure_) {
      failure_ = bytes;
    }
  }
}

void Channel::require_health() {
  read_notices();
  if (failure_) throw Error(*failure_);
}

void Channel::require_partner(Count count, int peer, std::uint64_t number) {
  const std::optional<Counts>& ended = ended_[static_cast<std::size_t>(peer)];
  if (!ended || number < (*ended)[count]) return;
  throw Error(fmt::format("Rank {} ended without the {} that rank {} waits for. Make the ranks' calls match.", peer,
                          std::array{"send", "receive", "collective call"}.at(count), rank));
}

void Channel::abandon(std::shared_ptr<void> memory) {
  static auto* const kept = new std::vector<std::shared_ptr<void>>;
  kept->push_back(std::move(memory));
}

void Channel::close() {
  auto lock = lock_mpi();
  for (int peer = 0; peer < size; ++peer) {
    Counts counts = issued_[static_cast<std::size_t>(peer)];
    counts[collectives] = issued_[0][collectives];
    post(peer, end_notice, {reinterpret_cast<const char*>(counts.data()), sizeof counts});
  }
  await(lock, [this] {
    read_notices();
    return std::ranges::none_of(ended_, std::logical_not{});
  });
}

Channel::~Channel() {
  const auto lock = lock_mpi();
  int ended = 0;
  MPI_Finalized(&ended);
  if (ended) return;
  MPI_Waitall(static_cast<int>(posted_.size()), posted_.data(), MPI_STATUSES_IGNORE);
  MPI_Comm_free(&notices_);
  // After a failure it may hold messages that nobody will take, which a later communicator must not inherit.
  if (!failure_) MPI_Comm_free(&data);
}

}  // namespace wavecl::detail
