#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include <wavecl/buffer.hpp>

#include "memory/wraps.hpp"
#include "transfer/staging.hpp"

namespace wavecl::detail {

/// What a context's buffers share. Each buffer keeps it, and through it the engine, alive. Any thread may use it.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  explicit Memory(std::shared_ptr<Engine> engine);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  Engine& engine() const { return *engine_; }
  const std::shared_ptr<Engine>& shared_engine() const { return engine_; }
  Pool& pool() { return *pool_; }
  Wraps& wraps() { return wraps_; }
  const std::shared_ptr<Staging>& staging(std::size_t device) const { return staging_[device]; }

  /// What nothing has written reads as zeros.
  AnyBuffer create(std::size_t device, const Type& type, std::size_t count);
  /// For WaveCL's own use: what nothing has written is undefined.
  AnyBuffer create_scratch(std::size_t device, const Type& type, std::size_t count);
  /// One element, in a mailbox where that helps.
  AnyBuffer create_result(std::size_t device, const Type& type);
  AnyBuffer capture(std::size_t device, const void* data, std::size_t bytes);
  AnyBuffer wrap(std::size_t device, void* data, std::size_t bytes);
  AnyBuffer create_untracked(std::size_t device, const Type& type, std::size_t count);
  /// The tracked buffer for an OpenCL buffer, sub-buffer or image. An image counts as one byte.
  AnyBuffer adopt(cl_mem memory);
  /// Makes `adopt` find this storage by the handle of its device memory.
  void publish(const AnyBuffer& buffer, cl_mem memory);
  /// Lets go of what finished commands used, and with `spares` of the pool's blocks too.
  void tidy(bool spares);
  /// Adopted objects refer to this, so it must let go of them when the context ends.
  void close();

 private:
  struct Known {
    std::weak_ptr<Storage> storage;
    std::shared_ptr<Storage> kept;  ///< An adopted object's hazards must last from one command to the next.
  };
  std::size_t checked_bytes(std::size_t device, const Type& type, std::size_t count);
  /// Needs `mutex_`.
  void forget_idle();

  std::shared_ptr<Engine> engine_;
  std::shared_ptr<Pool> pool_;
  std::vector<std::shared_ptr<Staging>> staging_;
  Wraps wraps_;
  std::mutex mutex_;
  std::unordered_map<cl_mem, Known> known_;
  std::size_t next_sweep_ = 0;
};

Memory& memory_of(const Context& ctx);

}  // namespace wavecl::detail
