#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <wavecl/program.hpp>

namespace wavecl::detail {

/// A program as the caller gave it.
struct SourceSpec {
  std::string name;              ///< For messages, and for `__FILE__`.
  std::filesystem::path folder;  ///< Where its quoted includes are looked for first.
  std::string bytes;
  BuildOptions options;
  bool used_whole = false;    ///< All its kernels are about to run, so none is worth building alone.
  bool quiet = false;         ///< Its warnings are off, since some drivers count them on standard error.
  bool is_never_run = false;  ///< Only its description and its variants are wanted, so its own binary is not.
};

struct IncludedFile {
  std::string bytes;
  std::string identity;  ///< The same for every path to one file.
};

/// Gives a file, or null if there is none. A path such as `<wavecl/wave.cl>` names one of WaveCL's own.
using FileReader = std::function<std::shared_ptr<const IncludedFile>(const std::string& path)>;
/// The reader of embedded files, and else of real ones. Throws `BuildError` for one that is there and cannot be read.
std::shared_ptr<const IncludedFile> read_included(const std::string& path);

/// A digest for each path that was read, and an empty one for each that was looked for and missing.
using Inputs = std::map<std::string, std::string>;
std::string digest_of(const IncludedFile* file);
bool inputs_hold(const Inputs& inputs, const FileReader& reader);

/// Reads each file once, so that all that is built of one program comes from the same text, whatever happens to the
/// files meanwhile. Any thread may use it.
class Snapshot {
 public:
  FileReader reader();
  /// Whether the files are still as they were read.
  bool is_current();

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const IncludedFile>> files_;
};

/// Moves `-D` and `-I` from the text of the options to their lists. Of two definitions of a name, the later is kept,
/// and those in the list count as later. Throws `BuildError` if they are malformed.
BuildOptions normalise_options(const BuildOptions& options);

/// The defines whose values are plain integers.
std::map<std::string, std::int64_t> integer_defines(const BuildOptions& options);

}  // namespace wavecl::detail
