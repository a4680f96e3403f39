#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <wavecl/tune.hpp>

namespace wavecl::detail {

/// One stored result. docs/formats.md describes the fields.
struct Tuning {
  std::string kind;  ///< "group", "defines", "algorithm" or "adaptation".
  std::string kernel;
  std::string content{};
  std::string device{};
  std::string driver{};
  std::string architecture{};
  std::string vendor{};
  std::vector<std::size_t> size{};
  bool exact_size = false;
  std::vector<std::size_t> group{};
  Configuration parameters{};
  double seconds = 0;
  bool measured = true;
  bool is_shipped = false;  ///< It came with the program, and not from the cache folder. This is not stored.

  /// Results with the same key replace each other.
  std::string key() const;
};

/// The file was written by a later release. It is not damaged, and must be left alone.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

std::string format_tunings(const std::vector<Tuning>& tunings);
/// Takes the bytes of a file in any text encoding. Throws `Error`.
std::vector<Tuning> parse_tunings(std::string_view bytes);

}  // namespace wavecl::detail
