#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/internals.hpp"
#include "support/short_list.hpp"

namespace wavecl::detail {

/// An argument as `clSetKernelArg` takes it.
struct Bound {
  enum class Form : std::uint8_t { unset, word, bytes, local, svm };

  Form form = Form::unset;
  std::size_t size = 0;
  std::uint64_t word = 0;    ///< A number, a handle, or the address of `bytes`, which are borrowed.
  std::uint64_t serial = 0;  ///< Tells a handle from an earlier one at the same address.

  bool operator==(const Bound&) const = default;
};
using BoundList = ShortList<Bound, 24>;

inline Bound bound_word(std::uint64_t word, std::uint64_t serial = 0) {
  return {Bound::Form::word, sizeof word, word, serial};
}

/// What an argument is, by itself.
ParameterKind kind_of(const Argument& argument);
inline ParameterKind kind_of(const Parameter& parameter, const Argument& argument) {
  return parameter.kind != ParameterKind::unknown ? parameter.kind : kind_of(argument);
}

/// Checks the arguments against the signature and converts the values. Memory, samplers and the sizes of local
/// arguments are left for the launch; the local arguments are added to `locals`. Throws `ArgumentError`.
/// Returns false if no argument can be a view that starts inside its buffer, or the caller's own memory.
bool bind_arguments(const Signature& kernel, std::span<const Argument> arguments, BoundList& bound,
                    std::vector<Local>& locals);

/// As `bind_arguments`, for one number.
Bound bind_number(const Signature& kernel, std::size_t index, const Argument& number);

/// The driver aligns its own memory, but not SVM at an offset. Throws `ArgumentError`.
void check_alignment(std::uintptr_t address, const Type& type);

std::vector<Local> locals_among(std::span<const Argument> arguments);

/// Checks the local arguments alone, in order.
void check_locals(const Signature& kernel, std::span<const Local> locals);

/// Whether memory that holds `given` can be passed as a pointer to `declared`.
bool element_matches(const Type& given, const Type& declared);

/// Puts the bytes of a number as `type` in `word`. False if its value does not fit.
bool convert_number(const Internals::Value& number, const Type& type, std::uint64_t& word);
inline std::optional<std::uint64_t> convert_number(const Internals::Value& number, const Type& type) {
  std::uint64_t word = 0;
  return convert_number(number, type, word) ? std::optional(word) : std::nullopt;
}

}  // namespace wavecl::detail
