#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "memory/host_memory.hpp"
#include "schedule/engine.hpp"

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
struct Views : std::map<std::pair<std::size_t, std::size_t>, DeviceMemory> {
  Views() = default;
  Views(Views&&) = default;
  Views& operator=(Views&&) = default;
  ~Views();
};

/// One allocation. On a device that shares the host's memory it has both a host pointer and a driver buffer.
struct Block {
  std::shared_ptr<std::byte> host;
  std::shared_ptr<std::byte> svm;
  DeviceMemory memory;
  Views views;
  std::shared_ptr<void> charge;  ///< Counts the block against its device while it lives.
  std::size_t capacity = 0;
  bool reusable = false;
};

/// Allocates blocks, keeps them for reuse, and keeps whatever pending commands still use alive until they end.
/// So commands can hold plain pointers. The engine's lock covers it.
class Pool {
 public:
  explicit Pool(Engine& engine);

  /// `pending` receives the commands that the block's first write must follow. May wait, without the lock, for
  /// memory that commands are about to let go. Throws `OutOfMemoryError`.
  Block take(Engine::Lock& lock, std::size_t device, std::size_t bytes, std::vector<CommandPtr>& pending);
  /// A block that no command uses and that is not kept afterwards; SVM if the device has it.
  Block take_untracked(Engine::Lock& lock, std::size_t device, std::size_t bytes);
  /// For a copy on the host. It needs no lock.
  std::shared_ptr<std::byte> take_host(std::size_t bytes) { return host_.take(bytes); }
  /// Gives a block that has only host memory its driver buffer.
  void attach(Block& block, std::size_t device) const;

  void give_back(std::size_t device, Block block, std::vector<CommandPtr> pending);
  void keep_until(std::shared_ptr<void> owner, std::vector<CommandPtr> pending);
  /// Frees what was kept for commands that have ended.
  void sweep();
  /// As `sweep`, in constant time.
  void sweep_some();
  /// Frees every block that is not in use.
  void release();
  /// Hands over everything, with the commands that it must outlive.
  std::shared_ptr<void> surrender(Order& order);

  [[noreturn]] void refuse(std::size_t device, std::size_t bytes) const;
  /// Bytes allocated on a device, spare blocks included.
  std::size_t allocated(std::size_t device) const { return *devices_[device].allocated; }

 private:
  struct Spare {
    Block block;
    std::vector<CommandPtr> pending;
  };
  struct Kept {
    std::shared_ptr<void> owner;
    std::vector<CommandPtr> pending;
  };
  struct DevicePool {
    std::map<std::size_t, std::deque<Spare>> spares;  ///< By capacity, oldest first.
    std::size_t spare_bytes = 0;
    std::shared_ptr<std::atomic<std::size_t>> allocated = std::make_shared<std::atomic<std::size_t>>(0);
  };

  bool settled(std::vector<CommandPtr>& pending);
  Block allocate(Engine::Lock& lock, std::size_t device, std::size_t bytes, bool svm);
  Block try_allocate(std::size_t device, std::size_t bytes, bool svm);

  Engine& engine_;
  std::vector<DevicePool> devices_;
  std::list<Kept> kept_;
  HostPool host_;
};

}  // namespace wavecl::detail
