#pragma once

#include "support/internals.hpp"
#include "support/short_list.hpp"

namespace wavecl::detail {

/// The arguments of one of an algorithm's launches. They borrow their buffers, which must outlive the launch's call.
class ArgumentList {
 public:
  template <class T>
  void add(const T& argument) {
    if constexpr (requires { argument.add_arguments(*this); }) {
      argument.add_arguments(*this);
    } else {
      list_.emplace_back(argument);
    }
  }
  template <std::derived_from<AnyBuffer> Memory, Access Mode>
  void add(const Accessed<Memory, Mode>& accessed) {
    if (accessed.part) {
      list_.emplace_back(accessed);
    } else {
      add_buffer(accessed.memory, Mode);
    }
  }
  void add_buffer(const AnyBuffer& buffer, Access access) { Internals::borrow(list_.emplace_back(0), buffer, access); }
  /// The kernel gets untyped memory that begins `before` bytes in front of the view.
  void add_bytes(const AnyBuffer& view, Access access, std::size_t before) {
    Argument& argument = list_.emplace_back(0);
    Internals::borrow(argument, view, access, before);
    Internals::erase_type(argument);
  }

  std::span<const Argument> all() const { return list_; }

 private:
  ShortList<Argument, 28> list_;
};

}  // namespace wavecl::detail
