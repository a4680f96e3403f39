#include "program/tokens.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "program/lines.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t max_expanded_tokens = std::size_t{1} << 24;
constexpr std::size_t max_argument_depth = 256;

std::size_t token_length(std::string_view text) {
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    const auto in_number = [&](char c, char before) {
      return is_word_char(c) || c == '.' || ((c == '+' || c == '-') && contains("eEpP", {&before, 1}));
    };
    while (length < text.size() && in_number(text[length], text[length - 1])) ++length;
    return length;
  }
  if (is_word_char(text[0])) return first_word(text).size();
  for (std::string_view mark : {"...", "<<=", ">>=", "##", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
                                "!=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
    if (text[0] == mark[0] && text.starts_with(mark)) return mark.size();
  }
  return 1;
}

void lex(std::string_view text, std::size_t line, std::vector<Token>& out) {
  while (!(text = trim(text)).empty()) {
    const std::size_t length = token_length(text);
    out.push_back({text.substr(0, length), static_cast<std::uint32_t>(line)});
    text.remove_prefix(length);
  }
}

bool is_branch_macro(std::string_view text) {
  return text.size() > 8 && text.starts_with("WAVECL_B") && is_digit(text[8]);
}

struct Macro {
  bool takes_arguments = false;
  bool variadic = false;
  bool active = false;
  std::vector<std::string_view> parameters;
  std::vector<Token> body;
};

class Expander {
 public:
  explicit Expander(TokenStream& stream) : stream_(stream) {}

  void define(std::string_view text) {
    const std::string_view name = first_word(text);
    Macro macro;
    text.remove_prefix(name.size());
    if (text.starts_with('(') && contains(text, ")")) {
      macro.takes_arguments = true;
      for (std::string_view parameter : split(text.substr(1, text.find(')') - 1), ',')) {
        macro.variadic = trim(parameter).ends_with("...");
        const std::string_view word = first_word(trim(parameter));
        macro.parameters.push_back(word.empty() && macro.variadic ? "__VA_ARGS__" : word);
      }
      text.remove_prefix(text.find(')') + 1);
    }
    lex(text, 0, macro.body);
    macros_[name] = std::move(macro);
  }

  void undefine(std::string_view name) { macros_.erase(name); }

  void expand(const std::vector<Token>& input, std::vector<Token>& out, std::size_t depth = 0) {
    if (depth > max_argument_depth) stream_.complete = false;
    std::vector<Pending> stack;
    push(stack, input);
    while (stream_.complete && settle(stack)) {
      Token token = stack.back().token;
      stack.pop_back();
      const auto found = token.inert ? macros_.end() : macros_.find(token.text);
      Macro* macro = found == macros_.end() ? nullptr : &found->second;
      if (macro && macro->active) token.inert = true;
      if (!macro || token.inert || (macro->takes_arguments && !(settle(stack) && stack.back().token == "("))) {
        out.push_back(token);
        continue;
      }
      const Arguments arguments = macro->takes_arguments ? take_arguments(stack, *macro) : Arguments{};
      std::vector<Token> body = substitute(*macro, arguments, depth);
      for (Token& part : body) part.line = token.line;
      macro->active = true;
      stack.push_back({{}, macro});
      push(stack, body);
    }
  }

 private:
  /// A token still to be read, or the end of a macro's expansion.
  struct Pending {
    Token token;
    Macro* ends = nullptr;
  };
  using Arguments = std::vector<std::vector<Token>>;

