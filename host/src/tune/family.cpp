// Tuned defines choose branches, so a family cannot be told by its preprocessed tokens. It is a digest of the text of
// all branches, with includes put in place. Version 1 of the tunings' format holds these digests, so each character
// that goes into one is part of that format, the marks after conditionals and the texts for missing files included.

#include "tune/family.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/files.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

std::string visible(std::string_view text) {
  std::string result;
  std::ranges::copy_if(text, std::back_inserter(result),
                       [](unsigned char c) { return c > ' ' && c < 0x80 && c != '\\'; });
  return result;
}

struct FamilyLine {
  std::string code;
  std::string directive;
  std::string operand;

  bool opens() const { return directive == "if" || directive == "ifdef" || directive == "ifndef"; }
  bool continues() const { return directive == "else" || directive.starts_with("elif"); }
  int nesting() const { return opens() ? 1 : directive == "endif" ? -1 : 0; }
  bool is_once() const { return directive == "pragma" && operand == "once"; }
};

std::vector<FamilyLine> family_lines(const JoinedText& text) {
  std::vector<FamilyLine> lines;
  for (Lexer lexer(text, 0); lexer.peek();) {
    Tokens tokens{lexer.take()};
    std::ranges::copy(lexer.take_line(), std::back_inserter(tokens));
    FamilyLine& line = lines.emplace_back(FamilyLine{visible(spell_tokens(tokens)), {}, {}});
    if (tokens[0] != "#" || tokens.size() < 2) continue;
    line.directive = tokens[1].text();
    line.operand = spell_tokens(tokens.data() + 2, tokens.data() + tokens.size());
  }
  return lines;
}

/// The macro of an `#ifndef X`, `#define X` ... `#endif` around the whole file.
std::string family_guard(const std::vector<FamilyLine>& lines) {
  if (lines.empty() || lines[0].directive != "ifndef") return {};
  if (lines.size() > 1 && (lines[1].directive != "define" || first_word(lines[1].operand) != lines[0].operand))
    return {};
  int depth = 1;
  for (const FamilyLine& line : std::span(lines).subspan(1)) {
    if (depth == 0 || (depth == 1 && line.continues())) return {};
    depth += line.nesting();
  }
  return lines[0].operand;
}

class FamilyText {
 public:
  FamilyText(const SourceSpec& spec, const FileReader& reader) : includes_(texts_, spec.options.include_dirs, reader) {
    std::string defines;
    for (const Define& define : spec.options.defines) {
      std::string value = define.value;
      std::ranges::replace_if(
          value, [](char c) { return c == '\n' || c == '\r'; }, ' ');
      defines += fmt::format("#define {} {}\n", define.name, value);
    }
    add(file_of(includes_.add("<defines>", {}, defines)), true, 0);
    add(file_of(includes_.add(spec.name, spec.folder, spec.bytes)), true, 0);
  }

  bool has(const std::string& file) const { return texts_.decoded.contains(file); }

  std::string code;
  bool is_partial = false;  ///< A macro names an include, or there are too many: the program may read other files.

 private:
  struct File {
    const SourceFile* source;
    std::vector<FamilyLine> lines;
    std::string guard;
    std::size_t open = 0;      ///< Inclusions in progress.
    bool surely_seen = false;  ///< Included once whatever the conditions, so its guard is defined from there on.
  };

  File& file_of(const SourceFile& source) {
    const auto [entry, fresh] = files_.try_emplace(source.number);
    File& file = entry->second;
    if (!fresh) return file;
    file = {&source, family_lines(*source.text), {}};
    file.guard = std::ranges::any_of(file.lines, &FamilyLine::is_once) ? fmt::format("WAVECL_ONCE_{}", files_.size())
                                                                       : family_guard(file.lines);
    return file;
  }

  void mark_missing(std::string text) {
    std::ranges::replace(text, '"', '\'');
    code += "#error\"" + visible(text) + '"';
  }
  void mark_branch() { code += fmt::format("#undefWAVECL_B{0}#defineWAVECL_B{0}1", branches_++); }

