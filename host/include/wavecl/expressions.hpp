#pragma once

/// @file
/// Lazy and counted inputs, and the names that an expression can use. docs/expressions.md is the manual.
///
/// An expression is OpenCL C, in `x` for one operand and in `a` and `b` for two. One that makes or tests an element can
/// also use `i`, the element's position. A build depends on names and types, never on values.

#include <algorithm>
#include <array>
#include <concepts>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <wavecl/buffer.hpp>
#include <wavecl/elements.hpp>

namespace wavecl {
namespace detail {

struct Formula;

/// An input whose type is known at run time: a formula, or else a buffer.
struct Source {
  ElementType element;
  std::size_t size = 0;
  AnyBuffer buffer{};
  std::shared_ptr<const Formula> formula{};
  std::shared_ptr<const AnyBuffer> count{};  ///< If there is one, `size` is the most elements that there can be.
};

/// One element, on the host.
struct HostValue {
  ElementType element;
  std::string bytes;
};

template <class T>
HostValue host_value(const T& value) {
  return {element_of<T>(), {reinterpret_cast<const char*>(&value), sizeof(T)}};
}

}  // namespace detail

/// What `let`, `each`, `code` and `update` give. Pass it after an expression.
struct Binding {
  /// What a name stands for. Only WaveCL makes an `operand`.
  enum class Kind { value, table, each, code, operand, update };
  Kind kind;              ///< Which of these it is.
  std::string name;       ///< As the expression spells it.
  detail::Source source;  ///< Its type, and its buffer or lazy input.
  std::string bytes{};    ///< A value's, or the text of `code`.
};

namespace detail {

namespace erased {
/// `lazy`, with up to two operands. With none there are `length` elements.
WAVECL_API Source lazy(const ElementType& element, std::int64_t length, std::span<const Source> operands,
                       std::string_view expression, std::span<const Binding> bindings);
/// `Lazy::view`.
WAVECL_API Source view(const Source& input, std::size_t first, std::size_t count);
/// `first`, of a buffer, a lazy input or a member of a zip.
WAVECL_API Source first(const Source& input, const AnyBuffer& count);
}  // namespace erased

}  // namespace detail

/// A `transform` without its output. It holds no elements: an algorithm that takes it evaluates the expression inside
/// its own kernels, on what the buffers hold at that point of the data flow. It keeps those buffers alive.
template <Element T>
class Lazy : public Input<T> {
 public:
  using value_type = T;  ///< The type of an element.

  /// An empty input.
  Lazy() : Lazy(detail::Source{detail::element_of<T>()}) {}
  /// Use `lazy` to make one.
  explicit Lazy(detail::Source source) : source_(std::move(source)) { this->kind_ = Input<T>::Kind::lazy; }

  /// The number of elements. With a count on the device, it is the most that there can be.
  std::size_t size() const { return source_.size; }
  /// Whether it has no elements.
  bool empty() const { return size() == 0; }
  /// `count` elements from `first`. They stay what they were: `i` still counts from the start of the whole.
  /// Throws `ArgumentError` past the end, and if it has a count and `first` is not 0.
  Lazy view(std::size_t first, std::size_t count) const { return Lazy(detail::erased::view(source_, first, count)); }
  /// As `Buffer::first`. The expression is never evaluated past the count.
  Lazy first(const Buffer<std::uint64_t>& count) const { return Lazy(detail::erased::first(source_, count)); }

 private:
  friend struct detail::Lender;

  detail::Source source_;
};

/// The front of a buffer, whose length is on the device. `Buffer::first` gives one. An algorithm that takes it reads
/// the count inside its own kernels, so the host waits for nothing. docs/counts.md is the manual.
template <Element T>
class Counted : public Output<T> {
 public:
  using value_type = T;  ///< The type of an element.

  /// It has no elements, and no count.
  Counted() : source_{detail::element_of<T>()} { this->kind_ = Input<T>::Kind::counted; }
  /// As `whole.first(count)`. Throws `ArgumentError` if `count` is empty.
  Counted(const Buffer<T>& whole, const Buffer<std::uint64_t>& count)
      : source_(detail::erased::first({detail::element_of<T>(), whole.size(), whole}, count)) {
    this->kind_ = Input<T>::Kind::counted;
  }

