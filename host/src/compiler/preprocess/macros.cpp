#include "compiler/preprocess/macros.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecl::detail {
namespace {

constexpr std::size_t deepest_arguments = 256;

using ParameterNumbers = std::unordered_map<std::string_view, int>;

/// Reads the list that starts at `line[1]`, and returns the position after it.
std::size_t read_macro_parameters(std::span<const Token> line, Macros::Macro& macro, ParameterNumbers& numbers) {
  std::size_t i = 2;
  const auto at = [&](std::string_view text) { return i < line.size() && line[i] == text; };
  for (bool more = !at(")"); more; i += more ? 1 : 0) {
    const bool named = i < line.size() && line[i].kind == Token::Kind::name;
    const std::string_view name = named ? line[i++].text() : "__VA_ARGS__";
    macro.variadic = at("...");
    i += macro.variadic ? 1 : 0;
    more = at(",") && !macro.variadic;
    if ((!named && !macro.variadic) || (!more && !at(")")) ||
        !numbers.try_emplace(name, static_cast<int>(numbers.size())).second) {
      throw Stumble{line[0], "a macro's parameters must be different names, separated by commas"};
    }
  }
  macro.parameters = numbers.size();
  return i + 1;
}

}  // namespace

void Macros::define(std::span<const Token> line) {
  if (line[0].kind != Token::Kind::name || line[0] == "defined")
    throw Stumble{line[0], "this cannot be the name of a macro"};
  Macro& macro = definitions_.emplace_back();
  ParameterNumbers numbers;
  macro.takes_arguments = line.size() > 1 && line[1] == "(" && !line[1].spaced;
  for (const Token& token : line.subspan(macro.takes_arguments ? read_macro_parameters(line, macro, numbers) : 1)) {
    const auto number = numbers.find(token.text());
    macro.body.push_back({token, number == numbers.end() ? -1 : number->second});
  }
  for (std::size_t i = 0; i < macro.body.size(); ++i) {
    const Token& token = macro.body[i].token;
    const bool last = i + 1 == macro.body.size();
    if (token == "##" && (i == 0 || last)) throw Stumble{token, "'##' needs a token on each side"};
    if (token == "#" && macro.takes_arguments && (last || macro.body[i + 1].parameter < 0))
      throw Stumble{token, "'#' must be followed by a parameter of the macro", false};
  }
  table_[line[0].text()] = &macro;
}

void Macros::define_computed(std::string_view name) {
  table_[name] = &definitions_.emplace_back();
  definitions_.back().computed = true;
}

void Macros::save(std::string_view name) {
  saved_[name].push_back(is_touched(name) ? std::optional(find(name)) : std::nullopt);
}

void Macros::restore(std::string_view name) {
  auto& saved = saved_[name];
  if (saved.empty()) return;
  if (saved.back()) {
    table_[name] = *saved.back();
  } else {
    table_.erase(name);
  }
  saved.pop_back();
}

Macros::Macro* Macros::find(std::string_view name) const {
  const auto found = table_.find(name);
  return found == table_.end() ? nullptr : found->second;
}

void Macros::spend(std::size_t tokens, const Token& place) {
  spent_ += tokens;
  if (spent_ > most_tokens) throw Stumble{place, "its macros expand to more tokens than WaveCL follows", false};
}

// The driver's macros stay in the text, for the driver to replace. That is too late for an operand of # or ##.
Tokens Macros::with_driver_macros(const Tokens& argument) {
  Tokens result;
  for (const Token& token : argument) {
    const std::string* text =
        token.scanned && !is_touched(token.text()) ? surroundings_.predefined(token.text()) : nullptr;
    if (!text) {
      result.push_back(token);
      continue;
    }
    const std::size_t first = result.size();
    for (const Token& part : lex(*text)) {
      result.push_back(token.respelled(part.text(), part.kind));
      if (result.size() > first + 1) result.back().spaced = part.spaced;
    }
  }
  return result;
}

Token Macros::stringize(const Token& place, const Tokens& argument) {
  std::string literal = "\"";
  for (const Token& token : argument) {
    if (token.spaced && &token != argument.data()) literal += ' ';
    for (const char c : token.text()) {
      if (token.kind == Token::Kind::quoted && (c == '"' || c == '\\')) literal += '\\';
      literal += c;
    }
  }
  spend(literal.size(), place);
  return place.respelled(storage_.emplace_back(surroundings_.quote(literal + '"')), Token::Kind::quoted);
}

Token Macros::paste(const Token& left, const Token& right) {
  const std::string& text = storage_.emplace_back(std::string(left.text()).append(right.text()));
  spend(text.size() / 8, left);
  Lexer lexer(text);
  const Token joined = lexer.take();
  if (!joined || lexer.peek() || joined.kind == Token::Kind::stray)
    throw Stumble{left, fmt::format("'##' makes '{}', which is not one token", text), false};
  return left.respelled(joined.text(), joined.kind);
}

