#pragma once

// A launch as plain files. docs/formats.md describes them.

#include <filesystem>
#include <map>
#include <optional>

#include <wavecl/program.hpp>
#include <wavecl/range.hpp>

#include "formats/npy.hpp"

namespace wavecl::detail {

struct Capture {
  /// Arguments that overlap lie in one of these.
  struct Memory {
    std::string name;  ///< Its files are named after it.
    Array before;
    std::optional<Array> after{};  ///< Nothing if the launch did not change it.
  };
  struct Argument {
    enum class Kind { value, buffer, null, local };

    std::string name;
    Kind kind;
    std::size_t bytes = 0;
    std::size_t memory = 0;  ///< A value has one too.
    std::size_t offset = 0;
  };

  std::string kernel;
  std::string device;
  std::string driver;
  BuildOptions build;  ///< Its folders are relative to the capture's.
  Range range{0};
  std::vector<Memory> memories{};
  std::vector<Argument> arguments{};
};

inline constexpr std::string_view capture_index = "capture.json";
inline constexpr std::string_view capture_source = "source.cl";

/// Writes all but the source files, into a folder that exists.
void write_capture(const Capture& capture, const std::filesystem::path& folder);
/// Throws `Error` with the cause and the remedy.
Capture read_capture(const std::filesystem::path& folder);

}  // namespace wavecl::detail