  /// The most elements that there can be.
  std::size_t size() const { return source_.size; }
  /// The buffer, with the elements past the count.
  Buffer<T> whole() const { return Buffer<T>(source_.buffer); }
  /// The one element that holds the count.
  Buffer<std::uint64_t> count() const { return Buffer<std::uint64_t>(source_.count ? *source_.count : AnyBuffer()); }
  /// Waits for the count, and returns so many elements.
  std::vector<T> read(const After& order = {}) const {
    const std::uint64_t found = source_.count ? count().read(order)[0] : 0;
    return whole().view(0, std::min<std::uint64_t>(found, size())).read(order);
  }

 private:
  friend struct detail::Lender;

  detail::Source source_;
};

/// @cond
struct detail::Lender {
  template <Element T>
  static Source share(const Input<T>& input) {
    if (const Source* own = held(input)) return *own;
    const auto& buffer = input.template downcast<Buffer<T>>();
    return {element_of<T>(), buffer.size(), buffer};
  }
  template <Element T>
  static Source lend(const Input<T>& input) {
    if (const Source* own = held(input)) {
      const std::shared_ptr<void> nobody;
      return {
          own->element, own->size, own->buffer.borrowed(), {nobody, own->formula.get()}, {nobody, own->count.get()}};
    }
    const auto& buffer = input.template downcast<Buffer<T>>();
    return {element_of<T>(), buffer.size_bytes() / sizeof(T), buffer.borrowed()};
  }

 private:
  /// Null for a buffer.
  template <Element T>
  static const Source* held(const Input<T>& input) {
    if (input.kind_ == Input<T>::Kind::buffer) return nullptr;
    return input.is_lazy() ? &input.template downcast<Lazy<T>>().source_
                           : &input.template downcast<Counted<T>>().source_;
  }
};

namespace detail {
template <Element T>
Source input_of(const Input<T>& input) {
  return Lender::share(input);
}
/// As `input_of`, for the length of one call, in which the caller keeps the input alive. It counts no references.
template <Element T>
Source lend(const Input<T>& input) {
  return Lender::lend(input);
}
}  // namespace detail
/// @endcond

/// Names a number, a vector or a struct, which reaches the kernel as an argument.
template <class T>
Binding let(std::string name, const T& value) requires Expressible<T> || std::is_enum_v<T> {
  detail::HostValue held = detail::host_value(value);
  return {Binding::Kind::value, std::move(name), {held.element}, std::move(held.bytes)};
}
/// Names a buffer, as a `global const T*` that the expression may index as it likes. It is tracked as read.
template <Element T>
Binding let(std::string name, const Buffer<T>& table) {
  return {Binding::Kind::table, std::move(name), detail::input_of(table)};
}
/// Names `input[i]`. The input must be as long as the others.
template <Element T>
Binding each(std::string name, const Input<T>& input) {
  return {Binding::Kind::each, std::move(name), detail::input_of(input)};
}
/// Names `buffer[i]` for `for_each`, whose statements may change it.
template <Expressible T>
Binding update(std::string name, const Output<T>& buffer) {
  return {Binding::Kind::update, std::move(name), detail::input_of(buffer)};
}
/// Functions, types, constants, macros and includes for one expression.
inline Binding code(std::string text) { return {Binding::Kind::code, {}, {}, std::move(text)}; }

/// `length` elements, each the expression of its position `i`, converted to `T`. Throws `ArgumentError` for a name that
/// cannot be bound, or for lengths that differ. The expression is compiled by the algorithm that takes it.
template <Element T, std::integral Length, std::same_as<Binding>... Bindings>
Lazy<T> lazy(Length length, std::string_view expression, const Bindings&... bindings) {
  return Lazy<T>(detail::erased::lazy(detail::element_of<T>(), static_cast<std::int64_t>(length), {}, expression,
                                      std::initializer_list<Binding>{bindings...}));
}
/// As above, with `x = in[i]`.
template <Element T, Element X, std::same_as<Binding>... Bindings>
Lazy<T> lazy(const Input<X>& in, std::string_view expression, const Bindings&... bindings) {
  return Lazy<T>(detail::erased::lazy(detail::element_of<T>(), 0, std::array{detail::input_of(in)}, expression,
                                      std::initializer_list<Binding>{bindings...}));
}
/// As above, with `a = first[i]` and `b = second[i]`.
template <Element T, Element A, Element B, std::same_as<Binding>... Bindings>
Lazy<T> lazy(const Input<A>& first, const Input<B>& second, std::string_view expression, const Bindings&... bindings) {
  return Lazy<T>(detail::erased::lazy(detail::element_of<T>(), 0,
                                      std::array{detail::input_of(first), detail::input_of(second)}, expression,
                                      std::initializer_list<Binding>{bindings...}));
}

}  // namespace wavecl
