#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <wavecl/wavecl.hpp>

#include "skips.hpp"

namespace testing {

using namespace wavecl;

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// The device under test, as WAVECL_DEVICE and WAVECL_EMULATE give it.
inline const Context& shared_context() {
  static const Context ctx = [] {
    Context made;
    MESSAGE("on ", made.profile().name, " ", made.profile().emulated, ", ",
            std::string(to_string(made.profile().wave_backend)));
    return made;
  }();
  return ctx;
}

/// The CPU device, as itself or as a card, whatever the environment says.
inline Context cpu_context(const std::string& emulate = "") { return Context({.device = "cpu", .emulate = emulate}); }

/// Whether this is the long run of `tools/dev matrix`.
inline bool whole_matrix() { return !environment("WAVECL_TEST_MATRIX").empty(); }

/// Whether the device is a simulator, on which only small sizes end in time.
inline bool simulated() { return shared_context().profile().platform == "Oclgrind"; }
inline bool real_gpu() {
  return shared_context().profile().kind == DeviceKind::gpu && shared_context().profile().emulated.empty();
}

/// Integers over their whole range; floats from -1 to 1.
template <class T>
std::vector<T> random_values(std::size_t n, std::uint64_t seed = 1) {
  std::mt19937_64 engine(seed * 1000003 + n);
  std::vector<T> values(n);
  for (T& value : values) {
    if constexpr (std::is_floating_point_v<T>) {
      value = std::uniform_real_distribution<T>(-1, 1)(engine);
    } else {
      value = static_cast<T>(engine());
    }
  }
  return values;
}

/// Whole numbers from 0 to `limit` - 1, whose sums are exact in floating point too.
template <class T>
std::vector<T> small_values(std::size_t n, unsigned limit, std::uint64_t seed = 1) {
  std::vector<T> values(n);
  std::ranges::transform(random_values<std::uint32_t>(n, seed), values.begin(),
                         [=](std::uint32_t x) { return static_cast<T>(x % limit); });
  return values;
}

template <class T>
std::vector<T> poison(std::size_t n) {
  std::vector<T> values(n);
  std::ranges::fill(std::as_writable_bytes(std::span(values)), std::byte{0xDB});
  return values;
}

template <class T>
Buffer<T> poisoned(const Context& ctx, std::size_t n) {
  return ctx.buffer(poison<T>(n));
}

/// "same", or where two vectors first differ, bit for bit.
template <class T>
std::string compare(const std::vector<T>& got, const std::vector<T>& expected) {
  if (got.size() != expected.size())
    return "sizes " + std::to_string(got.size()) + " and " + std::to_string(expected.size());
  if (got.empty() || std::memcmp(std::as_bytes(std::span(got)).data(), std::as_bytes(std::span(expected)).data(),
                                 got.size() * sizeof(T)) == 0)
    return "same";
  const auto a = std::as_bytes(std::span(got));
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(a, std::as_bytes(std::span(expected))).in1 - a.begin()) /
      sizeof(T);

  std::string text = "element " + std::to_string(at) + " of " + std::to_string(got.size());
  if constexpr (std::is_arithmetic_v<T>)
    text += " is " + std::to_string(got[at]) + ", not " + std::to_string(expected[at]);
  return text;
}
#define CHECK_SAME(...) CHECK(testing::compare(__VA_ARGS__) == "same")

/// Checks that the call throws an `E` whose message has every part.
template <class E = Error, class Call>
void check_error(const Call& call, std::initializer_list<std::string> parts) {
  try {
    call();
    FAIL_CHECK("nothing was thrown; expected: ", *parts.begin());
  } catch (const E& error) {
    const std::string message = error.what();
    for (const std::string& part : parts)
      CHECK_MESSAGE(message.find(part) != std::string::npos, "'", part, "' is not in: ", message);
  }
}

class TempDir {
 public:
  TempDir() {
    std::string name = (std::filesystem::temp_directory_path() / "wavecl-test-XXXXXX").string();
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path = name;
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << bytes;
    return path / name;
  }

  std::filesystem::path path;
};

inline std::string slurp(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

inline std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  return {std::filesystem::directory_iterator(folder), {}};
}

/// Sets an environment variable, or unsets it, for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(old_); }

 private:
  void set(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }
  const char* name_;
  std::optional<std::string> old_;
};

/// Collects the library's warnings for a scope.
class Warnings {
 public:
  Warnings() : outer_(set_warning_sink([this](std::string_view message) { text.append(message).push_back('\n'); })) {}
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { set_warning_sink(outer_); }

  bool has(std::string_view part) const { return text.find(part) != std::string::npos; }
  std::string text;

 private:
  WarningSink outer_;
};

inline constexpr const char* saxpy_source = R"(
kernel void saxpy(global const float* x, global float* y, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
})";

}  // namespace testing
