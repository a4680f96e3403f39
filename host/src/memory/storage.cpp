#include "memory/storage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/simulator.hpp"
#include "memory/submission.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

Storage::Storage(std::shared_ptr<Memory> memory, Kind storage_kind, std::size_t device, std::size_t size, Block block)
    : kind(storage_kind),
      home(device),
      bytes(size),
      memory_(std::move(memory)),
      keeps_history_(memory_->engine().recording()),
      last_device_(device),
      more_replicas_(memory_->engine().device_count() > 1 ? memory_->engine().device_count() + 1 : 0),
      host_place_(memory_->engine().device_count()),
      name_("buffer") {
  replicas_ = more_replicas_.empty() ? std::span<Replica>(own_replicas_) : more_replicas_;
  const bool stays_home = kind == Kind::adopted || kind == Kind::untracked;
  for (std::size_t d = replicas_.size() - 1; d-- > 0 && !stays_home;) {
    if (memory_->engine().device(d).profile.shares_host_memory && host_place_ != home) host_place_ = d;
  }
  if (kind == Kind::owned) return;
  if (kind == Kind::wrapped) lent_host = block.host.get();
  if (kind == Kind::mailbox) host_place_ = home;
  Replica& first = replicas_[stays_home ? home : host_place_];
  first.block = std::move(block);
  first.valid.add({0, bytes});
}

Storage::~Storage() {
  if (forked) return;
  if (kind == Kind::wrapped) {
    write_back();
    memory_->engine().locked([&] { memory_->wraps().remove(*this); });
    // Another thread may be about to move its data for an alias, and will find nothing left to move.
    while (host_pins_ != 0) std::this_thread::yield();
  }
  // Nothing else can reach the bookkeeping any longer, so it needs no lock.
  for (std::size_t place = 0; place < replicas_.size(); ++place) {
    Replica& replica = replicas_[place];
    if (replica.block.capacity != 0)
      memory_->pool().give_back(place, std::move(replica.block), replica.hazards.tokens());
  }
}

void Storage::write_back() {
  try {
    const After none;
    Submission submission(*memory_, "write back", CommandKind::host, 0, none);
    submission.use_on_host(*this, {0, bytes}, Access::read_write);
    submission.here([] {});
  } catch (const std::exception& error) {
    warn(fmt::format("The memory that '{}' wraps may not be current. {}", name_, error.what()));
  }
}

std::string Storage::name() const {
  const std::lock_guard lock(mutex_);
  return name_;
}

void Storage::set_name(std::string name) {
  const std::lock_guard lock(mutex_);
  name_ = std::move(name);
}

void Storage::provide(std::size_t place) {
  Engine& engine = memory_->engine();
  Replica& replica = replicas_[place];
  if (engine.locked([&] { return replica.block.capacity != 0; })) return;
  Block block;
  Commands pending;
  if (place == replicas_.size() - 1) {
    block.host = memory_->pool().take_host(bytes);
    block.capacity = bytes;
  } else {
    block = memory_->pool().take(place, bytes, pending);
  }
  // Another thread may have got here first.
  const bool taken = engine.locked([&] {
    if (replica.block.capacity != 0) return false;
    replica.block = std::move(block);
    has_host_copy_ = has_host_copy_ || place == replicas_.size() - 1;
    for (const CommandPtr& command : pending) note_read(replica, {0, bytes}, command);
    return true;
  });
  if (!taken) memory_->pool().give_back(place, std::move(block), std::move(pending));
}

void Storage::attach(std::size_t device) {
  provide(device);
  const auto exclusive = lock_simulator(memory_->engine().simulated());
  const std::lock_guard lock(mutex_);
  memory_->pool().attach(replicas_[device].block, device);
  replicas_[device].attached = true;
}

std::byte* Storage::pin_host() {
  ++host_pins_;
  try {
    provide(host_place_);
  } catch (...) {
    unpin_host();
    throw;
  }
  return replicas_[host_place_].block.host.get();
}

std::shared_ptr<DeviceMemory> Storage::exact_buffer(std::size_t device, Interval range) {
  on_device(device);
  Block& block = replicas_[device].block;
  const OpenDevice& owner = memory_->engine().device(device);
  if (range.begin == 0 && range.end == block.capacity) return {std::shared_ptr<void>(), &block.memory};
  if (range.begin % owner.profile.view_alignment != 0) {
    throw ArgumentError(fmt::format(
        "the view starts at byte {} of its buffer, and {} needs a multiple of {} bytes. Start it there, or pass the "
        "whole buffer and an offset.",
        range.begin, owner.profile.name, owner.profile.view_alignment));
  }
  const auto exclusive = lock_simulator(owner.quirks);
  const std::lock_guard lock(mutex_);
  auto known = block.sub_buffers.find({range.begin, range.end});
  if (known == block.sub_buffers.end()) {
    constexpr std::size_t most_kept = 1024;
    if (block.sub_buffers.size() >= most_kept && !owner.quirks.views_nest) block.sub_buffers.clear();
    const cl_buffer_region region{range.begin, range.end - range.begin};
    auto made = std::make_shared<DeviceMemory>(MemoryHandle::create("make a view of a buffer", clCreateSubBuffer,
                                                                    block.memory.handle.get(), 0,
                                                                    CL_BUFFER_CREATE_TYPE_REGION, &region));
    known = block.sub_buffers.emplace(std::pair(range.begin, range.end), std::move(made)).first;
  }
  // Where their order matters, the block alone may release them.
  return owner.quirks.views_nest ? std::shared_ptr<DeviceMemory>(std::shared_ptr<void>(), known->second.get())
                                 : known->second;
}

