#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "compiler/preprocess/lexer.hpp"
#include "compiler/preprocess/source.hpp"

namespace wavecl::detail {

inline constexpr std::size_t max_include_depth = 200;

/// The files of one translation. Tokens point into them.
struct SourceTexts {
  std::vector<std::string> names;              ///< By `Token::file`.
  std::map<std::string, std::string> decoded;  ///< By name, for showing lines in messages.
  std::deque<JoinedText> joined;
  Inputs inputs;
};

struct SourceFile {
  std::uint32_t number;  ///< As `Token::file`.
  std::filesystem::path folder;
  const JoinedText* text;
  std::size_t cost;   ///< Of reading it once, against the limit on size.
  std::string guard;  ///< A macro whose definition makes the whole file a dead branch, once that is known.
  bool once = false;  ///< It has said `#pragma once`.
};

/// Finds and loads included files, and keeps their total within the limit. Throws `BuildError` past it.
class Includes {
 public:
  Includes(SourceTexts& texts, std::vector<std::filesystem::path> folders, const FileReader& reader)
      : texts_(texts), folders_(std::move(folders)), reader_(reader) {}

  SourceFile& add(const std::string& name, const std::filesystem::path& folder, std::string_view bytes);
  /// Looks beside `includer` if that is given, then in the folders, then among WaveCL's own files.
  SourceFile* find(std::string target, const SourceFile* includer);
  /// Whether `find` would succeed. It reads the file as bytes only.
  bool exists(std::string target, const SourceFile* includer);
  /// Counts one more reading of a file.
  void charge(const SourceFile& file);

 private:
  /// The first of the possible paths at which there is a file, or an empty one.
  std::string locate(std::string target, const SourceFile* includer);

  SourceTexts& texts_;
  std::vector<std::filesystem::path> folders_;
  const FileReader& reader_;
  std::deque<SourceFile> files_;
  std::unordered_map<std::string, std::shared_ptr<const IncludedFile>> by_path_;
  std::unordered_map<std::string, SourceFile*> by_identity_;
  std::size_t charged_ = 0;
};

}  // namespace wavecl::detail
