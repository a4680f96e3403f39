#pragma once

/// @file
/// Memory: tracked buffers, views, host access and untracked pointers.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <wavecl/event.hpp>
#include <wavecl/program.hpp>
#include <wavecl/type.hpp>

namespace wavecl {

namespace detail {
class Storage;
struct Lender;
/// Tells a host access that it has been copied or moved, and in which thread.
WAVECL_API void note_custody(const std::shared_ptr<void>& owner) noexcept;
}  // namespace detail

class Context;
template <Element T>
class Buffer;
template <Element T>
class Lazy;
template <Element T>
class Counted;
template <Element T>
class Output;

/// What an algorithm can read: a `Buffer<T>`, any view of one, a `Counted<T>` or a `Lazy<T>`. Take one by reference.
template <Element T>
class Input {
 public:
  /// Whether it is a `Lazy`.
  bool is_lazy() const { return kind_ == Kind::lazy; }
  /// The number of elements. With a count on the device, it is the most that there can be.
  std::size_t size() const {
    return kind_ == Kind::buffer ? downcast<Buffer<T>>().size()
           : is_lazy()           ? downcast<Lazy<T>>().size()
                                 : downcast<Counted<T>>().size();
  }

 private:
  friend class Buffer<T>;
  friend class Lazy<T>;
  friend class Counted<T>;
  friend class Output<T>;
  friend struct detail::Lender;
  enum class Kind : unsigned char { buffer, lazy, counted };
  Input() = default;
  Input(const Input&) = default;
  Input& operator=(const Input&) = default;

  /// Laundered, or g++ would warn of the bounds in the branch for another kind, which is never taken.
  template <class Derived>
  const Derived& downcast() const {
    return static_cast<const Derived&>(*std::launder(this));
  }

  Kind kind_ = Kind::buffer;
};

/// What an algorithm can write element for element: a `Buffer<T>`, any view of one, or a `Counted<T>`. Take one by
/// reference.
template <Element T>
class Output : public Input<T> {
  friend class Buffer<T>;
  friend class Counted<T>;
  Output() = default;
  Output(const Output&) = default;
  Output& operator=(const Output&) = default;
};

/// A contiguous range of `T` in host memory.
template <class R, class T>
concept RangeOf = std::ranges::contiguous_range<R> && std::same_as<std::ranges::range_value_t<R>, T>;

/// The size of a rectangular copy, in elements.
struct RectSize {
  std::size_t width = 1;   ///< The elements of a row.
  std::size_t height = 1;  ///< The rows of a slice.
  std::size_t depth = 1;   ///< The slices.
};

/// Where a box lies in row-major memory, in elements. A pitch of zero is that of the box itself, tightly packed.
struct RectLayout {
  Size3 origin{0, 0, 0};        ///< The column, row and slice of the box's first element.
  std::size_t row_pitch = 0;    ///< From the start of one row to that of the next.
  std::size_t slice_pitch = 0;  ///< Likewise for slices: a whole number of rows.
};

/// Host memory with an owner: scoped access to a buffer, or pinned memory. It lasts until its last copy is gone.
template <class T>
class HostMemory {
 public:
  HostMemory() = default;
  /// Shares the memory.
  HostMemory(const HostMemory& other) noexcept : owner_(other.owner_), count_(other.count_) {
    detail::note_custody(owner_);
  }
  /// Takes the memory over, and leaves `other` empty.
  HostMemory(HostMemory&& other) noexcept : owner_(std::move(other.owner_)), count_(other.count_) {
    detail::note_custody(owner_);
  }
  /// Lets go of its own memory, and takes the other.
  HostMemory& operator=(HostMemory other) noexcept {
    owner_.swap(other.owner_);
    count_ = other.count_;
    detail::note_custody(owner_);
    return *this;
  }
  ~HostMemory() = default;

  /// The first element, or null.
  T* data() const { return static_cast<T*>(owner_.get()); }
  /// The number of elements.
  std::size_t size() const { return owner_ ? count_ : 0; }
  /// With `end`, makes it a contiguous range.
  T* begin() const { return data(); }
  /// One past the last element.
  T* end() const { return data() + size(); }
  /// An element. The index is not checked.
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  friend class Context;
  template <Element U>
  friend class Buffer;
  HostMemory(std::shared_ptr<void> owner, std::size_t count) : owner_(std::move(owner)), count_(count) {}

