#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>

namespace wavecl::detail {

/// A list that needs no allocation while it is short. Allocating would be a third of a launch's cost.
template <class T, std::size_t N>
class ShortList {
 public:
  ShortList() {}
  ShortList(std::initializer_list<T> items) { append(items); }
  ShortList(const ShortList& other) { append(other); }
  ShortList(ShortList&& other) noexcept { take(other); }
  ShortList& operator=(ShortList other) noexcept {
    release();
    take(other);
    return *this;
  }
  ~ShortList() {
    std::destroy(begin(), end());
    if (items_ != own_) std::allocator<T>().deallocate(items_, capacity_);
  }

  /// The arguments may not refer to the list's own items.
  template <class... Args>
  [[gnu::always_inline]] T& emplace_back(Args&&... args) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    T* item = std::construct_at(items_ + size_, std::forward<Args>(args)...);
    ++size_;
    return *item;
  }
  T& push_back(const T& item) { return emplace_back(item); }
  T& push_back(T&& item) { return emplace_back(std::move(item)); }
  template <class Items>
  void append(const Items& items) {
    for (const T& item : items) emplace_back(item);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& front() const { return items_[0]; }
  T& back() const { return items_[size_ - 1]; }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  [[gnu::noinline]] void grow() {
    const std::size_t size = size_;
    const std::size_t capacity = 2 * capacity_;
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), larger);
    release();
    items_ = larger;
    size_ = size;
    capacity_ = capacity;
  }
  /// Leaves the list empty and short.
  void release() noexcept {
    std::destroy(begin(), end());
    if (items_ != own_) std::allocator<T>().deallocate(items_, capacity_);
    items_ = own_;
    size_ = 0;
    capacity_ = N;
  }
  /// For an empty and short list.
  void take(ShortList& other) noexcept {
    if (other.items_ == other.own_) {
      std::uninitialized_move(other.begin(), other.end(), own_);
      size_ = other.size_;
      return;
    }
    items_ = std::exchange(other.items_, other.own_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, N);
  }

  union {
    T own_[N];
  };
  T* items_ = own_;
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
};

}  // namespace wavecl::detail
