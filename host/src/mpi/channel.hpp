#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace wavecl::detail {

/// Every MPI call of the library is made under this, which is what MPI_THREAD_SERIALIZED asks.
std::unique_lock<std::recursive_mutex> lock_mpi();
void check_mpi(int status);

/// Private communicators for data and for notices, and what the ranks have told each other of their failures and
/// their ends. No wait for another rank blocks inside MPI, so a notice can end any of them. Members need `lock_mpi`.
class Channel {
 public:
  enum Kind { sends, receives, collectives };
  /// The k-th send to a peer, the k-th receive from it, or the k-th collective call, whose peer is 0.
  struct Call {
    Kind kind;
    int peer;
    std::uint64_t number;

    bool operator==(const Call&) const = default;
    bool operator<(const Call& other) const {
      return std::tie(kind, peer, number) < std::tie(other.kind, other.peer, other.number);
    }
  };
  /// See `Exchanges`.
  struct Probe {
    int origin;
    Call call;  ///< Of the origin.
    std::uint64_t round;
    Call awaited;  ///< Of the rank that gets it.
  };

  /// Collective. Takes the lock itself.
  explicit Channel(MPI_Comm ranks);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  std::uint64_t issued(Kind kind, int peer) const { return issued_[static_cast<std::size_t>(peer)][kind]; }
  bool has_issued(const Call& call) const { return call.number < issued(call.kind, call.peer); }
  Call next(Kind kind, int peer) { return {kind, peer, issued_[static_cast<std::size_t>(peer)][kind]++}; }
  int tag(const Call& call) const { return static_cast<int>(call.number % most_tags_); }
  /// The ranks that have a part in a call of this one, and what they know that part as.
  std::vector<int> peers_of(const Call& call) const;
  Call partner_of(const Call& call) const;
  static std::string describe(const Call& call);

  /// Tells every rank, once.
  void fail(const std::string& cause);
  /// Reads the notices that have come. Throws `Error` if any rank has failed.
  void require_health();
  /// Throws `Error` if a rank has ended without its part in the call.
  void require_partners(const Call& call) const;
  /// Throws `Error` unless a peer that has made this many sends and receives has matched those of this rank.
  void require_matched(int peer, std::uint64_t its_sends, std::uint64_t its_receives) const;
  void send_probe(int peer, const Probe& probe);
  /// Keeps memory for good that MPI may still touch, since not every request can be cancelled.
  static void abandon(std::shared_ptr<void> memory);

  // A channel closes in two collective steps, which take the lock themselves.

  /// Says that this rank issues nothing more, and waits until all have said so. A message without a partner then fails.
  void end_calls();
  /// Says that this rank's commands have ended, and waits until all have said so. No notice is then on its way, which
  /// a later communicator would inherit. Returns any failure that came about after `end_calls` began.
  std::optional<std::string> leave();

  MPI_Comm data = MPI_COMM_NULL;
  int rank = 0;
  int size = 1;
  std::vector<Probe> probes;  ///< That have come.

 private:
  using Counts = std::array<std::uint64_t, 3>;
  enum class Notice { failure, ended, left, probe };
  struct Posted {
    std::string bytes;
    MPI_Request request;
  };

  void post(int peer, Notice notice, std::string bytes);
  void read_notices();

  MPI_Comm notices_ = MPI_COMM_NULL;
  std::uint64_t most_tags_ = 32767;
  std::vector<Counts> issued_;
  std::vector<std::optional<Counts>> ended_;
  int ranks_left_ = 0;
  bool has_left_ = false;
  bool failed_before_end_ = false;
  std::optional<std::string> failure_;
  std::deque<Posted> outbox_;
};

}  // namespace wavecl::detail
