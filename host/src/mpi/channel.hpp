#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace wavecl::detail {

/// Every MPI call of the library is made under this, which is what MPI_THREAD_SERIALIZED asks.
std::unique_lock<std::recursive_mutex> lock_mpi();
void check_mpi(int status);

/// Private communicators for data and for notices, and what the ranks have told each other of their failures and
/// their ends. No wait for another rank blocks inside MPI, so a notice can end any of them. Members need `lock_mpi`.
class Channel {
 public:
  /// How many of each a rank has issued: sends to one peer, receives from it, and collectives.
  enum Count { sends, receives, collectives };
  using Counts = std::array<std::uint64_t, 3>;

  /// Collective. Takes the lock itself.
  explicit Channel(MPI_Comm ranks);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Numbers the next operation. Collectives take peer 0.
  std::uint64_t next(Count count, int peer) { return issued_[static_cast<std::size_t>(peer)][count]++; }
  int tag(std::uint64_t number) const { return static_cast<int>(number % most_tags_); }

  /// Tells every rank, once.
  void fail(const std::string& cause);
  /// Reads the notices that have come. Throws `Error` if any rank has failed.
  void require_health();
  /// Throws `Error` if `peer` has ended without issuing that operation.
  void require_partner(Count count, int peer, std::uint64_t number);
  /// Keeps memory for good that MPI may still touch, since not every request can be cancelled.
  static void abandon(std::shared_ptr<void> memory);
  /// Says that this rank issues nothing more, and waits until all have said so. Takes the lock itself.
  void close();

  MPI_Comm data = MPI_COMM_NULL;
  int rank = 0;
  int size = 1;

 private:
  void post(int peer, int kind, std::string bytes);
  void read_notices();

  MPI_Comm notices_ = MPI_COMM_NULL;
  std::uint64_t most_tags_ = 32767;
  std::vector<Counts> issued_;
  std::vector<std::optional<Counts>> ended_;
  std::optional<std::string> failure_;
  std::deque<std::string> outbox_;
  std::vector<MPI_Request> posted_;
};

}  // namespace wavecl::detail