  void push(std::vector<Pending>& stack, const std::vector<Token>& tokens) {
    spend(tokens.size() + 1);
    for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) stack.push_back({*token});
  }

  void spend(std::size_t tokens) {
    work_ += tokens;
    if (work_ > max_expanded_tokens) stream_.complete = false;
  }

  /// Ends the expansions that are used up, and tells whether a token is left.
  static bool settle(std::vector<Pending>& stack) {
    for (; !stack.empty() && stack.back().ends; stack.pop_back()) stack.back().ends->active = false;
    return !stack.empty();
  }

  Arguments take_arguments(std::vector<Pending>& stack, const Macro& macro) {
    Arguments arguments(1);
    stack.pop_back();
    for (int depth = 0; settle(stack);) {
      const Token token = stack.back().token;
      stack.pop_back();
      if (token == ")" && depth == 0) {
        arguments.resize(std::max(arguments.size(), macro.parameters.size()));
        return arguments;
      }
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
      if (token == "," && depth == 0 && !(macro.variadic && arguments.size() == macro.parameters.size())) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(token);
      }
    }
    // A directive inside the call, which the standard leaves undefined.
    stream_.complete = false;
    return Arguments(macro.parameters.size());
  }

  std::vector<Token> substitute(const Macro& macro, const Arguments& arguments, std::size_t depth) {
    std::vector<Token> result;
    bool left_is_empty = false;
    for (std::size_t i = 0; i < macro.body.size() && stream_.complete; ++i) {
      const Token& token = macro.body[i];
      if (token == "##") continue;
      if (token == "__VA_OPT__") stream_.complete = false;
      const bool pasted = i > 0 && macro.body[i - 1] == "##";
      const auto index =
          static_cast<std::size_t>(std::ranges::find(macro.parameters, token.text) - macro.parameters.begin());
      std::vector<Token> piece;
      if (token == "#" && macro.takes_arguments) {
        piece.push_back({"\"\""});  // What a string holds matters to no analysis.
        ++i;
      } else if (index == macro.parameters.size()) {
        piece.push_back(token);
      } else if (pasted || (i + 1 < macro.body.size() && macro.body[i + 1] == "##")) {
        piece = arguments[index];
      } else {
        expand(arguments[index], piece, depth + 1);
      }
      spend(piece.size());
      auto first = piece.begin();
      if (pasted && !left_is_empty && !result.empty() && result.back() == ",") {
        if (piece.empty()) result.pop_back();
      } else if (pasted && !left_is_empty && !result.empty() && !piece.empty()) {
        result.back() = {stream_.storage.emplace_back(std::string(result.back().text).append(first++->text))};
        spend(result.back().text.size());
      }
      left_is_empty = piece.empty() && (!pasted || left_is_empty);
      result.insert(result.end(), first, piece.end());
    }
    return result;
  }

  TokenStream& stream_;
  std::unordered_map<std::string_view, Macro> macros_;
  std::size_t work_ = 0;
};

}  // namespace

TokenStream preprocess(std::string_view flat_text, const std::vector<bool>& taken) {
  TokenStream stream;
  Expander expander(stream);
  std::vector<Token> pending;
  std::size_t branch = 0;
  std::vector<bool> live{true};
  for (Line& line : split_lines(flat_text)) {
    const std::string& directive = line.directive;
    if (directive.starts_with("if")) live.push_back(false);
    if (directive.starts_with("if") || directive.starts_with("el")) {
      live.back() = branch < taken.size() && taken[branch];
      ++branch;
    } else if (directive == "endif" && live.size() > 1) {
      live.pop_back();
    } else if (!live.back() || is_branch_macro(line.operand)) {
      continue;
    } else if (directive.empty()) {
      std::string& code = stream.storage.emplace_back();
      for (std::string_view part : split(line.code, '\n')) {
        const bool continued = part.ends_with('\\');
        code += part.substr(0, part.size() - (continued ? 1 : 0));
        // A line that starts with a long comment is numbered by its first token.
        if (!continued || !trim(code).empty()) continue;
        code.clear();
        ++line.number;
      }
      lex(code, line.number, pending);
    } else if (directive == "define" || directive == "undef") {
      expander.expand(pending, stream.tokens);
      pending.clear();
      const std::string& operand = stream.storage.emplace_back(std::move(line.operand));
      directive == "define" ? expander.define(operand) : expander.undefine(first_word(operand));
    } else if (directive == "pragma" && contains(line.operand, "_macro")) {
      stream.complete = false;  // push_macro and pop_macro
    }
  }
  expander.expand(pending, stream.tokens);
  return stream;
}

}  // namespace wavecl::detail
