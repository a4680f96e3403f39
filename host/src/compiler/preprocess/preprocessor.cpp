#include "compiler/preprocess/preprocessor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "compiler/preprocess/condition.hpp"
#include "compiler/preprocess/line_map.hpp"
#include "compiler/preprocess/listing.hpp"
#include "compiler/preprocess/macros.hpp"
#include "compiler/preprocess/scopes.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

std::string as_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != '?';
    literal += plain ? std::string(1, c) : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

std::string from_literal(std::string_view literal) {
  std::string text;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '"' || literal[i + 1] == '\\')) ++i;
    text += literal[i];
  }
  return text;
}

bool is_string(const Token& token) { return token.kind == Token::Kind::quoted && token.text()[0] == '"'; }

/// Obeys the directives of a source, and passes the rest of its live text through `Macros`.
class Translation : Macros::Surroundings {
 public:
  enum class Purpose { compiling, identity, copying };

  Translation(const PreprocessRequest& request, Purpose purpose)
      : request_(request),
        purpose_(purpose),
        options_(normalise_options(request.spec.options)),
        includes_(*result_.texts, options_.include_dirs, request.reader),
        macros_(*this, result_.storage),
        copy_(result_.texts->names) {}

  Preprocessed run() {
    try {
      begin();
      Macros::Stream stream(macros_);
      while (const Token token = stream.next()) {
        const bool is_pragma = token == "_Pragma";
        result_.has_incidentals = result_.has_incidentals || is_pragma;
        is_pragma&& purpose_ == Purpose::compiling ? pragma_operator(token, stream) : emit(token);
      }
    } catch (const Stumble& stumble) {
      note_problem(stumble);
    }
    return std::move(result_);
  }

  WrittenSource copy() {
    begin();
    while (read()) continue;
    std::ranges::copy(options_.include_dirs, std::back_inserter(folders_));
    return {copy_.finish(), std::move(folders_), leaves_includes_, result_.texts};
  }

 private:
  struct Conditional {
    Token place;
    bool live;
    bool decided;  ///< No later branch of it is live.
    bool in_else = false;
  };

  /// A file that is being read.
  struct Frame {
    SourceFile* file;
    Lexer lexer;
    bool is_declared;  ///< Its declarations have been given before: see `Scopes`.
    std::vector<Conditional> conditionals{};
    std::size_t outer_parts = 0;  ///< Tokens and directives outside all conditionals.
    std::string_view guard{};     ///< The macro of an opening `#ifndef` that has no other branch.
    std::int64_t line_shift = 0;  ///< Set by `#line`, like the name.
    Token name{};

    bool live() const { return conditionals.empty() || conditionals.back().live; }
  };

  struct Target {
    std::string name;
    bool quoted;
  };

  void begin() {
    for (const char* name : {"__LINE__", "__FILE__", "__COUNTER__"}) macros_.define_computed(name);
    SourceFile& main = includes_.add(request_.spec.name, request_.spec.folder, request_.spec.bytes);
    std::vector<Define> defines = request_.own_defines;
    defines.insert(defines.end(), options_.defines.begin(), options_.defines.end());
    for (const Define& define : defines) {
      // Each is a text of its own, in which a line end is only white space.
      const SourceFile& file = includes_.add("-D" + define.name, {}, "#define " + define.name + " " + define.value);
      includes_.charge(file);
      Tokens line;
      for (Lexer lexer(*file.text, file.number); lexer.peek();) line.push_back(lexer.take());
      copy_line(line);
      forgiving([&] { macros_.define(std::span(line).subspan(2)); });
    }
    enter(main);
  }

  void enter(SourceFile& file) {
    if (frames_.size() > max_include_depth) {
      throw BuildError(fmt::format(
          "{}: includes nest deeper than the limit of {}. Give a file that includes itself an include guard.",
          result_.texts->names[file.number], max_include_depth));
    }
    includes_.charge(file);
    if (purpose_ == Purpose::copying && std::ranges::count(folders_, file.folder) == 0) folders_.push_back(file.folder);
    const bool is_declared =
        scopes_.enter(file, frames_.size() > 1) || (!frames_.empty() && frames_.back().is_declared);
    frames_.push_back({&file, Lexer(*file.text, file.number), is_declared});
  }

