#include "algorithms/samples/sample.hpp"

#include <fmt/core.h>

#include <random>

#include "algorithms/core/elements.hpp"
#include "algorithms/core/formula.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

Numbers numbers_of(std::size_t width, std::size_t size) {
  return {width, size, std::vector<std::uint32_t>(divide_up(width * size, 4))};
}

std::span<std::byte> bytes_of(Numbers& numbers) {
  return std::as_writable_bytes(std::span(numbers.words)).first(numbers.width * numbers.size);
}

}  // namespace

Numbers Numbers::read(const AnyBuffer& buffer) {
  Numbers numbers = numbers_of(buffer.type().size, buffer.size());
  buffer.as<std::byte>().read(bytes_of(numbers));
  return numbers;
}

std::uint64_t Numbers::fingerprint() const {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint64_t value = (*this)[i];
    total += (value + 1) * 0x9E3779B97F4A7C15 ^ (value * value >> 7);
  }
  return total;
}

std::string Numbers::shortfall(std::size_t count) const {
  return fmt::format("it has {} elements, not {}", size, count);
}

std::string Numbers::mismatch(std::size_t i, const std::string& got, const std::string& expected) const {
  return fmt::format("element {} of {}, of {} bytes each, is {}, not {}", i, size, width, got, expected);
}

Workspace::Workspace(const Context& context, std::size_t size, std::size_t width)
    : ctx(context),
      n(size),
      columns(std::size_t{1} << (std::bit_width(n) - 1) / 2),
      numbers(numbers_of(width, n)),
      out(ctx.buffer(unsigned_type(width), n)),
      extra(ctx.buffer<std::uint32_t>(n)),
      count(ctx.buffer<std::uint64_t>(1)) {
  std::mt19937 engine(static_cast<std::uint32_t>(n));
  for (std::uint32_t& word : numbers.words) word = static_cast<std::uint32_t>(engine());
  in = plain_source({out.type()}, ctx.buffer(bytes_of(numbers)).as(out.type()));
  std::vector<float> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = real(i);
  reals = ctx.buffer(values);
}

void Sample::reset(const Workspace& work) const {
  const auto poison = static_cast<std::byte>(Workspace::poison & 0xFF);
  work.ctx.fill(work.out.as<std::byte>(), poison);
  work.ctx.fill(work.count.as<std::byte>(), poison);
  if (prepare) prepare(work);
}

void copy_in_to_out(const Workspace& work) { work.ctx.copy(work.out, work.in.buffer); }

void number_the_values(const Workspace& work) { wavecl::store(work.ctx, lazy<std::uint32_t>(work.n, "i"), work.extra); }

}  // namespace wavecl::detail
