#include "memory/storage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "memory/memory.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

Storage::Storage(std::shared_ptr<Memory> memory, Kind storage_kind, std::size_t device, std::size_t size)
    : kind(storage_kind),
      home(device),
      bytes(size),
      memory_(std::move(memory)),
      replicas_(memory_->engine().device_count() + 1),
      host_place_(replicas_.size() - 1),
      last_device_(device) {
  if (kind == Kind::adopted || kind == Kind::untracked) {
    replicas_[home].valid.add({0, bytes});
    return;
  }
  for (std::size_t d = replicas_.size() - 1; d-- > 0;) {
    if (memory_->engine().device(d).profile.shares_host_memory && host_place_ != home) host_place_ = d;
  }
}

Storage::~Storage() {
  if (kind == Kind::wrapped) write_back();
  const auto lock = memory_->engine().lock();
  for (std::size_t place = 0; place < replicas_.size(); ++place) {
    Replica& replica = replicas_[place];
    if (replica.block.capacity != 0)
      memory_->pool().give_back(place, std::move(replica.block), replica.hazards.tokens());
  }
  replicas_.clear();
}

void Storage::write_back() {
  try {
    Engine& engine = memory_->engine();
    auto lock = engine.enter();
    make_current(host_place_, {0, bytes});
    Order order;
    find_hazards(host_place_, {0, bytes}, Access::read_write, order);
    for (const Dependency& dependency : order.after) engine.wait_quietly(lock, dependency.command);
    for (const Dependency& dependency : order.after) {
      if (dependency.supplies_data) engine.wait(lock, dependency.command);
    }
  } catch (const std::exception& error) {
    warn(fmt::format("The memory that '{}' wraps may not be current. {}", name, error.what()));
  }
}

std::size_t Storage::place_to_read(Interval range) {
  if (kind == Kind::adopted || kind == Kind::untracked) return home;
  for (std::size_t place : {host_place_, last_device_}) {
    if (replicas_[place].valid.covers(range)) return place;
  }
  return replicas_[last_device_].block.capacity != 0 ? last_device_ : host_place_;
}

void Storage::allocate(Engine::Lock& lock, std::size_t place) {
  Replica& replica = replicas_[place];
  if (replica.block.capacity != 0) return;
  if (place == replicas_.size() - 1) {
    replica.block.host = memory_->pool().take_host(bytes);
    replica.block.capacity = bytes;
    return;
  }
  std::vector<CommandPtr> pending;
  Block block = memory_->pool().take(lock, place, bytes, pending);
  // Another thread may have got here while this one waited for memory.
  if (replica.block.capacity != 0) return memory_->pool().give_back(place, std::move(block), std::move(pending));
  replica.block = std::move(block);
  for (const CommandPtr& command : pending) note_read(replica, {0, bytes}, command);
}

void Storage::allocate_route(Engine::Lock& lock, std::size_t place, Interval range, Access access) {
  allocate(lock, place);
  if (replicas_.size() > 2 && access != Access::write && !replicas_[place].valid.covers(range)) {
    for (Replica& other : replicas_) {
      if (&other != &replicas_[place] && !other.valid.empty()) return allocate(lock, host_place_);
    }
  }
}

void Storage::transfer(std::size_t from, std::size_t to, Interval range) {
  const bool upload = from == host_place_;
  const std::size_t device = upload ? to : from;
  if (replicas_[host_place_].block.capacity == 0) {
    auto lock = memory_->engine().lock();
    allocate(lock, host_place_);
  }
  memory_->pool().attach(replicas_[device].block, device);
  Order order{name, upload ? CommandKind::upload : CommandKind::download, device};
  find_hazards(from, range, Access::read, order);
  find_hazards(to, range, Access::write, order);
  const CommandPtr command =
      memory_->submit_transfer(order, {upload, replicas_[device].block.memory.handle.get(), range.begin,
                                       replicas_[host_place_].block.host.get() + range.begin, range.end - range.begin});
  note_read(replicas_[from], range, command);
  replicas_[to].hazards.write(range.begin, range.end, command);
  replicas_[to].valid.add(range);
  only_place_ = SIZE_MAX;
}

