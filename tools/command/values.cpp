#include "command/values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>

#include <wavecl/elements.hpp>

#include "command/expression.hpp"
#include "command/usage.hpp"
#include "tooling/arguments.hpp"

namespace wavecl::cli {
namespace {

using namespace tooling;

bool has_scalars(const Type& element) { return element.is_integer() || element.is_float(); }

tooling::Value parse_scalar(std::string_view text, const Type& scalar, const Configuration& names) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (scalar.is_float()) {
    const std::string_view digits =
        text.substr(0, text.size() - (text.ends_with('f') && !text.ends_with("inf") ? 1 : 0));
    // Straight to float, since going through double would round twice.
    if (const auto value = parse_number<float>(digits); value && scalar.scalar == Scalar::f32) return double{*value};
    if (const auto value = parse_number<double>(digits)) return *value;
  }
  if (const auto value = parse_number<std::uint64_t>(text)) return *value;
  if (const auto value = parse_number<std::int64_t>(text)) return *value;
  if (const auto value = parse_number<double>(text)) return *value;
  if (std::uint64_t value = 0; text.starts_with("0x")) {
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
    if (error == std::errc{} && end == text.data() + text.size()) return value;
  }
  return evaluate(text, names);
}

/// `count` elements, whose scalars in order are `next()`. The fourth place of a vector of three stays zero.
template <class Next>
std::string generate(const Type& element, std::size_t count, const Next& next) {
  const Type scalar = vector_type(element.scalar);
  std::string data(count * element.size, '\0');
  for (std::size_t i = 0; i * scalar.size < data.size(); ++i) {
    if (element.width == 3 && i % 4 == 3) continue;
    const std::uint64_t word = next(scalar);
    std::memcpy(&data[i * scalar.size], &word, scalar.size);
  }
  return data;
}

std::string parse_list(std::string_view value, const Type& element, const Configuration& names) {
  const std::vector<std::string_view> items = split(value, ',');
  const std::size_t each = std::size_t{element.width} * element.extent;
  if (items.size() % each != 0)
    throw UsageError(
        fmt::format("{} numbers are not a whole number of {}. Give {} for each.", items.size(), element.name(), each));
  auto item = items.begin();
  return generate(element, items.size() / each, [&](const Type& scalar) {
    const auto word = convert_number(parse_scalar(*item, scalar, names), scalar);
    if (!word)
      throw UsageError(fmt::format("{} does not fit {}. Pass a number that it can hold.", *item, scalar.name()));
    ++item;
    return *word;
  });
}

Array load_data(const std::filesystem::path& file, const Type& element, std::size_t max_bytes) {
  std::string bytes = read_file(file, saturating_sum(max_bytes, 1 << 20));
  Array array;
  try {
    const std::string extension = lower(file.extension().string());
    const bool raw =
        extension != ".npy" && extension != ".npz" && (extension == ".bin" || !bytes.starts_with("\x93NUMPY"));
    if (raw && extension != ".bin")
      throw Error("it is neither .npy nor .bin. Save it with numpy.save, or name raw bytes .bin.");
    array = raw ? Array{{}, {}, std::move(bytes)} : tooling::parse_npy(std::move(bytes));
  } catch (const Error& error) {
    throw Error(fmt::format("'{}' cannot be read: {}", file.string(), error.what()));
  }
  const Type wanted = has_scalars(element) ? vector_type(element.scalar) : element;
  if (array.type.scalar != Scalar::untyped && element.scalar != Scalar::untyped && array.type != wanted) {
    throw UsageError(fmt::format("'{}' holds {} ({}), and the kernel takes {}. {}", file.string(),
                                 tooling::numpy_name(array.type), array.type.name(), element.name(),
                                 has_scalars(element)
                                     ? fmt::format("Save it with .astype('{}').", tooling::numpy_name(wanted))
                                     : "Save its bytes with tofile, as .bin."));
  }
  if (element.width == 3 && !array.shape.empty() && array.shape.back() != 4) {
    throw UsageError(fmt::format("'{}' has a last axis of {}, and each {} takes the room of 4. Pad that axis to 4.",
                                 file.string(), array.shape.back(), element.name()));
  }
  if (array.data.size() % element.size != 0) {
    throw UsageError(
        fmt::format("'{}' has {} bytes, which is not a whole number of {} ({} bytes). Check its type and length.",
                    file.string(), grouped(array.data.size()), element.name(), element.size));
  }
  return array.type.scalar == Scalar::untyped ? to_array(std::move(array.data), element) : array;
}

/// From LO up to, but without, HI.
std::function<std::uint64_t(std::uint64_t)> random_between(std::string_view low, std::string_view high,
                                                           const Type& scalar, const Configuration& names) {
  const auto real = [&](std::string_view text) {
    return std::visit(
        []<class T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value);
          return double{NAN};
        },
        parse_scalar(text, scalar, names));
  };
  const auto refuse = [&] {
    throw UsageError(
        fmt::format("random from {} to below {} does not suit {}. Write random:N:LO:HI, with LO less "
                    "than HI and both within the type.",
                    low, high, scalar.name()));
  };
  const auto first = convert_number(parse_scalar(low, scalar, names), scalar);
  if (!first) refuse();
  if (scalar.is_integer()) {
    const auto last = convert_number(evaluate(fmt::format("({}) - 1", high), names), scalar);
    if (!last || evaluate(low, names) >= evaluate(high, names)) refuse();
    const std::uint64_t count =
        static_cast<std::uint64_t>(evaluate(high, names)) - static_cast<std::uint64_t>(evaluate(low, names));
    return [=](std::uint64_t bits) { return *first + bits % count; };
  }
  const auto end = convert_number(real(high), scalar);
  if (!end || !(real(low) < real(high)) || !std::isfinite(real(high) - real(low))) refuse();
  return [=, from = real(low), to = real(high)](std::uint64_t bits) {
    const auto word = convert_number(from + (to - from) * std::ldexp(static_cast<double>(bits >> 11), -53), scalar);
    return word && word != end ? *word : *first;
  };
}