  void leave() {
    const Frame frame = std::move(frames_.back());
    frames_.pop_back();
    if (frame.outer_parts == 1) frame.file->guard = frame.guard;
    if (!frame.conditionals.empty() && purpose_ != Purpose::copying)
      throw Stumble{frame.conditionals.back().place, "this conditional has no #endif"};
  }

  Token read() override {
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      const Token token = frame.lexer.take();
      if (!token) {
        leave();
        continue;
      }
      frame.outer_parts += frame.conditionals.empty() ? 1 : 0;
      if (token.first && token == "#") {
        Tokens line = frame.lexer.take_line();
        line.insert(line.begin(), token);
        if (const Token passed = directive(line)) return passed;
      } else if (purpose_ == Purpose::copying) {
        token.first ? copy_line({token}) : copy_.append(token);
      } else if ((frame.live() && !frame.is_declared) || token == "/*") {
        macros_.spend(1, token);
        return token;
      }
    }
    return {};
  }

  bool call_follows() override { return !frames_.empty() && frames_.back().lexer.peek() == "("; }

  /// Whether what depends on layout and paths is left out just now.
  bool hides_incidentals() {
    result_.has_incidentals = result_.has_incidentals || !in_directive_;
    return purpose_ == Purpose::identity && !in_directive_;
  }

  Token computed(const Token& name) override {
    if (hides_incidentals()) return name;
    const Frame* frame = frames_.empty() ? nullptr : &frames_.back();
    if (name == "__FILE__") {
      const bool renamed = frame && frame->name;
      return made(name, renamed ? std::string(frame->name.text()) : as_literal(result_.texts->names[name.file]),
                  Token::Kind::quoted);
    }
    const std::int64_t number = name == "__COUNTER__" ? counter_++ : name.line + (frame ? frame->line_shift : 0);
    return made(name, std::to_string(number), Token::Kind::number);
  }

  std::string quote(std::string literal) override { return hides_incidentals() ? "\"\"" : std::move(literal); }

  const std::string* predefined(std::string_view name) override {
    const std::string* text = name == "_Pragma" ? nullptr : assume(name);
    return text && hides_incidentals() ? nullptr : text;
  }

  const std::string* assume(std::string_view key) {
    auto entry = result_.assumed.find(key);
    if (entry == result_.assumed.end()) {
      const auto known = request_.driver.find(key);
      in_doubt_ = in_doubt_ || known == request_.driver.end();
      entry = result_.assumed.emplace(key, known == request_.driver.end() ? std::nullopt : known->second).first;
    }
    return entry->second ? &*entry->second : nullptr;
  }

  Token made(const Token& place, std::string text, Token::Kind kind) {
    return place.respelled(result_.storage.emplace_back(std::move(text)), kind);
  }

  void emit(const Token& token) {
    if (token == "/*") throw Stumble{token, "a comment that begins here never ends"};
    if (token.kind == Token::Kind::stray || token == "#" || token == "##")
      throw Stumble{token, fmt::format("`{:.20}` is not OpenCL C", token.text()), false};
    if (token.kind != Token::Kind::directive) return result_.tokens.push_back(token);
    result_.directives.push_back({result_.tokens.size(), token});
  }

  void note_problem(const Stumble& stumble) {
    const std::string& file = result_.texts->names[stumble.place.file];
    const Location where{file, stumble.place.line};
    result_.tokens = {};
    result_.problem = {fmt::format("{}:{}: {}", file, where.line, stumble.message), {}};
    if (!stumble.is_error) return;
    const auto lines = split(result_.texts->decoded.at(file), '\n');
    result_.problem->message = format_diagnostic(where, stumble.place.column + 1U, "error: " + stumble.message, lines);
  }

  /// A copy goes on past whatever it cannot follow, and leaves that to the driver.
  template <class Step>
  void forgiving(const Step& step) {
    try {
      step();
    } catch (const Stumble&) {
      if (purpose_ != Purpose::copying) throw;
      in_doubt_ = true;
    }
  }

  void copy_line(const Tokens& line) {
    if (purpose_ != Purpose::copying) return;
    copy_.start_line(line[0]);
    for (const Token& token : line) copy_.append(token);
  }

  /// Obeys a line that begins with `#`. Returns what the compiler must see of it, if anything.
  Token directive(const Tokens& line) {
    const std::string_view name = line.size() > 1 ? line[1].text() : "";
    const auto operands = std::span(line).subspan(std::min<std::size_t>(line.size(), 2));
    const bool live = frames_.back().live();
    const bool is_once = name == "pragma" && !operands.empty() && operands[0] == "once";
    const bool is_line = name == "line" || (!name.empty() && is_digit(name[0]));
    if (!is_line && !(live && (name == "include" || is_once))) copy_line(line);
    Token passed;
    in_directive_ = true;
    forgiving([&] {
      if (line.back() == "/*") emit(line.back());
      if (conditional(line, name, operands) || !live || name.empty()) return;
      if (operands.empty() && (name == "define" || name == "undef" || name == "include"))
        throw Stumble{line[1], fmt::format("#{} needs a name", name)};
      if (name == "define") return macros_.define(operands);
      if (name == "include") return include(line);
      if (is_line) return renumber(line.back(), name == "line" ? operands : std::span(line).subspan(1));
      if (name == "error") throw Stumble{line[1], spell_tokens(line.data(), line.data() + line.size())};
      if (name == "pragma") {
        passed = pragma(line[0], operands);
        return;
      }
      if (name != "undef" && name != "warning") throw Stumble{line[1], fmt::format("#{} is not C99", name), false};
      // The driver's macro of that name must go too.
      if (name == "undef") undefine(operands[0]);
      passed = made(line[0], spell_tokens(line), Token::Kind::directive);
    });
    in_directive_ = false;
    return passed;
  }

  void pass_pragma(const Token& place, std::string_view words) {
    emit(made(place, fmt::format("#pragma {}", words), Token::Kind::directive));
  }

  void undefine(const Token& name) {
    macros_.undefine(name.text());
    if (!scopes_.is_open()) return;
    pass_pragma(name, fmt::format("push_macro(\"{}\")", name.text()));
    scopes_.undo_with(fmt::format("pop_macro(\"{}\")", name.text()));
  }

  /// Returns whether the line is part of a conditional.
  bool conditional(const Tokens& line, std::string_view name, std::span<const Token> operands) {
    Frame& frame = frames_.back();
    if (name == "if" || name == "ifdef" || name == "ifndef") {
      if (name == "ifndef" && frame.conditionals.empty() && !operands.empty()) frame.guard = operands[0].text();
      frame.conditionals.push_back({line[1], false, !frame.live()});
    } else if (name == "elifdef" || name == "elifndef") {
      throw Stumble{line[1], fmt::format("#{} is not C99", name), false};
    } else if (name != "elif" && name != "else" && name != "endif") {
      return false;
    } else if (frame.conditionals.empty() || (frame.conditionals.back().in_else && name != "endif")) {
      throw Stumble{line[1], fmt::format("this #{} has no #if", name)};
    } else if (name == "endif") {
      frame.conditionals.pop_back();
      return true;
    } else if (frame.conditionals.size() == 1) {
      frame.guard = {};
    }
    Conditional& open = frame.conditionals.back();
    open.in_else = name == "else";
    open.live = false;
    if (open.decided) return true;
    if (name != "else" && (operands.empty() || (name.ends_with("def") && operands[0].kind != Token::Kind::name)))
      throw Stumble{line[1], fmt::format("#{} needs {}", name, name.ends_with("def") ? "a name" : "an expression")};
    open.decided = open.live = name == "else"          ? true
                               : name.ends_with("def") ? is_defined(operands[0]) == (name == "ifdef")
                                                       : holds(operands);
    return true;
  }

  bool is_defined(const Token& name) {
    if (macros_.is_touched(name.text())) return macros_.is_defined(name.text());
    return name == "__has_include" || assume(name.text()) != nullptr;
  }

  /// The operand of `defined` or `__has_include`, which `stream` is at, as a truth value.
  bool query(const Token& keyword, Macros::Stream& stream) {
    Token token = stream.next_unreplaced();
    const bool enclosed = token == "(";
    Tokens operand;
    if (enclosed) token = stream.next_unreplaced();
    for (std::size_t depth = 0; enclosed && token && (token != ")" || depth != 0); token = stream.next_unreplaced()) {
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
      operand.push_back(token);
    }
    if (!enclosed) operand = {token};
    const bool is_name = operand.size() == 1 && operand[0].kind == Token::Kind::name;
    if (!token || (keyword == "defined" ? !is_name : !enclosed || operand.empty()))
      throw Stumble{keyword, fmt::format("'{}' needs a name in parentheses", keyword.text())};
    if (keyword == "defined") return is_defined(operand[0]);
    const Target target = read_target(operand);
    return includes_.exists(target.name, target.quoted ? frames_.back().file : nullptr);
  }

  bool holds(std::span<const Token> operands) {
    Tokens replaced;
    Macros::Stream stream(macros_, operands);
    while (const Token token = stream.next()) {
      const bool asks = token == "defined" || token == "__has_include";
      replaced.push_back(asks ? token.respelled(query(token, stream) ? "1" : "0", Token::Kind::number) : token);
    }
    Tokens expression;
    std::size_t call_depth = 0;
    for (std::size_t i = 0; i < replaced.size(); ++i) {
      const Token& token = replaced[i];
      // A call, such as __has_builtin(x), stays as it is for the driver.
      const bool calls = token.kind == Token::Kind::name && i + 1 < replaced.size() && replaced[i + 1] == "(";
      if (token == "(" && (call_depth != 0 || (i > 0 && replaced[i - 1].kind == Token::Kind::name))) ++call_depth;
      if (token.kind != Token::Kind::name || calls || call_depth != 0) {
        call_depth -= token == ")" && call_depth != 0 ? 1 : 0;
        expression.push_back(token);
      } else if (const std::string* text = macros_.is_touched(token.text()) ? nullptr : assume(token.text())) {
        std::ranges::copy(lex(*text), std::back_inserter(expression));
      } else {
        expression.push_back(token.respelled(token == "true" ? "1" : "0", Token::Kind::number));
      }
    }
    if (const std::optional<bool> truth = evaluate_condition(expression)) return *truth;
    std::string question = "?";
    for (const Token& token : expression) question.append(" ").append(token.text());
    return assume(question) != nullptr;
  }

  Target read_target(std::span<const Token> operands) {
    const bool is_written = is_string(operands[0]) || operands[0] == "<";
    const Tokens tokens =
        is_written ? Tokens(operands.begin(), operands.end()) : Macros::Stream(macros_, operands).rest();
    if (!tokens.empty() && is_string(tokens[0]))
      return {std::string(tokens[0].text().substr(1, tokens[0].size - 2)), true};
    const auto closing = std::ranges::find_if(tokens, [](const Token& token) { return token == ">"; });
    if (closing == tokens.end() || tokens[0] != "<")
      throw Stumble{operands[0], "a file name in quotes or angle brackets is needed here, or a macro that gives one"};
    return {spell_tokens(&tokens[1], &*closing), false};
  }

  void include(const Tokens& line) {
    SourceFile* file = nullptr;
    // After a doubtful branch, a macro may name another file for the driver than it does here.
    if (purpose_ != Purpose::copying || !in_doubt_ || line[2].kind != Token::Kind::name) {
      forgiving([&] {
        const Target target = read_target(std::span(line).subspan(2));
        file = includes_.find(target.name, target.quoted ? frames_.back().file : nullptr);
        if (file) return;
        throw Stumble{line[2],
                      fmt::format("'{}' was not found. Add its folder to include_dirs, or with -I", target.name)};
      });
    }
    leaves_includes_ = leaves_includes_ || !file;
    if (!file) return copy_line(line);
    if (!file->once && (file->guard.empty() || !macros_.is_defined(file->guard))) return enter(*file);
    if (purpose_ != Purpose::copying || !in_doubt_) return;
    copy_.insert_line("#ifndef " + (file->once ? once_macro(*file) : file->guard));
    copy_line(line);
    copy_.insert_line("#endif");
  }

  static std::string once_macro(const SourceFile& file) { return fmt::format("WAVECL_ONCE_{}", file.number); }

  void renumber(const Token& last, std::span<const Token> operands) {
    const Tokens tokens = Macros::Stream(macros_, operands).rest();
    const auto number = tokens.empty() ? std::nullopt : parse_number<std::int32_t>(tokens[0].text());
    if (!number) throw Stumble{last, "#line needs a number"};
    frames_.back().line_shift = *number - std::int64_t{last.line} - 1;
    if (tokens.size() > 1 && is_string(tokens[1])) frames_.back().name = tokens[1];
  }

  /// Obeys a pragma, or returns it for the compiler.
  Token pragma(const Token& place, std::span<const Token> words) {
    if (words.empty()) return {};
    if (words[0] == "once" && !frames_.empty()) {
      frames_.back().file->once = true;
      if (purpose_ == Purpose::copying) copy_.insert_line("#define " + once_macro(*frames_.back().file));
      return {};
    }
    if (words[0] == "wavecl" && words.size() == 2 && purpose_ != Purpose::copying) {
      if (words[1] == "begin_scope") scopes_.begin(macros_);
      if (words[1] != "end_scope") return {};
      for (const std::string& undoing : scopes_.end(macros_)) pass_pragma(place, undoing);
      return {};
    }
    // Any other would belong to a statement that is left out.
    if (!frames_.empty() && frames_.back().is_declared && words[0] != "OPENCL" && !words[0].text().ends_with("_macro"))
      return {};
    if (scopes_.is_open() && (words[0] == "float_control" || (words.size() > 2 && words[2] == "reassociate")))
      scopes_.undo_with("clang fp reassociate(off)");
    if ((words[0] == "push_macro" || words[0] == "pop_macro") && words.size() > 2 && is_string(words[2])) {
      const std::string_view name = words[2].text().substr(1, words[2].size - 2);
      words[0] == "push_macro" ? macros_.save(name) : macros_.restore(name);
    }
    // Compilers replace the macros in all but the standard's own pragmas, as in `#pragma unroll N`.
    Tokens rest(words.begin() + 1, words.end());
    if (words[0] != "OPENCL" && words[0] != "STDC") rest = Macros::Stream(macros_, rest).rest();
    std::string text = fmt::format("#pragma {}", words[0].text());
    for (const Token& token : rest) text.append(" ").append(token.text());
    return made(place, std::move(text), Token::Kind::directive);
  }

  void pragma_operator(const Token& keyword, Macros::Stream& stream) {
    const std::array parts{stream.next(), stream.next(), stream.next()};
    if (parts[0] != "(" || !is_string(parts[1]) || parts[2] != ")")
      throw Stumble{keyword, "_Pragma takes one string in parentheses"};
    Tokens words = lex(result_.storage.emplace_back(from_literal(parts[1].text())));
    for (Token& word : words) word = keyword.respelled(word.text(), word.kind);
    if (const Token line = pragma(keyword, words)) emit(line);
  }

  const PreprocessRequest& request_;
  Purpose purpose_;
  BuildOptions options_;
  Preprocessed result_;
  Includes includes_;
  Macros macros_;
  Scopes scopes_;
  std::vector<Frame> frames_;
  std::int64_t counter_ = 0;
  bool in_directive_ = false;
  // These serve a copy alone.
  Listing copy_;
  std::vector<std::filesystem::path> folders_;
  bool leaves_includes_ = false;
  bool in_doubt_ = false;  ///< The driver may have taken other branches than WaveCL did.
};

}  // namespace

std::string Preprocessed::listing() const {
  Listing text(texts->names);
  auto directive = directives.begin();
  for (std::size_t i = 0; i <= tokens.size(); ++i) {
    for (; directive != directives.end() && directive->position == i; ++directive) text.add(directive->line);
    if (i < tokens.size()) text.add(tokens[i]);
  }
  return text.finish();
}

Preprocessed preprocess(const PreprocessRequest& request) {
  return Translation(request, Translation::Purpose::compiling).run();
}

Preprocessed preprocess_for_identity(const PreprocessRequest& request) {
  return Translation(request, Translation::Purpose::identity).run();
}

WrittenSource source_as_written(const PreprocessRequest& request) {
  return Translation(request, Translation::Purpose::copying).copy();
}

}  // namespace wavecl::detail
