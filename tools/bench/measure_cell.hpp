#pragma once

// What both matrices do for each cell.

#include "bench/cell.hpp"
#include "bench/matrix.hpp"

namespace wavecl::bench {

/// Random floats lie from -1 to 1. Those that are summed are mostly 0, and otherwise 1 or -1. So every order of
/// addition gives the same bits, and outputs can be compared exactly.
inline constexpr const char* element_maker = R"(
  ulong word(ulong i, ulong stream) {
    ulong z = (4 * i + stream + 1) * 0x9E3779B97F4A7C15UL;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9UL;
    z = (z ^ z >> 27) * 0x94D049BB133111EBUL;
    return z ^ z >> 31;
  }
  E element(ulong i, uint distribution, bool summed) {
    const ulong z = word(i, 0);
    if (distribution == 1) return (E)((z & word(i, 1) & word(i, 2) & word(i, 3)) >> (64 - 8 * sizeof(E)));
    if (distribution == 2) return (E)(z % 1000);
    if (distribution == 4) return 7;
    if ((E)0.5f == 0) return (E)z;
    return summed ? (E)((z % 32 == 0) - (z % 32 == 1)) : (E)(long)z * (E)0x1p-63f;
  })";

/// The distributions are numbered as matrix.cpp lists them, but these are never sorted.
template <class T>
Buffer<T> make_elements(const Context& ctx, std::size_t n, std::uint32_t distribution, bool summed) {
  auto buffer = ctx.buffer<T>(n);
  const auto elements = lazy<T>(n, "element(i, distribution, summed)", let("distribution", distribution),
                                let("summed", summed), code("typedef " + type_of<T>().name() + " E;" + element_maker));
  store(ctx, elements, buffer);
  return buffer;
}

/// The words of all these kinds, for `MatrixChoice::only`.
std::vector<std::string> all_words(std::initializer_list<std::span<const std::string_view>> kinds);

Words download(const AnyBuffer& buffer);

/// Races `ours` with the peers that the function of this name gives, compares the outputs, and adds a row and a cell.
void measure_cell(Bench& bench, Matrix& matrix, const Cell& cell, const std::string& work, const char* peers_function,
                  const Contender& ours);

/// Adds a row for the geometric mean, and one for the worst cell.
void report_matrix(Bench& bench, const Matrix& matrix);

}  // namespace wavecl::bench
