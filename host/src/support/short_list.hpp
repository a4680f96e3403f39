#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace wavecl::detail {

/// A list of plain values that needs no allocation while it is short. Allocating would be a third of a launch's cost.
template <class T, std::size_t N>
class ShortList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  ShortList() {}
  ShortList(const ShortList&) = delete;
  ShortList& operator=(const ShortList&) = delete;

  T& push_back(const T& item) {
    if (size_ == capacity_) grow();
    return *std::construct_at(items_ + size_++, item);
  }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  void grow() {
    auto larger = std::make_unique<T[]>(capacity_ *= 2);
    items_ = std::copy_backward(begin(), end(), larger.get() + size_);
    heap_ = std::move(larger);
  }

  union {
    T own_[N];
  };
  T* items_ = own_;
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
  std::unique_ptr<T[]> heap_;
};

}  // namespace wavecl::detail
