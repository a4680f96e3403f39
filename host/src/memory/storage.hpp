#pragma once

#include <bit>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "memory/intervals.hpp"
#include "memory/pool.hpp"
#include "schedule/hazards.hpp"

namespace wavecl::detail {

class Memory;

/// The data behind a buffer and its views. Places are numbered as the context's devices, then the host. A device
/// that shares the host's memory serves as the host too.
///
/// It has two sides. Which bytes are current where, and which commands use them, is bookkeeping under the engine's
/// lock. Memory and driver objects are got without that lock, while a command is prepared.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  enum class Kind : std::uint8_t {
    owned,
    wrapped,    ///< Over the caller's host memory, which gets the data back at the end.
    adopted,    ///< Over the caller's OpenCL buffer or image, where the data stays.
    mailbox,    ///< In host memory that its device uses directly: see mailbox.hpp.
    untracked,  ///< A `DevicePtr`: nothing is inferred, and uses are noted only to keep it alive.
  };

  /// Unless it is `owned`, `block` has its data.
  Storage(std::shared_ptr<Memory> memory, Kind storage_kind, std::size_t device, std::size_t size, Block block = {});
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Memory& memory() const { return *memory_; }
  std::size_t host_place() const { return host_place_; }
  /// Where data that comes from the host should go.
  std::size_t preferred_device() const {
    return kind == Kind::owned || kind == Kind::wrapped ? last_device_.load() : home;
  }
  std::string name() const;
  void set_name(std::string name);

  // These are called without the engine's lock. They may wait for memory, and throw `OutOfMemoryError`.

  /// Its block on a device, with a driver buffer. That stays as it is for as long as the storage lives.
  const Block& on_device(std::size_t device) {
    if (!replicas_[device].attached.load(std::memory_order_acquire)) attach(device);
    last_device_.store(device, std::memory_order_relaxed);
    return replicas_[device].block;
  }
  /// Its memory on the host, which stays there until the matching `unpin_host`.
  std::byte* pin_host();
  void unpin_host() { --host_pins_; }
  /// For one that is `wrapped`: keeps it from being destroyed until the matching `unpin_host`. It may be called under
  /// the engine's lock.
  void pin_wrapped() { ++host_pins_; }
  /// A driver buffer of exactly these bytes. The command that uses it must keep it. Throws `ArgumentError`, without
  /// its subject, if the driver allows none that starts there.
  std::shared_ptr<DeviceMemory> exact_buffer(std::size_t device, Interval range);
  /// Keeps the pool from handing its block to another buffer, since the caller may keep the driver's object.
  void expose(std::size_t device);

  // These are called under the engine's lock.

  /// Whether all the data is at `place` and nowhere else, as in a loop of launches.
  bool is_only_at(std::size_t place) const { return only_place_ == place; }
  /// Whether a command has put data there, so that the driver has allocated it.
  bool has_data_at(std::size_t place) const {
    return version_ != 0 && (is_only_at(place) || !replicas_[place].valid.empty());
  }
  bool is_current(std::size_t place, Interval range) const { return replicas_[place].valid.covers(range); }
  /// The place that best serves a read by the host.
  std::size_t place_to_read(Interval range) const;

  static constexpr std::size_t nowhere = SIZE_MAX;
  struct Move {
    std::size_t from;  ///< `nowhere` for bytes that nothing has written, which become zeros.
    std::size_t to;
    Interval range;
  };
  /// The next transfer that `range` needs in order to be current at `place`, if any.
  std::optional<Move> next_move(std::size_t place, Interval range) const;
  /// Whether that transfer still has to be made, and can be.
  bool still_needs(const Move& move) const;

  /// Adds what an access must follow.
  void find_hazards(std::size_t place, Interval range, Access access, Dependencies& after) const;
  /// Notes a command's access. A write makes every other place stale.
  void record(std::size_t place, Interval range, Access access, const CommandPtr& command);
  /// Calls `visit(alias, shared)` for each alias that has some of `range`, with those bytes as the alias counts them.
  template <class Visit>
  void each_alias(Interval range, const Visit& visit) const {
    for (Storage* alias : aliases) {
      const std::size_t begin = std::max(address() + range.begin, alias->address());
      const std::size_t end = std::min(address() + range.end, alias->address() + alias->bytes);
      if (begin < end) visit(*alias, Interval{begin - alias->address(), end - alias->address()});
    }
  }
  /// Notes the transfer that brings data to a place.
  void record_arrival(std::size_t place, Interval range, const CommandPtr& command);

  /// What is current where, for taking a refused command back.
  using Currency = std::vector<Intervals>;
  Currency currency() const;
  void restore(Currency currency);
  /// Changes with every recorded command.
  std::uint64_t version() const { return version_; }
  /// Changes with every command that writes. Nothing if the data may also change without one.
  std::optional<std::uint64_t> edition() const {
    return kind == Kind::owned && !is_exposed_ ? std::optional(writes_) : std::nullopt;
  }
  /// The latest command that has checked the data, and what it was asked of which edition.
  struct Check {
    std::array<std::uint64_t, 5> question{};
    CommandPtr command;
  } last_check;
  /// The other `wrapped` storages that share some of its memory.
  std::vector<Storage*> aliases;

  /// Memory on the host that is no longer needed once these commands have ended.
  struct Stale {
    std::shared_ptr<std::byte> memory;
    Commands pending;
  };
  /// Gives up the host's copy if it has gone stale, and is not likely to be wanted again.
  std::optional<Stale> drop_stale_copy() { return has_host_copy_ ? drop_host_copy() : std::nullopt; }
  /// The caller may change an adopted object at any time, so no other copy is trusted once it is current.
  void trust_home_alone();
  /// Every command that may still use it.
  Commands pending() const;

  const Kind kind;
  const std::size_t home;  ///< The device that it was made on.
  const std::size_t bytes;
  bool starts_as_zeros = false;    ///< Otherwise what nothing has written is undefined.
  std::byte* lent_host = nullptr;  ///< The caller's memory that it wraps, or that an adopted buffer was made over.
  std::uintptr_t address() const { return std::bit_cast<std::uintptr_t>(lent_host); }
  std::atomic<bool> host_in_use{false};  ///< The host works on it in place, so its copy there is worth keeping.

 private:
  /// The data in one place.
  struct Replica {
    HazardMap<CommandPtr> hazards;
    std::atomic<bool> attached{false};
    Block block;
    Intervals valid;  ///< The bytes that are current here, or will be once the submitted commands have run.
  };

  void provide(std::size_t place);
  void attach(std::size_t device);
  void note_read(Replica& replica, Interval range, const CommandPtr& command) const;
  std::optional<Stale> drop_host_copy();
  void forget_device_copies(Interval range);
  void write_back();

  std::shared_ptr<Memory> memory_;
  const bool keeps_history_;  ///< A recorded graph shows every edge, those that are redundant by now included.
  bool has_host_copy_ = false;
  std::size_t only_place_ = SIZE_MAX;
  std::uint64_t version_ = 0;
  std::uint64_t writes_ = 0;
  std::atomic<bool> is_exposed_{false};
  std::atomic<std::size_t> last_device_;
  std::span<Replica> replicas_;
  /// With one device, a launch finds all that it needs in this one allocation.
  std::array<Replica, 2> own_replicas_;
  std::vector<Replica> more_replicas_;
  std::size_t host_place_;
  std::atomic<std::size_t> host_pins_{0};
  mutable std::mutex mutex_;  ///< For the name and the blocks' driver objects.
  std::string name_;
};

}  // namespace wavecl::detail