void Storage::make_current(std::size_t place, Interval range) {
  if (replicas_[place].valid.covers(range)) return;
  for (const Interval gap : replicas_[place].valid.gaps(range)) {
    for (std::size_t device = 0; device + 1 < replicas_.size(); ++device) {
      if (device == place || device == host_place_) continue;
      for (const Interval missing : replicas_[host_place_].valid.gaps(gap)) {
        for (const Interval part : replicas_[device].valid.within(missing)) transfer(device, host_place_, part);
      }
    }
    if (place == host_place_) continue;
    for (const Interval part : replicas_[host_place_].valid.within(gap)) transfer(host_place_, place, part);
  }
}

void Storage::find_hazards(std::size_t place, Interval range, Access access, Order& order) const {
  const bool keep_all = memory_->engine().recording();
  each_hazard(place, range, access, [&](const CommandPtr& command, bool supplies_data) {
    if (keep_all || !command->is_past()) order.follow(command, supplies_data);
  });
}

void Storage::note_read(Replica& replica, Interval range, const CommandPtr& command) const {
  // A recorded graph shows every edge, those that are redundant by now included.
  const bool keep_all = memory_->engine().recording();
  replica.hazards.read(range.begin, range.end, command,
                       [&](const CommandPtr& earlier) { return !keep_all && command->covers(*earlier); });
}

void Storage::record(std::size_t place, Interval range, Access access, const CommandPtr& command) {
  if (kind == Kind::untracked) return note_read(replicas_[place], {0, bytes}, command);
  if (access == Access::read) return note_read(replicas_[place], range, command);
  replicas_[place].hazards.write(range.begin, range.end, command);
  if (only_place_ == place) return;
  for (Replica& replica : replicas_)
    &replica == &replicas_[place] ? replica.valid.add(range) : replica.valid.remove(range);
  only_place_ =
      kind != Kind::adopted && replicas_[place].valid.covers({0, bytes}) &&
              std::ranges::count_if(replicas_, [](const Replica& replica) { return !replica.valid.empty(); }) == 1
          ? place
          : SIZE_MAX;
}

void Storage::settle(std::size_t place) {
  if (kind == Kind::adopted && place != home) {
    make_current(home, {0, bytes});
    // The caller may change the object at any time, so no other copy is trusted again.
    for (Replica& replica : replicas_) {
      if (&replica != &replicas_[home]) replica.valid.clear();
    }
  }
  constexpr std::size_t most_views = 1024;
  if (auto& views = replicas_[place].block.views;
      views.size() >= most_views && !memory_->engine().device(place).quirks.views_nest) {
    memory_->pool().keep_until(std::make_shared<Views>(std::exchange(views, {})), pending());
  }
  Replica& host = replicas_.back();
  if (kind == Kind::owned && host.block.capacity != 0 && host.valid.empty() && !host_in_use && replicas_.size() == 2) {
    const Replica stale = std::exchange(host, {});
    memory_->pool().keep_until(stale.block.host, stale.hazards.tokens());
  }
}

const DeviceMemory& Storage::make_view(std::size_t device, Interval range, bool exact_size) {
  Block& block = replicas_[device].block;
  memory_->pool().attach(block, device);
  if (range.begin == 0 && (!exact_size || range.end == block.capacity)) return block.memory;
  if (const auto known = block.views.find({range.begin, range.end}); known != block.views.end()) return known->second;
  const Profile& profile = memory_->engine().device(device).profile;
  if (range.begin % profile.view_alignment != 0) {
    throw ArgumentError(fmt::format(
        "the view starts at byte {} of its buffer, and {} needs a multiple of {} bytes. Start it there, or pass the "
        "whole buffer and an offset.",
        range.begin, profile.name, profile.view_alignment));
  }
  const cl_buffer_region region{range.begin, range.end - range.begin};
  return block.views[{range.begin, range.end}] =
             DeviceMemory(MemoryHandle::create("make a view of a buffer", clCreateSubBuffer, block.memory.handle.get(),
                                               0, CL_BUFFER_CREATE_TYPE_REGION, &region));
}

std::vector<CommandPtr> Storage::pending() const {
  std::vector<CommandPtr> all;
  for (const Replica& replica : replicas_) std::ranges::copy(replica.hazards.tokens(), std::back_inserter(all));
  return all;
}

}  // namespace wavecl::detail