void Storage::expose(std::size_t device) {
  on_device(device);
  const std::lock_guard lock(mutex_);
  replicas_[device].block.reusable = false;
  is_exposed_ = true;
}

std::size_t Storage::place_to_read(Interval range) const {
  if (kind == Kind::adopted || kind == Kind::untracked) return home;
  const std::size_t last = last_device_;
  for (const std::size_t place : {host_place_, last}) {
    if (replicas_[place].valid.covers(range)) return place;
  }
  return replicas_[last].block.capacity != 0 ? last : host_place_;
}

// Between devices, data goes through the host.
std::optional<Storage::Move> Storage::next_move(std::size_t place, Interval range) const {
  const Intervals& at_host = replicas_[host_place_].valid;
  while (const auto gap = replicas_[place].valid.first_gap(range)) {
    // The gap is filled from its start, so that each step takes no search.
    Move move{nowhere, place, *gap};
    for (std::size_t other = 0; other < replicas_.size(); ++other) {
      const auto part = replicas_[other].valid.first_within(*gap);
      if (!part) continue;
      if (part->begin != gap->begin) {
        if (move.from == nowhere) move.range.end = std::min(move.range.end, part->begin);
      } else if (other == host_place_) {
        return Move{host_place_, place, *part};
      } else if (const auto missing = at_host.first_gap(*part)) {
        move = {other, host_place_, *missing};
      }
    }
    if (move.from != nowhere || starts_as_zeros) return move;
    range.begin = move.range.end;
  }
  return std::nullopt;
}

bool Storage::still_needs(const Move& move) const {
  const auto has_some = [&](const Replica& replica) { return replica.valid.first_within(move.range).has_value(); };
  if (move.from == nowhere) return std::ranges::none_of(replicas_, has_some);
  return replicas_[move.from].valid.covers(move.range) && !has_some(replicas_[move.to]);
}

void Storage::find_hazards(std::size_t place, Interval range, Access access, Dependencies& after) const {
  if (kind == Kind::untracked) return;
  replicas_[place].hazards.find(range.begin, range.end, access, [&](const CommandPtr& command, bool wrote) {
    const bool supplies_data = wrote && !(command->gate && memory_->engine().is_withdrawn(*command));
    if (!after.empty() && *after.back().command == command) {
      after.back().supplies_data = after.back().supplies_data || supplies_data;
    } else if (keeps_history_ || !command->is_past()) {
      after.push_back({&command, supplies_data});
    }
  });
}

void Storage::note_read(Replica& replica, Interval range, const CommandPtr& command) const {
  // A placed command may yet be refused, but it then still follows all that was on its queue.
  const bool has_queue = command->state() == Command::State::placed || command->is_on_queue();
  replica.hazards.read(range.begin, range.end, command, [&](const CommandPtr& earlier) {
    return !keeps_history_ && ((has_queue && earlier->queue == command->queue && earlier->is_on_queue() &&
                                earlier->sequence <= command->sequence) ||
                               earlier->finished());
  });
}

void Storage::record(std::size_t place, Interval range, Access access, const CommandPtr& command) {
  Replica& replica = replicas_[place];
  ++version_;
  if (!keeps_history_) replica.hazards.compact([](const CommandPtr& earlier) { return earlier->is_past(); });
  if (kind == Kind::untracked) return note_read(replica, {0, bytes}, command);
  if (access == Access::read) return note_read(replica, range, command);
  replica.hazards.write(range.begin, range.end, command);
  ++writes_;
  if (!aliases.empty()) each_alias(range, [](Storage& alias, Interval shared) { alias.forget_device_copies(shared); });
  if (only_place_ == place) return;
  replica.valid.add(range);
  for (Replica& other : replicas_) {
    if (&other != &replica) other.valid.remove(range);
  }
  const auto has_data = [](const Replica& each) { return !each.valid.empty(); };
  only_place_ = replica.valid.covers({0, bytes}) && std::ranges::count_if(replicas_, has_data) == 1 ? place : SIZE_MAX;
}

void Storage::forget_device_copies(Interval range) {
  ++version_;
  for (std::size_t place = 0; place < replicas_.size(); ++place) {
    if (place != host_place_) replicas_[place].valid.remove(range);
  }
  only_place_ = SIZE_MAX;
}

void Storage::record_arrival(std::size_t place, Interval range, const CommandPtr& command) {
  ++version_;
  replicas_[place].hazards.write(range.begin, range.end, command);
  replicas_[place].valid.add(range);
  only_place_ = SIZE_MAX;
}

Storage::Currency Storage::currency() const {
  Currency result(replicas_.size());
  std::ranges::transform(replicas_, result.begin(), &Replica::valid);
  return result;
}

void Storage::restore(Currency currency) {
  for (std::size_t place = 0; place < replicas_.size(); ++place) replicas_[place].valid = std::move(currency[place]);
  only_place_ = SIZE_MAX;
}

std::optional<Storage::Stale> Storage::drop_host_copy() {
  Replica& host = replicas_.back();
  if (!host.valid.empty() || kind != Kind::owned || replicas_.size() != 2 || host_in_use || host_pins_ != 0)
    return std::nullopt;
  has_host_copy_ = false;
  return Stale{std::exchange(host.block, {}).host, std::exchange(host.hazards, {}).tokens()};
}

void Storage::trust_home_alone() {
  if (!replicas_[home].valid.covers({0, bytes})) return;
  for (Replica& replica : replicas_) {
    if (&replica != &replicas_[home]) replica.valid.clear();
  }
  only_place_ = home;
}

Commands Storage::pending() const {
  Commands all;
  for (const Replica& replica : replicas_) std::ranges::copy(replica.hazards.tokens(), std::back_inserter(all));
  return all;
}

}  // namespace wavecl::detail