  std::shared_ptr<void> owner_;
  std::size_t count_ = 0;
};

/// A tracked buffer whose element type is known at run time. Copies and views share the data, which lives until the
/// last of them, and the last command that uses it, is gone. Any thread may use it.
class WAVECL_API AnyBuffer {
 public:
  /// An empty buffer.
  AnyBuffer() = default;

  /// The type of an element.
  const Type& type() const { return type_; }
  /// The number of elements.
  std::size_t size() const { return bytes_ / type_.size; }
  /// The number of bytes.
  std::size_t size_bytes() const { return bytes_; }
  /// Whether it has no elements.
  bool empty() const { return bytes_ == 0; }

  /// `count` elements from `first`, tracked apart from the rest. Throws `ArgumentError` past the end.
  AnyBuffer view(std::size_t first, std::size_t count) const;
  /// The same bytes as another element type, whose size must divide `size_bytes()`.
  AnyBuffer as(const Type& type) const;
  /// The same bytes as elements of `U`.
  template <Element U>
  Buffer<U> as() const;

  /// Whether the two share any byte.
  bool overlaps(const AnyBuffer& other) const;
  /// Whether the two begin at the same byte of the same data.
  bool same_start(const AnyBuffer& other) const;

  /// Names the data in errors, graphs and traces.
  void set_name(std::string name) const;

  /// Makes the data current on the device that made the buffer, waits for the commands that use it, and assumes that
  /// the caller writes it. Finish that work before WaveCL uses the buffer again, or use `Context::external`.
  cl::Buffer native() const;

 protected:
  /// @cond
  Event read_bytes(void* target, std::size_t bytes, bool blocking, const After& order) const;
  Event write_bytes(const void* source, std::size_t bytes, bool capture, const After& order) const;
  /// `access` is that of the buffer.
  Event transfer_box(const RectLayout& layout, void* host, std::size_t host_count, const RectLayout& host_layout,
                     const RectSize& box, Access access, bool blocking, const After& order) const;
  std::shared_ptr<void> open(Access access) const;
  /// @endcond

 private:
  friend class Argument;
  friend struct detail::Internals;
  friend struct detail::Lender;
  cl_mem create_handle() const;
  /// A copy that does not keep the data alive.
  AnyBuffer borrowed() const {
    AnyBuffer copy;
    copy.storage_ = {std::shared_ptr<void>(), storage_.get()};
    copy.offset_ = offset_;
    copy.bytes_ = bytes_;
    copy.type_ = type_;
    return copy;
  }

  std::shared_ptr<detail::Storage> storage_;
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
  Type type_;
};

/// A tracked buffer of `T`. WaveCL moves its data to where a command needs it and orders the commands that use it.
/// A range that is read or written must have exactly `size()` elements; use `view` for a part.
template <Element T>
class Buffer : public AnyBuffer, public Output<T> {
 public:
  using value_type = T;  ///< The type of an element.
  using AnyBuffer::size;

  Buffer() : Buffer(AnyBuffer{}) {}
  /// The same bytes as elements of `T`.
  explicit Buffer(const AnyBuffer& buffer) : AnyBuffer(buffer.as(type_of<T>())) {}

  /// `count` elements from `first`, tracked apart from the rest. Throws `ArgumentError` past the end.
  Buffer view(std::size_t first, std::size_t count) const { return Buffer(AnyBuffer::view(first, count)); }
  /// The first `count[0]` elements, as each command that takes them finds that number; at most all.
  Counted<T> first(const Buffer<std::uint64_t>& count) const { return {*this, count}; }

  /// Waits for the commands that write this buffer, and returns its contents.
  std::vector<T> read(const After& order = {}) const {
    if constexpr (std::is_same_v<T, bool>) {
      const auto bytes = as<std::uint8_t>().read(order);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> result(size());
      read(result, order);
      return result;
    }
  }
  /// As above, into `target`.
  template <RangeOf<T> R>
  void read(R&& target, const After& order = {}) const {
    read_bytes(std::ranges::data(target), std::ranges::size(target) * sizeof(T), true, order);
  }
  /// Borrows `target` until the event.
  Event read_async(std::span<T> target, const After& order = {}) const {
    return read_bytes(target.data(), target.size_bytes(), false, order);
  }

