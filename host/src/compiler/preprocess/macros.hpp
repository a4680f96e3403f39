#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "compiler/preprocess/lexer.hpp"

namespace wavecl::detail {

/// Thrown where preprocessing cannot go on. The driver then gets the source as written, and has the last word.
struct Stumble {
  Token place;
  std::string message;
  bool is_error = true;  ///< Otherwise the source may well be right, and WaveCL cannot follow it.
};

/// The macros of one translation, and their replacement by the rules of C99 6.10.3, with GNU's variadic forms.
class Macros {
 public:
  /// What replacement needs from the rest of the preprocessor.
  class Surroundings {
   public:
    virtual ~Surroundings() = default;
    /// The next token of the source, after obeying any directives in front of it.
    virtual Token read() = 0;
    /// Whether a parenthesis comes next in the source.
    virtual bool call_follows() = 0;
    /// The replacement of a name such as `__LINE__`.
    virtual Token computed(const Token& name) = 0;
    /// The replacement of a macro that the driver predefines, or null if this name is none.
    virtual const std::string* predefined(std::string_view name) = 0;
    /// The string that `#` makes of this text, with its quotes.
    virtual std::string quote(std::string literal) = 0;
  };

  /// `storage` keeps the text of the tokens that replacement makes.
  Macros(Surroundings& surroundings, std::deque<std::string>& storage)
      : surroundings_(surroundings), storage_(storage) {}

  /// `line` is what follows `#define`, and is not empty.
  void define(std::span<const Token> line);
  /// Defines a name that `Surroundings::computed` replaces.
  void define_computed(std::string_view name);
  void undefine(std::string_view name) { table_[name] = nullptr; }
  /// As `#pragma push_macro` and `pop_macro`.
  void save(std::string_view name);
  void restore(std::string_view name);
  bool is_defined(std::string_view name) const { return find(name) != nullptr; }
  /// Whether the source has defined or undefined it, so that the driver's definition no longer counts.
  bool is_touched(std::string_view name) const { return table_.contains(name); }

  struct Macro;
  /// All the definitions, to go back to later.
  using Table = std::unordered_map<std::string_view, Macro*>;
  const Table& table() const { return table_; }
  void go_back_to(Table table) { table_ = std::move(table); }

  /// Tokens on their way through replacement: those of a list, or of the source itself.
  class Stream {
   public:
    explicit Stream(Macros& macros) : macros_(macros), from_source_(true) {}
    Stream(Macros& macros, std::span<const Token> tokens, std::size_t depth = 0);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    /// The next token that is no macro, or one of kind `end`.
    Token next();
    /// The next token, macro or not.
    Token next_unreplaced();
    Tokens rest();

   private:
    struct Replacement {
      Macro* macro;      ///< It is not replaced again until its tokens are used up,
      std::size_t base;  ///< which is when `pending_` is this short.
      bool ends_in_space;
    };
    void push(std::span<const Token> tokens);
    void end_used_replacements();
    bool call_follows();
    std::vector<Tokens> take_arguments(const Macro& macro, const Token& name, Token& closing);

    Macros& macros_;
    bool from_source_ = false;
    bool owes_space_ = false;
    std::size_t depth_ = 0;
    Tokens pending_;  ///< The next token is the last.
    std::vector<Replacement> open_;
  };

  struct Macro {
    struct Part {
      Token token;
      int parameter = -1;
    };
    std::vector<Part> body;
    std::size_t parameters = 0;
    bool takes_arguments = false;
    bool variadic = false;
    bool computed = false;
    bool open = false;
  };

  /// Replacement gives up after handling this many tokens.
  static constexpr std::size_t most_tokens = std::size_t{1} << 24;
  /// Counts tokens against that limit.
  void spend(std::size_t tokens, const Token& place);

 private:
  Macro* find(std::string_view name) const;
  Tokens substitute(const Macro& macro, const Token& name, const std::vector<Tokens>& arguments, std::size_t depth,
                    bool& owes_space);
  Tokens with_driver_macros(const Tokens& argument);
  Token stringize(const Token& place, const Tokens& argument);
  Token paste(const Token& left, const Token& right);

  Surroundings& surroundings_;
  std::deque<std::string>& storage_;
  std::deque<Macro> definitions_;  ///< All that there ever were, since a directive may stand among a call's arguments.
  Table table_;
  std::unordered_map<std::string_view, std::vector<std::optional<Macro*>>> saved_;
  std::size_t spent_ = 0;
};

}  // namespace wavecl::detail
