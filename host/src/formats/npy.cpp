#include "formats/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <wavecl/error.hpp>

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

[[noreturn]] void refuse_header(std::string_view cause) {
  throw Error(fmt::format("its header is damaged: {}. Save it again with numpy.save.", cause));
}

/// The text after `'key':` in the header's dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t start = header.rfind(fmt::format("{0}{1}{0}", quote, key));
    if (start == std::string_view::npos) continue;
    const std::string_view rest = trim(header.substr(start + key.size() + 2));
    if (rest.starts_with(':')) return trim(rest.substr(1));
  }
  refuse_header(fmt::format("it has no '{}'", key));
}

std::vector<std::size_t> parse_shape(std::string_view text) {
  constexpr std::size_t most_axes = 64;
  if (!text.starts_with('(') || !contains(text, ")")) refuse_header("the shape is no tuple");
  std::vector<std::size_t> shape;
  for (std::string_view part : split(text.substr(1, text.find(')') - 1), ',')) {
    part = trim(part);
    if (part.empty()) continue;
    const auto size = parse_number<std::size_t>(part.substr(0, part.size() - (part.ends_with('L') ? 1 : 0)));
    if (!size || shape.size() == most_axes) refuse_header("the shape is not a short list of sizes");
    shape.push_back(*size);
  }
  return shape;
}

char kind_letter(const Type& type) {
  return type.is_float() ? 'f' : type.is_signed_integer() ? 'i' : type.is_integer() ? 'u' : 'V';
}

Type type_for(char kind, std::size_t size, std::string_view description) {
  if (kind == 'V' && size != 0) return {Scalar::record, 1, 1, size};
  for (auto code = static_cast<int>(Scalar::i8); code <= static_cast<int>(Scalar::f64); ++code) {
    const Type type = vector_type(static_cast<Scalar>(code));
    if (type.size == size && kind_letter(type) == (kind == 'b' ? 'u' : kind)) return type;
  }
  throw Error(fmt::format("its dtype '{}' is no integer or floating-point type of OpenCL. Convert it with astype.",
                          description));
}

std::string to_row_major(const std::string& data, const std::vector<std::size_t>& shape, std::size_t item) {
  std::string result(data.size(), '\0');
  std::vector<std::size_t> strides(shape.size(), item);
  for (std::size_t d = shape.size(); d-- > 1;) strides[d - 1] = strides[d] * shape[d];
  std::vector<std::size_t> index(shape.size());
  for (std::size_t from = 0, to = 0; from < data.size(); from += item) {
    data.copy(&result[to], item, from);
    for (std::size_t d = 0; d < shape.size(); ++d) {
      to += strides[d];
      if (++index[d] < shape[d]) break;
      to -= strides[d] * std::exchange(index[d], 0);
    }
  }
  return result;
}

/// Between the host's byte order and that of the array's dtype.
void swap_bytes(const Array& array, std::string& data) {
  if (!array.dtype.starts_with('>') || !array.type.is_number()) return;
  for (char* p = data.data(); p != data.data() + data.size(); p += array.type.size)
    std::reverse(p, p + array.type.size);
}

/// Takes the header off the front of the file.
std::string take_header(std::string& bytes) {
  if (bytes.starts_with("PK")) throw Error("it is an .npz archive. Save the one array with numpy.save.");
  if (!bytes.starts_with(npy_magic) || bytes.size() < 12)
    throw Error("it is not a .npy file. Save it with numpy.save, or name raw bytes .bin.");
  if (bytes[6] < 1 || bytes[6] > 3)
    throw Error(fmt::format("it has format version {}, and 1 to 3 are read. Save it with numpy.save.", int{bytes[6]}));
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i-- > 8;) length = length << 8 | static_cast<unsigned char>(bytes[i]);
  if (length > bytes.size() - start || length > 1 << 20) refuse_header("it is longer than the file, or than 1 MiB");
  std::string header = bytes.substr(start, length);
  bytes.erase(0, start + length);
  return header;
}

}  // namespace

Array parse_npy(std::string bytes) {
  const std::string header = take_header(bytes);
  std::string_view description = field(header, "descr");
  if (description.starts_with('['))
    throw Error(
        "its dtype has fields, whose padding may differ from the kernel's struct. Save it with tofile, as .bin.");
  if (description.size() < 4) refuse_header("the dtype is missing");
  description = description.substr(1, description.find(description[0], 1) - 1);
  if (description.size() < 2 || !contains("<>|=", description.substr(0, 1)))
    refuse_header("the dtype has no byte order");
  const std::size_t item = parse_number<std::size_t>(description.substr(2)).value_or(0);
  const bool complex = description[1] == 'c' && item % 2 == 0;
  Array array{type_for(complex ? 'f' : description[1], complex ? item / 2 : item, description),
              parse_shape(field(header, "shape")), std::move(bytes), std::string(description)};

  std::size_t expected = item;
  for (const std::size_t size : array.shape) expected = saturating_product(expected, size);
  if (expected != array.data.size()) {
    throw Error(
        fmt::format("its header promises {} bytes of data, and it has {}. Save it again, with one array in the file.",
                    grouped(expected), grouped(array.data.size())));
  }
  const std::string_view order = field(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    refuse_header("fortran_order is neither True nor False");
  if (order.starts_with("True")) array.data = to_row_major(array.data, array.shape, item);
  swap_bytes(array, array.data);
  if (complex) array.shape.push_back(2);
  return array;
}

std::string format_npy(const Array& array) {
  const std::string dtype = !array.dtype.empty()
                                ? array.dtype
                                : fmt::format("{}{}{}", array.type.size > 1 && array.type.is_number() ? '<' : '|',
                                              kind_letter(array.type), array.type.size);
  const auto shape = std::span(array.shape).first(array.shape.size() - (dtype[1] == 'c' ? 1 : 0));
  std::string data = array.data;
  swap_bytes(array, data);
  // NumPy takes any other byte than 0 and 1 for a damaged bool.
  if (dtype[1] == 'b') std::ranges::replace_if(data, std::identity(), 1);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", dtype,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.resize(round_up(header.size() + 11, 64) - 11, ' ');
  header += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() & 0xFF),
                                       static_cast<char>(header.size() >> 8)};
  return std::string(npy_magic).append(version_and_length).append(header).append(data);
}

std::string numpy_name(const Type& type) {
  return fmt::format("{}{}",
                     type.is_float()            ? "float"
                     : type.is_signed_integer() ? "int"
                     : type.is_integer()        ? "uint"
                                                : "void",
                     8 * type.size);
}

}  // namespace wavecl::detail
