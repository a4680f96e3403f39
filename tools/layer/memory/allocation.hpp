#pragma once

#include "layer/memory/heap.hpp"

namespace wavecl::layer {

/// The memory of a buffer or an image, from the program's creating it to its releasing that and all its parts.
/// Any thread may use it.
class Allocation {
 public:
  Allocation(std::shared_ptr<SeenContext> owner, cl_mem memory, BufferShape made_as, bool may_be_reused);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  /// Before the program gets it: it was a spare, and has old contents.
  void inherit(Fences fences);
  /// Before the program gets it: WaveCL has filled it, in place of `CL_MEM_COPY_HOST_PTR`.
  void note_filled() {
    hides_copy_ = is_resident_ = true;
    note_overwritten();
  }
  bool hides_copy() const { return hides_copy_; }
  bool is_inherited() const { return is_inherited_; }

  /// To be called before each command that uses it. Puts in front of that whatever it must follow, and zeros, unless
  /// the command overwrites all of it. Throws `DriverError`.
  void prepare(SeenQueue& queue, cl_command_queue on, bool overwrites) {
    if (prepared_for_.load(std::memory_order_acquire) != queue.number) prepare_anew(queue, on, overwrites);
  }
  void note_overwritten() { contents_ = Contents::own; }
  /// Waits until it is as a new buffer would be, for uses that the layer cannot follow. It is never reused then.
  void disown();
  void forbid_reuse() { may_be_reused_ = false; }
  bool was_used() const;

  void note_mapped(const void* address, std::size_t bytes);
  void note_unmapped(const void* address);
  bool is_mapped() const { return maps_ != 0; }

  /// What the next use must follow, once the program has released it. Nothing if it is not to be reused.
  std::optional<Fences> retire();

  const std::shared_ptr<SeenContext> context;
  Heap& heap;
  const cl_mem handle;      // NOLINT(misc-misplaced-const)
  const BufferShape shape;  ///< With the flags that the driver was given.

 private:
  enum class Contents : std::uint8_t { own, stale, being_zeroed };

  void prepare_anew(SeenQueue& queue, cl_command_queue on, bool overwrites);
  /// Calls `zero` with the fences if the contents are stale, and keeps those that it returns.
  template <class Zero>
  void zero_once(const Zero& zero);
  Fences zero_apart(const Fences& fences);
  Fences fences() const;

  bool hides_copy_ = false;
  bool is_inherited_ = false;
  bool is_resident_ = false;
  std::atomic<bool> may_be_reused_;
  std::atomic<Contents> contents_{Contents::own};
  std::atomic<std::size_t> prepared_for_{SIZE_MAX};  ///< The number of a queue.
  std::atomic<int> maps_{0};

  mutable std::mutex mutex_;
  Fences fences_;
  std::vector<std::shared_ptr<QueueProgress>> users_;
  std::vector<const void*> addresses_;  ///< At which it is known to be pinned.
};

/// A buffer or an image that the program holds, in a context that has a `Heap`.
struct HeldMemory {
  std::shared_ptr<Allocation> allocation;
  std::size_t bytes;
  cl_mem_flags flags;  ///< As the program gave them.
  bool is_image = false;
  bool is_part = false;  ///< Of other memory: a sub-buffer, or an image of a buffer.
};

/// Disowns every allocation of a context, or with null of all.
void disown_allocations(const SeenContext* context);

}  // namespace wavecl::layer
