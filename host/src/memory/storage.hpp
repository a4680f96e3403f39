#pragma once

#include <memory>
#include <string>
#include <vector>

#include "memory/intervals.hpp"
#include "memory/pool.hpp"
#include "schedule/hazards.hpp"

namespace wavecl::detail {

class Memory;

/// A buffer's data in one place.
struct Replica {
  Block block;
  Intervals valid;  ///< The bytes that are current here, or will be once the submitted commands have run.
  HazardMap<CommandPtr> hazards;
};

/// The data behind a buffer and its views. Places are numbered as the context's devices, then the host. A device
/// that shares the host's memory serves as the host too. The engine's lock covers it.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  enum class Kind : std::uint8_t {
    owned,
    wrapped,    ///< Over the caller's host memory, which gets the data back at the end.
    adopted,    ///< Over the caller's OpenCL buffer or image, where the data stays.
    untracked,  ///< A `DevicePtr`: nothing is inferred, and uses are noted only to keep it alive.
  };

  Storage(std::shared_ptr<Memory> memory, Kind storage_kind, std::size_t device, std::size_t size);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Memory& memory() const { return *memory_; }
  Replica& at(std::size_t place) { return replicas_[place]; }
  std::size_t host_place() const { return host_place_; }
  /// Whether all the data is at `place`, as in a loop of launches. Then nothing has to move there.
  bool is_whole_at(std::size_t place) const { return replicas_[place].valid.is_exactly({0, bytes}); }
  /// Where data that comes from the host should go.
  std::size_t preferred_device() const { return kind == Kind::owned || kind == Kind::wrapped ? last_device_ : home; }
  /// The place that best serves a read by the host.
  std::size_t place_to_read(Interval range);

  /// Gives `place` its memory. May release the lock, so it comes before the steps below.
  void allocate(Engine::Lock& lock, std::size_t place);
  /// Also gives memory to the places through which the data must travel.
  void allocate_route(Engine::Lock& lock, std::size_t place, Interval range, Access access);
  /// Submits the transfers that make `range` valid at `place`.
  void make_current(std::size_t place, Interval range);
  /// Calls `found(command, supplies_data)` for what an access must follow.
  template <class Found>
  void each_hazard(std::size_t place, Interval range, Access access, const Found& found) const {
    if (kind != Kind::untracked) replicas_[place].hazards.find(range.begin, range.end, access, found);
  }
  /// Adds to `order` what an access must follow.
  void find_hazards(std::size_t place, Interval range, Access access, Order& order) const;
  /// Notes a submitted command's access. A write makes every other place stale.
  void record(std::size_t place, Interval range, Access access, const CommandPtr& command);
  /// After a command's accesses are all recorded: returns adopted data to its object, and frees what is stale.
  void settle(std::size_t place);

  /// The driver buffer that starts with `range`, and with `exact_size` ends with it. Throws `ArgumentError`, without
  /// its subject, if it is misaligned.
  const DeviceMemory& view(std::size_t device, Interval range, bool exact_size) {
    last_device_ = device;
    const DeviceMemory& whole = replicas_[device].block.memory;
    return whole.handle && range.begin == 0 && !exact_size ? whole : make_view(device, range, exact_size);
  }
  /// Every command that may still use it.
  std::vector<CommandPtr> pending() const;

  const Kind kind;
  const std::size_t home;  ///< The device that it was made on.
  const std::size_t bytes;
  std::string name = "buffer";
  bool host_in_use = false;  ///< The host works on it in place, so its copy there is worth keeping.

 private:
  void note_read(Replica& replica, Interval range, const CommandPtr& command) const;
  void transfer(std::size_t from, std::size_t to, Interval range);
  void write_back();
  const DeviceMemory& make_view(std::size_t device, Interval range, bool exact_size);

  std::shared_ptr<Memory> memory_;
  std::vector<Replica> replicas_;
  std::size_t host_place_;
  std::size_t last_device_;
  std::size_t only_place_ = SIZE_MAX;  ///< Has all the data, and no other place has any.
};

}  // namespace wavecl::detail
