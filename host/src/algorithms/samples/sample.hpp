#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/algorithms.hpp>
#include <wavecl/arrays.hpp>
#include <wavecl/keyed.hpp>
#include <wavecl/sorted.hpp>

namespace wavecl::detail {

/// Unsigned numbers of 1, 4 or 8 bytes, on the host.
struct Numbers {
  std::size_t width = 4;
  std::size_t size = 0;
  std::vector<std::uint32_t> words{};

  static Numbers read(const AnyBuffer& buffer);

  std::uint64_t operator[](std::size_t i) const {
    if (width == 4) return words[i];
    std::uint64_t value = 0;
    std::memcpy(&value, reinterpret_cast<const char*>(words.data()) + i * width, width);
    return value;
  }
  float real(std::size_t i) const { return std::bit_cast<float>(words[i]); }
  /// A value as an element of this width holds it.
  std::uint64_t wrap(std::uint64_t value) const { return value & UINT64_MAX >> (64 - 8 * width); }

  /// The first of `count` that is not `expected(i)`, wrapped, in words; empty if there is none. `expected` is called
  /// for each i in order.
  template <class Expected>
  std::string difference(std::size_t count, const Expected& expected) const {
    if (size < count) return shortfall(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t value = wrap(expected(i));
      if ((*this)[i] != value) return mismatch(i, std::to_string((*this)[i]), std::to_string(value));
    }
    return {};
  }
  /// As `difference`, for the bits of floats and a relative error.
  template <class Expected>
  std::string real_difference(std::size_t count, double tolerance, const Expected& expected) const {
    if (size < count) return shortfall(count);
    for (std::size_t i = 0; i < count; ++i) {
      const double value = expected(i);
      if (std::abs(real(i) - value) <= tolerance * std::abs(value)) continue;
      return mismatch(i, std::to_string(real(i)), std::to_string(value));
    }
    return {};
  }
  /// As `difference`, for a result that should be `input` in an order in which `key` never falls.
  template <class Key>
  std::string disorder(const Numbers& input, const Key& key) const {
    for (std::size_t i = 1; i < size; ++i) {
      if (key((*this)[i]) < key((*this)[i - 1])) return "element " + std::to_string(i) + " is out of order";
    }
    return fingerprint() == input.fingerprint() ? "" : "its elements are not those of the input";
  }
  /// Equal for any order of the same numbers.
  std::uint64_t fingerprint() const;

 private:
  std::string shortfall(std::size_t count) const;
  std::string mismatch(std::size_t i, const std::string& got, const std::string& expected) const;
};

/// Random input for the samples, on the host and on a device, and room for their outputs.
struct Workspace {
  static constexpr std::uint64_t poison = 0xDBDBDBDBDBDBDBDB;

  /// `size` is at least 4.
  Workspace(const Context& context, std::size_t size, std::size_t width = 4);

  /// A float from 0 to 1 for each of the numbers.
  float real(std::size_t i) const { return static_cast<float>(numbers[i] >> 8 & 0xFFFFFF) * 0x1p-24F; }
  /// The input, if its numbers have 4 bytes.
  Buffer<std::uint32_t> words() const { return in.buffer.as<std::uint32_t>(); }
  /// The elements also form a grid.
  std::size_t rows() const { return n / columns; }

  Context ctx;
  std::size_t n;
  std::size_t columns;
  Numbers numbers;
  Source in;
  Buffer<float> reals;
  AnyBuffer out;  ///< Like `in`.
  Buffer<std::uint32_t> extra;
  Buffer<std::uint64_t> count;
};

/// One call of an algorithm, with a check on the host that shares no code with it.
struct Sample {
  std::string_view name;
  /// Submits the call, and returns where its result will be.
  AnyBuffer (*run)(const Workspace&);
  /// What is wrong with that result; empty if nothing is.
  std::string (*fault)(const Workspace&, const Numbers& result);
  /// The fewest 4-byte words that it could read and write for each element. With 0, the benchmark leaves it out.
  double words_moved = 0;
  bool any_width = false;  ///< It also takes numbers of 1 and 8 bytes.
  void (*prepare)(const Workspace&) = nullptr;
  bool in_place = false;  ///< It uses up what `prepare` made.

  /// Poisons the outputs, and prepares.
  void reset(const Workspace& work) const;
};

/// For `Sample::prepare`.
void copy_in_to_out(const Workspace& work);
/// Gives each element of `extra` its position.
void number_the_values(const Workspace& work);

}  // namespace wavecl::detail
