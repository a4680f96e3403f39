#include "command/expression.hpp"
#include "command/values.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

std::string npy_file(const std::string& dtype, const std::string& shape, const std::string& data, bool fortran = false,
                     char version = 1) {
  const std::string header =
      "{'descr': " + dtype + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string printed(std::string_view value, const Type& type) {
  std::string text;
  for (const std::string& item : cli::format_elements(cli::parse_data(value, type, {{"N", 3}}, 1 << 20, 0).data, type))
    text += item + " ";
  return text;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE(".npy files are read in every order and version") {
    CHECK(detail::parse_npy(npy_file("'|u1'", "(2, 3)", "adbecf", true)).data == "abcdef");
    CHECK(detail::parse_npy(npy_file("'|i1'", "(2, 2, 2)", "aecgbfdh", true, 2)).data == "abcdefgh");
    CHECK(detail::parse_npy(npy_file("'>i2'", "(2L,)", "badc", false, 3)).data == "abcd");
    CHECK(detail::parse_npy(npy_file("'>c8'", "()", "dcbahgfe")).data == "abcdefgh");
    CHECK(detail::parse_npy(npy_file("'|b1'", "(0, 5)", "")).type == type_of<std::uint8_t>());
    const detail::Array array{type_of<float>(), {1, 2}, "12345678"};
    const detail::Array back = detail::parse_npy(detail::format_npy(array));
    CHECK((back.type == array.type && back.shape == array.shape && back.data == array.data &&
           detail::format_npy(array).size() % 64 == 8));
  }

  TEST_CASE("a .npy file that cannot be read rightly is refused with the cause") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {npy_file("'<f4'", "(99999999999, 99999999999)", "abcd"), "promises"},
        {npy_file("'<f4'", "(2,)", "abcd"), "promises 8 bytes"},
        {npy_file("'<f4'", "(-1,)", ""), "shape"},
        {npy_file("'|O'", "(1,)", "x"), "'|O'"},
        {npy_file("'<U3'", "(1,)", "x"), "'<U3'"},
        {npy_file("'<M8[s]'", "(1,)", "12345678"), "dtype"},
        {npy_file("'<f16'", "(1,)", "x"), "dtype"},
        {npy_file("[('a', '<f4')]", "(1,)", "abcd"), "fields"},
        {npy_file("'<f4'", "()", "abcd", false, 9), "version 9"},
        {npy_file("'<f4'", "()", "").substr(0, 30), "longer than the file"},
        {"PK\3\4", ".npz"},
        {"", "not a .npy"}};
    for (const auto& entry : cases) check_error([&] { detail::parse_npy(entry.first); }, {entry.second});
  }

  TEST_CASE("values print so that they read back exactly") {
    CHECK(printed("0.1,1e-45,-0,16777217,inf,2.5f", type_of<float>()) == "0.1 1e-45 -0 16777216 inf 2.5 ");
    CHECK(printed("18446744073709551615,0xFF,N*2", type_of<std::uint64_t>()) == "18446744073709551615 255 6 ");
    CHECK(printed("-128,127", type_of<std::int8_t>()) == "-128 127 ");
    CHECK(printed("iota:N-1", Type{Scalar::f32, 3, 1, 16}) == "0 1 2 3 4 5 ");
    CHECK(printed("0.5,65504,6e-8", Type{Scalar::f16, 1, 1, 2}) == "0.5 65504 5.9604645e-08 ");
    CHECK(printed("random:N", type_of<int>()) == printed("random:3", type_of<int>()));
    for (const char* value : {"2.5", "128", "1,,2", "ones:3", "zeros:-1", "zeros:9999999", "x"})
      CHECK_THROWS_AS(printed(value, type_of<std::int8_t>()), ArgumentError);
    CHECK(cli::parse_local("local:2/item+N", {}, {{"N", 5}}) == local_per_item<std::byte>(2, 5));
    CHECK(cli::parse_local("local:tile:1:2", {}, {}) == local_tile<std::byte>(1, 2));
  }

  TEST_CASE("expressions follow C, and refuse what has no value") {
    CHECK(cli::evaluate("2 + 3 * (4 - N) % 5 << 1", {{"N", 1}}) == 12);
    CHECK(cli::evaluate("N == 0 || 8 / N >= 2 && !(N < -1)", {{"N", 0}}) == 1);
    CHECK(cli::evaluate("010--N", {{"N", -3}}) == 7);
    for (const std::string& text : std::vector<std::string>{"1/0", "1 +", "(1", "M", "1 2", "1<<63",
                                                            "9223372036854775807+1", std::string(100'000, '(')}) {
      CHECK_THROWS_AS(cli::evaluate(text, {}), ArgumentError);
    }
  }
}