  void include(const File& from, std::string operand, bool sure, std::size_t depth) {
    is_partial = is_partial || !(operand.starts_with('"') || operand.starts_with('<'));
    if (const auto macro = paths_.find(operand); macro != paths_.end() && macro->second.size() == 1)
      operand = *macro->second.begin();
    const std::size_t end = operand.find(operand.starts_with('"') ? '"' : '>', 1);
    if (end == std::string::npos || (operand[0] != '"' && operand[0] != '<'))
      return mark_missing(
          "#include needs a file name in quotes or angle brackets, or a macro with one such definition");
    std::string target = operand.substr(1, end - 1);
    std::ranges::replace(target, '\\', '/');
    const SourceFile* source = includes_.find(target, operand[0] == '"' ? from.source : nullptr);
    if (!source) return mark_missing("'" + target + "' was not found. Add its folder to include_dirs, or with -I");
    File& file = file_of(*source);
    if (!file.guard.empty() && !undefined_.contains(file.guard) && (file.surely_seen || file.open > 0)) return;
    if (file.open >= 2) return mark_missing("'" + target + "' includes itself. Give it an include guard");
    const bool too_much =
        depth >= max_include_depth || code.size() > max_source_bytes || ++inclusions_ > most_inclusions;
    is_partial = is_partial || too_much;
    if (!too_much) add(file, sure, depth + 1);
  }

  void note_macro(const FamilyLine& line) {
    const std::string name(first_word(line.operand));
    (line.directive == "undef" ? undefined_ : defined_).insert(name);
    const std::string_view value = trim(std::string_view(line.operand).substr(name.size()));
    if (value.starts_with('"') || value.starts_with('<')) paths_[name].emplace(value);
  }

  /// `sure` says that no condition can keep the compiler from this inclusion.
  void add(File& file, bool sure, std::size_t depth) {
    const bool once = file.guard.starts_with("WAVECL_ONCE_");
    file.surely_seen = file.surely_seen || sure;
    sure = sure && !defined_.contains(file.guard);
    const int guard_levels = file.guard.empty() || once ? 0 : 1;
    ++file.open;
    if (once) {
      code += "#ifndef" + file.guard;
      mark_branch();
      code += "#define" + file.guard;
      defined_.insert(file.guard);
    }
    int levels = 0;
    for (const FamilyLine& line : file.lines) {
      if (line.directive == "include") {
        include(file, line.operand, sure && levels == guard_levels, depth);
      } else if (!line.is_once() && line.directive != "line" && !is_digit(line.directive[0])) {
        code += line.code;
        if (line.directive == "define" || line.directive == "undef") note_macro(line);
        levels += line.nesting();
        if (line.opens() || line.continues()) mark_branch();
      }
    }
    if (once) code += "#endif";
    --file.open;
  }

  static constexpr std::size_t most_inclusions = 1 << 20;

  SourceTexts texts_;
  Includes includes_;
  std::map<std::uint32_t, File> files_;
  std::size_t branches_ = 0;
  std::size_t inclusions_ = 0;
  std::set<std::string> defined_;
  std::set<std::string> undefined_;
  std::map<std::string, std::set<std::string>> paths_;
};

}  // namespace

std::string family_of(const PreprocessRequest& program, const Configuration& tuned) {
  SourceSpec spec = program.spec;
  spec.options = normalise_options(spec.options);
  std::erase_if(spec.options.defines, [&](const Define& define) { return tuned.contains(define.name); });
  std::ranges::sort(spec.options.defines, {}, &Define::name);
  const FamilyText text(spec, program.reader);
  std::string code = spec.options.options + text.code;
  if (text.is_partial) {
    for (const auto& [name, value] : tuned) spec.options.defines.emplace_back(name, value);
    const Preprocessed live = preprocess({spec, program.own_defines, program.driver, program.reader});
    for (std::size_t i = 0; i < live.texts->names.size(); ++i) {
      if (text.has(live.texts->names[i]) || live.texts->names[i].starts_with("-D")) continue;
      for (const FamilyLine& line : family_lines(live.texts->joined[i])) code += line.code;
    }
  }
  for (const auto& [name, value] : tuned) code += " " + name;
  return digest(code);
}

}  // namespace wavecl::detail