  /// Has captured `source` when it returns, and does not wait for earlier commands.
  Event write(std::span<const T> source, const After& order = {}) const {
    return write_bytes(source.data(), source.size_bytes(), true, order);
  }
  /// Borrows `source` until the event.
  template <RangeOf<T> R>
  Event write_async(R&& source, const After& order = {}) const requires std::ranges::borrowed_range<R> {
    return write_bytes(std::ranges::data(source), std::ranges::size(source) * sizeof(T), false, order);
  }

  /// As `read`, for a box that lies at `layout` in this buffer and at `host_layout` in the host's range. What is
  /// outside the box stays as it is on both sides.
  void read_rect(const RectLayout& layout, std::span<T> target, const RectLayout& host_layout, const RectSize& box,
                 const After& order = {}) const {
    transfer_box(layout, target.data(), target.size(), host_layout, box, Access::read, true, order);
  }
  /// As `read_rect`, and borrows `target` until the event.
  Event read_rect_async(const RectLayout& layout, std::span<T> target, const RectLayout& host_layout,
                        const RectSize& box, const After& order = {}) const {
    return transfer_box(layout, target.data(), target.size(), host_layout, box, Access::read, false, order);
  }
  /// As `write`, for a box that is laid out as for `read_rect`.
  Event write_rect(const RectLayout& layout, std::span<const T> source, const RectLayout& host_layout,
                   const RectSize& box, const After& order = {}) const {
    return transfer_box(layout, const_cast<T*>(source.data()), source.size(), host_layout, box, Access::write, true,
                        order);
  }
  /// As `write_rect`, and borrows `source` until the event.
  template <RangeOf<T> R>
  Event write_rect_async(const RectLayout& layout, R&& source, const RectLayout& host_layout, const RectSize& box,
                         const After& order = {}) const requires std::ranges::borrowed_range<R> {
    return transfer_box(layout, const_cast<T*>(std::ranges::data(source)), std::ranges::size(source), host_layout, box,
                        Access::write, false, order);
  }

  /// Waits until the host may use the data in place. Conflicting commands are held until the result is destroyed.
  HostMemory<T> host_access(Access access = Access::read_write) const { return {open(access), size()}; }
  /// As `host_access`, for reading only: other readers go on.
  HostMemory<const T> host_read() const { return {open(Access::read), size()}; }
};

template <Element U>
Buffer<U> AnyBuffer::as() const {
  return Buffer<U>(*this);
}

/// Untracked memory on one device: only `after` orders the commands that use it. Copies share the allocation, which
/// is freed once they and those commands are gone.
template <Element T>
class DevicePtr {
 public:
  DevicePtr() = default;

  /// Elements from here to the end of the allocation.
  std::size_t size() const { return rest_.size(); }
  /// Throws `ArgumentError` past the end of the allocation.
  DevicePtr operator+(std::size_t count) const {
    return DevicePtr(rest_.view(count, count < size() ? size() - count : 0));
  }

 private:
  friend class Context;
  friend class Argument;
  explicit DevicePtr(AnyBuffer rest) : rest_(std::move(rest)) {}

  AnyBuffer rest_;
};

/// Memory with the access that a command makes of it. In a launch it overrides what the signature says.
template <class Memory, Access Mode>
struct Accessed {
  static constexpr Access access = Mode;  ///< What the command does.
  Memory memory;                          ///< What it does that to.
  std::optional<AnyBuffer> part{};        ///< What `only` has named.

  /// For a launch: the kernel gets the whole buffer, and the caller promises that it touches only these elements.
  [[nodiscard]] Accessed only(std::size_t first, std::size_t count) const {
    return {memory, memory.view(first, count)};
  }
};

/// The command only reads `memory`: a buffer, a `cl::Buffer` or a `cl::Image`.
template <class Memory>
Accessed<Memory, Access::read> read(Memory memory) {
  return {std::move(memory)};
}
/// The command does not need the old contents, so they are not moved. What it leaves unwritten becomes undefined.
template <class Memory>
Accessed<Memory, Access::write> write(Memory memory) {
  return {std::move(memory)};
}
/// The command reads and writes `memory`, whatever the signature says.
template <class Memory>
Accessed<Memory, Access::read_write> read_write(Memory memory) {
  return {std::move(memory)};
}

}  // namespace wavecl
