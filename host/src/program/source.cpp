#include "program/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <wavecl/error.hpp>

#include "program/line_map.hpp"
#include "program/lines.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

bool opens_condition(const Line& line) {
  return line.directive == "if" || line.directive == "ifdef" || line.directive == "ifndef";
}
bool continues_condition(const Line& line) { return line.directive == "else" || line.directive.starts_with("elif"); }
bool is_pragma_once(const Line& line) { return line.directive == "pragma" && line.operand == "once"; }

struct SourceFile {
  std::string name;
  std::filesystem::path folder;
  std::vector<Line> lines;
  std::string guard;         ///< The macro that keeps a second inclusion out, or empty.
  std::size_t open = 0;      ///< Inclusions in progress.
  bool surely_seen = false;  ///< Included once whatever the conditions, so its guard is defined from there on.
};

/// The macro of an `#ifndef X`, `#define X` ... `#endif` around the whole file.
std::string find_guard(const std::vector<Line>& lines) {
  std::string guard;
  std::size_t seen = 0;
  int depth = 0;
  for (const Line& line : lines) {
    if (line.code.find_first_not_of(" \t\\\n") == std::string::npos) continue;
    ++seen;
    if (seen == 1 && line.directive == "ifndef") guard = line.operand;
    if (seen == 2 && (line.directive != "define" || first_word(line.operand) != guard)) return {};
    if (guard.empty() || (seen > 1 && depth == 0) || (depth == 1 && continues_condition(line))) return {};
    depth += opens_condition(line) ? 1 : line.directive == "endif" ? -1 : 0;
  }
  return guard;
}

class Flattener {
 public:
  Flattener(const BuildOptions& options, const FileReader& reader) : options_(options), reader_(reader) {}

  FlatSource run(const SourceSpec& spec) {
    std::string defines;
    for (const Define& define : options_.defines) {
      std::string value = define.value;
      std::ranges::replace_if(
          value, [](char c) { return c == '\n' || c == '\r'; }, ' ');
      defines += fmt::format("#define {} {}\n", define.name, value);
    }
    expand(add_file("<defines>", "<defines>", {}, defines), true, 0);
    expand(add_file(identity(spec.name), spec.name, spec.folder, spec.bytes), true, 0);
    flat_.compiler_options = options_.options;
    return std::move(flat_);
  }

