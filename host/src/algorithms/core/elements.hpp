#pragma once

// How a program spells an element, and how the host makes one.

#include <string>

#include <wavecl/erased.hpp>

#include "support/types.hpp"

namespace wavecl::detail {

/// The type of an element in memory. A half is a `ushort`, and a `bool` a `uchar` that holds 0 or 1.
std::string stored_name(const ElementType& element);
/// For messages.
std::string shown_name(const ElementType& element);

inline bool is_f16(const ElementType& element) {
  return element.type.scalar == Scalar::f16 && element.type.extent == 1;
}
/// What an expression computes with, which for a half is a float.
inline ElementType computed(const ElementType& element) { return is_f16(element) ? element_of<float>() : element; }
inline std::string computed_name(const ElementType& element) { return stored_name(computed(element)); }
/// Whether the device knows only its size. It is then a struct of words.
inline bool is_opaque(const ElementType& element) {
  return !element.layout && (element.type.scalar == Scalar::record || element.type.extent > 1 ||
                             (element.type.scalar == Scalar::untyped && element.type.size > 1));
}
inline bool is_struct(const ElementType& element) { return element.layout != nullptr || is_opaque(element); }
/// Whether any part of it is of this kind.
bool has_scalar(const ElementType& element, Scalar scalar);
/// What the device may take its address to be a multiple of.
std::size_t alignment_of(const ElementType& element);

/// The unsigned integer of this size.
Type unsigned_type(std::size_t bytes);
/// An element that is only moved. All types of one size then share a build.
ElementType bits_of_size(std::size_t bytes);
/// An opaque element of any size.
inline ElementType words_of_size(std::size_t bytes) { return {{Scalar::record, 1, 1, bytes}}; }
/// A struct that is known by its OpenCL C type, but not by the places of its members.
ElementType spelled_struct(std::string_view type, std::size_t size);
/// A struct of WaveCL's own. Its end is padded to `size` by a member, so that making one writes every byte.
ElementType padded_struct(std::string_view name, std::string text, std::size_t size,
                          std::vector<StructLayout::Member> members);
/// The OpenCL C type of an opaque element.
std::string words_type(std::size_t bytes);

/// The names of a declared struct's members, in order.
std::vector<std::string> member_names(const StructLayout& layout);

/// The value as an expression sees it.
HostValue computed(const HostValue& value);
/// For a value whose type `is_number`.
Argument number_in(const HostValue& value);
/// A number in every lane of a number or a vector. Nothing if it does not fit.
std::optional<HostValue> broadcast(const Argument& number, const ElementType& element);

}  // namespace wavecl::detail