Tokens Macros::substitute(const Macro& macro, const Token& name, const std::vector<Tokens>& arguments,
                          std::size_t depth, bool& owes_space) {
  std::vector<std::optional<Tokens>> replaced(arguments.size());
  Tokens result;
  Tokens made;
  bool pasting = false;
  bool left_is_empty = false;
  for (std::size_t i = 0; i < macro.body.size(); ++i) {
    Token token = macro.body[i].token;
    if (token == "##" && !pasting) {
      pasting = true;
      continue;
    }
    if (token == "__VA_OPT__") throw Stumble{name, "it uses __VA_OPT__, which is not C99", false};
    token.file = name.file;
    token.line = name.line;
    token.column = name.column;
    const int parameter = macro.body[i].parameter;
    std::span<const Token> piece(&token, 1);
    if (token == "#" && macro.takes_arguments) {
      token = stringize(token, with_driver_macros(arguments[macro.body[++i].parameter]));
    } else if (parameter >= 0 && (pasting || (i + 1 < macro.body.size() && macro.body[i + 1].token == "##"))) {
      piece = made = with_driver_macros(arguments[parameter]);
    } else if (parameter >= 0) {
      if (!replaced[parameter]) replaced[parameter] = Stream(*this, arguments[parameter], depth + 1).rest();
      piece = *replaced[parameter];
    }
    spend(piece.size(), name);

    const bool joins = std::exchange(pasting, false) && !left_is_empty;
    const bool after_comma =
        joins && macro.variadic && parameter + 1 == static_cast<int>(macro.parameters) && result.back() == ",";
    if (after_comma && piece.empty() && macro.parameters > 1) {
      result.pop_back();
      left_is_empty = true;
      continue;
    }
    const bool was_pasted = i > 0 && macro.body[i - 1].token == "##";
    left_is_empty = piece.empty() && !joins;
    owes_space = owes_space || (token.spaced && !was_pasted);
    if (piece.empty()) continue;
    if (joins && !after_comma) {
      result.back() = paste(result.back(), piece[0]);
    } else {
      result.push_back(piece[0]);
      if (!after_comma) result.back().spaced = owes_space;
    }
    owes_space = false;
    result.insert(result.end(), piece.begin() + 1, piece.end());
  }
  return result;
}

Macros::Stream::Stream(Macros& macros, std::span<const Token> tokens, std::size_t depth)
    : macros_(macros), depth_(depth) {
  if (tokens.empty()) return;
  if (depth > deepest_arguments) throw Stumble{tokens[0], "its macro calls nest deeper than WaveCL follows", false};
  macros.spend(tokens.size(), tokens[0]);
  push(tokens);
}

Macros::Stream::~Stream() {
  for (const Replacement& replacement : open_) replacement.macro->open = false;
}

void Macros::Stream::push(std::span<const Token> tokens) {
  pending_.insert(pending_.end(), tokens.rbegin(), tokens.rend());
}

void Macros::Stream::end_used_replacements() {
  for (; !open_.empty() && open_.back().base == pending_.size(); open_.pop_back()) {
    open_.back().macro->open = false;
    owes_space_ = owes_space_ || open_.back().ends_in_space;
  }
}

Token Macros::Stream::next_unreplaced() {
  end_used_replacements();
  Token token;
  if (!pending_.empty()) {
    token = pending_.back();
    pending_.pop_back();
  } else if (from_source_) {
    token = macros_.surroundings_.read();
  }
  token.spaced = std::exchange(owes_space_, false) || token.spaced;
  return token;
}

bool Macros::Stream::call_follows() {
  return !pending_.empty() ? pending_.back() == "(" : from_source_ && macros_.surroundings_.call_follows();
}

std::vector<Tokens> Macros::Stream::take_arguments(const Macro& macro, const Token& name, Token& closing) {
  std::vector<Tokens> arguments(1);
  next_unreplaced();
  for (std::size_t depth = 0;;) {
    Token token = next_unreplaced();
    if (!token) throw Stumble{name, fmt::format("the call of the macro '{}' has no ')'", name.text())};
    if (token == ")" && depth == 0) {
      closing = token;
      break;
    }
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (token == "," && depth == 0 && !(macro.variadic && arguments.size() == macro.parameters)) {
      arguments.emplace_back();
      continue;
    }
    // Reading on may end the replacement that the name came from, and it must not come to life then.
    const Macro* named = token.kind == Token::Kind::name && !open_.empty() ? macros_.find(token.text()) : nullptr;
    token.inert = token.inert || (named && named->open);
    arguments.back().push_back(token);
  }
  if (macro.parameters == 0 && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
  if (macro.variadic && arguments.size() + 1 == macro.parameters) arguments.emplace_back();
  if (arguments.size() != macro.parameters) {
    throw Stumble{name, fmt::format("the macro '{}' takes {} arguments, and {} were passed", name.text(),
                                    macro.parameters, arguments.size())};
  }
  return arguments;
}

Token Macros::Stream::next() {
  while (true) {
    Token token = next_unreplaced();
    if (token.kind != Token::Kind::name || token.inert) return token;
    Macro* macro = macros_.find(token.text());
    token.scanned = true;
    token.inert = macro && macro->open;
    if (!macro || token.inert || (macro->takes_arguments && !call_follows())) return token;
    if (macro->computed) return macros_.surroundings_.computed(token);

    Token closing = token;
    const auto arguments = macro->takes_arguments ? take_arguments(*macro, token, closing) : std::vector<Tokens>{};
    bool ends_in_space = false;
    Tokens body = macros_.substitute(*macro, token, arguments, depth_, ends_in_space);
    macros_.spend(1, token);
    // Compilers give a call that spans several lines the number of its last.
    for (std::size_t i = 0; i < body.size() && closing.line > token.line; ++i) {
      if (body[i] == "__LINE__") body[i].line = closing.line;
    }
    if (!body.empty()) body[0].spaced = false;
    owes_space_ = token.spaced;
    macro->open = true;
    open_.push_back({macro, pending_.size(), ends_in_space && !body.empty()});
    push(body);
  }
}

Tokens Macros::Stream::rest() {
  Tokens tokens;
  while (const Token token = next()) tokens.push_back(token);
  return tokens;
}

}  // namespace wavecl::detail
