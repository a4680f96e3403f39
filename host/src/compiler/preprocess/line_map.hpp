#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

struct Location {
  std::string file;
  std::size_t line = 0;
};

/// A comment line which says that the next line is `line` of `file`, or of the same file if that is empty.
/// NVIDIA's compiler ignores `#line`, and a comment also reaches a simulator that sees only the compiled text.
std::string line_mark(std::size_t line, std::string_view file = {});

/// A comment that starts so silences what `wavecl check` finds on its line.
inline constexpr std::string_view silencing_comment = "wavecl: ignore";

/// The silencing comments of these files, each under its line's mark, since preprocessing drops comments.
std::string silencing_comments(const std::map<std::string, std::string>& files);

/// Finds where a line of the compiled text came from.
class LineMap {
 public:
  explicit LineMap(std::string_view flat_text);
  /// Before the first mark, the file is empty and the line is unchanged.
  Location locate(std::size_t flat_line) const;

 private:
  std::map<std::size_t, Location> marks_;  ///< By the first line that each covers.
};

/// "file:line:column: message", and then that one of the file's `lines`, if it has it.
std::string format_diagnostic(const Location& where, std::size_t column, std::string_view message,
                              const std::vector<std::string_view>& lines);

/// A compiler's log with each location in the caller's files, followed by its source line.
std::string translate_log(std::string_view log, const LineMap& map, const std::map<std::string, std::string>& files);

}  // namespace wavecl::detail
