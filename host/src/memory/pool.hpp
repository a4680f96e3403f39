#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "schedule/engine.hpp"
#include "transfer/block_cache.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {

/// A driver buffer with an identity that, unlike its address, is never reused.
struct DeviceMemory {
  MemoryHandle handle;
  std::uint64_t serial = 0;

  DeviceMemory() = default;
  explicit DeviceMemory(MemoryHandle memory);
};

/// The sub-buffers of a block, by start and end. They are released newest first: NVIDIA's driver crashes if one
/// outlives an older one that it overlaps.
struct SubBuffers : std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<DeviceMemory>> {
  SubBuffers() = default;
  SubBuffers(SubBuffers&&) = default;
  SubBuffers& operator=(SubBuffers&&) = default;
  ~SubBuffers();
};

/// One allocation. On a device that shares the host's memory it has both a host pointer and a driver buffer.
struct Block {
  std::shared_ptr<std::byte> host;
  std::shared_ptr<std::byte> svm;
  DeviceMemory memory;
  SubBuffers sub_buffers;
  std::shared_ptr<void> charge;  ///< Counts the block against its device while it lives.
  std::size_t capacity = 0;
  bool reusable = false;
  bool is_mailbox = false;
};

using Commands = std::vector<CommandPtr>;

/// Allocates blocks, keeps them for reuse, and keeps whatever pending commands still use alive until they end. So
/// commands can hold plain pointers. Any thread may use it, but not under the engine's lock.
///
/// Memory that only pending commands still need is *in flight*. A caller that asks for more while too much is in flight
/// waits for the oldest of those commands, and so does one whose allocation fails.
class Pool {
 public:
  explicit Pool(Engine& engine);

  /// `pending` receives the commands that the block's first write must follow. Throws `OutOfMemoryError`.
  Block take(std::size_t device, std::size_t bytes, Commands& pending);
  /// A block that no command uses and that is not kept afterwards; SVM if the device has it.
  Block take_untracked(std::size_t device, std::size_t bytes);
  /// One that no command uses, as `allocate_mailbox` gives.
  Block take_mailbox(std::size_t device);
  /// For a copy on the host.
  std::shared_ptr<std::byte> take_host(std::size_t bytes);
  /// Gives a block that has only host memory its driver buffer.
  void attach(Block& block, std::size_t device) const;

  void give_back(std::size_t device, Block block, Commands pending);
  /// `bytes` is what the owner holds, if that is much.
  void keep_until(std::shared_ptr<void> owner, Commands pending, std::size_t bytes = 0);
  /// Frees what was kept for commands that are known to have ended.
  void sweep() { sweep(SIZE_MAX); }
  /// As `sweep`, in constant time.
  void sweep_some() { sweep(2); }
  /// Frees every block that is not in use.
  void release();
  /// Frees the oldest memory in flight, once its commands have ended. False if there is none that can be waited for.
  bool reclaim();
  /// Hands over everything, with the commands that it must outlive.
  std::shared_ptr<void> surrender(Commands& pending);

  [[noreturn]] void refuse(std::size_t device, std::size_t bytes) const;
  /// Bytes allocated on a device, spare blocks included.
  std::size_t allocated(std::size_t device) const { return *devices_[device].allocated; }
  /// The same, for one who may outlive the pool.
  std::shared_ptr<const std::atomic<std::size_t>> allocation_count(std::size_t device) const {
    return devices_[device].allocated;
  }

 private:
  struct Spare {
    Block block;
    Commands pending;
  };
  struct Kept {
    std::shared_ptr<void> owner;
    Commands pending;
  };
  struct Flight {
    std::size_t bytes;
    Commands pending;
  };
  struct DevicePool {
    BlockCache<std::size_t, Spare> spares;  ///< By capacity.
    std::vector<Block> mailboxes;
    bool lacks_mailboxes = false;
    std::shared_ptr<std::atomic<std::size_t>> allocated = std::make_shared<std::atomic<std::size_t>>(0);
  };

  /// `busy_too` takes one that commands still use, where that is worth the order that it forces.
  std::optional<Spare> take_spare(std::size_t device, std::size_t bytes, bool busy_too);
  Block allocate(std::size_t device, std::size_t bytes, bool svm);
  Block try_allocate(std::size_t device, std::size_t bytes, bool svm);
  void sweep(std::size_t looks);
  /// Leaves them for `sweep` to free. Needs `mutex_`, as does the next.
  void retire(std::vector<Spare> spares);
  void note_flight(std::size_t bytes, const Commands& pending);
  /// Waits while too much is in flight, before `bytes` more are taken from the system. Returns whether it did.
  bool pace(std::size_t bytes);
  bool await(const Commands& pending, std::chrono::seconds patience);

  Engine& engine_;
  std::size_t most_in_flight_;
  std::mutex mutex_;
  std::vector<DevicePool> devices_;
  std::list<Kept> kept_;
  std::deque<Flight> flights_;  ///< Oldest first.
  std::size_t in_flight_ = 0;
  HostPool host_;
};

}  // namespace wavecl::detail