 private:
  static std::string identity(const std::filesystem::path& file) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(file, error);
    return (error ? file.lexically_normal() : real).string();
  }

  [[noreturn]] static void refuse_size(const std::string& name) {
    throw BuildError(
        fmt::format("{}: the source with its includes passes the limit of {} bytes. Give headers include "
                    "guards, or split the program.",
                    name, grouped(max_source_bytes)));
  }

  SourceFile& add_file(const std::string& key, const std::string& name, const std::filesystem::path& folder,
                       std::string_view bytes) {
    // A line costs far more than a byte to hold, so lines are charged too.
    if (bytes.size() > max_source_bytes) refuse_size(name);
    std::string& text = flat_.files[name] = decode_text(bytes);
    loaded_ += text.size() + 16 * static_cast<std::size_t>(std::ranges::count(text, '\n'));
    if (loaded_ > max_source_bytes) refuse_size(name);
    if (contains(text, std::string_view("\0", 1))) {
      throw BuildError(fmt::format("{} is not text: it holds a zero byte. Pass OpenCL C source.", name));
    }
    SourceFile& file = files_[key];
    file = {name, folder, split_lines(text), {}};
    if (std::ranges::any_of(file.lines, is_pragma_once)) {
      file.guard = fmt::format("WAVECL_ONCE_{}", files_.size());
    } else {
      file.guard = find_guard(file.lines);
    }
    return file;
  }

  SourceFile* find_file(const std::string& target, const SourceFile* beside) {
    std::vector<std::filesystem::path> folders = options_.include_dirs;
    if (beside) folders.insert(folders.begin(), beside->folder);
    for (const std::filesystem::path& folder : folders) {
      const std::filesystem::path path = folder / target;
      const auto [entry, fresh] = by_path_.try_emplace(path.string());
      if (fresh) {
        const std::string key = identity(path);
        if (const auto known = files_.find(key); known != files_.end()) {
          entry->second = &known->second;
        } else if (const auto bytes = reader_(path)) {
          entry->second = &add_file(key, path.lexically_normal().string(), path.parent_path(), *bytes);
        }
      }
      if (entry->second) return entry->second;
    }
    const std::string key = "<" + target + ">";
    if (const auto known = files_.find(key); known != files_.end()) return &known->second;
    const auto bytes = builtin_file(target);
    return bytes ? &add_file(key, key, {}, *bytes) : nullptr;
  }

  void emit_error(std::string message) {
    std::ranges::replace_if(
        message, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '\'');
    flat_.text += "#error \"" + message + "\"\n";
  }

  void include(const SourceFile& from, std::string operand, bool sure, std::size_t depth) {
    if (const auto macro = path_macros_.find(operand); macro != path_macros_.end() && macro->second.size() == 1) {
      operand = *macro->second.begin();
    }
    const std::size_t end = operand.find(operand.starts_with('"') ? '"' : '>', 1);
    if (end == std::string::npos || (operand[0] != '"' && operand[0] != '<')) {
      return emit_error("#include needs a file name in quotes or angle brackets, or a macro with one such definition");
    }
    std::string target = operand.substr(1, end - 1);
    std::ranges::replace(target, '\\', '/');
    SourceFile* file = find_file(target, operand[0] == '"' ? &from : nullptr);
    if (!file) return emit_error(fmt::format("'{}' was not found. Add its folder to include_dirs, or with -I", target));
    const bool guard_holds = !file->guard.empty() && !undefined_.contains(file->guard);
    if (guard_holds && (file->surely_seen || file->open > 0)) return;
    if (file->open >= 2) return emit_error(fmt::format("'{}' includes itself. Give it an include guard", target));
    if (depth >= max_include_depth) {
      throw BuildError(
          fmt::format("{}: includes nest deeper than the limit of {}. Flatten them.", from.name, max_include_depth));
    }
    expand(*file, sure, depth + 1);
  }

  void mark_branch() { flat_.text += fmt::format("#undef {0}\n#define {0} 1\n", branch_macro(flat_.branches++)); }

  void note_macro(const Line& line) {
    const std::string name(first_word(line.operand));
    (line.directive == "undef" ? undefined_ : defined_).insert(name);
    const std::string_view value = trim(std::string_view(line.operand).substr(name.size()));
    if (value.starts_with('"') || value.starts_with('<')) path_macros_[name].emplace(value);
  }

  /// `sure` says that no condition can keep the compiler from this inclusion.
  void expand(SourceFile& file, bool sure, std::size_t depth) {
    const bool once = file.guard.starts_with("WAVECL_ONCE_");
    file.surely_seen = file.surely_seen || sure;
    sure = sure && !defined_.contains(file.guard);
    const int guard_levels = file.guard.empty() || once ? 0 : 1;
    ++file.open;
    if (once) {
      flat_.text += fmt::format("#ifndef {0}\n", file.guard);
      mark_branch();
      flat_.text += fmt::format("#define {0}\n", file.guard);
      defined_.insert(file.guard);
    }
    flat_.text += line_mark(1, file.name);
    int levels = 0;
    for (const Line& line : file.lines) {
      const std::size_t next = line.number + line.length;
      if (flat_.text.size() + line.code.size() > max_source_bytes) refuse_size(file.name);
      if (line.directive == "include") {
        include(file, line.operand, sure && levels == guard_levels, depth);
        flat_.text += line_mark(next, file.name);
      } else if (is_pragma_once(line) || line.directive == "line" ||
                 (!line.directive.empty() && is_digit(line.directive[0]))) {
        flat_.text.append(line.length, '\n');
      } else {
        flat_.text += line.code + '\n';
        if (line.directive == "define" || line.directive == "undef") note_macro(line);
        levels += opens_condition(line) ? 1 : line.directive == "endif" ? -1 : 0;
        if (!opens_condition(line) && !continues_condition(line)) continue;
        mark_branch();
        flat_.text += line_mark(next);
      }
    }
    if (once) flat_.text += "#endif\n";
    --file.open;
  }

  const BuildOptions& options_;
  const FileReader& reader_;
  FlatSource flat_;
  std::size_t loaded_ = 0;
  std::map<std::string, SourceFile> files_;
  std::map<std::string, SourceFile*> by_path_;
  std::set<std::string> defined_;
  std::set<std::string> undefined_;
  std::map<std::string, std::set<std::string>> path_macros_;
};

}  // namespace

std::string branch_macro(std::size_t branch) { return fmt::format("WAVECL_B{}", branch); }

std::optional<std::string> read_if_present(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  try {
    return read_file(file, max_source_bytes);
  } catch (const Error& error) {
    throw BuildError(error.what());
  }
}

FlatSource flatten(const SourceSpec& spec, const FileReader& reader) {
  return Flattener(normalise_options(spec.options), reader).run(spec);
}

}  // namespace wavecl::detail
