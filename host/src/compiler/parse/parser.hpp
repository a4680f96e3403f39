#pragma once

// A recursive descent over OpenCL C. Each of this folder's files holds the part that it is named for.

#include "compiler/ir/maker.hpp"

namespace wavecl::detail {

enum class Keyword : std::uint8_t {
  none,
  qualifier,
  unspelt,  ///< A word that no type records, such as `inline` or `read_only`.
  lasting,
  is_typedef,
  kernel,
  tag,
  type_of,
  integer,  ///< Those that combine, as in `unsigned long int`.
  attribute,
};

class Parser {
 public:
  Parser(Tree& tree, const Dialect& dialect) : tree_(tree), outline_(tree.outline), dialect_(dialect), make_(tree) {}
  void run();

 private:
  /// Bounds the recursion.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    std::size_t& depth_;
  };

  struct Symbol {
    /// An `unread` name stands in a declaration that was not understood.
    enum class Kind : std::uint8_t { variable, type, function, enumerator, tag, unread };
    Kind kind;
    const CType* type = nullptr;  ///< Of a function, what it returns.
    Variable* variable = nullptr;
    std::optional<std::int64_t> constant{};
    Record* record = nullptr;
    std::size_t scope = 0;
  };
  using Symbols = std::unordered_map<std::string_view, std::vector<Symbol>>;

  /// Forgets the names that were declared while it lived.
  class Scope {
   public:
    explicit Scope(Parser& parser) : parser_(parser), mark_(parser.declared_.size()), may_fuse_(parser.make_.may_fuse) {
      ++parser.scope_;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Parser& parser_;
    std::size_t mark_;
    bool may_fuse_;
  };

  /// What attributes say of a type.
  struct Attributes {
    std::size_t alignment = 0;
    std::size_t lanes = 0;
    bool is_packed = false;
    bool is_unclear = false;  ///< They change its layout in a way that is not followed.
  };
  struct Specifiers {
    const CType* type = nullptr;
    bool has_own_name = false;  ///< The program has named the type.
    bool is_typedef = false;
    bool lasts = false;
    bool is_kernel = false;
    Attributes attributes{};
  };
  struct Declarator {
    const CType* type;
    std::size_t name = SIZE_MAX;  ///< Token position.
  };

  // Tokens and names: parser.cpp.
  std::string_view peek(std::size_t ahead = 0) const { return outline_.text(position_ + ahead); }
  std::uint32_t here() const { return static_cast<std::uint32_t>(position_); }
  bool at_name(std::size_t ahead = 0) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Moves past the bracket that is next and all that it encloses.
  void skip_brackets();
  [[noreturn]] void give_up() const;
  /// Those that stand before the next token, with their effect on what is parsed after them.
  std::span<const Preprocessed::Directive> take_directives(std::size_t most = SIZE_MAX);
  static const Symbol* find(const Symbols& symbols, std::string_view name);
  void declare(Symbols& symbols, std::size_t token, Symbol symbol);
  void read_declaration(Extent tokens);
  void read_function(Function& function);

  // Types: specifiers.cpp.
  Keyword keyword(std::size_t ahead = 0) const;
  bool starts_type(std::size_t ahead = 0) const;
  bool qualifier(Qualifiers& qualifiers);
  bool attributes(Attributes& found, bool are_on_code = false);
  const CType* with_attributes(const CType* type, const Attributes& found);
  const CType* named(CType type, std::string_view name);
  Specifiers specifiers(bool is_of_code = false);
  const CType* integer_type();
  const CType* plain_type(Specifiers& result);
  const CType* record(Specifiers& result);
  void members(Record& record);
  const CType* enumeration(Specifiers& result);

  // Declarations: declarations.cpp.
  Declarator declarator(const Specifiers& common, bool is_of_code = false);
  Declarator bare_declarator(const CType* type);
  const CType* suffixes(const CType* type);
  const CType* type_name() { return declarator(specifiers()).type; }
  Variable* declare_variable(const Declarator& named);
  Expr* initialiser();
  Stmt* declaration();
  bool declares_function(std::size_t start) const;
  void parameters(Function& function);
  void function(Function& function);

  // Statements: statements.cpp.
  /// Adds its labels, and then itself.
  void statement(std::vector<Stmt*>& list);
  Stmt* single_statement();
  Stmt* unlabelled_statement();
  Stmt* block();
  Expr* condition();
  Stmt* branch();
  Stmt* loop();
  Stmt* jump();
  Stmt* assembly();

  // Expressions: expressions.cpp.
  Expr* verbatim(std::size_t begin, const CType* type);
  Expr* expression();
  Expr* assignment();
  Expr* conditional();
  Expr* binary(int least_power);
  Expr* unary();
  Expr* size_query();
  Expr* after_type();
  Expr* postfix(Expr* operand);
  Expr* primary();
  Expr* name();
  Expr* call(std::string_view name);
  const Function* exact_overload(std::string_view name, Maker::Operands arguments) const;

  Tree& tree_;
  const Outline& outline_;
  const Dialect dialect_;
  Maker make_;
  std::size_t position_ = 0;
  std::size_t next_directive_ = 0;
  std::size_t depth_ = 0;
  std::size_t scope_ = 0;
  /// How many words have been passed that `spell_type` would not give back.
  std::size_t unspelt_ = 0;
  bool is_packing_ = false;  ///< A `#pragma pack` has been seen.
  bool is_overload_ = false;
  Symbols names_;
  Symbols tags_;
  std::vector<std::vector<Symbol>*> declared_;
  std::unordered_map<std::string_view, const CType*> builtin_types_;
  Function* function_ = nullptr;  ///< Outside functions it is a scratch one.
};

/// Whether a directive must come before all the statements of its block. Others belong to the one that follows.
bool opens_block(std::string_view directive);

}  // namespace wavecl::detail
