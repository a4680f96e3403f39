#include <fmt/core.h>

#include "memory/transfers.hpp"
#include "support/internals.hpp"

namespace wavecl {
namespace {

void require_same_size(std::string_view call, const AnyBuffer& buffer, const void* host, std::size_t bytes) {
  if (bytes != buffer.size_bytes()) {
    throw ArgumentError(
        fmt::format("{}: the buffer has {} elements and the host range {}. Use view(first, count) for a part.", call,
                    buffer.size(), bytes / buffer.type().size));
  }
  if (!host && bytes != 0)
    throw ArgumentError(fmt::format("{}: the host pointer is null. Pass allocated memory.", call));
}

/// Where a buffer starts: in its storage, or for wrapped memory, which several storages may share, in the process.
std::pair<const void*, std::size_t> start_of(const detail::Storage* storage, std::size_t offset) {
  if (storage && storage->kind == detail::Storage::Kind::wrapped) return {nullptr, storage->address() + offset};
  return {storage, offset};
}

/// The deleter of the pointer that a `HostMemory` holds.
struct HostAccess {
  std::shared_ptr<detail::Storage> storage;
  detail::CommandPtr command;
  std::shared_ptr<detail::Custody> custody;

  void operator()(void*) const { storage->memory().engine().close(command); }
};

}  // namespace

AnyBuffer AnyBuffer::view(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    throw ArgumentError(fmt::format(
        "{} elements from element {} reach past the end of memory that has {}. Ask for fewer.", count, first, size()));
  }
  return detail::Internals::buffer(storage_, offset_ + first * type_.size, count * type_.size, type_);
}

AnyBuffer AnyBuffer::as(const Type& type) const {
  if (type.size == 0 || bytes_ % type.size != 0) {
    throw ArgumentError(fmt::format("A buffer of {} bytes is not a whole number of {} ({} bytes). Take a view that is.",
                                    bytes_, type.name(), type.size));
  }
  return detail::Internals::buffer(storage_, offset_, bytes_, type);
}

bool AnyBuffer::overlaps(const AnyBuffer& other) const {
  const auto [owner, begin] = start_of(storage_.get(), offset_);
  const auto [other_owner, other_begin] = start_of(other.storage_.get(), other.offset_);
  return owner == other_owner && !empty() && !other.empty() && begin < other_begin + other.bytes_ &&
         other_begin < begin + bytes_;
}

bool AnyBuffer::same_start(const AnyBuffer& other) const {
  return start_of(storage_.get(), offset_) == start_of(other.storage_.get(), other.offset_);
}

void AnyBuffer::set_name(std::string name) const {
  if (storage_) storage_->set_name(std::move(name));
}

Event AnyBuffer::read_bytes(void* target, std::size_t bytes, bool blocking, const After& order) const {
  require_same_size("read", *this, target, bytes);
  if (!empty()) return detail::read_buffer(*this, target, blocking, order);
  Event event = detail::nothing_after(order);
  if (blocking) event.wait();
  return event;
}

Event AnyBuffer::write_bytes(const void* source, std::size_t bytes, bool capture, const After& order) const {
  require_same_size("write", *this, source, bytes);
  return empty() ? detail::nothing_after(order)
                 : detail::write_buffer(*this, detail::any_place, source, capture, order);
}

std::shared_ptr<void> AnyBuffer::open(Access access) const {
  if (empty()) return nullptr;
  const After none;
  detail::Submission submission(storage_->memory(), "host access", CommandKind::host, 0, none);
  storage_->host_in_use = true;
  std::byte* data = submission.use_on_host(*this, access);
  submission.request.foreign = true;
  const detail::CommandPtr command = submission.open();
  return {data, HostAccess{storage_, command, command->held->custody}};
}

void detail::note_custody(const std::shared_ptr<void>& owner) noexcept {
  const HostAccess* access = std::get_deleter<HostAccess>(owner);
  if (!access) return;
  access->custody->copied = true;
  if (access->custody->opener != std::this_thread::get_id()) access->custody->handed_over = true;
}

cl_mem AnyBuffer::create_handle() const {
  if (empty()) return nullptr;
  const After none;
  detail::Submission submission(storage_->memory(), "native", CommandKind::host, storage_->home, none);
  storage_->memory().publish(*this, submission.use_on_device(*this, Access::read_write));
  storage_->expose(storage_->home);
  detail::MemoryHandle handle = submission.exact_buffer(*this).handle;
  submission.here([] {});
  return handle.release();
}

}  // namespace wavecl