std::string format_scalar(std::uint64_t word, const Type& scalar) {
  if (scalar.scalar == Scalar::f64) return fmt::format("{}", std::bit_cast<double>(word));
  if (scalar.scalar == Scalar::f32) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(word)));
  if (scalar.scalar == Scalar::f16)
    return fmt::format("{}", static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(word))));
  const std::size_t spare = 64 - 8 * scalar.size;
  return scalar.is_signed_integer() ? fmt::format("{}", static_cast<std::int64_t>(word << spare) >> spare)
                                    : fmt::format("{}", word);
}

}  // namespace

Array to_array(std::string data, const Type& element) {
  Array array{
      has_scalars(element) ? vector_type(element.scalar) : element, {data.size() / element.size}, std::move(data)};
  if (element.scalar == Scalar::untyped) array.type = vector_type(Scalar::u8);
  if (element.size > array.type.size) array.shape.push_back(element.size / array.type.size);
  return array;
}

Array parse_data(std::string_view value, const Type& element, const Configuration& names, std::size_t max_bytes,
                 unsigned seed) {
  if (value.starts_with('@')) return load_data(value.substr(1), element, max_bytes);
  const std::size_t colon = value.find(':');
  const std::string_view form = colon == std::string_view::npos ? "" : value.substr(0, colon);
  if (form != "zeros" && !has_scalars(element))
    throw UsageError("its elements are not numbers. Pass zeros:N or @FILE.bin.");
  if (form.empty()) return to_array(parse_list(value, element, names), element);
  if (form != "zeros" && form != "iota" && form != "random") {
    throw UsageError(fmt::format(
        "'{}' is no form of data. Pass a list, @FILE.npy, @FILE.bin, zeros:N, iota:N or random:N[:LO:HI].", value));
  }
  const std::vector<std::string_view> parts = split(value, ':');
  const bool is_bounded = form == "random" && parts.size() == 4 && !contains(value, "?");
  const std::size_t count = evaluate_size(is_bounded ? parts[1] : value.substr(colon + 1), names);
  if (saturating_product(count, element.size) > max_bytes) {
    throw UsageError(fmt::format("{} elements are more than the {} bytes that one buffer can hold. Pass fewer.",
                                 grouped(count), grouped(max_bytes)));
  }
  if (form == "zeros") return to_array(std::string(count * element.size, '\0'), element);
  std::mt19937_64 engine(seed);
  if (is_bounded) {
    const auto draw = random_between(parts[2], parts[3], vector_type(element.scalar), names);
    return to_array(generate(element, count, [&](const Type&) { return draw(engine()); }), element);
  }
  std::uint64_t position = 0;
  const auto next = [&](const Type& scalar) {
    const std::uint64_t bits = form == "iota" ? position++ : engine();
    if (scalar.is_integer()) return bits;
    // Random floats are below 1, also after rounding.
    const int digits = scalar.size == 8 ? 53 : scalar.size == 4 ? 24 : 11;
    const double real =
        form == "iota" ? static_cast<double>(bits) : std::ldexp(static_cast<double>(bits >> (64 - digits)), -digits);
    return convert_number(real, scalar).value_or(0x7C00);
  };
  return to_array(generate(element, count, next), element);
}

Argument parse_value(std::string_view value, const Type& type, const Configuration& names) {
  constexpr std::size_t largest_value = 1 << 16;
  std::string data = parse_data(value, type, names, largest_value, 0).data;
  if (data.size() != type.size && type.scalar != Scalar::untyped) {
    throw UsageError(fmt::format("it takes one {}, and '{}' gives {}. Pass exactly one.", type.name(), value,
                                 data.size() / type.size));
  }
  return Argument::Bytes{type.scalar == Scalar::untyped ? Type{Scalar::record, 1, 1, data.size()} : type,
                         std::move(data)};
}

Local parse_local(std::string_view value, const Type& element, const Configuration& names) {
  const std::vector<std::string_view> parts = split(value, ':');
  const auto size = [&](std::size_t i) { return i < parts.size() ? evaluate_size(parts[i], names) : 0; };
  if (parts[0] == "local" && parts.size() >= 2 && parts.size() <= 4 && parts[1] == "tile")
    return {element, 0, 1, size(2), size(3)};
  if (parts[0] != "local" || parts.size() != 2)
    throw UsageError("it is local memory. Pass local:N, local:K/item[+M] or local:tile[:HALO[:PAD]].");
  const std::size_t per_item = parts[1].find("/item");
  if (per_item == std::string_view::npos) return {element, size(1)};
  return {element, evaluate_size("0" + std::string(" ").append(parts[1].substr(per_item + 5)), names),
          evaluate_size(parts[1].substr(0, per_item), names)};
}

std::vector<std::string> format_elements(std::string_view data, const Type& element) {
  std::vector<std::string> items;
  const Type scalar = to_array({}, element).type;
  for (std::size_t i = 0; i * scalar.size < data.size(); ++i) {
    const std::span bytes(reinterpret_cast<const unsigned char*>(data.data()) + i * scalar.size, scalar.size);
    if (!scalar.is_number()) {
      items.push_back(fmt::format("{:02x}", fmt::join(bytes, "")));
    } else if (element.width != 3 || i % 4 != 3) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data(), bytes.size());
      items.push_back(format_scalar(word, scalar));
    }
  }
  return items;
}

}  // namespace wavecl::cli
